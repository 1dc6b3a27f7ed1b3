// Many threads on shared objects. These check results, and under ThreadSanitizer that nothing races.
#include "common/devices.hpp"
#include "driver/fixture.hpp"

#include <atomic>
#include <functional>
#include <future>
#include <latch>

namespace dslc::test {
namespace {

constexpr int thread_count = 4;

constexpr std::string_view threads_source = R"(
    kernel add<T>(T y[n], T amount, i32 n) block(32) grid(ceil_div(n, 32)) {
        i64 i = global_id();
        if (i < n) y[i] += amount;
    }
    kernel wave(f32 y[32]) block(32) { y[threadIdx.x] = sin(y[threadIdx.x]) * arch; }
    kernel poke(i32 y[1], i32 at) block(1) { y[at] = 1; })";

/// Starts `work(number)` on all threads at once. An exception in any passes to the caller.
void together(const std::function<void(int)>& work) {
    std::latch start(thread_count);
    std::vector<std::future<void>> threads(thread_count);
    for (int number = 0; number < thread_count; ++number)
        threads[number] = std::async(std::launch::async, [&, number] {
            start.arrive_and_wait();
            work(number);
        });
    for (std::future<void>& thread : threads) thread.get();
}

TEST(Compiling, SeparateProgramsGiveTheSameCode) {
    std::array<std::string, thread_count> texts;
    together([&](int number) { texts[number] = compile(threads_source).ptx(); });
    EXPECT_THAT(texts, testing::Each(compile(threads_source).ptx()));
}

TEST(Compiling, OneProgramServesSeveralTargetsAndSurvivesErrors) {
    const auto code_from = [](const Program& program, int number) {
        const Target target = Target::named(number % 2 == 0 ? "sm_80" : "sm_90");
        const std::string instance = number < 2 ? "add<f32>" : "add<i64>";
        EXPECT_THROW(program.build("add<nothing>", target), CompileError);
        EXPECT_EQ(program.signature(instance).parameters.size(), 3);
        return program.build("wave", target).ptx() + program.build(instance, target, true).ptx();
    };
    const Program shared = compile(threads_source);
    together([&](int number) {
        const std::string expected = code_from(compile(threads_source), number);
        for (int round = 0; round < 3; ++round) EXPECT_EQ(code_from(shared, number), expected);
    });
}

class Launching : public OnEachDevice {};
DSLC_ON_EACH_DEVICE(Launching);

TEST_P(Launching, ThreadsShareAModuleFromItsFirstLoad) {
    const Module module = load(threads_source);
    together([&](int number) {
        const Stream stream = number % 2 == 0 ? device().create_stream() : device().default_stream();
        auto y = device().zeros<int>(70);
        for (int round = 1; round <= 10; ++round) {
            module.kernel("add<i32>").launch({.stream = stream}, y, number);
            EXPECT_THAT(y.download(), testing::Each(round * number));
        }
    });
}

TEST_P(Launching, ThreadsShareALauncherAStreamAndABuffer) {
    const Launcher add({compile(threads_source).build("add<i32>", device().target())});
    const LaunchOptions options{.stream = device().create_stream()};
    auto y = device().zeros<int>(70);
    together([&](int number) {
        for (int round = 0; round < 10; ++round) add.launch(options, y, number);
    });
    EXPECT_THAT(y.download(), testing::Each(10 * (0 + 1 + 2 + 3)));
}

TEST_P(Launching, ACaptureTakesNoOtherThreadsLaunch) {
    const Kernel add = load(threads_source).kernel("add<i32>");
    together([&](int number) {
        const Stream stream = device().create_stream();
        auto y = device().zeros<int>(70);
        for (int round = 1; round <= 5; ++round) {
            if (number % 2 == 0)
                stream.capture([&] { add(y, 1); }).launch(stream);
            else
                add(y, 1);
            EXPECT_THAT(y.download(), testing::Each(round));
        }
    });
}

TEST_P(Launching, AFaultReachesExactlyOneWait) {
    const Kernel poke = load(threads_source, {.checked = true}).kernel("poke");
    std::atomic<int> faults = 0;
    together([&](int number) {
        auto y = device().zeros<int>(1);
        for (int round = 0; round < 5; ++round) {
            poke(y, number == 0 && round == 2 ? 1 : 0);
            try {
                device().synchronize();
            } catch (const Fault&) {
                ++faults;
            }
        }
    });
    EXPECT_EQ(faults, 1);
}

/// The driver-facing code without a GPU. Returns whether all ran, and nothing was misused or leaked.
bool run_on_fake_driver() {
    const fake_cuda::State& fake = load_fake();
    {
        const Device device = Device::gpu();
        const Module module = device.load(compile(threads_source, {.checked = true}));
        const Launcher poke({module.kernel("poke").image()});
        auto shared = device.zeros<int>(1);
        const View<int> foreign(shared.data(), 1);
        together([&](int number) {
            const Stream stream = device.create_stream();
            for (int round = 0; round < 5; ++round) {
                auto y = device.zeros<int>(70);
                module.kernel("add<i32>").launch({.stream = stream}, y, number);
                stream.capture([&] { poke(shared, 0); }).launch(stream);
                poke.launch({.stream = device.wrap_stream(stream.native_handle())}, foreign, 0);
                y.download();
            }
        });
    }
    return fake.kernels_run == 3 * 5 * thread_count && fake.misuses.empty() && fake.objects.empty();
}

TEST(Driver, ThreadsLoadLaunchCaptureAndFreeAtOnce) {
    GTEST_FLAG_SET(death_test_style, "threadsafe"); // A new process, which has not loaded the real driver.
    EXPECT_EXIT(std::exit(run_on_fake_driver() ? 0 : 1), testing::ExitedWithCode(0), "^$");
}

} // namespace
} // namespace dslc::test
