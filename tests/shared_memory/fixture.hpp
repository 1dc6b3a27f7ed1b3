// What the tests of shared memory have in common.
#pragma once

#include "common/devices.hpp"
#include "common/errors.hpp"

#include <vector>

namespace dslc::test {

class SharedMemoryTest : public OnEachDevice {
protected:
    std::int64_t limit() const { return static_cast<std::int64_t>(device().limits().shared_per_block); }
    /// The shared address of a block's first byte: the driver's reserved bytes come before it.
    std::int64_t base() const {
        return static_cast<std::int64_t>(device().limits().reserved_shared_per_block);
    }

    /// Expects `kernel(y, arguments...)` to leave this in a zeroed `i64 y[]`, both from a graph and from a
    /// plain launch. The graph goes first, so that it can't lean on anything that a plain launch set up.
    template <class... Arguments>
    void expect_both_ways(const std::vector<std::int64_t>& expected, const Kernel& kernel,
                          LaunchOptions options, Arguments... arguments) const {
        const Stream stream = device().create_stream();
        options.stream = stream;
        auto from_graph = device().zeros<std::int64_t>(expected.size());
        stream.capture([&] { kernel.launch(options, from_graph, arguments...); }).launch(stream);
        EXPECT_EQ(from_graph.download(), expected) << kernel.image().name() << " in a graph";

        auto from_launch = device().zeros<std::int64_t>(expected.size());
        kernel.launch(options, from_launch, arguments...);
        EXPECT_EQ(from_launch.download(), expected) << kernel.image().name() << " in a plain launch";
    }
};

} // namespace dslc::test
