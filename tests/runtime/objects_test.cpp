// Buffers, modules, streams, events and graphs.
#include "common/devices.hpp"
#include "common/errors.hpp"

#include <algorithm>
#include <any>
#include <thread>

namespace dslc::test {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr std::string_view stepping_source = R"(
    kernel step(i32 y[n], i32 by, i32 n) block(32) grid(ceil_div(n, 32)) {
        i32 i = blockIdx.x * 32 + threadIdx.x;
        if (i < n) y[i] = 10 * y[i] + by;
    }
    kernel add<T>(const T x[n], T y[n], i32 n) block(n) { y[threadIdx.x] += x[threadIdx.x]; }
    kernel slow(u32 y[1], i32 rounds) block(1) {
        u32 state = y[0];
        for (i32 i = 0; i < rounds; ++i) state = (state ^ (state >> 7)) * 1664525u + 1u;
        y[0] = state;
    })";

class Objects : public OnEachDevice {
protected:
    Kernel kernel(std::string_view name) const { return load(stepping_source).kernel(name); }

    /// Enough for `slow` to be running still when the host gets to its next call on a GPU.
    int rounds() const { return device().is_simulator() ? 100 : 2'000'000; }
    std::uint32_t after_slow(std::uint32_t state = 0) const {
        for (int round = 0; round < rounds(); ++round) state = (state ^ (state >> 7)) * 1664525U + 1U;
        return state;
    }
};
DSLC_ON_EACH_DEVICE(Objects);

TEST_P(Objects, BuffersHoldWhatWasPutInThem) {
    auto buffer = device().upload(std::array<std::int16_t, 6>{1, 2, 3, 4, 5, 6}, {2, 3});
    EXPECT_EQ(buffer.shape(), Shape(2, 3));
    EXPECT_EQ(buffer.size_bytes(), 12);
    EXPECT_THAT(buffer.download(), ElementsAre(1, 2, 3, 4, 5, 6));
    buffer.upload(std::vector<std::int16_t>(6, -1));
    EXPECT_THAT(buffer.download(), Each(-1));

    EXPECT_THAT(device().zeros<double>(1000).download(), Each(0));
    EXPECT_THAT(device().upload(std::array{true, false}).download(), ElementsAre(true, false));
    EXPECT_TRUE(device().upload(std::vector<float>{}).download().empty());
    EXPECT_EQ(device().zeros<float>({0, INT64_MAX, INT64_MAX}).size(), 0);
}

TEST_P(Objects, WrongSizesAreErrors) {
    auto buffer = device().zeros<int>(4);
    EXPECT_THAT([&] { buffer.upload(std::vector{1, 2, 3}); }, throws("buffer", {"4 elements", "3"}));
    EXPECT_THAT([&] { device().upload(std::vector{1, 2, 3}, {2, 2}); }, throws("buffer", {"[2][2]"}));
    EXPECT_THAT([&] { buffer.view().slice(2, 3); }, throws("buffer", {"passes the end"}));
    EXPECT_THAT([&] { buffer.view().reshape({3, 1}); }, throws("buffer", {"[4]", "[3][1]"}));
    EXPECT_THAT([&] { device().zeros<int>(-1); }, throws("buffer", {"negative"}));
    EXPECT_THAT([&] { device().zeros<int>({1LL << 32, 1LL << 32}); }, throws("buffer", {"too many"}));
    EXPECT_THAT([&] { device().zeros<int>(1LL << 62); }, throws("buffer", {"too many"}));
    EXPECT_THAT([&] { device().zeros<char>(1LL << 44); },
                throws<DeviceError>("out-of-memory", {"17,592,186,044,416"}));

    const auto taker = std::move(buffer);
    // NOLINTNEXTLINE(bugprone-use-after-move)
    EXPECT_THAT([&] { buffer.download(); }, throws("buffer", {"moved from"}));
    EXPECT_THAT(taker.download(), Each(0));
}

TEST_P(Objects, ViewsReachPartsAndForeignMemory) {
    const Kernel step = kernel("step");
    auto buffer = device().zeros<int>(4);
    step(buffer.view().slice(1, 2), 7);

    const Stream stream = device().create_stream();
    step.launch({.stream = stream}, View<int>(buffer.data() + 2, 2), 1);
    EXPECT_THAT(buffer.download(), ElementsAre(0, 7, 71, 1));
}

TEST_P(Objects, AModuleInstantiatesAndLoadsEachKernelOnce) {
    const Module module = load(stepping_source);
    EXPECT_EQ(&module.kernel("add<f64>").image(), &module.kernel("add< f64 >").image());
    EXPECT_NE(&module.kernel("add<f64>").image(), &module.kernel("add<u8>").image());
    EXPECT_THROW(module.kernel("missing"), CompileError);

    auto y = device().upload(std::vector{0.5, 1.5});
    module.kernel("add<f64>")(y, y);
    EXPECT_THAT(y.download(), ElementsAre(1, 3));
}

TEST_P(Objects, CodeForAnOlderArchitectureRuns) {
    const Kernel step = load(stepping_source, {.arch = "sm_75"}).kernel("step");
    EXPECT_THAT(step.image().ptx(), testing::HasSubstr(".target sm_75"));
    auto y = device().zeros<int>(1);
    step(y, 3);
    EXPECT_THAT(y.download(), ElementsAre(3));
}

TEST_P(Objects, ADownloadWaitsForWorkOnAStreamThatIsGone) {
    const Kernel slow = kernel("slow");
    auto y = device().zeros<std::uint32_t>(1);
    slow.launch({.stream = device().create_stream()}, y, rounds());
    const std::vector<std::uint32_t> result = y.download();
    EXPECT_THAT(result, ElementsAre(after_slow()));
}

TEST_P(Objects, ADownloadWaitsForWorkOnAForeignStream) {
    const Kernel slow = kernel("slow");
    const Stream owner = device().create_stream();
    auto y = device().zeros<std::uint32_t>(1);
    slow.launch({.stream = device().wrap_stream(owner.native_handle())}, y, rounds());
    const std::vector<std::uint32_t> result = y.download();
    EXPECT_THAT(result, ElementsAre(after_slow()));
}

TEST_P(Objects, EventsOrderStreamsAndTimeThem) {
    const Kernel slow = kernel("slow");
    const Kernel add = kernel("add<u32>");
    const Stream first = device().create_stream();
    const Stream second = device().create_stream();
    auto x = device().zeros<std::uint32_t>(1);
    auto y = device().zeros<std::uint32_t>(1);

    const Event start = first.record();
    slow.launch({.stream = first}, x, rounds());
    const Event done = first.record();
    second.wait(done);
    add.launch({.stream = second}, x, y);
    const std::vector<std::uint32_t> result = y.download();
    EXPECT_THAT(result, ElementsAre(after_slow()));
    EXPECT_GT(done.milliseconds_since(start), 0);
    EXPECT_THAT([&] { Device::simulator().create_stream().wait(done); }, throws("device", {"event"}));
}

TEST_P(Objects, AGraphRecordsLaunchesAndRepeatsThemInOrder) {
    const Module module = load(stepping_source);
    for (const Stream& stream : {device().create_stream(), device().default_stream()}) {
        auto y = device().zeros<int>(40);
        const Graph graph = stream.capture([&] {
            module.kernel("step").launch({.stream = stream}, y, 1);
            module.kernel("step")(y, 2);
            module.kernel("step").launch({.grid = 0}, y, 3);
        });
        EXPECT_THAT(y.download(), Each(0));
        graph.launch(stream);
        graph.launch(device().default_stream());
        EXPECT_THAT(y.download(), Each(1212));
    }
}

TEST_P(Objects, AGraphKeepsItsKernelsAndBuffersAlive) {
    const Stream stream = device().create_stream();
    auto y = device().zeros<int>(2);
    const Graph graph = stream.capture([&] {
        kernel("add<i32>")(device().upload(std::vector{3, 4}), y);
        kernel("add<u8>"); // Freed during the capture, as is the next.
        device().zeros<int>(2);
    });
    const auto would_reuse_the_memory = device().upload(std::vector{-1, -1});
    graph.launch(stream);
    graph.launch(stream);
    EXPECT_THAT(y.download(), ElementsAre(6, 8));
}

TEST_P(Objects, ACaptureSurvivesWhatItRefuses) {
    const Kernel step = kernel("step");
    const Stream stream = device().create_stream();
    const Stream other = device().create_stream();
    const Graph empty = stream.capture([] {});
    auto y = device().zeros<int>(1);

    const Graph graph = stream.capture([&] {
        step(y, 1);
        EXPECT_THAT([&] { step(y, 0.5); }, throws<LaunchError>("launch"));
        EXPECT_THAT([&] { y.download(); }, throws("capture", {"download"}));
        EXPECT_THAT([&] { y.upload(std::vector{1}); }, throws("capture", {"upload"}));
        EXPECT_THAT([&] { stream.synchronize(); }, throws("capture"));
        EXPECT_THAT([&] { device().synchronize(); }, throws("capture"));
        EXPECT_THAT([&] { stream.record(); }, throws("capture"));
        EXPECT_THAT([&] { empty.launch(stream); }, throws("capture"));
        EXPECT_THAT([&] { other.capture([] {}); }, throws("capture"));
        EXPECT_THAT([&] { step.launch({.stream = other}, y, 9); }, throws("capture", {"another"}));
        step(y, 2);
    });
    empty.launch(stream);
    graph.launch(stream);
    EXPECT_THAT(y.download(), ElementsAre(12));
}

TEST_P(Objects, AnExceptionEndsACaptureAndLeavesTheStreamUsable) {
    const Kernel step = kernel("step");
    const Stream stream = device().create_stream();
    auto y = device().zeros<int>(1);
    const auto give_up = [&] {
        step(y, 1);
        throw std::logic_error("no");
    };
    EXPECT_THROW(stream.capture(give_up), std::logic_error);

    step.launch({.stream = stream}, y, 2);
    stream.capture([&] { step(y, 3); }).launch(stream);
    EXPECT_THAT(y.download(), ElementsAre(23));
}

TEST_P(Objects, ThreadsShareADeviceAndAModule) {
    const Module module = load(stepping_source);
    std::vector<std::vector<int>> results(4);
    std::vector<std::thread> threads;
    threads.reserve(results.size());
    for (std::vector<int>& result : results)
        threads.emplace_back([&] {
            const Stream stream = device().create_stream();
            auto y = device().zeros<int>(8);
            for (int round = 0; round < 20; ++round) {
                const auto ones = device().upload(std::vector(8, 1));
                const auto add = [&] { module.kernel("add<i32>").launch({.stream = stream}, ones, y); };
                add();
                stream.capture(add).launch(stream);
                result = y.download();
            }
        });
    for (std::thread& thread : threads) thread.join();
    EXPECT_THAT(results, Each(std::vector(8, 40)));
}

TEST_P(Objects, AnyOrderOfDestructionWorks) {
    std::array<std::size_t, 4> order{0, 1, 2, 3};
    const Program program = compile(stepping_source);
    do {
        std::array<std::any, 4> handles;
        const auto y = [&] {
            const Device own = device().is_simulator() ? Device::simulator() : Device::gpu();
            const Kernel step = own.load(program).kernel("step");
            const Stream stream = own.create_stream();
            auto buffer = own.zeros<int>(1);
            const Graph graph = stream.capture([&] { step(buffer, 5); });
            graph.launch(stream);
            handles = {step, stream, graph, stream.record()};
            return buffer;
        }();
        for (const std::size_t which : order) handles.at(which).reset();
        ASSERT_THAT(y.download(), ElementsAre(5));
    } while (std::ranges::next_permutation(order).found);
}

TEST_F(OnGpu, TwoDevicesForOneGpuShareTheirObjects) {
    const Device second = Device::gpu();
    auto y = second.zeros<int>(1);
    load(stepping_source).kernel("step").launch({.stream = second.create_stream()}, y, 4);
    EXPECT_THAT(y.download(), ElementsAre(4));
}

TEST_F(OnGpu, TheDriversLimitsAgreeWithTheTable) {
    if (device().target().arch != device().info().capability)
        GTEST_SKIP() << "the table does not know this GPU";
    const auto numbers = [](const Limits& limits) {
        return std::tuple(limits.shared_per_block, limits.shared_per_sm, limits.reserved_shared_per_block,
                          limits.threads_per_block, limits.threads_per_sm, limits.blocks_per_sm,
                          limits.registers_per_sm);
    };
    EXPECT_EQ(numbers(device().limits()), numbers(Target::named(device().target().name()).limits));
    EXPECT_EQ(list_gpus().gpus.at(0).name, device().info().name);
    EXPECT_GT(load(stepping_source).kernel("step").resources().registers, 0);
}

TEST_F(OnSimulator, TheSimulatorPlaysTheArchitectureAskedFor) {
    EXPECT_EQ(Device::simulator({.arch = "sm_75"}).limits().shared_per_block, 65'536);

    const char* source = "kernel k(u8 y[1]) block(1) { extern shared u8 s[]; s[0] = 1; y[0] = s[0]; }";
    auto y = device().zeros<std::uint8_t>(1);
    EXPECT_NO_THROW(load(source).kernel("k").launch({.shared = 101'377}, y));
    const Kernel on_sm_86 = load(source, {.arch = "sm_86"}).kernel("k");
    EXPECT_THAT([&] { on_sm_86.launch({.shared = 101'377}, y); },
                throws<LaunchError>("shared-limit", {"sm_86"}));
}

} // namespace
} // namespace dslc::test
