// Finding GPUs, loading, launching and waiting, over a fake libcuda.
#include "allocation_counter.hpp"
#include "dsl/contract/image.hpp"
#include "fixture.hpp"

#include <cstring>
#include <memory_resource>

namespace dslc::test {
namespace {

TEST_F(FakeDriver, GpusAreListedWithoutAContext) {
    fake.gpus = {{"Old", 70, 98'304}, {"New", 86, 101'376}};
    const GpuList list = list_gpus();
    ASSERT_EQ(list.gpus.size(), 2);
    const DeviceInfo& info = list.gpus[1];
    EXPECT_EQ(std::tuple(info.name, info.index, info.capability, info.memory_bytes >> 30),
              std::tuple("New", 1, 86, 80));
    EXPECT_EQ(info.limits.shared_per_block, 101'376);
    EXPECT_EQ(info.limits.sm_count, 114);
    EXPECT_EQ(fake.calls["cuDevicePrimaryCtxRetain"], 0);

    EXPECT_EQ(Device::best().info().name, "New");
    EXPECT_THAT([] { Device::gpu(0); }, throws<DeviceError>("device", {"7.0", "sm_75"}));
    EXPECT_THAT([] { Device::gpu(2); }, throws<DeviceError>("device", {"no GPU 2", "2 GPUs"}));
    EXPECT_THAT([] { Device::gpu(-1); }, throws<DeviceError>("device", {"no GPU -1"}));
}

TEST_F(FakeDriver, WithoutAGpuThereIsAReasonAndTheSimulator) {
    fake.gpus.clear();
    EXPECT_THAT(list_gpus().why_none, HasSubstr("finds no GPU"));
    fake.failures["cuInit"] = 100;
    EXPECT_THAT(list_gpus().why_none, HasSubstr("finds no GPU"));
    fake.failures["cuInit"] = 1234;
    EXPECT_THAT(list_gpus().why_none, HasSubstr("error 1234"));

    using runtime::cuda::Driver;
    EXPECT_THAT([] { return Driver("libabsent.so.1"); }, throws<DeviceError>("device", {"libabsent.so.1"}));
    EXPECT_THAT([] { return Driver("libm.so.6"); },
                throws<DeviceError>("device", {"too old", "cuInit", "470"}));
}

/// What Device::best() prints as it gives the simulator.
std::string fallback_message() {
    testing::internal::CaptureStderr();
    EXPECT_TRUE(Device::best().is_simulator());
    return testing::internal::GetCapturedStderr();
}

TEST_F(FakeDriver, ADriverThatFailsIsTheStatedReasonForTheSimulator) {
    const std::map<int, std::string> advice{{3, "forked"},   {34, "stub"},       {802, "fabricmanager"},
                                            {803, "reboot"}, {804, "container"}, {999, "can't start"}};
    for (const auto& [result, words] : advice) {
        fake.failures = {{"cuInit", result}};
        const std::string problem = choose_gpu().problem;
        EXPECT_THAT(problem, testing::AllOf(HasSubstr("error " + std::to_string(result)), HasSubstr(words)));
        EXPECT_EQ(list_gpus().why_none, problem);
        EXPECT_EQ(fallback_message(),
                  "dslc: note: using the simulator, since no GPU can be used: " + problem + '\n');
    }
    fake.failures = {{"cuDeviceGetCount", 3}};
    EXPECT_THAT(fallback_message(), HasSubstr("forked"));
    fake.failures.clear();
    fake.gpus = {{"Old", 70, 98'304}};
    EXPECT_THAT(fallback_message(), HasSubstr("compute capability 7.0"));
}

TEST_F(FakeDriver, AMachineWithoutAGpuHasNoProblem) {
    fake.gpus.clear();
    EXPECT_EQ(fallback_message(), "");
    fake.failures = {{"cuInit", 100}};
    EXPECT_EQ(fallback_message(), "");
    EXPECT_THROW(runtime::cuda::Driver("libabsent.so.1"), runtime::cuda::NoGpu);
}

TEST_F(FakeDriver, AnUnknownNewerGpuGetsTheNewestTargetAndItsOwnLimits) {
    fake.gpus = {{"Future", 150, 400'000}};
    const Device device = Device::gpu();
    const Kernel large = device.load(program).kernel("large");
    EXPECT_THAT(large.image().ptx(), HasSubstr(".target sm_121\n"));
    auto y = device.zeros<std::uint8_t>(1);
    large(y, 400'000 - 1024);
    EXPECT_EQ(fake.kernels_run, 1);
    EXPECT_THAT([&] { large(y, 400'000 - 1023); }, throws<LaunchError>("shared-limit", {"400,000"}));
}

TEST_F(FakeDriver, CodeForANewerArchitectureIsRefused) {
    const Module module = Device::gpu().load(compile(driver_source, {.arch = "sm_100"}));
    EXPECT_THAT([&] { module.kernel("plain"); },
                throws<CompileError>("target", {"sm_100", "Fake H100", "sm_90"}));
}

TEST_F(FakeDriver, ALaunchPassesItsValuesAndNeitherWaitsNorAllocates) {
    const Device device = Device::gpu();
    const Kernel plain = device.load(program).kernel("plain");
    const Kernel large = device.load(program).kernel("large");
    auto y = device.zeros<float>(5);
    auto byte = device.zeros<std::uint8_t>(1);
    const LaunchOptions options{.stream = device.create_stream()};

    std::tuple<std::uint8_t, float*, double, int> seen;
    fake.on_launch = [&](void** values, fake_cuda::Object&) {
        std::apply([&](auto&... each) { (std::memcpy(&each, *values++, sizeof each), ...); }, seen);
    };
    plain.launch(options, 200, y, 0.25);
    EXPECT_EQ(seen, std::tuple(200, y.data(), 0.25, 5));
    EXPECT_THAT(fake.last_launch.grid, ElementsAre(5, 1, 3));
    EXPECT_THAT(fake.last_launch.block, ElementsAre(32, 2, 1));
    EXPECT_EQ(fake.last_launch.stream, options.stream->native_handle());

    fake.on_launch = nullptr;
    const auto waits = std::pair(fake.calls["cuStreamSynchronize"], fake.calls["cuCtxSynchronize"]);
    const std::size_t allocations = heap_allocations();
    std::pmr::memory_resource* heap = std::pmr::set_default_resource(std::pmr::null_memory_resource());
    plain.launch(options, 1, y, 1);
    large(byte, 100'000);
    std::pmr::set_default_resource(heap);
    EXPECT_EQ(heap_allocations(), allocations);
    EXPECT_EQ(std::pair(fake.calls["cuStreamSynchronize"], fake.calls["cuCtxSynchronize"]), waits);
}

TEST_F(FakeDriver, AKernelIsLoadedWhenAskedForAndOnce) {
    const Module module = Device::gpu().load(program);
    EXPECT_EQ(fake.calls["cuModuleLoadData"], 0);
    module.kernel("large");
    const KernelResources resources = module.kernel("large").resources();
    EXPECT_EQ(fake.calls["cuModuleLoadData"], 1);
    EXPECT_EQ(fake.calls["cuModuleLoadDataEx"], 0);
    EXPECT_EQ(std::tuple(resources.static_shared_bytes, resources.registers, resources.local_bytes),
              std::tuple(1024, 128, 24));
}

TEST_F(FakeDriver, AFailedLoadCarriesTheJitLogAndMayBeTriedAgain) {
    const Module module = Device::gpu().load(program);
    fake.failures = {{"cuModuleLoadData", 218}, {"cuModuleLoadDataEx", 218}};
    fake.jit_log = "ptxas application ptx input, line 7; error" + std::string(100'000, '!');
    EXPECT_THAT([&] { module.kernel("plain"); },
                throws<DeviceError>("driver", {"'plain'", "CUDA_ERROR_FAKE", "line 7; error"}));
    fake.failures.clear();
    EXPECT_NO_THROW(module.kernel("plain"));
}

TEST_F(FakeDriver, TheOptInIsMadeOnceForEachFunctionAndDevice) {
    fake.gpus = {{}, {"Smaller", 86, 101'376}};
    for (const int index : {0, 1}) {
        const Device device = Device::gpu(index);
        const Module module = device.load(program);
        const Stream stream = device.create_stream();
        auto y = device.zeros<std::uint8_t>(1);
        module.kernel("plain");
        stream.capture([&] { module.kernel("large")(y, 100'000); }).launch(stream);
        for (const int bytes : {1, 48'129, 100'352}) module.kernel("large")(y, bytes);
        EXPECT_EQ(fake.last_launch.dynamic_shared_bytes, 100'352);
    }
    // The 1,000 static bytes are padded to the dynamic array's alignment.
    EXPECT_THAT(fake.opt_ins, ElementsAre(232'448 - 1024, 101'376 - 1024));
    EXPECT_EQ(fake.kernels_run, 8);
}

TEST_F(FakeDriver, ABlockThatNeedsTooManyRegistersIsRefused) {
    fake.max_threads_per_block = 32;
    const Device device = Device::gpu();
    EXPECT_THAT([&] { device.load(program).kernel("plain")(1, device.zeros<float>(1), 1); },
                throws<LaunchError>("launch", {"128 registers", "max_threads(64)"}));
}

TEST_F(FakeDriver, BuffersAreSharedByDevicesOfOneGpuAndNoOther) {
    fake.gpus.resize(2);
    const Kernel plain = Device::gpu(0).load(program).kernel("plain");
    EXPECT_NO_THROW(plain(1, Device::gpu(0).zeros<float>(1), 1));
    EXPECT_THAT([&] { plain(1, Device::gpu(1).zeros<float>(1), 1); },
                throws<LaunchError>("launch", {"'y'", "GPU 1", "GPU 0"}));
}

TEST_F(FakeDriver, TheCallersContextIsLeftAsItWas) {
    const int foreign = 0;
    fake.thread().context_stack = {&foreign};
    use_everything();
    EXPECT_THAT(fake.thread().context_stack, ElementsAre(&foreign));

    fake.thread().context_stack = {fake.gpus.data()};
    fake.calls.clear();
    use_everything();
    EXPECT_EQ(fake.calls["cuCtxPushCurrent_v2"], 0);
    fake.thread().context_stack.pop_back();
}

TEST_F(FakeDriver, EveryFailureIsAnErrorAndLeaksNothing) {
    use_everything();
    const auto called = fake.calls;
    for (const auto& [symbol, count] : called) {
        const auto has = [name = symbol](const char* part) {
            return name.find(part) != std::string_view::npos;
        };
        // These free something or have a second way, and other tests cover them.
        if (has("Destroy") || has("Free") || has("Unload") || has("Release") || has("Current") ||
            has("LoadData") || has("EndCapture") || has("CaptureMode") || has("GetId"))
            continue;
        fake.failures = {{symbol, 999}};
        EXPECT_THAT([&] { use_everything(); }, throws<DeviceError>("driver", {"CUDA_ERROR_FAKE"})) << symbol;
        EXPECT_THAT(fake.objects, IsEmpty()) << symbol;
    }
    EXPECT_GT(called.size(), 35);
}

TEST_F(FakeDriver, ObjectsMayOutliveTheDriver) {
    {
        const Device device = Device::gpu();
        const auto buffer = device.zeros<int>(1);
        const Kernel kernel = device.load(program).kernel("plain");
        fake.failures = {{"cuCtxGetCurrent", 4}, {"cuCtxPushCurrent_v2", 4}};
    }
    EXPECT_EQ(fake.calls["cuMemFree_v2"], 0);
    fake.objects.clear();
}

TEST_F(FakeDriver, ACrashedKernelIsExplained) {
    const Device device = Device::gpu();
    const auto expect_sticky = [&](std::initializer_list<int> results, const std::string& cause) {
        for (const int result : results) {
            fake.failures["cuCtxSynchronize"] = result;
            EXPECT_THAT([&] { device.synchronize(); },
                        throws<DeviceError>("driver", {cause, "can't use the GPU again"}))
                << result;
        }
    };
    expect_sticky({700, 710, 714, 715, 716, 717, 718, 719, 721}, "checked build");
    expect_sticky({702}, "time limit");
    expect_sticky({226, 810, 911}, "wait for the GPU");
    fake.failures = {{"cuMemAlloc_v2", 2}};
    EXPECT_THAT([&] { device.zeros<int>(1000); }, throws<DeviceError>("out-of-memory", {"4,000 bytes"}));
    EXPECT_TRUE(device.zeros<int>(0).download().empty());
}

TEST_F(FakeDriver, ADownloadWaitsForItsOwnStreamIfItCan) {
    const Device device = Device::gpu();
    const Kernel plain = device.load(program).kernel("plain");
    const Stream stream = device.create_stream();
    auto y = device.zeros<float>(1);
    // Whether a download waits for the stream, and whether for the whole device.
    const auto waits = [&] {
        fake.streams_waited_for.clear();
        fake.calls.clear();
        y.download();
        return std::pair(std::ranges::count(fake.streams_waited_for, stream.native_handle()),
                         fake.calls["cuCtxSynchronize"]);
    };
    const auto launch_on = [&](const Stream& on) { plain.launch({.stream = on}, 1, y, 1); };

    launch_on(stream);
    EXPECT_THAT(waits(), testing::Pair(1, 0));
    EXPECT_THAT(waits(), testing::Pair(0, 0));
    stream.capture([&] { launch_on(stream); }).launch(stream);
    EXPECT_THAT(waits(), testing::Pair(1, 0));
    launch_on(stream);
    launch_on(device.create_stream());
    EXPECT_THAT(waits(), testing::Pair(0, 1));
    launch_on(device.wrap_stream(stream.native_handle()));
    EXPECT_THAT(waits(), testing::Pair(0, 1));
    y.data();
    EXPECT_THAT(waits(), testing::Pair(0, 1));
}

TEST_F(FakeDriver, NothingThatDslcDoesBreaksACapture) {
    const Device device = Device::gpu();
    const Graph graph = device.default_stream().capture([&] {
        device.load(program).kernel("plain")(1, device.upload(std::vector{1.0F}), 1);
        device.load(program).kernel("large");
        device.zeros<int>(1);
        EXPECT_THROW(device.synchronize(), Error);
        EXPECT_EQ(fake.calls["cuMemFree_v2"] + fake.calls["cuModuleUnload"], 0);
    });
    EXPECT_EQ(fake.calls["cuMemFree_v2"], 1);
    EXPECT_EQ(fake.calls["cuModuleUnload"], 1);
    EXPECT_EQ(fake.kernels_run, 0);
    graph.launch(device.default_stream());
    EXPECT_EQ(fake.kernels_run, 1);
}

TEST_F(FakeDriver, ACaptureThatForeignCodeBreaksStillEnds) {
    const Stream stream = Device::gpu().create_stream();
    EXPECT_THAT([&] { stream.capture([&] { fake.capture_is_broken = true; }); },
                throws<DeviceError>("driver", {"end a capture"}));
    const auto break_and_throw = [&] {
        fake.capture_is_broken = true;
        throw std::logic_error("the cause");
    };
    EXPECT_THROW(stream.capture(break_and_throw), std::logic_error);
    EXPECT_NO_THROW(stream.synchronize());
}

TEST_F(FakeDriver, AFaultRecordIsDecodedAndCleared) {
    auto image = std::make_shared<contract::Image>(
        *program.build("quotient", Target::named("sm_90"), true).internal());
    image->fault_sites.at(0).message = "{0} {{ {11u}";
    const Kernel quotient = Device::gpu().load(KernelImage(image));
    auto y = Device::gpu().zeros<int>(1); // Another Device's download must report the fault too.

    contract::FaultRecord record{.site = 1, .block = {1, 2, 3}, .thread = {4, 5, 6}};
    record.values.fill(-1);
    fake.on_launch = [&](void**, fake_cuda::Object& module) {
        std::memcpy(module.bytes.data(), &record, sizeof record);
    };
    quotient(y, 0);
    EXPECT_THAT([&] { y.download(); },
                throws<Fault>(image->fault_sites[0].code,
                              {"line 10: -1 { 18446744073709551615\n", "block (1, 2, 3), thread (4, 5, 6)"}));

    fake.on_launch = nullptr;
    quotient(y, 1);
    EXPECT_NO_THROW(y.download());
    EXPECT_THAT([&] { quotient.profile({}, y, 1); }, throws<DeviceError>("device", {"only the simulator"}));
}

} // namespace
} // namespace dslc::test
