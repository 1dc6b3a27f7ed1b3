// Living beside other CUDA code, over a fake libcuda. tests/runtime/toolkit does so beside the real thing.
#include "allocation_counter.hpp"
#include "dsl/contract/image.hpp"
#include "fixture.hpp"
#include "runtime/cuda/context.hpp"

#include <cstring>
#include <thread>

namespace dslc::test {
namespace {

using runtime::cuda::Context;
using runtime::cuda::Driver;
using runtime::cuda::Owned;

/// Another library in the process, which captures as PyTorch does.
class Neighbour {
public:
    using Executable = std::unique_ptr<Owned<CUgraphExec_st*, &Driver::cuGraphExecDestroy>>;

    explicit Neighbour(int gpu = 0)
        : context_(std::make_shared<Context>(Driver(runtime::cuda::driver_library), gpu)) {
        stream_.create("make a stream", &Driver::cuStreamCreate, runtime::cuda::stream_non_blocking);
        memory_.create("allocate", &Driver::cuMemAlloc, 64 * sizeof(float));
    }

    CUstream_st* stream() const { return stream_.get(); }
    View<float> floats(int count) const { return {std::bit_cast<float*>(memory_.get()), count}; }

    void use_default_stream() const {
        context_->call("clear", &Driver::cuMemsetD8Async, memory_.get(), 0, 1, nullptr);
    }

    Executable capture(const std::function<void()>& work) const {
        context_->call("begin", &Driver::cuStreamBeginCapture, stream(), fake_cuda::capture_global);
        work();
        CUgraph_st* graph = nullptr;
        context_->call("end", &Driver::cuStreamEndCapture, stream(), &graph);
        auto executable = std::make_unique<Executable::element_type>(context_);
        executable->create("instantiate", &Driver::cuGraphInstantiateWithFlags, graph, 0);
        context_->call("destroy", &Driver::cuGraphDestroy, graph);
        return executable;
    }

private:
    std::shared_ptr<Context> context_;
    Owned<CUstream_st*, &Driver::cuStreamDestroy> stream_{context_};
    Owned<runtime::cuda::Address, &Driver::cuMemFree> memory_{context_};
};

class Neighbours : public FakeDriver {
protected:
    Neighbours() { fake.gpus = {{}, {"Older", 86, 101'376}}; }

    int frees() { return fake.calls["cuMemFree_v2"] + fake.calls["cuModuleUnload"]; }
    Launcher launcher() const {
        return Launcher({program.build("plain", Target::named("sm_80")),
                         program.build("plain", Target::named("sm_100")),
                         program.build("plain", Target::named("sm_90"))});
    }
};

TEST_F(Neighbours, AForeignViewMustBeMemoryThatTheGpuReaches) {
    const Neighbour near(0);
    const Neighbour far(1);
    const Kernel plain = Device::gpu(0).load(program).kernel("plain");
    std::array<float, 4> host{};
    const auto refused = [](const std::vector<std::string>& pieces) {
        return throws<LaunchError>("launch", pieces);
    };

    plain(1, near.floats(64), 1);
    EXPECT_THAT([&] { plain(1, near.floats(65), 1); }, refused({"'y'", "[65]", "260 bytes pass the end"}));
    EXPECT_THAT([&] { plain(1, far.floats(4), 1); }, refused({"'y' is given memory of GPU 1", "on GPU 0"}));
    EXPECT_THAT([&] { plain(1, View(host.data(), 4), 1); }, refused({"'y'", "outside every GPU's memory"}));
    plain(1, far.floats(0), 1);

    fake.gpus[0].reaches_peers = fake.gpus[0].reaches_pageable_memory = true;
    const Kernel reaching = Device::gpu(0).load(program).kernel("plain");
    reaching(1, far.floats(4), 1);
    reaching(1, View(host.data(), 4), 1);
    EXPECT_EQ(fake.kernels_run, 3);
}

TEST_F(Neighbours, ACapturedLaunchMayUseMemoryThatOnlyItsGraphWillAllocate) {
    const Neighbour neighbour;
    const Device device = Device::gpu();
    const Kernel plain = device.load(program).kernel("plain");
    const LaunchOptions options{.stream = device.wrap_stream(neighbour.stream())};
    const View unmapped(std::bit_cast<float*>(std::uintptr_t{1} << 40), 4);
    const auto launch = [&] { plain.launch(options, 1, unmapped, 1); };
    EXPECT_NO_THROW(neighbour.capture(launch));
    EXPECT_NO_THROW(device.create_stream().capture([&] { plain(1, unmapped, 1); }));
    EXPECT_THAT(launch, throws<LaunchError>("launch", {"'y'", "outside every GPU's memory"}));
    device.synchronize(); // Frees what the foreign graph held.
}

TEST_F(Neighbours, TuningIsRefusedInTheirCaptureAndDoesNotSpoilIt) {
    const Neighbour neighbour;
    const Device device = Device::gpu();
    const Kernel kernel =
        device.load(compile("const i32 B = tune(1, 2); kernel k() block(B) {}")).kernel("k");
    const TuneOptions options{.launch = {.stream = device.wrap_stream(neighbour.stream())}};
    EXPECT_NO_THROW(neighbour.capture(
        [&] { EXPECT_THAT([&] { tune(kernel, options); }, throws<Error>("capture", {"can't tune"})); }));
}

TEST_F(Neighbours, ARepeatedLaunchOfForeignThingsNeitherAsksAgainNorAllocates) {
    const Neighbour neighbour;
    const Launcher plain = launcher();
    const LaunchOptions options{.stream = Device::gpu().wrap_stream(neighbour.stream())};
    const View<float> y = neighbour.floats(8);
    plain.launch(options, 1, y, 1);
    const auto before = std::pair(heap_allocations(), fake.calls["cuPointerGetAttributes"]);
    plain.launch(options, 1, y, 1);
    EXPECT_EQ(std::pair(heap_allocations(), fake.calls["cuPointerGetAttributes"]), before);
    EXPECT_EQ(fake.last_launch.stream, neighbour.stream());
}

TEST_F(Neighbours, AnyCallMayBeANewThreadsFirst) {
    const Device device = Device::gpu();
    std::optional<Kernel> plain = device.load(program).kernel("plain");
    auto y = device.zeros<float>(1);
    std::thread([&] { (*plain)(1, y, 1); }).join();
    std::thread([&] { plain.reset(); }).join();
    EXPECT_EQ(std::pair(fake.kernels_run, frees()), std::pair(1, 1));
}

TEST_F(Neighbours, NothingThatDslcDoesBreaksAForeignCapture) {
    const Neighbour neighbour;
    const auto come_and_go = [&] {
        const Device device = Device::gpu();
        const Stream stream = device.create_stream();
        auto y = device.upload(std::vector<std::uint8_t>{1});
        device.load(program).kernel("large").launch({.stream = stream}, y, 100'000);
        y.download();
    };
    neighbour.capture([&] {
        come_and_go();
        std::thread(come_and_go).join();
    });
    EXPECT_EQ(fake.kernels_run, 2);
}

TEST_F(Neighbours, OtherThreadsMayUseTheDefaultStreamDuringACapture) {
    const Neighbour neighbour;
    const Device device = Device::gpu();
    const Kernel plain = device.load(program).kernel("plain");
    auto y = device.zeros<float>(1);
    void* const legacy = std::bit_cast<void*>(std::uintptr_t{1});
    for (const Stream& stream : {device.default_stream(), device.create_stream(), device.wrap_stream(legacy),
                                 device.wrap_stream(neighbour.stream())}) {
        fake.kernels_run = 0;
        const Graph graph = stream.capture([&] {
            plain(1, y, 1);
            std::thread([&] { EXPECT_NO_THROW(neighbour.use_default_stream()); }).join();
            plain.launch({.stream = stream}, 1, y, 1);
        });
        EXPECT_EQ(fake.kernels_run, 0);
        graph.launch(device.default_stream());
        EXPECT_EQ(fake.kernels_run, 2);
    }
}

TEST_F(Neighbours, ACaptureRecordsWhatOthersQueueOnTheStreamsHandle) {
    const Device device = Device::gpu();
    const Kernel plain = device.load(program).kernel("plain");
    const Stream stream = device.create_stream();
    auto y = device.zeros<float>(1);
    void* handle = nullptr;
    const auto work = [&] {
        plain(1, y, 1);
        if (handle == nullptr) handle = stream.native_handle();
        EXPECT_TRUE(fake.objects.at(handle)->is_capturing);
        plain(1, y, 1);
        EXPECT_EQ(fake.last_launch.stream, handle);
    };
    stream.capture(work).launch(stream); // The handle is first asked for in the middle.
    stream.capture(work).launch(stream);
    EXPECT_EQ(fake.kernels_run, 4);

    const Stream fresh = device.create_stream();
    const auto share_and_throw = [&] {
        fresh.native_handle();
        throw std::logic_error("the cause");
    };
    EXPECT_THROW(fresh.capture(share_and_throw), std::logic_error);
    EXPECT_NO_THROW(fresh.synchronize());
}

TEST_F(Neighbours, AStreamWaitsForAnotherWithoutSpoilingACapture) {
    const Neighbour first, second;
    const Device device = Device::gpu();
    const Stream main = device.wrap_stream(first.stream()), side = device.wrap_stream(second.stream());
    using testing::Pair;
    side.wait_for(device.default_stream());
    device.default_stream().wait_for(main);
    EXPECT_THAT(fake.orders, ElementsAre(Pair(second.stream(), nullptr), Pair(nullptr, first.stream())));

    fake.orders.clear();
    first.capture([&] {
        main.wait_for(device.default_stream());
        main.wait_for(side);
        second.capture([&] { main.wait_for(side); });
        EXPECT_THAT(fake.orders, IsEmpty());
        side.wait_for(main);
        main.wait_for(side);
    });
    EXPECT_EQ(fake.orders.size(), 2);
    EXPECT_THAT([&] { main.wait_for(Device::gpu(1).default_stream()); },
                throws<Error>("device", {"GPU 1", "GPU 0"}));
}

TEST_F(Neighbours, AForeignGraphKeepsItsKernelsAndBuffersAlive) {
    const Neighbour neighbour;
    const Device device = Device::gpu();
    const LaunchOptions options{.stream = device.wrap_stream(neighbour.stream())};
    auto graph = neighbour.capture([&] {
        const Kernel large = device.load(program).kernel("large");
        large.launch(options, device.zeros<std::uint8_t>(1), 100'000);
        large.launch(options, device.zeros<std::uint8_t>(1), 1);
    });
    device.synchronize();
    EXPECT_EQ(std::tuple(frees(), fake.kernels_run, fake.calls["cuUserObjectCreate"]), std::tuple(0, 0, 1));
    graph.reset();
    device.synchronize();
    EXPECT_EQ(frees(), 3);
}

TEST_F(Neighbours, AWaitCoversEachReplayOfAForeignGraph) {
    const Neighbour neighbour;
    const Device device = Device::gpu();
    const Kernel quotient = device.load(compile(driver_source, {.checked = true})).kernel("quotient");
    auto y = Device::gpu().zeros<int>(1);
    std::byte* record = nullptr;
    fake.on_launch = [&](void**, fake_cuda::Object& module) { record = module.bytes.data(); };
    auto graph =
        neighbour.capture([&] { quotient.launch({.stream = device.wrap_stream(neighbour.stream())}, y, 0); });

    const auto replay_faults = [&] {
        const contract::FaultRecord fault{.site = 1};
        std::memcpy(record, &fault, sizeof fault);
    };
    EXPECT_NO_THROW(y.download());
    replay_faults();
    EXPECT_THROW(y.download(), Fault);
    replay_faults();
    graph.reset();
    EXPECT_THROW(device.synchronize(), Fault);
    EXPECT_NO_THROW(y.download());
}

TEST_F(Neighbours, AWaitThatFailsLeavesTheBuffersWorkToTheNext) {
    const Device device = Device::gpu();
    auto y = device.zeros<float>(1);
    device.load(program).kernel("plain")(1, y, 1);
    constexpr int refused_in_capture = 900;
    fake.failures = {{"cuStreamSynchronize", refused_in_capture}};
    EXPECT_THROW(y.download(), DeviceError);
    fake.failures = {};
    y.download();
    EXPECT_EQ(fake.calls["cuCtxSynchronize"], 1);
}

TEST_F(Neighbours, AfterAResetOfTheDeviceNothingIsFreedAgain) {
    const Device device = Device::gpu();
    const auto kept = std::tuple(device.zeros<int>(1), device.load(program).kernel("plain"),
                                 device.create_stream().record());
    fake.objects.clear();
    ++fake.gpus[0].context_id;
}

TEST_F(Neighbours, ALauncherLoadsTheNewestImageOnceOnEachDevice) {
    const Launcher plain = launcher();
    const std::array devices{Device::gpu(0), Device::gpu(1)};
    for (int round = 0; round < 2; ++round)
        for (const Device& device : devices) plain(1, device.zeros<float>(1), 1);
    EXPECT_THAT(plain.on(devices[0]).image().ptx(), HasSubstr(".target sm_90\n"));
    EXPECT_THAT(plain.on(devices[1]).image().ptx(), HasSubstr(".target sm_80\n"));
    EXPECT_EQ(std::pair(fake.kernels_run, fake.calls["cuModuleLoadData"]), std::pair(4, 2));

    const Graph graph = devices[0].default_stream().capture([&] { plain(1, devices[0].zeros<float>(1), 1); });
    EXPECT_EQ(fake.kernels_run, 4);
    fake.gpus[1].capability = 75;
    EXPECT_THAT([&] { plain.on(Device::gpu(1)); }, throws<CompileError>("target", {"sm_80", "sm_75"}));
}

TEST_F(Neighbours, ALauncherFindsTheGpuOfAForeignView) {
    const Neighbour neighbour(1);
    const Launcher plain = launcher();
    const void* context = nullptr;
    fake.on_launch = [&](void**, fake_cuda::Object& module) { context = module.context; };
    plain(1, neighbour.floats(4), 1);
    plain(1, neighbour.floats(5), 1);
    EXPECT_EQ(context, &fake.gpus[1]);
    EXPECT_EQ(fake.calls["cuModuleLoadData"], 1);

    float host = 0;
    EXPECT_THAT([&] { plain(1, View(&host, 1), 1); },
                throws<LaunchError>("launch", {"'y'", "give 'stream'"}));
    EXPECT_NO_THROW(plain(1, View<float>(nullptr, 0), 1));

    fake.failures["cuInit"] = 803;
    EXPECT_THAT([&] { launcher()(1, neighbour.floats(4), 1); },
                throws<LaunchError>("launch", {"'y'", "error 803"}));
}

TEST_F(Neighbours, StaticObjectsMayOutliveTheDriver) {
    const auto run = [&] {
        static std::optional<Kernel> kernel;
        static std::optional<Buffer<float>> buffer;
        static const Launcher plain = launcher();
        // Registered later, so it runs before they are destroyed.
        std::atexit([] {
            load_fake().failures = {{"cuCtxGetId", 4}, {"cuCtxGetCurrent", 4}, {"cuCtxPushCurrent_v2", 4}};
        });
        buffer = Device::gpu().zeros<float>(1);
        plain(1, *buffer, 1);
        kernel = plain.on(Device::gpu());
        std::exit(0);
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(0), "^$");
}

} // namespace
} // namespace dslc::test
