// Schedules, the limit on steps, and going on after a fault.
#include "source.hpp"

#include <algorithm>
#include <set>

namespace dslc::sim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

std::vector<int> result_with(const SimulatorOptions& options, const std::string& rest) {
    const Device device = Device::simulator(options);
    auto y = device.zeros<int>(256);
    device.load(compile("kernel k(i32 y[n], i32 n) " + rest)).kernel("k")(y);
    return y.download();
}

/// "race at 3" for each fault of a launch that keeps going.
std::vector<std::string> all_faults_of(const std::string& rest, std::uint64_t schedule = 0) {
    std::vector<std::string> faults;
    try {
        result_with({.schedule = schedule, .max_steps = 100'000, .keep_going = true}, rest);
    } catch (const dslc::Fault& fault) {
        for (const Diagnostic& one : fault.diagnostics())
            faults.push_back(one.code + " at " + std::to_string(one.location.line));
    }
    return faults;
}

TEST(Schedules, ChangeWhoComesFirstAmongBlocksWarpsLanesAndSides) {
    for (const char* source : {"block(1) grid(4) { y[1 + atomic_add(&y[0], 1)] = blockIdx.x; }",
                               "block(128) { if (lane_id() == 0) y[1 + atomic_add(&y[0], 1)] = warp_id(); }",
                               "block(4) { y[1 + atomic_add(&y[0], 1)] = lane_id(); }",
                               "block(2) { if (lane_id() == 0) for (i32 i = 0; i < n; i++) atomic_add(&y[0], "
                               "1); else y[1] = atomic_load(&y[0]); }"}) {
        std::set<int> firsts;
        for (std::uint64_t seed = 1; seed <= 40; ++seed)
            firsts.insert(result_with({.schedule = seed}, source)[1]);
        EXPECT_GE(firsts.size(), 3) << source;
        EXPECT_EQ(result_with({.schedule = 7}, source), result_with({.schedule = 7}, source));
    }
}

TEST(Schedules, InterleaveBlocks) {
    const std::string source =
        "block(1) grid(4) { for (i32 i = 0; i < 50; i++) y[1 + atomic_add(&y[0], 1)] = blockIdx.x; }";
    const auto switches = [&](std::uint64_t seed) {
        std::vector<int> turns = result_with({.schedule = seed}, source);
        return std::unique(turns.begin() + 1, turns.begin() + 201) - turns.begin() - 2;
    };
    EXPECT_EQ(switches(0), 3);
    EXPECT_GT(switches(1), 3);
}

/// Under how many of a hundred schedules the kernel has a fault.
int faults_in_a_hundred(const std::string& rest) {
    const Program program = compile("kernel k(i32 y[8]) " + rest);
    int faults = 0;
    for (std::uint64_t seed = 1; seed <= 100; ++seed) {
        const Device device = Device::simulator({.schedule = seed});
        auto y = device.zeros<int>(8);
        device.load(program).kernel("k")(y);
        try {
            device.synchronize();
        } catch (const dslc::Fault&) {
            ++faults;
        }
    }
    return faults;
}

TEST(Schedules, LetALoadMissAWriteUnlessFencesForbidIt) {
    const auto dekker = [](const std::string& fence) {
        return faults_in_a_hundred("block(1) grid(2) { atomic_store(&y[blockIdx.x], 1); " + fence +
                                   "if (atomic_load(&y[1 - blockIdx.x]) == 0) y[2] += 1; }");
    };
    EXPECT_EQ(dekker("fence(order.seq_cst);"), 0);
    EXPECT_GE(dekker("fence();"), 10);

    const auto message = [](const std::string& fence) {
        return faults_in_a_hundred("block(1) grid(2) { if (blockIdx.x == 0) { atomic_store(&y[0], 42); " +
                                   fence +
                                   "atomic_store(&y[1], 1); } else { while (atomic_load(&y[1]) == 0) {} " +
                                   fence + "assert(atomic_load(&y[0]) == 42); } }");
    };
    EXPECT_EQ(message("fence();"), 0);
    EXPECT_GE(message(""), 10);
}

TEST(Schedules, LetAPollThatMissesKeepWhatEarlierOnesAcquired) {
    EXPECT_EQ(faults_in_a_hundred(
                  "block(1) grid(2) { for (i32 i = 0; i < 3; i++) { if (blockIdx.x == 0) { y[4 + i] = 1;"
                  "if (i == 0) atomic_store(&y[i], 1, order.release); else atomic_store(&y[i], 1); }"
                  "else { while (atomic_load(&y[i], order.acquire) == 0) {} y[3] += y[4]; } } }"),
              0);
}

TEST(Schedules, NeverLetALoadGoBack) {
    EXPECT_EQ(faults_in_a_hundred("block(2) grid(3) { i32 seen = 0; for (i32 i = 0; i < 4; i++) {"
                                  "if (lane_id() == 0) seen = atomic_add(&y[0], 1) + 1;"
                                  "i32 now = atomic_load(&y[0]); assert(now >= seen); seen = now; } }"),
              0);
}

TEST(Schedules, OftenStopBetweenTwoValuesOfAFlag) {
    EXPECT_GE(
        faults_in_a_hundred("block(1) grid(2) { if (blockIdx.x == 0) { atomic_store(&y[0], 1, order.release);"
                            "y[1] = 42; atomic_store(&y[0], 2, order.release); }"
                            "else { while (atomic_load(&y[0], order.acquire) == 0) {} y[2] = y[1]; } }"),
        10);
}

TEST(StepLimit, SaysWhereEachWarpStood) {
    const std::string source = R"(block(128) {
        if (warp_id() == 3 && lane_id() < 5)
            for (u64 i = 0; i != u64(-n); i++) y[lane_id()] += 1;
        sync();
    })";
    EXPECT_THAT([&] { result_with({.max_steps = 5000}, source); },
                dslc::test::throws<dslc::Fault>("step-limit",
                                                {"after 5,000 steps",
                                                 "line 3: running here: 5 lanes of warp 3 of block (0, 0, 0)",
                                                 "line 4: waiting here: warps 0 to 2 of block (0, 0, 0)"}));
}

TEST(StepLimit, CountsAllBlocksAndLetsAShortLaunchEnd) {
    const std::string source = "block(32) grid(1000) { atomic_add(&y[0], 1); }";
    EXPECT_EQ(result_with({.max_steps = 100'000}, source)[0], 32000);
    for (const std::uint64_t seed : {0, 1})
        EXPECT_THAT([&] { result_with({.schedule = seed, .max_steps = 1000}, source); },
                    dslc::test::throws<dslc::Fault>("step-limit"));
}

TEST(KeepGoing, ReportsEachDistinctFaultOnce) {
    const std::string source = R"(block(64) grid(3) {
        shared i32 s[64], unwritten;
        s[threadIdx.x / 2] = threadIdx.x;
        sync();
        y[global_id()] = unwritten;
        i32* p = &y[0] + (u64(&y[0]) >> 62); // It loses its bounds, so no check ends the threads.
        for (i32 i = 0; i < 4; i++) p[n + i] = 1;
        if (threadIdx.x == 9) y[200 + blockIdx.x] = 8 / (n - 256);
        if (threadIdx.x == 40) assert(n < 0);
        sync_group(1, 64);
    })";
    for (const std::uint64_t seed : {0, 1, 2})
        EXPECT_THAT(all_faults_of(source, seed),
                    UnorderedElementsAre("race at 3", "uninitialized at 5", "out-of-bounds at 7",
                                         "divide-by-zero at 8", "assert at 9"));
}

TEST(KeepGoing, TellsARaceOnceWhicheverSideRunsFirst) {
    EXPECT_THAT(
        all_faults_of(
            "block(64) { shared i32 s[64];\n s[threadIdx.x] = 1;\n y[threadIdx.x] = s[63 - threadIdx.x]; }"),
        ElementsAre(HasSubstr("race")));
}

TEST(KeepGoing, LeavesABlockThatIsStuckForTheNext) {
    EXPECT_THAT(all_faults_of("block(64) grid(3) { if (blockIdx.x == 0) sync_group(1 + warp_id(), 64);\n"
                              "if (blockIdx.x == 1) y[0] = threadIdx.x;\n"
                              "if (blockIdx.x == 2) while (atomic_load(&y[9]) == 0) {} }"),
                ElementsAre("deadlock at 1", "race at 2"));
    EXPECT_THAT(
        all_faults_of(
            "block(2) { y[0] = threadIdx.x;\n for (u64 i = 0; i != u64(-n); i++) y[1 + lane_id()]++; }"),
        ElementsAre("race at 1", "step-limit at 1"));
    EXPECT_THAT(all_faults_of("block(64) { y[threadIdx.x] = 1; }"), ElementsAre());
}

} // namespace
} // namespace dslc::sim::test
