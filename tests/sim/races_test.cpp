// Races, each beside its mended twin, and the idioms that must never be taken for one.
#include "source.hpp"

namespace dslc::sim::test {
namespace {

class Races : public Source {};

TEST_F(Races, NameBothLinesBothThreadsTheElementAndTheCure) {
    const std::string source = R"(block(64) {
        shared i32 tile[4][20];
        if (threadIdx.x == 5) tile[3][17] = 7;
        @
        if (threadIdx.x == 40) y[0] = tile[3][17];
    })";
    EXPECT_THAT(
        running(with(source, "")),
        faults("race", {"line 5: thread (40, 0, 0) of block (0, 0, 0) reads tile[3][17]",
                        "line 3: thread (5, 0, 0) of block (0, 0, 0) writes it", "put a sync() between"}));
    EXPECT_EQ(result_of(with(source, "sync();"))[0], 7);
}

TEST_F(Races, AcrossTheRoundsOfALoopSayWhereTheSecondBarrierGoes) {
    const std::string source = R"(block(64) {
        shared i32 tile[64];
        for (i32 step = 0; step < n / 100; step++) {
            tile[threadIdx.x] = step;
            sync();
            y[threadIdx.x] += tile[63 - threadIdx.x];
            @
        }
    })";
    EXPECT_THAT(running(with(source, "")), faults("race", {"line 5: this barrier", "needed after line 6"}));
    EXPECT_EQ(result_of(with(source, "sync();"))[0], 1);
}

TEST_F(Races, AreFoundWhenTheReaderRunsFirst) {
    EXPECT_THAT(running(R"(block(64) {
        shared i32 s;
        if (threadIdx.x == 63) s = 7;
        if (threadIdx.x == 0) y[0] = 100 / s;
    })"),
                faults("race", {"line 3: thread (63, 0, 0)", "line 4: thread (0, 0, 0)"}));
}

TEST_F(Races, ShowTheCallsAndTheField) {
    EXPECT_THAT(
        running(R"(block(2) {
        shared Pair pairs[3];
        put(pairs[2], threadIdx.x);
    }
    struct Pair { f32 sum; i16 at[3]; };
    void put(Pair& pair, i32 value) { pair.at[1] = value; })"),
        faults("race", {"line 6: thread (1, 0, 0) of block (0, 0, 0) writes pairs[2].at[1]", "another value",
                        "line 3: in 'put', called from 'k'", "let just one thread write it"}));
}

TEST_F(Races, GoByTheByte) {
    const std::string source = R"(block(64) {
        align(4) shared u8 bytes[64];
        bytes[threadIdx.x] = threadIdx.x;
        y[threadIdx.x] = @;
    })";
    EXPECT_EQ(result_of(with(source, "bytes[threadIdx.x]"))[63], 63);
    EXPECT_THAT(running(with(source, "*ptr_cast<i32>(&bytes[threadIdx.x / 4 * 4])")),
                faults("race", {"thread (0, 0, 0) of block (0, 0, 0) reads bytes[3]", "thread (3, 0, 0)"}));
}

TEST_F(Races, LanesAreOrderedOnlyWithinTheMaskOfASyncWarp) {
    const std::string source = R"(block(32) {
        shared i32 s[32];
        s[lane_id()] = lane_id();
        @
        y[lane_id()] = s[lane_id() ^ 16];
    })";
    EXPECT_THAT(running(with(source, "y[32 + lane_id()] = shfl_xor(1, 16);")),
                faults("race", {"sync_warp() will do only if"}));
    EXPECT_THAT(running(with(source, "sync_warp(lane_id() < 16 ? 0xffffu : 0xffff0000);")), faults("race"));
    EXPECT_EQ(result_of(with(source, "sync_warp(lane_id() % 2 == 0 ? 0x55555555u : 0xaaaaaaaa);"))[1], 17);
}

TEST_F(Races, ANamedBarrierOrdersItsOwnGroup) {
    const std::string source = R"(block(128) {
        shared i32 s[128];
        s[threadIdx.x] = threadIdx.x;
        sync_group(1 + threadIdx.x / 64, 64);
        y[threadIdx.x] = s[threadIdx.x ^ @];
    })";
    EXPECT_EQ(result_of(with(source, "32"))[64], 96);
    EXPECT_THAT(running(with(source, "64")), faults("race"));
}

TEST_F(Races, ABarrierDoesNotOrderAThreadThatReturned) {
    EXPECT_THAT(running(R"(block(64) {
        shared i32 s[64];
        s[threadIdx.x] = 1;
        if (threadIdx.x > 0) return;
        sync();
        y[0] = s[50];
    })"),
                faults("race", {"s[50]", "returned before the barrier"}));
}

TEST_F(Races, WritesOfOneValueAreNoneButDoNotHideOne) {
    const std::string source = "block(64) grid(40) { if (blockIdx.x == 0 && threadIdx.x == 0) @; y[0] = 1; }";
    EXPECT_EQ(result_of(with(source, "y[1] = 2"))[0], 1);
    EXPECT_THAT(running(with(source, "y[0] = 2")), faults("race"));
    EXPECT_THAT(running(with(source, "y[1] = y[0]")), faults("race"));
}

TEST_F(Races, ThatABarrierWouldNotCureGetOtherAdvice) {
    EXPECT_THAT(running("block(64) { y[0] += 1; }"), faults("race", {"atomic_add"}));
    EXPECT_THAT(
        running("block(64) { while (atomic_cas(&y[1], 0, 1) != 0) {} y[0] += 1; atomic_exch(&y[1], 0); }"),
        faults("race", {"order.acquire"}));
}

TEST_F(Races, BetweenBlocksNeedAtomicsOfDeviceScope) {
    const std::string source = "block(1) grid(1, 2) { @; }";
    EXPECT_THAT(running(with(source, "y[7] += 1")),
                faults("race", {"block (0, 1, 0) reads y[7]", "across blocks"}));
    EXPECT_THAT(running(with(source, "atomic_add(&y[7], 1, order.relaxed, scope.block)")),
                faults("race", {"use scope.device"}));
    EXPECT_EQ(result_of(with(source, "atomic_add(&y[7], 1)"))[7], 2);
}

TEST_F(Races, APlainReadOfAtomicSumsIsFoundEvenInTheLastThread) {
    EXPECT_THAT(running("block(64) { atomic_add(&y[0], 1); if (threadIdx.x == 63) y[1] = y[0]; }"),
                faults("race", {"atomically updates it", "make both atomic"}));
}

TEST_F(Races, ThroughOverlappingArgumentsNameBoth) {
    auto data = device().upload(std::vector{1, 2, 3, 4});
    const auto reverse =
        load("kernel k(const i32 x[4], i32 y[4]) block(4) { y[threadIdx.x] = x[3 - threadIdx.x]; }");
    reverse.kernel("k")(data, data);
    EXPECT_THAT([&] { device().synchronize(); }, faults("race", {"y[0] is also x[0]"}));
}

TEST_F(Races, AMessageNeedsAReleaseAndAnAcquire) {
    // The receiver starts first, and must wait for a block that has not.
    const auto passing = [](const std::string& send, const std::string& receive) {
        return "block(1) grid(50) { if (blockIdx.x == 49) { y[1] = 42; " + send +
               "; }"
               "if (blockIdx.x == 0) { " +
               receive + " y[2] = y[1]; } }";
    };
    const std::string release = "atomic_store(&y[0], 1, order.release)", raise = "atomic_store(&y[0], 1)";
    const std::string acquire = "while (atomic_load(&y[0], order.acquire) == 0) {}";
    const std::string await = "while (atomic_load(&y[0]) == 0) {}";
    const std::string narrow_fence = "fence(order.acq_rel, scope.block);";
    EXPECT_EQ(result_of(passing(release, acquire))[2], 42);
    EXPECT_EQ(result_of(passing("fence();" + raise, await + "fence();"))[2], 42);
    EXPECT_THAT(running(passing(raise, acquire)), faults("race", {"y[1]"}));
    EXPECT_THAT(running(passing(release, await)), faults("race"));
    EXPECT_THAT(running(passing(raise + "; fence()", acquire)), faults("race"));
    EXPECT_THAT(running(passing(release, "fence();" + await)), faults("race"));
    EXPECT_THAT(running(passing(narrow_fence + raise, acquire)), faults("race"));
    EXPECT_THAT(running(passing(release, await + narrow_fence)), faults("race"));
}

TEST_F(Races, AReleaseSequenceRunsThroughUpdatesButNotStores) {
    const std::string source = R"(block(1) grid(3) {
        if (blockIdx.x == 0) { y[1] = 42; atomic_store(&y[0], 1, order.release); }
        if (blockIdx.x == 1) { while (atomic_load(&y[0]) != 1) {} @; }
        if (blockIdx.x == 2) { while (atomic_load(&y[0], order.acquire) != 2) {} y[2] = y[1]; }
    })";
    EXPECT_EQ(result_of(with(source, "atomic_add(&y[0], 1)"))[2], 42);
    EXPECT_THAT(running(with(source, "atomic_store(&y[0], 2)")), faults("race"));
}

TEST_F(Races, OneReaderOfManyThatDidNotReleaseIsFound) {
    const std::string source = R"(block(32) grid(30) {
        y[2 + blockIdx.x] = y[1];
        sync();
        if (threadIdx.x > 0) return;
        if (blockIdx.x != @) fence();
        if (atomic_add(&y[0], 1) == 29) { fence(); y[1] = 5; }
    })";
    EXPECT_EQ(result_of(with(source, "-1"))[1], 5);
    EXPECT_THAT(running(with(source, "13")), faults("race", {"y[1]", "of block (13, 0, 0) reads it"}));
}

TEST_F(Races, SpinLocksWorkBetweenLanesWarpsAndBlocks) {
    const std::string source = R"(block(70) grid(3) {
        while (atomic_cas(&y[0], 0, 1, order.acquire) != 0) {}
        y[1] += 1;
        atomic_store(&y[0], 0, @);
    })";
    EXPECT_EQ(result_of(with(source, "order.release"))[1], 210);
    EXPECT_THAT(running(with(source, "order.relaxed")), faults("race", {"y[1]"}));
}

TEST_F(Races, ALookBackScanIsClean) {
    // Block b publishes its own total at y[100 + b], or at y[200 + b] the total of all up to it.
    const auto y = result_of(R"(block(32) grid(50) {
        i32 b = 49 - blockIdx.x;
        if (threadIdx.x == 1) y[100 + b] = b;
        sync();
        if (threadIdx.x > 0) return;
        atomic_store(&y[b], 1, order.release);
        i32 total = b;
        for (i32 back = b - 1; back >= 0; back--) {
            i32 state = 0;
            while (state == 0) state = atomic_load(&y[back], order.acquire);
            total += y[state * 100 + back];
            if (state == 2) break;
        }
        y[200 + b] = total;
        atomic_store(&y[b], 2, order.release);
    })");
    EXPECT_EQ(y[249], 49 * 50 / 2);
}

TEST_F(Races, AGridBarrierOrdersAllBlocks) {
    const auto y = result_of(R"(block(64) grid(100) {
        for (i32 round = 1; round <= 4; round++) {
            if (threadIdx.x == 7 && round % 2 == 1) y[1 + blockIdx.x] = round * blockIdx.x;
            if (threadIdx.x == 40 && round % 2 == 0) y[101 + blockIdx.x] += y[100 - blockIdx.x];
            sync();
            if (threadIdx.x == 0) {
                atomic_add(&y[0], 1, order.release);
                while (atomic_load(&y[0], order.acquire) < round * 100) {}
            }
            sync();
        }
    })");
    EXPECT_EQ(y[101], 99 + 3 * 99);
}

TEST_F(Races, SpinningOnAPlainReadIsOneAndNoHang) {
    EXPECT_THAT(running("block(1) grid(2) { if (blockIdx.x == 1) y[0] = 1; while (y[0] == 0) {} }"),
                faults("race"));
}

TEST_F(Races, AreStillFoundAfterTheHistoryIsCompacted) {
    // Each of 32 warps reads every element, which outgrows the history's budget.
    auto table = device().zeros<int>(1 << 15);
    const auto module = load(R"(kernel k(i32 table[n], i32 writer, i32 n) block(1024) grid(3) {
        if (blockIdx.x == writer && threadIdx.x == 0) table[77] = 1;
        i32 sum = 0;
        if (blockIdx.x < 2) for (i32 i = lane_id(); i < n / 2; i += 32) sum += table[blockIdx.x * (n / 2) + i];
        assert(sum == 0);
    })");
    module.kernel("k")(table, -1);
    EXPECT_NO_THROW(device().synchronize());
    module.kernel("k")(table, 2);
    EXPECT_THAT([&] { device().synchronize(); },
                faults("race", {"table[77]", "of block (0, 0, 0) reads it"}));
}

} // namespace
} // namespace dslc::sim::test
