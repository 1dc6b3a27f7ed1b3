// The orders and scopes of fences, atomics, mbarriers and counted barriers. No verdict here may rest on which
// thread ran first.
#include "dsl/support/format.hpp"
#include "source.hpp"

namespace dslc::sim::test {
namespace {

class MemoryModel : public Source {};

TEST_F(MemoryModel, AFenceHasOnlyTheOrderThatItNames) {
    const auto passing = [](const std::string& sender, const std::string& receiver) {
        return formatted("block(1) grid(2) {{ if (blockIdx.x == 0) {{ y[1] = 42; fence(order.{}); "
                         "atomic_store(&y[0], 1); }}"
                         "else {{ while (atomic_load(&y[0]) == 0) {{}} fence(order.{}); y[2] = y[1]; }} }}",
                         sender, receiver);
    };
    for (const Options& options : {Options(), Options{.checked = false}}) {
        EXPECT_EQ(result_of(passing("release", "acquire"), options)[2], 42);
        EXPECT_THAT(running(passing("release", "release"), options), faults("race"));
        EXPECT_THAT(running(passing("acquire", "acquire"), options), faults("race"));
    }
}

TEST_F(MemoryModel, SeqCstFencesAreOrderedByWhatAnAtomicShows) {
    // The threads that fence are not those that use the flag.
    const auto passing = [](const std::string& sender, const std::string& receiver) {
        return formatted(R"(block(64) grid(2) {{
            if (blockIdx.x == 0) {{
                if (threadIdx.x == 40) {{ y[1] = 42; fence({}); }}
                sync();
                if (threadIdx.x == 0) atomic_store(&y[0], 1);
            }} else {{
                if (threadIdx.x == 0) while (atomic_load(&y[0]) == 0) {{}}
                sync();
                if (threadIdx.x == 50) {{ fence({}); y[2] = y[1]; }}
            }}
        }})",
                         sender, receiver);
    };
    const std::string strong = "order.seq_cst";
    EXPECT_EQ(result_of(passing(strong, strong))[2], 42);
    for (const std::string weak : {"order.acq_rel", "order.seq_cst, scope.block"}) {
        EXPECT_THAT(running(passing(weak, strong)), faults("race", {"y[1]"}));
        EXPECT_THAT(running(passing(strong, weak)), faults("race", {"y[1]"}));
    }
}

TEST_F(MemoryModel, SeqCstFencesAloneOrderNothing) {
    EXPECT_THAT(
        running("block(1) grid(2) { if (blockIdx.x == 0) y[1] = 42; atomic_add(&y[0], 1, order.release);"
                "fence(order.seq_cst); if (blockIdx.x == 1) y[2] = y[1]; }"),
        faults("race", {"y[1]"}));
}

TEST_F(MemoryModel, TheLastBlockNeedsAFenceAfterItsTicket) {
    const std::string source = R"(block(32) grid(20) {
        shared bool is_last;
        if (threadIdx.x == 3) y[10 + blockIdx.x] = blockIdx.x;
        fence(order.seq_cst);
        sync();
        if (threadIdx.x == 0) is_last = atomic_add(&y[0], 1) == 19;
        sync();
        if (!is_last) return;
        @
        if (threadIdx.x < 20) atomic_add(&y[1], y[10 + threadIdx.x]);
    })";
    EXPECT_EQ(result_of(with(source, "fence(order.seq_cst);"))[1], 190);
    EXPECT_THAT(running(with(source, "")), faults("race"));
    EXPECT_THAT(running(with(source, "fence();")), faults("race"));
}

TEST_F(MemoryModel, AnAcquireThatIsIgnoredTakesOnlyWhatHasBeenSeen) {
    const std::string source = R"(block(64) grid(2) {
        if (blockIdx.x == 0) {
            if (threadIdx.x == 0) { y[1] = 42; atomic_store(&y[0], 1, order.release); }
            return;
        }
        if (threadIdx.x == 0) while (atomic_load(&y[0]) == 0) {}
        sync();
        atomic_load(&y[0], order.acquire);
        y[100 + threadIdx.x] = y[1];
    })";
    EXPECT_EQ(result_of(source)[163], 42);
    EXPECT_THAT(
        running("block(1) grid(2) { if (blockIdx.x == 0) y[1] = 42; y[3 + blockIdx.x] = atomic_load(&y[9]);"
                "atomic_add(&y[0], 1, order.acq_rel); if (blockIdx.x == 1) y[2] = y[1]; }"),
        faults("race", {"y[1]"}));
}

TEST_F(MemoryModel, AnAcquireThatIsOnlyStoredTakesNothing) {
    EXPECT_THAT(
        running(
            "block(1) grid(2) { if (blockIdx.x == 0) { y[1] = 42; atomic_store(&y[0], 1, order.release); }"
            "else { y[2] = atomic_load(&y[0], order.acquire) == 1; y[3] = y[1]; } }"),
        faults("race", {"y[1]"}));
}

TEST_F(MemoryModel, AStoreFromAnotherBlockEndsABlocksOwnSequence) {
    const std::string source = R"(block(64) grid(2) {
        if (global_id() == 0) { y[1] = 42; fence(order.release, scope.block); atomic_store(&y[0], 1); }
        if (global_id() == 64) { while (atomic_load(&y[0]) != 1) {} @; }
        if (global_id() == 32) { while (atomic_load(&y[0], order.acquire) != 2) nanosleep(9u); y[2] = y[1]; }
    })";
    EXPECT_EQ(result_of(with(source, "atomic_add(&y[0], 1)"))[2], 42);
    EXPECT_THAT(running(with(source, "atomic_store(&y[0], 2)")), faults("race", {"y[1]"}));
}

TEST_F(MemoryModel, ALoopOverFlagsKeepsWhatEachGave) {
    EXPECT_EQ(result_of(R"(block(1) grid(4) {
        if (blockIdx.x < 3) { y[10 + blockIdx.x] = 7; atomic_store(&y[blockIdx.x], 1, order.release); return; }
        while (atomic_load(&y[0]) + atomic_load(&y[1]) + atomic_load(&y[2]) < 3) {}
        i32 ready = 0;
        while (atomic_load(&y[ready], order.acquire) != 0) ready++;
        for (i32 i = 0; i < ready; i++) y[20] += y[10 + i];
    })")[20],
              21);
}

TEST_F(MemoryModel, ALoopOfCompareAndSwapOrdersNoMoreThanAnAdd) {
    const std::string source = "block(1) grid(4) { @ if (blockIdx.x == 3) y[1] = y[0]; }";
    for (const char* update :
         {"atomic_max(ptr_cast<f32>(&y[0]), f32(blockIdx.x));", "atomic_add(ptr_cast<f16>(&y[0]), 1.0f);",
          "atomic_min(ptr_cast<bf16>(&y[0]), -1.0f);",
          ("i32 old = atomic_load(&y[0]); while (true) { i32 seen = atomic_cas(&y[0], old, old * 3 + 1);"
           "if (seen == old) break; old = seen; }"),
          "i32 old; do { old = atomic_load(&y[0]); } while (atomic_cas(&y[0], old, old + 2) != old);"})
        for (const Options& options : {Options(), Options{.checked = false}})
            EXPECT_THAT(running(with(source, update), options), faults("race", {"y[0]"})) << update;
}

TEST_F(MemoryModel, ATicketOrdersOnlyAThreadThatItSteers) {
    const std::string source =
        "block(1) grid(4) { i32 ticket = atomic_add(&y[0], 1); y[8 + ticket] = 1; if (@ == 3) y[1] = y[0]; }";
    EXPECT_EQ(result_of(with(source, "ticket"))[1], 4);
    EXPECT_THAT(running(with(source, "blockIdx.x")), faults("race", {"y[0]"}));
}

TEST_F(MemoryModel, ALockThatLooksBeforeItSwapsIsClean) {
    EXPECT_EQ(result_of(R"(block(8) grid(3) {
        i32 old;
        do { old = atomic_load(&y[0]); } while (old != 0 || atomic_cas(&y[0], old, 1, order.acquire) != old);
        y[1] += 1;
        atomic_store(&y[0], 0, order.release);
    })")[1],
              24);
}

TEST_F(MemoryModel, AnAtomicMustFollowTheFirstStore) {
    for (const std::string store : {"atomic_store(&count, 0)", "atomic_exch(&count, 0)"}) {
        const std::string source = "block(64) { shared i32 count; if (threadIdx.x == 0) " + store +
                                   "; @\n atomic_add(&count, 1); sync(); y[0] = count; }";
        EXPECT_EQ(result_of(with(source, "sync();"))[0], 64);
        EXPECT_THAT(running(with(source, "")),
                    faults("uninitialized", {"line 2", "updates count", "its first store"}));
    }
    EXPECT_EQ(
        result_of(
            "block(64) { shared i32 flag; atomic_store(&flag, 5); y[threadIdx.x] = atomic_load(&flag); }")
            [63],
        5);
}

TEST_F(MemoryModel, AStoreOfTheValueThatAnAtomicLeftRacesWithEarlierOnes) {
    EXPECT_THAT(
        running("block(1) grid(2) { if (blockIdx.x == 0) { atomic_store(&y[0], 5); atomic_store(&y[0], 6); }"
                "else y[0] = 6; }"),
        faults("race", {"y[0]"}));
}

TEST_F(MemoryModel, ACountedBarrierWaitsForWarpsThatHaveLeft) {
    const std::string source =
        "block(128) { if (warp_id() >= 2) return; sync_group(1, @); y[threadIdx.x] = 1; }";
    EXPECT_EQ(result_of(with(source, "64"))[63], 1);
    EXPECT_THAT(running(with(source, "128")), faults("deadlock", {"warps that have returned"}));
}

TEST_F(MemoryModel, NoMoreWarpsMayReachABarrierThanItCounts) {
    EXPECT_THAT(running("block(128) { sync_group(1, 64); }"),
                faults("race", {"warp 2", "an earlier meeting"}));
    EXPECT_THAT(running("block(128) { if (warp_id() < 2) sync_group(0, 64); sync(); }"),
                faults("divergent-barrier"));
    EXPECT_NO_THROW(result_of("block(128) { sync_group(1, 32); }"));
    EXPECT_NO_THROW(result_of("block(128) { if (warp_id() < 2) sync_group(1, 64); sync(); if (warp_id() >= "
                              "2) sync_group(1, 64); }"));
}

TEST_F(MemoryModel, AWarpMayNotArriveTwiceForOneMeeting) {
    for (const std::string producer : {"0", "1"}) {
        const std::string source =
            "block(64) { for (i32 round = 0; round < 3; round++) { if (warp_id() == " + producer +
            ") { arrive_group(1, 64); if (@) sync_group(2, 64); }"
            "else { sync_group(1, 64); if (@) arrive_group(2, 64); } } }";
        EXPECT_NO_THROW(result_of(with(source, "true")));
        EXPECT_THAT(running(with(source, "false")), faults("race", {"an earlier meeting"}));
    }
}

TEST_F(MemoryModel, AnMbarrierOrdersBlocksOnlyWithTheOrderAndScopeForIt) {
    const auto passing = [](const std::string& arrival, const std::string& wait,
                            const std::string& fence = "") {
        return formatted(R"(block(1) cluster(2) grid(2) {{
            shared u64 ready;
            asm("mbarrier.init.shared.b64 [%0], 1;" :: "r"(shared_offset(&ready)));
            sync_cluster();
            if (cluster_rank() == 0) {{
                y[1] = 42;
                {2}
                asm("{{ .reg .b32 to; mapa.shared::cluster.u32 to, %0, 1; mbarrier.arrive{0}.shared::cluster.b64 _, [to]; }}" :: "r"(shared_offset(&ready)) : "memory");
            }} else {{
                asm("{{ .reg .pred over; again: mbarrier.try_wait.parity{1}.shared.b64 over, [%0], 0; @!over bra again; }}" :: "r"(shared_offset(&ready)) : "memory");
                {2}
                y[2] = y[1];
            }}
            sync_cluster();
        }})",
                         arrival, wait, fence);
    };
    const std::string fence = "fence(order.acq_rel, scope.cluster);";
    EXPECT_EQ(result_of(passing(".release.cluster", ".acquire.cluster"))[2], 42);
    EXPECT_EQ(result_of(passing(".relaxed.cluster", ".relaxed.cluster", fence))[2], 42);
    for (const std::string& flawed :
         {passing("", ""), passing(".release.cluster", ""), passing("", ".acquire.cluster"),
          passing(".relaxed.cluster", ".acquire.cluster"), passing(".release.cluster", ".relaxed.cluster"),
          passing("", "", fence),
          passing(".relaxed.cluster", ".relaxed.cluster", "fence(order.acq_rel, scope.block);")})
        EXPECT_THAT(running(flawed), faults("race", {"y[1]"})) << flawed;
}

TEST_F(MemoryModel, TheFenceForMbarriersReleasesNothingElse) {
    const std::string source = R"(block(1) cluster(2) grid(2) {
        shared mbarrier ready;
        y[blockIdx.x] = 42;
        mbarrier_init(ready, 1);
        asm("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
        @
        arrive(ready, 1 - cluster_rank());
        wait(ready, 0);
        sync_cluster();
    })";
    EXPECT_NO_THROW(result_of(with(source, "")));
    EXPECT_THAT(running(with(source, "y[2 + blockIdx.x] = y[1 - blockIdx.x];")), faults("race", {"y["}));
}

TEST_F(MemoryModel, NoNumberOfBlocksThatReleaseHidesOneThatDoesNot) {
    // Block @ reads y[1] too late for its release to cover that.
    const std::string source = R"(block(32) grid(400) {
        i32 seen = blockIdx.x != @ || threadIdx.x != 7 ? y[1] : 0;
        sync();
        if (blockIdx.x == @ && threadIdx.x == 7) seen = y[1];
        assert(seen == 0);
        if (threadIdx.x == 0 && atomic_add(&y[0], 1, order.acq_rel) == 399) y[1] = 5;
    })";
    EXPECT_EQ(result_of(with(source, "-1"))[1], 5);
    for (const char* late : {"0", "13", "390"})
        EXPECT_THAT(running(with(source, late)), faults("race", {"y[1]"})) << late;
}

TEST_F(MemoryModel, ABlockThatReleasesElsewhereIsNotForgotten) {
    const std::string source = R"(block(32) grid(600) {
        assert(y[1] == 0);
        atomic_add(&y[100 + threadIdx.x], 1, order.release);
        sync();
        if (threadIdx.x > 0) return;
        if (blockIdx.x == @) atomic_add(&y[2], 1, order.release);
        else if (atomic_add(&y[0], 1, order.acq_rel) == (@ < 0 ? 599 : 598)) y[1] = 5;
    })";
    EXPECT_EQ(result_of(with(source, "-1"))[1], 5);
    EXPECT_THAT(running(with(source, "3")), faults("race", {"y[1]", "of block (3, 0, 0) reads it"}));
}

TEST_F(MemoryModel, AStoreOfTheValueThereRacesWithAReadThatWasCompactedAway) {
    auto bytes = device().zeros<std::uint8_t>(1 << 19);
    load(R"(kernel k(u8 x[n], i32 n) block(1024) grid(n / 1024 + 1) {
        if (global_id() < n) x[global_id()] += 1;
        else if (threadIdx.x == 0) x[77] = 1;
    })")
        .kernel("k")(bytes);
    EXPECT_THAT([&] { device().synchronize(); },
                faults("race", {"x[77]", "thread (77, 0, 0) of block (0, 0, 0)"}));
}

} // namespace
} // namespace dslc::sim::test
