// How a launch clears its `zeroed` arrays, over a fake libcuda.
#include "allocation_counter.hpp"
#include "fixture.hpp"

namespace dslc::test {
namespace {

class FakeZeroed : public FakeDriver {
protected:
    static Kernel load_on(const Device& device) {
        return device.load(compile("kernel k(zeroed i32 y[n], i32 blocks, i32 n) block(1) grid(blocks) {}"))
            .kernel("k");
    }
};

TEST_F(FakeZeroed, ClearsOnTheLaunchsStreamFirstAndNeitherWaitsNorAllocates) {
    const Device device = Device::gpu();
    const Kernel kernel = load_on(device);
    auto all = device.upload(std::vector{9, 9, 9, 9});
    const View<int> y = all.view().slice(1, 2);
    const LaunchOptions options{.stream = device.create_stream()};
    const int memsets = fake.calls["cuMemsetD8Async"];
    fake.on_launch = [&](void**, fake_cuda::Object&) {
        EXPECT_EQ(fake.calls["cuMemsetD8Async"], memsets + 1);
    };
    kernel.launch(options, y, 1);
    EXPECT_EQ(fake.kernels_run, 1);
    EXPECT_EQ(fake.last_memset_stream, options.stream->native_handle());

    fake.on_launch = nullptr;
    const auto waits = std::pair(fake.calls["cuStreamSynchronize"], fake.calls["cuCtxSynchronize"]);
    const std::size_t allocations = heap_allocations();
    kernel.launch(options, y, 2);
    EXPECT_EQ(heap_allocations(), allocations);
    EXPECT_EQ(std::pair(fake.calls["cuStreamSynchronize"], fake.calls["cuCtxSynchronize"]), waits);
    EXPECT_THAT(all.download(), ElementsAre(9, 0, 0, 9));
}

TEST_F(FakeZeroed, AsksNothingEmptyOfTheDriver) {
    const Device device = Device::gpu();
    const Kernel kernel = load_on(device);
    auto y = device.upload(std::vector{9});
    const int memsets = fake.calls["cuMemsetD8Async"];
    kernel(y.view().slice(0, 0), 1);
    EXPECT_EQ(fake.calls["cuMemsetD8Async"], memsets);
    kernel(y, 0);
    EXPECT_EQ(fake.calls["cuLaunchKernel"], 1);
    EXPECT_THAT(y.download(), ElementsAre(0));
}

TEST_F(FakeZeroed, AGraphHoldsTheClearing) {
    const Device device = Device::gpu();
    const Kernel kernel = load_on(device);
    const Stream stream = device.create_stream();
    for (const int blocks : {0, 1}) {
        auto y = device.upload(std::vector{9});
        const Graph graph = stream.capture([&] { kernel(y, blocks); });
        EXPECT_THAT(y.download(), ElementsAre(9));
        graph.launch(stream);
        EXPECT_THAT(y.download(), ElementsAre(0));
        EXPECT_EQ(fake.kernels_run, blocks);
    }
}

TEST_F(FakeZeroed, IfClearingFailsTheKernelDoesNotRun) {
    const Device device = Device::gpu();
    const Kernel kernel = load_on(device);
    auto y = device.upload(std::vector{9});
    fake.failures["cuMemsetD8Async"] = 1;
    EXPECT_THAT([&] { kernel(y, 1); }, throws<DeviceError>("driver", {"clear 'y' for kernel 'k'"}));
    EXPECT_EQ(fake.calls["cuLaunchKernel"], 0);
}

} // namespace
} // namespace dslc::test
