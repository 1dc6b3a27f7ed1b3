// Living beside the CUDA runtime, on a real GPU.
#include "common/devices.hpp"
#include "common/errors.hpp"

#include <cuda_runtime_api.h>

#include <functional>
#include <stdexcept>
#include <thread>

namespace dslc::test {
namespace {

constexpr std::string_view neighbour_source = R"(
    kernel add(i32 y[n], i32 amount, i32 n) block(64) grid(1) {
        extern shared i32 stage[n];
        for (i32 i = threadIdx.x; i < n; i += 64) stage[i] = y[i];
        sync();
        for (i32 i = threadIdx.x; i < n; i += 64) y[n - 1 - i] = stage[n - 1 - i] + amount;
    }
    kernel poke(i32 y[1], i32 at) block(1) { y[at] = 1; })";

void cuda_ok(cudaError_t result) {
    if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorName(result));
}

/// A program that uses the CUDA runtime, with an array and a stream of its own.
class CudaProgram {
public:
    static constexpr int length = 15'000; // More than 48 KiB.

    CudaProgram() {
        cuda_ok(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        cuda_ok(cudaMalloc(&memory_, length * sizeof(int)));
        cuda_ok(cudaMemsetAsync(memory_, 0, length * sizeof(int), stream));
        cuda_ok(cudaStreamSynchronize(stream));
    }
    CudaProgram(const CudaProgram&) = delete;
    CudaProgram& operator=(const CudaProgram&) = delete;
    ~CudaProgram() {
        cudaFree(memory_);
        cudaStreamDestroy(stream);
    }

    View<int> array() const { return {static_cast<int*>(memory_), length}; }

    std::vector<int> values() const {
        std::vector<int> host(length);
        cuda_ok(cudaMemcpyAsync(host.data(), memory_, length * sizeof(int), cudaMemcpyDefault, stream));
        cuda_ok(cudaStreamSynchronize(stream));
        return host;
    }

    /// Captures in CUDA's strictest mode, as PyTorch does.
    std::shared_ptr<CUgraphExec_st> capture(const std::function<void()>& work) const {
        cuda_ok(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        EXPECT_NO_THROW(work());
        cudaGraph_t graph = nullptr;
        cuda_ok(cudaStreamEndCapture(stream, &graph));
        cudaGraphExec_t executable = nullptr;
        cuda_ok(cudaGraphInstantiate(&executable, graph));
        cuda_ok(cudaGraphDestroy(graph));
        return {executable, cudaGraphExecDestroy};
    }

    cudaStream_t stream = nullptr;

private:
    void* memory_ = nullptr;
};

class BesideCuda : public OnGpu {
protected:
    static Launcher adder() {
        return Launcher({compile(neighbour_source).build("add", Target::named("sm_75"))});
    }
    LaunchOptions on(const CudaProgram& other) const {
        return {.stream = device().wrap_stream(other.stream)};
    }
};

TEST_F(BesideCuda, PointersAndStreamsPassBothWays) {
    const CudaProgram other;
    const Kernel add = load(neighbour_source).kernel("add");
    add.launch(on(other), other.array(), 3);
    EXPECT_THAT(other.values(), testing::Each(3));

    const Stream stream = device().create_stream();
    auto y = device().zeros<int>(CudaProgram::length);
    cuda_ok(cudaMemcpyAsync(y.data(), other.array().data(), y.size_bytes(), cudaMemcpyDefault,
                            static_cast<cudaStream_t>(stream.native_handle())));
    add.launch({.stream = stream}, y, 1);
    EXPECT_THAT(y.download(), testing::Each(4));
}

TEST_F(BesideCuda, OtherThreadsMayUseTheDefaultStreamDuringACapture) {
    const CudaProgram other;
    const Kernel add = load(neighbour_source).kernel("add");
    for (const Stream& stream :
         {device().default_stream(), device().create_stream(), device().wrap_stream(cudaStreamLegacy)}) {
        auto y = device().zeros<int>(4);
        const Graph graph = stream.capture([&] {
            add(y, 1);
            std::thread([&] {
                int value = 0;
                EXPECT_EQ(cudaMemcpy(&value, other.array().data(), sizeof value, cudaMemcpyDefault),
                          cudaSuccess);
            }).join();
            add(y, 2);
        });
        graph.launch(stream);
        EXPECT_THAT(y.download(), testing::Each(3));
    }
}

TEST_F(BesideCuda, ACaptureRecordsWorkOnTheStreamsHandleInOrder) {
    const Kernel add = load(neighbour_source).kernel("add");
    const Stream stream = device().create_stream();
    for (int round = 0; round < 2; ++round) { // In the second, the handle is known from the start.
        auto y = device().zeros<int>(4), copy = device().zeros<int>(4);
        const Graph graph = stream.capture([&] {
            add(y, 1);
            cuda_ok(cudaMemcpyAsync(copy.data(), y.data(), y.size_bytes(), cudaMemcpyDefault,
                                    static_cast<cudaStream_t>(stream.native_handle())));
            add(copy, 10);
        });
        graph.launch(stream);
        graph.launch(stream);
        EXPECT_THAT(copy.download(), testing::Each(12));
    }
}

TEST_F(BesideCuda, EveryKindOfMemoryThatAKernelReachesIsAccepted) {
    const CudaProgram other;
    const Launcher add = adder();
    std::array<void*, 3> kinds{};
    cuda_ok(cudaMallocManaged(kinds.data(), sizeof(int)));
    cuda_ok(cudaMallocHost(&kinds[1], sizeof(int)));
    cuda_ok(cudaMallocAsync(&kinds[2], sizeof(int), other.stream));
    for (void* memory : kinds) {
        int value = 5;
        cuda_ok(cudaMemcpyAsync(memory, &value, sizeof value, cudaMemcpyDefault, other.stream));
        add.launch(on(other), View(static_cast<int*>(memory), 1), 2);
        cuda_ok(cudaStreamSynchronize(other.stream));
        cuda_ok(cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDefault));
        EXPECT_EQ(value, 7);
    }
    cuda_ok(cudaFree(kinds[0]));
    cuda_ok(cudaFreeHost(kinds[1]));
    cuda_ok(cudaFree(kinds[2]));
}

TEST_F(BesideCuda, MemoryThatAGraphAllocatesIsAccepted) {
    const CudaProgram other;
    const Launcher add = adder();
    const auto graph = other.capture([&] {
        const std::size_t bytes = other.array().size_bytes();
        void* scratch = nullptr;
        cuda_ok(cudaMallocAsync(&scratch, bytes, other.stream));
        cuda_ok(cudaMemsetAsync(scratch, 0, bytes, other.stream));
        add.launch(on(other), View(static_cast<int*>(scratch), CudaProgram::length), 2);
        cuda_ok(
            cudaMemcpyAsync(other.array().data(), scratch, bytes, cudaMemcpyDeviceToDevice, other.stream));
        cuda_ok(cudaFreeAsync(scratch, other.stream));
    });
    cuda_ok(cudaGraphLaunch(graph.get(), other.stream));
    EXPECT_THAT(other.values(), testing::Each(2));
}

TEST_F(BesideCuda, AViewOfTheWrongMemoryIsRefusedByName) {
    const CudaProgram other;
    const Kernel take = load("kernel take(i32 y[n], i64 n) {}").kernel("take");
    EXPECT_THAT([&] { take(View(other.array().data(), std::int64_t{1} << 38)); },
                throws<LaunchError>("launch", {"'y'", "pass the end"}));
    EXPECT_THAT([&] { Device::simulator().load(take.image())(other.array()); },
                throws<LaunchError>("launch", {"'y'", "outside the host's memory"}));
}

TEST_F(BesideCuda, ALaunchMayBeANewThreadsFirstCall) {
    const CudaProgram other;
    const Launcher add = adder();
    std::thread([&] { add(other.array(), 1); }).join();
    std::thread([&] { add(other.array(), 1); }).join();
    cuda_ok(cudaDeviceSynchronize());
    EXPECT_THAT(other.values(), testing::Each(2));
}

TEST_F(BesideCuda, AForeignGraphOutlivesTheKernelThatItCaptured) {
    const CudaProgram other;
    const auto graph = other.capture([&] { adder().launch(on(other), other.array(), 1); });
    for (int round = 1; round <= 3; ++round) {
        adder().on(device()); // Whatever had been unloaded, this would replace.
        cuda_ok(cudaGraphLaunch(graph.get(), other.stream));
        EXPECT_THAT(other.values(), testing::Each(round));
    }
}

TEST_F(BesideCuda, LoadingAndFreeingSpoilNoForeignCapture) {
    const CudaProgram other;
    const Launcher add = adder();
    const auto come_and_go = [&] {
        const Device own = Device::gpu();
        auto y = own.upload(std::vector{1});
        own.load(compile(neighbour_source)).kernel("add").launch({.stream = own.create_stream()}, y, 1);
        EXPECT_THAT(y.download(), testing::ElementsAre(2));
    };
    const auto graph = other.capture([&] {
        add.launch(on(other), other.array(), 1);
        come_and_go();
        std::thread([&] { EXPECT_NO_THROW(come_and_go()); }).join();
        add.launch(on(other), other.array(), 1);
    });
    cuda_ok(cudaGraphLaunch(graph.get(), other.stream));
    EXPECT_THAT(other.values(), testing::Each(2));
}

TEST_F(BesideCuda, AFaultInAForeignGraphReachesTheNextWait) {
    const CudaProgram other;
    const Kernel poke = load(neighbour_source, {.checked = true}).kernel("poke");
    const auto graph = other.capture([&] { poke.launch(on(other), other.array().slice(0, 1), 1); });
    cuda_ok(cudaGraphLaunch(graph.get(), other.stream));
    EXPECT_THAT([&] { device().synchronize(); }, throws<Fault>("out-of-bounds"));
    EXPECT_THAT(other.values(), testing::Each(0));
}

using OneOfEach = std::tuple<Buffer<int>, Kernel, Stream, Event, Graph>;

OneOfEach use_the_gpu() {
    const Device device = Device::gpu();
    const Stream stream = device.create_stream();
    const Kernel add = device.load(compile(neighbour_source)).kernel("add");
    auto y = device.zeros<int>(8);
    const Graph graph = stream.capture([&] { add(y, 1); });
    graph.launch(stream);
    return {std::move(y), add, stream, stream.record(), graph};
}

/// Each test runs in a new process, where no earlier one has set CUDA up.
class BesideCudaAtTheEnd : public testing::Test {
protected:
    void SetUp() override {
        GTEST_FLAG_SET(death_test_style, "threadsafe");
        if (!gpu_is_required() && list_gpus().gpus.empty()) GTEST_SKIP() << list_gpus().why_none;
    }
};

TEST_F(BesideCudaAtTheEnd, StaticObjectsMayGoBeforeOrAfterTheRuntime) {
    const auto run = [] {
        static std::optional<OneOfEach> goes_last;
        goes_last = use_the_gpu();
        cuda_ok(cudaFree(nullptr));
        static const OneOfEach goes_first = use_the_gpu();
        std::exit(0);
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(0), "^$");
}

TEST_F(BesideCudaAtTheEnd, ObjectsMayGoAfterAResetOfTheDevice) {
    const auto run = [] {
        std::optional<OneOfEach> dead = use_the_gpu();
        cuda_ok(cudaDeviceSynchronize());
        cuda_ok(cudaDeviceReset());
        const CudaProgram later; // Its handles may have the values of the dead ones.
        dead.reset();
        std::exit(later.values() == std::vector<int>(CudaProgram::length) ? 0 : 1);
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(0), "^$");
}

} // namespace
} // namespace dslc::test
