// The simulator's fast mode, on more threads than most machines that run this have cores. Under
// ThreadSanitizer these also show that a kernel with no race gives the simulator none.
#include "common/devices.hpp"
#include "common/errors.hpp"

#include <numeric>
#include <thread>

namespace dslc::test {
namespace {

using testing::Each;
using testing::ElementsAre;

/// Runs `kernel k(i32 y[n], i32 n)` on zeros, and gives y. Messages count `rest` from line 1.
std::vector<int> run_with(const SimulatorOptions& options, const std::string& rest, int size, bool checked) {
    const Device device = Device::simulator(options);
    auto y = device.zeros<int>(size);
    device.load(compile("kernel k(i32 y[n], i32 n) " + rest, {.checked = checked})).kernel("k")(y);
    return y.download();
}

std::vector<int> run_fast(const std::string& rest, int size, SimulatorOptions options = {},
                          bool checked = true) {
    options.fast = true;
    options.cores = 4;
    return run_with(options, rest, size, checked);
}

auto running_fast(const std::string& rest, const SimulatorOptions& options = {}, bool checked = true) {
    return [=] { run_fast(rest, 64, options, checked); };
}

std::vector<int> counting_from(int first, int count) {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

TEST(FastMode, GivesTheBitsOfTheOrdinaryMode) {
    const std::string kernel = R"(block(80) grid(12) {
        shared f32 tile[80];
        f32 own[5];
        for (i32 i = 0; i < 5; i++) own[i] = sin(f32(global_id() + i)) * f32(bf16(0.3 * i));
        tile[threadIdx.x] = own[threadIdx.x % 5] + shfl_xor(own[1], 3);
        sync();
        y[global_id()] = i32(tile[79 - threadIdx.x] * 1e6);
    })";
    const std::vector<int> expected = run_with({}, kernel, 960, true);
    EXPECT_NE(expected[0], expected[900]);
    EXPECT_EQ(run_fast(kernel, 960), expected);
}

TEST(FastMode, LosesNoAtomic) {
    const Device device = Device::simulator({.fast = true, .cores = 4});
    auto counts = device.zeros<int>(2), tickets = device.zeros<int>(64 * 32);
    auto sums = device.zeros<float>(5);
    auto wide = device.zeros<std::uint64_t>(1);
    const Program program = compile(R"(
        kernel k(i32 counts[2], i32 tickets[2048], align(16) f32 sums[5], u64 wide[1]) block(32) grid(64) {
            tickets[atomic_add(&counts[0], 1)] += 1;
            atomic_max(&counts[1], i32(global_id()));
            atomic_add(&as_vec<4>(sums)[0], f32x4(1, 2, 3, 4));
            atomic_max(&sums[4], f32(global_id()));
            atomic_add(&wide[0], 0x100000001);
        })");
    device.load(program).kernel("k")(counts, tickets, sums, wide);
    EXPECT_THAT(counts.download(), ElementsAre(2048, 2047));
    EXPECT_THAT(tickets.download(), Each(1));
    EXPECT_THAT(sums.download(), ElementsAre(2048, 4096, 6144, 8192, 2047));
    EXPECT_THAT(wide.download(), ElementsAre(0x80000000800));
}

TEST(FastMode, BlocksMayAllWriteOneValue) {
    EXPECT_THAT(run_fast("block(32) grid(64) { y[0] = 7; }", 1), ElementsAre(7));
}

TEST(FastMode, ALockAndFencesOrderPlainAccesses) {
    EXPECT_THAT(run_fast(R"(block(2) grid(50) {
        while (atomic_cas(&y[0], 0, 1) != 0) {}
        fence();
        y[1] += 1;
        fence();
        atomic_store(&y[0], 0);
    })",
                         2),
                ElementsAre(0, 100));
}

TEST(FastMode, BlocksWaitForEarlierAndForLaterOnes) {
    const auto chain = [](const std::string& place) {
        return run_fast("block(1) grid(n / 2) { i32 at = " + place + R"(;
            if (at > 0) while (atomic_load(&y[n / 2 + at - 1], order.acquire) == 0) {}
            y[at] = (at > 0 ? y[at - 1] : 0) + 1;
            atomic_store(&y[n / 2 + at], n / 2 + at + 1, order.release);
        })",
                        200);
    };
    EXPECT_EQ(chain("blockIdx.x"), counting_from(1, 200));
    EXPECT_EQ(chain("n / 2 - 1 - blockIdx.x"), counting_from(1, 200));
}

TEST(FastMode, AWaitThatKeepsWritingLetsLaterBlocksStart) {
    EXPECT_EQ(run_fast(R"(block(1) grid(6) {
        if (blockIdx.x == 5) atomic_store(&y[0], 1);
        while (atomic_load(&y[0]) == 0) atomic_add(&y[1], 1);
        atomic_add(&y[2], 1);
    })",
                       3)[2],
              6);
}

TEST(FastMode, AGridMeets) {
    EXPECT_THAT(run_fast(R"(block(32) grid(8) cooperative {
        for (i32 round = 0; round < 5; round++) {
            i32 seen = y[(global_id() + 40) % n];
            sync_grid();
            y[global_id()] = seen + 1;
            sync_grid();
        }
    })",
                         256),
                Each(5));
}

TEST(FastMode, AClusterSharesItsMemory) {
    EXPECT_EQ(run_fast(R"(block(1) grid(n) cluster(2) {
        shared i32 mine;
        mine = blockIdx.x ^ 1;
        sync_cluster();
        y[blockIdx.x] = peer(mine, cluster_rank() ^ 1);
        sync_cluster();
    })",
                       32),
              counting_from(0, 32));
}

TEST(FastMode, UnwrittenSharedMemoryShowsInTheResult) {
    EXPECT_THAT(run_fast("block(1) grid(2) { shared i32 s[2]; s[0] = 5; y[blockIdx.x] = s[blockIdx.x]; }", 2),
                ElementsAre(5, -1));
}

TEST(FastMode, ReportsTheFaultOfTheFirstBlockThatHasOne) {
    const std::string overrun = "block(32) grid(40) { y[global_id()] = 1; }";
    for (const bool checked : {true, false})
        EXPECT_THAT(running_fast(overrun, {}, checked), throws<Fault>("out-of-bounds", {"block (2, 0, 0)"}));
    EXPECT_THAT(
        running_fast("block(32) grid(9) { shared i32 s[31]; s[threadIdx.x] = n; sync(); y[0] = s[n - 60]; }",
                     {}, false),
        throws<Fault>("out-of-bounds", {"thread (31, 0, 0) of block (0, 0, 0)"}));
    EXPECT_THAT(running_fast("block(32) grid(9) { assert(blockIdx.x < 5); }"),
                throws<Fault>("assert", {"block (5, 0, 0)"}));
}

TEST(FastMode, KeepsGoing) {
    try {
        run_fast("block(1) grid(30) { assert(blockIdx.x % 7 != 3);\n y[blockIdx.x] = 1; }", 20,
                 {.keep_going = true});
        FAIL() << "no fault";
    } catch (const Fault& fault) {
        ASSERT_EQ(fault.diagnostics().size(), 2) << fault.what();
        EXPECT_THAT(to_string(fault.diagnostics()[0]), testing::HasSubstr("block (3, 0, 0)"));
        EXPECT_THAT(to_string(fault.diagnostics()[1]), testing::HasSubstr("block (20, 0, 0)"));
    }
}

TEST(FastMode, FindsDeadlocksBetweenBlocks) {
    EXPECT_THAT(
        running_fast("block(2) grid(9) { if (blockIdx.x != 4) while (atomic_load(&y[0]) == 0) y[1] = 1; }"),
        throws<Fault>("deadlock"));
    EXPECT_THAT(running_fast("block(32) grid(6) cooperative { if (blockIdx.x != y[0] + 3) sync_grid(); }"),
                throws<Fault>("deadlock", {"sync_grid()"}));
}

constexpr const char* endless_blocks =
    "block(1) grid(6) { u32 x = 1; while (x != n) x += 2; y[blockIdx.x] = i32(x); }";

TEST(FastMode, StopsAtTheLimitOnSteps) {
    EXPECT_THAT(running_fast(endless_blocks, {.max_steps = 100'000}),
                throws<Fault>("step-limit", {"100,000"}));
    // No one block comes near the limit, nor the blocks of any one core if they are shared out evenly.
    const std::string short_blocks = "block(1) grid(4000) { y[0] = 1; }";
    EXPECT_THAT(running_fast(short_blocks, {.max_steps = 8000}), throws<Fault>("step-limit"));
    EXPECT_THAT(run_fast(short_blocks, 1, {.max_steps = 200'000}), ElementsAre(1));
}

TEST(FastMode, CallsBackOnTheLaunchingThread) {
    const std::thread::id launcher = std::this_thread::get_id();
    const auto stop = [&](const Progress& progress) {
        EXPECT_EQ(std::this_thread::get_id(), launcher);
        EXPECT_EQ(progress.blocks, 6);
        return false;
    };
    EXPECT_THROW(run_fast(endless_blocks, 64, {.on_progress = stop}), Cancelled);
    const auto give_up = [](const Progress&) -> bool { throw std::range_error("from the caller"); };
    EXPECT_THROW(run_fast(endless_blocks, 64, {.on_progress = give_up}), std::range_error);

    std::string printed;
    const auto print = [&](std::string_view text) {
        EXPECT_EQ(std::this_thread::get_id(), launcher);
        printed += text;
    };
    run_fast(R"(block(2) grid(5) { printf("%d", i32(global_id())); })", 1, {.on_print = print});
    EXPECT_EQ(printed, "0123456789");
}

TEST(FastMode, RefusesWhatNeedsAHistory) {
    EXPECT_THAT([] { Device::simulator({.schedule = 3, .fast = true}); },
                throws("usage", {"fast mode", "schedule"}));
    const Device device = Device::simulator({.fast = true});
    auto y = device.zeros<int>(1);
    const Kernel kernel = device.load(compile("kernel k(i32 y[1]) block(1) { y[0] = 1; }")).kernel("k");
    EXPECT_THAT([&] { kernel.profile({}, y); }, throws("usage", {"fast mode", "profile"}));
    EXPECT_THAT(y.download(), ElementsAre(0));
}

} // namespace
} // namespace dslc::test
