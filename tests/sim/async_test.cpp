// The faults of copies, wgmmas, mbarriers and clusters, each beside the kernel that mends it.
#include "dsl/support/format.hpp"
#include "source.hpp"

namespace dslc::sim::test {
namespace {

class Async : public Source {
protected:
    /// Runs a kernel on 8 x 16 elements that are both `map` and `y`. The body starts on line 2, after
    /// `full` has been set up for one arrival and `empty` for two.
    auto launching(const std::string& clauses, const std::string& body, const Options& options = {}) const {
        return [=, this] {
            const std::string barrier =
                clauses.find("cluster") == std::string::npos ? "sync" : "sync_cluster";
            const Program program = compile(
                "kernel k(tensor_map<i32, 8, 16> map[8][16], align(16) i32 y[8][16]) " + clauses +
                    " { shared tile<i32, 8, 16> t[2]; shared mbarrier full, empty; i32 me = threadIdx.x;"
                    " if (me == 0) { mbarrier_init(full, 1); mbarrier_init(empty, 2); } " +
                    barrier + "();\n" + body + " }",
                options);
            on_each_schedule(body, [&](const Device& simulator) {
                auto y = simulator.zeros<int>({8, 16});
                simulator.load(program).kernel("k")(y, y);
                simulator.synchronize();
            });
        };
    }

    /// With `cure` in place of the @ the body is clean, and with `flaw` it has the fault.
    void check(const std::string& clauses, const std::string& body, const std::string& cure,
               const std::string& code, const std::vector<std::string>& pieces,
               const std::string& flaw = "") const {
        EXPECT_NO_THROW(launching(clauses, with(body, cure))()) << body;
        EXPECT_THAT(launching(clauses, with(body, flaw)), faults(code, pieces)) << body;
    }

    /// Two lines. Then all the block's threads can multiply `a` by `b`.
    const std::string factors =
        "shared tile<f16, 64, 16> a; shared tile<f16, 16, 16> b; accumulator<f32, 64, 16> sums;\n"
        "for (i32 j = 0; j < 16; j++) { a[me % 64][j] = 1; b[me % 16][j] = 1; } proxy_fence(); sync();\n";
};

TEST_F(Async, ACopyIsReadBeforeItsWait) {
    const std::string body = "copy_async(&t[1][me][9], &y[me][0]); copy_commit();\n"
                             "copy_async(&t[0][me][0], &y[me][1]); @\n"
                             "y[me][2] = t[1][me][9];";
    const std::vector<std::string> pieces{"line 4: thread (0, 0, 0)",
                                          "reads t[1][0][9] before the copy into it has been waited for",
                                          "line 2: a copy_async by", "copy_wait<N>()"};
    const std::string rest = " copy_commit(); copy_wait<0>();";
    for (const char* flaw : {"", "copy_wait<1>();", "copy_commit(); copy_wait<2>();", "sync();"})
        check("block(8)", body + rest, "copy_commit(); copy_wait<1>();", "async-hazard", pieces, flaw);
}

TEST_F(Async, AWaitCoversOnlyItsOwnThreadsCopies) {
    check(
        "block(2)",
        "copy_async(&t[0][5][me], &y[0][me]); copy_commit(); copy_wait<0>(); @\n y[1][me] = t[0][5][1 - me];",
        "sync();", "async-hazard", {"reads t[0][5][1]", "other readers then need a sync()"});
}

TEST_F(Async, ASourceIsWrittenWhileItIsCopied) {
    const std::string wait = "copy_commit(); copy_wait<0>();";
    check("block(1)", "copy_async(&t[0][0][0], &y[3][4]); @\n y[3][4] = 1;" + wait, wait, "async-hazard",
          {"line 3", "[3][4] while it may still be in use", "line 2: a copy_async by"});
    check("block(1)", "tma_load(t[0], map, 0, 0, full); @\n y[3][4] = 1; wait(full, 0);", "wait(full, 0);",
          "async-hazard", {"line 3", "[3][4] while it may still be in use", "line 2: a TMA load by"});
}

TEST_F(Async, ATileIsReadBeforeItsLoadIsWaitedFor) {
    for (const std::string loader : {"0", "63"}) {
        const std::string body = "if (me == " + loader + ") tma_load(t[1], map, 0, 0, full);\n" +
                                 "@ i32 seen = t[1][6][13]; wait(full, 0); y[0][0] = seen;";
        for (const char* flaw : {"", "wait(full, -1);"})
            EXPECT_THAT(launching("block(64)", with(body, flaw)), testing::Throws<dslc::Fault>()) << flaw;
        check("block(64)", body, "wait(full, 0);", "async-hazard",
              {"t[1][6][13]", "a TMA load by thread (" + loader,
               loader == "0" ? "wait() " : "wait() for the phase of the mbarrier"});
    }
}

TEST_F(Async, AStageIsOverwrittenWhileThreadsReadIt) {
    check("block(96)",
          "if (me == 0) { tma_load(t[0], map, 0, 0, full); wait(full, 0); @\n"
          "    tma_load(t[0], map, 0, 0, full); wait(full, 1); }\n"
          "if (me == 32 || me == 64) { wait(full, 0); printf(\"%.0d\", t[0][7][15]); proxy_fence(); "
          "arrive(empty); }",
          "wait(empty, 0);", "async-hazard", {"t[0][7][15]", "line 3: a TMA load by thread (0, 0, 0)"});
}

TEST_F(Async, ATileIsOverwrittenWhileAWgmmaReadsIt) {
    const std::string wait = "wgmma_wait<0>();";
    for (const char* flaw : {"", "wgmma_wait<1>();"})
        check("block(128)", factors + "wgmma(sums, a, b); wgmma_commit(); @ sync();\n b[2][11] = 2;" + wait,
              wait, "async-hazard",
              {"line 5", "writes b[2][11] while it may still be in use", "line 4: a wgmma by the warpgroup",
               "wgmma_wait<N>()"},
              flaw);
}

TEST_F(Async, OneWarpgroupsWaitSaysNothingOfAnothers) {
    check("block(256)",
          factors + "wgmma(sums, a, b); wgmma_commit(); wgmma_wait<0>(); @\n if (me == 0) a[9][9] = 2;",
          "sync();", "async-hazard", {"a[9][9]", "a wgmma by the warpgroup of thread (128, 0, 0)"});
}

TEST_F(Async, ATileIsOverwrittenWhileItIsStored) {
    const std::string start = "tma_load(t[0], map, 0, 0, full); wait(full, 0);\n"
                              "tma_store(map, 0, 0, t[0]); tma_commit(); @\n";
    check("block(1)", start + "t[0][4][8] = 1; tma_wait<0>();", "tma_wait_read<0>();", "async-hazard",
          {"line 4", "t[0][4][8]", "line 3: a TMA store by", "tma_wait_read<N>()"});
    check("block(1)", start + "t[1][0][0] = y[4][8]; tma_wait<0>();", "tma_wait<0>();", "async-hazard",
          {"line 4", "[4][8] before the copy into it", "tma_wait<N>()"}, "tma_wait_read<0>();");
}

TEST_F(Async, AnAccumulatorIsTouchedInFlight) {
    const std::string wait = "wgmma_commit(); wgmma_wait<0>();";
    for (const char* touch : {"y[0][0] = i32(sums[1][2]);", "sums[0][0] = 1;"})
        for (const char* flaw : {"", "wgmma_wait<0>();", "wgmma_commit(); wgmma_wait<1>();"})
            check("block(128)", factors + "wgmma(sums, a, b); @\n" + touch + wait, wait, "async-hazard",
                  {"line 5", "touches an accumulator while a wgmma on it is in flight",
                   "line 4: this wgmma writes"},
                  flaw);
    check("block(128)",
          factors + "accumulator<f16, 64, 16> left; wgmma(sums, left, b); @\n left[0][0] = 1;" + wait, wait,
          "async-hazard", {"line 5", "touches an accumulator", "line 4: this wgmma reads"});
}

TEST_F(Async, AProxyFenceIsMissing) {
    const std::vector<std::string> pieces{"a proxy fence is missing", "proxy_fence()"};
    check("block(128)",
          factors +
              "if (me == 77) a[63][15] = 2; @ sync();\n wgmma(sums, a, b); wgmma_commit(); wgmma_wait<0>();",
          "proxy_fence();", "race",
          {"line 5: a wgmma by", "reads a[63][15]", "line 4: thread (77, 0, 0)", pieces[0], pieces[1]});

    const std::string store = " if (me == 0) { tma_store(map, 0, 0, t[0]); tma_commit(); tma_wait<0>(); }";
    const std::string write = "t[0][me / 16][me % 16] = me;", cure = write + "proxy_fence(); sync();";
    for (const std::string& flaw : {write + "sync();", "proxy_fence();" + write + "sync();",
                                    write + "if (me > 0) proxy_fence(); sync();"})
        check("block(128)", "@" + store, cure, "race", pieces, flaw);
    EXPECT_NO_THROW(launching("block(128)", write + "sync(); if (me == 0) proxy_fence();" + store)());

    const std::string copy = "copy_async(&t[0][me / 16][me % 16], &y[0][0]); copy_commit();";
    check("block(128)", copy + "@ sync();" + store, "copy_wait<0>(); proxy_fence();", "race", pieces,
          "proxy_fence(); copy_wait<0>();");
}

TEST_F(Async, ALoadNeedsAProxyFenceAfterWritesToEitherEnd) {
    const std::string load = "@\n tma_load(t[0], map, 0, 0, full); wait(full, 0);";
    check("block(1)", "t[0][1][2] = 3;" + load, "proxy_fence();", "race",
          {"writes t[0][1][2], and may land before", "proxy_fence()"});
    check("block(1)", "y[1][2] = 3;" + load, "proxy_fence(scope.device);", "race",
          {"[1][2], and may not see", "proxy_fence(scope.device)"}, "proxy_fence();");
}

TEST_F(Async, ARefillNeedsAProxyFenceAfterPlainReads) {
    const auto stream = [](const std::string& in_reader, const std::string& in_loader) {
        return formatted(
            "if (me == 0) {{ tma_load(t[0], map, 0, 0, full); wait(full, 0); wait(empty, 0); {1}\n"
            "    tma_load(t[0], map, 0, 0, full); wait(full, 1); }}\n"
            "if (me == 32 || me == 64) {{ wait(full, 0); printf(\"%.0d\", t[0][7][15]); {0} arrive(empty); "
            "}}",
            in_reader, in_loader);
    };
    for (const std::string& body : {stream("@", ""), stream("", "@")})
        check("block(96)", body, "proxy_fence();", "race",
              {"line 3", "may overtake a read", "line 4", "proxy_fence()"});
    check("block(1)",
          "for (i32 i = 0; i < 128; i++) t[0][i / 16][i % 16] = y[3][3]; @\n"
          "tma_store(map, 0, 0, t[0]); tma_commit(); tma_wait<0>();",
          "proxy_fence(scope.device);", "race", {"[3][3], and may overtake a read"}, "proxy_fence();");
}

TEST_F(Async, TheSourceOfAMulticastIsWrittenInFlight) {
    check("block(1) cluster(2) grid(2)",
          "shared tile<i32, 16, 16> both; tma_multicast(both, map, 0, 0, full); @\n"
          "if (cluster_rank() == 0) y[3][4] = 1; wait(full, 0); sync_cluster();",
          "wait(full, 0);", "async-hazard", {"line 3", "[3][4] while it may still be in use"});
}

TEST_F(Async, OneLaneAnswersForItsWarpOnlyAfterTheyConverge) {
    for (const char* meeting : {"sync_warp();", "y[1 + me / 16][me % 16] = shfl(me, 0);"})
        check("block(64)",
              "if (me == 32) { arrive(full); wait(full, 0); arrive(empty); wait(empty, 0); arrive(full); }\n"
              "if (me < 32) { wait(full, 0); @ if (me == 0) arrive(empty); }",
              meeting, "race", {"line 3", "thread (1, 0, 0)", "before the end of phase 1"});
}

TEST_F(Async, AnUncheckedBuildHidesNoWrongPhaseOrSlice) {
    EXPECT_THAT(launching("block(1)", "arrive(full); wait(full, 0); wait(full, 2);", {.checked = false}),
                faults("race", {"waits for phase 2"}));
    EXPECT_THAT(launching("block(128)",
                          factors + "fragment<f16, 8, 16> f; load_matrix(f, slice<8, 16>(a, me % 2 * 8, 0));"
                                    "printf(\"%.0f\", f[0][0]);",
                          {.checked = false}),
                faults("inactive-lane"));
}

TEST_F(Async, AProxyFenceCoversWhatAnotherBlockHasHandedOver) {
    check("block(1) grid(2)",
          "if (blockIdx.x == 1) { y[1][2] = 3; atomic_store(&y[7][15], 1, order.release); return; }\n"
          "while (atomic_load(&y[7][15], order.acquire) == 0) {} @\n"
          "tma_load(t[0], map, -1, 0, full); wait(full, 0);",
          "proxy_fence(scope.device);", "race", {"line 4", "a proxy fence is missing", "of block (1, 0, 0)"});
}

TEST_F(Async, AWaitCanNeverEnd) {
    check(
        "block(32)", "if (me < @) arrive(empty);\n wait(empty, 0);", "2", "deadlock",
        {"line 3", "waits on the mbarrier empty, whose phase 0 lacks 1 of its 2 arrivals", "mbarrier_init()"},
        "1");
    check("block(1)", "arrive(full); wait(full, 0); @\n wait(full, 1);", "arrive(full);", "deadlock",
          {"line 3", "the mbarrier full, whose phase 1 lacks 1 of its 1 arrival"});
    check(
        "block(32) cluster(2) grid(2)",
        "shared tile<i32, 16, 16> both;\n"
        "if (cluster_rank() == 0 || @) { if (me == 0) tma_multicast(both, map, 0, 0, full); wait(full, 0); }"
        " sync_cluster();",
        "true", "deadlock", {"line 3", "phase 0 lacks 512 bytes"}, "false");
}

TEST_F(Async, RegistersThatNoOneGivesUpNeverCome) {
    check("block(384)", "if (warpgroup_id() == 0) shrink_registers<@>();\n else grow_registers<232>();", "40",
          "deadlock", {"line 3", "waits here for registers"}, "48");
}

TEST_F(Async, AnMbarrierNeedsItsInitialisationFirst) {
    check("block(64)", "shared mbarrier late[3]; if (me == 0) mbarrier_init(late, 64); @\n arrive(late[2]);",
          "sync();", "race", {"the mbarrier late[2] in a race", "line 2", "mbarrier_init()"});
    check("block(1)", "shared mbarrier late; @\n arrive(late);", "mbarrier_init(late, 1);", "uninitialized",
          {"line 3", "the mbarrier late, which has not been initialised"});
}

TEST_F(Async, PhasesMustNotBeLeftToChance) {
    check("block(1)", "arrive(full); @\n arrive(full);", "wait(full, 0);", "race",
          {"line 3", "signals phase 1 of the mbarrier full"});
    // Which of the two threads runs first decides only the words.
    for (const std::string signaller : {"0", "32"}) {
        const std::string waiter = "if (me == 32 - " + signaller + ") ";
        const std::string signals = "if (me == " + signaller + ") { arrive(full); wait(full, 0); ";
        check("block(64)", formatted("{}arrive(full); }} @\n{}wait(full, 1);", signals, waiter), "sync();",
              "race", {"line 3", "waits for phase 1 of the mbarrier full", "after the end of phase 0"});
        const std::string late = formatted(
            "{}{{ wait(full, 0); arrive(empty); }}\n{}arrive(empty); @ arrive(full); }}", waiter, signals);
        check("block(64)", late, "wait(empty, 0);", signaller == "0" ? "race" : "deadlock",
              {"line 2", "waits for phase 0 of the mbarrier full", "by their parity alone"});
    }
}

TEST_F(Async, AWaitNamesTheWrongPhase) {
    check("block(1)", "wait(full, @);", "-1", "race", {"line 2", "waits for phase 1 of the mbarrier full"},
          "1");
    check("block(1)", "arrive(full); wait(full, 0);\n wait(full, @);", "0", "race",
          {"line 3", "waits for phase 2", "after the end of phase 1"}, "2");
    check("block(1)", "tma_load(t[0], map, 0, 0, full);\n wait(full, @);", "0", "race",
          {"line 3", "waits for phase 1", "after the end of phase 0"}, "1");
    check("block(1)", "for (i32 i = 0; i < 2; i++) { arrive(full); wait(full, i); }\n wait(full, @);", "1",
          "deadlock", {"line 3", "waits for phase 0 of the mbarrier full, which has gone on to phase 2"},
          "0");
    // CUDA's habit of giving just the parity does no harm.
    EXPECT_NO_THROW(
        launching("block(1)", "for (i32 i = 0; i < 5; i++) { arrive(full); wait(full, i % 2); }")());
}

TEST_F(Async, OneThreadAnswersForItsWarpgroupOnlyAfterAWgmma) {
    check("block(160)",
          factors +
              "if (me == 128) { arrive(full); wait(full, 0); arrive(empty); wait(empty, 0); arrive(full); }\n"
              "if (me < 128) { wait(full, 0); @ if (me == 0) arrive(empty); }",
          "wgmma(sums, a, b); wgmma_commit(); wgmma_wait<0>();", "race",
          {"line 5", "before the end of phase 1"});
}

TEST_F(Async, LanesGiveDifferentSlices) {
    for (const std::string move :
         {"load_matrix(f, slice<8, 16>(a, 8 * @, 0));", "store_matrix(slice<8, 8>(t[1], 0, 8 * @), g);"})
        check("block(128)", factors + "fragment<f16, 8, 16> f; fragment<i32, 8, 8> g; if (me < 32) " + move,
              "(me / 32)", "inactive-lane", {"line 4", "is not the same in all lanes"}, "(me % 2)");
}

TEST_F(Async, CuresNameTheRightReach) {
    const std::string pair = "block(1) cluster(2) grid(2)";
    check(
        pair,
        "shared i32 v; v = 0; sync_cluster(); atomic_add(&peer(v, 0), 1, order.relaxed, @); sync_cluster();",
        "scope.cluster", "race", {"use scope.cluster"}, "scope.block");
    const std::string store = "for (i32 i = 0; i < 128; i++) t[0][i / 16][i % 16] = blockIdx.x; "
                              "proxy_fence(); tma_store(map, @, 0, t[0]); tma_commit(); tma_wait<0>();";
    check("block(1) grid(2)", store, "8 * blockIdx.x", "async-hazard", {"nothing orders two blocks"}, "0");
    check(pair, store, "8 * blockIdx.x", "async-hazard", {"a part of its own", "sync_cluster()"}, "0");
}

TEST_F(Async, ACopyDoesNotReachAPeer) {
    const std::string pair = "block(1) cluster(2) grid(2)",
                      rest = ", &y[0][0]); copy_commit(); copy_wait<0>(); sync_cluster();";
    EXPECT_THAT(launching(pair, "shared i32 a[2]; copy_async(&peer(a, 1)[0]" + rest),
                dslc::test::throws("type", {"only to its own block's"}));
    EXPECT_THAT(
        launching(pair, "shared i32 a[2]; i32* p = &peer(a, 1 - cluster_rank())[1]; copy_async(p" + rest),
        faults("address-space", {"a[1] in the block of rank", "only its own block's"}));
}

TEST_F(Async, ABlockLeavesWithWorkInFlight) {
    check("block(1)", "tma_load(t[1], map, 0, 0, full); @", "wait(full, 0);", "async-hazard",
          {"line 2: a TMA load", "t[1][0][0]", "when that memory's block exits"});
    check("block(1)",
          "tma_load(t[1], map, 0, 0, full); wait(full, 0);\n tma_store(map, 0, 0, t[1]); tma_commit(); @",
          "tma_wait_read<0>();", "async-hazard", {"line 3: a TMA store", "tma_wait_read<N>()"});
    check("block(1)", "copy_async(&t[0][0][1], &y[0][0]); copy_commit(); @", "copy_wait<0>();",
          "async-hazard", {"line 2: a copy_async", "t[0][0][1]", "block exits"});
}

TEST_F(Async, APeerHasLeft) {
    for (const std::string rank : {"0", "1"}) {
        const std::string start =
            "shared i32 own[4]; own[3] = 1; sync_cluster();\n if (cluster_rank() != " + rank + ") ";
        const std::string where = " in the block of rank " + rank + ", which may have exited";
        check("block(1) cluster(2) grid(2)", formatted("{}y[0][0] = peer(own, {})[3]; @", start, rank),
              "sync_cluster();", "async-hazard",
              {"line 3", "reads own[3]" + where, "end the kernel with a sync_cluster()"});
        check("block(1) cluster(2) grid(2)", formatted("{}arrive(full, {}); @", start, rank),
              "else wait(full, 0);", "async-hazard", {"line 3", "the mbarrier full" + where});
    }
}

TEST_F(Async, AnAtomicStoreHasLandedOnceItsPeerFindsIt) {
    for (const std::string rank : {"0", "1"}) {
        const auto sending = [&](const std::string& stores) {
            return formatted(
                "shared i32 own[2]; own[0] = own[1] = 0; sync_cluster(); if (cluster_rank() != {}) "
                "{{ i32* p = &peer(own, {})[0]; {} }} else while (atomic_load(&own[0]) == 0);\n @",
                rank, rank, stores);
        };
        const std::string flag = "atomic_store(p, 1);", pair = "block(1) cluster(2) grid(2)";
        // It says nothing of the sender's other accesses, before it or after.
        check(pair, sending(flag + "atomic_store(p + 1, 1);"),
              "if (cluster_rank() == " + rank + ") while (atomic_load(&own[1]) == 0);", "async-hazard",
              {"own[1]", "may have exited"});
        check(pair, sending("p[1] = 1;" + flag), "sync_cluster();", "async-hazard",
              {"own[1]", "may have exited"});
    }
}

TEST_F(Async, APeerHasNotStarted) {
    const std::string rest =
        "block(1) cluster(2) grid(2) { shared i32 own; @\n peer(own, 1 - cluster_rank()) = 1;"
        " sync_cluster(); y[blockIdx.x] = own; }";
    EXPECT_NO_THROW(result_of(with(rest, "sync_cluster();")));
    EXPECT_THAT(running(with(rest, "")),
                faults("race", {"line 2", "own in the block of rank 1", "not have started"}));
}

TEST_F(Async, PeersRaceLikeThreads) {
    check("block(1) cluster(2) grid(2)",
          "shared i32 own; own = 1; @\n y[0][blockIdx.x] = peer(own, 1 - cluster_rank()); sync_cluster();",
          "sync_cluster();", "race", {"own", "put a sync_cluster() between"}, "sync();");
}

TEST_F(Async, AMulticastOverwritesAPeersStage) {
    check("block(1) cluster(2) grid(2)",
          "shared tile<i32, 16, 16> both; tma_multicast(both, map, 0, 0, full); wait(full, 0);\n"
          "printf(\"%.0d\", both[15][1] + both[0][1]); proxy_fence(); @\n"
          "tma_multicast(both, map, 0, 0, full); wait(full, 1); sync_cluster();",
          "arrive(empty, 0); arrive(empty, 1); wait(empty, 0);", "async-hazard",
          {"both[", "a TMA load by", "arrive(b, rank)", "sync_cluster()"},
          "arrive(empty); arrive(empty); wait(empty, 0);");
}

TEST_F(Async, ATileIsNotFilled) {
    check("block(4)",
          "t[0][0][me] = 1; proxy_fence(); sync(); if (me == 0) { tma_store(map, 7, @, t[0]); tma_commit(); "
          "tma_wait<0>(); }",
          "12", "uninitialized", {"t[0][0][4]"}, "8");
    check("block(16)",
          "for (i32 row = 0; row < @; row++) t[0][row][me] = 1; proxy_fence(); sync();\n"
          "if (me == 0) { tma_store(map, 0, 0, t[0]); tma_commit(); tma_wait<0>(); }",
          "8", "uninitialized", {"line 3", "t[0][7][0]", "fill that first"}, "7");
}

TEST_F(Async, PartOfAGroupIsMissing) {
    check("block(128)", factors + "if (me < @) { wgmma(sums, a, b); wgmma_commit(); wgmma_wait<0>(); }",
          "128", "deadlock", {"line 4", "the rest of its warpgroup"}, "96");
    check("block(32)",
          "fragment<f16, 16, 16> a; right_fragment<f16, 16, 8> b; fragment<f32, 16, 8> c; if (me >= @) "
          "return;\n"
          "mma(c, a, b); y[0][0] = i32(c[0][0]);",
          "32", "inactive-lane", {"line 3", "a whole warp"}, "16");
}

} // namespace
} // namespace dslc::sim::test
