// What dslc accepts, ptxas does too, in every build. Where it can't, dslc says so itself.
#include "common/errors.hpp"
#include "compiler/ptxas.hpp"
#include "dsl/support/format.hpp"

#include <dslc/program.hpp>

namespace dslc::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string assembled(const std::string& source, const Options& options) {
    std::string ptx = compile(source, options).ptx();
    EXPECT_TRUE(assembles(ptx)) << source;
    return ptx;
}

TEST(Assembles, TmaLoadsNameTheirOwnBlockFromBlackwellOn) {
    const std::string source = R"(
        kernel k(const tensor_map<f32, 32, 32> a[32][32]) block(1) {
            shared tile<f32, 32, 32> t;
            shared mbarrier b;
            tma_load(t, a, 0, 0, b);
        })";
    for (const char* arch :
         {"sm_100a", "sm_103", "sm_103a", "sm_110", "sm_110a", "sm_120", "sm_120a", "sm_121", "sm_121a"})
        EXPECT_THAT(assembled(source, {.arch = arch}), HasSubstr("2d.shared::cta.global")) << arch;
    EXPECT_THAT(assembled(source, {.arch = "sm_90"}), HasSubstr(".version 8.0"));
    EXPECT_THAT(assembled("kernel k() {}", {.arch = "sm_88"}), HasSubstr(".target sm_88"));
}

TEST(Assembles, TablesPastConstantMemoryGoToGlobalMemory) {
    const std::string ptx = assembled(R"(
        const i32 FIRST[10000] = {1};
        const i32 SECOND[10000] = {2};
        kernel first(i32 y[1], i32 n) { y[0] = FIRST[n]; }
        kernel second(i32 y[1], i32 n) { const i32* p = n > 5 ? &SECOND[n] : y; y[0] = SECOND[n] + *p; }
        kernel third(i32 y[1], i32 n) { y[0] = FIRST[n]; })",
                                      {});
    EXPECT_THAT(ptx, HasSubstr(".const .align 4 .b8 c_FIRST[40000]"));
    EXPECT_THAT(ptx, HasSubstr(".global .align 4 .b8 dslc_tables[40000]"));
}

TEST(Assembles, AnAsmGetsTheVersionThatItNeedsAndNoLater) {
    const std::vector<std::array<const char*, 3>> rows{
        {"sm_90", "8.0", "mbarrier.expect_tx.relaxed.cta.b64 [%0], 4; // st.async.b128"},
        {"sm_90", "8.0", "fence.mbarrier_init.release.cluster; ld.global.v2.u64 {a, b}, [%0];"},
        {"sm_90", "8.1", "red.global.add.v4.f32 [%0], {r, r, r, r};"},
        {"sm_89", "8.1", "cvt.rn.satfinite.e4m3x2.f32 h, r, r;"},
        {"sm_80", "8.2", "ld.mmio.relaxed.sys.global.u32 r, [%0];"},
        {"sm_90", "8.3", "ld.global.b128 q, [%0];"},
        {"sm_90", "8.4", "ld.relaxed.sys.global.b128 q, [%0];"},
        {"sm_89", "8.4",
         "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {r, r, r, r}, {r, r, r, r}, {r, r}, {r, r, r, "
         "r};"},
        {"sm_90", "8.6", "fence.acquire.gpu;"},
        {"sm_90", "8.6", "mbarrier.arrive.relaxed.cta.b64 _, [%0];"},
        {"sm_100", "8.8", "max.f32 r, r, r, r;"},
        {"sm_100", "8.8", "ld.global.v4.u64 {a, b, c, d}, [%0];"},
        {"sm_90", "8.0", "wgmma.fence.sync.aligned;"}};
    for (const auto& [arch, version, text] : rows) {
        const std::string registers = version >= std::string_view("8.3") ? ".reg .b128 q;" : "";
        const std::string source =
            "kernel k(u64 p) { asm(\"{ .reg .b16 h; .reg .b32 r; .reg .b64 a, b, c, d; " + registers + text +
            "\\n}\" :: \"l\"(p)); }";
        EXPECT_THAT(assembled(source, {.arch = arch}), HasSubstr(formatted(".version {}", version))) << text;
    }
}

TEST(Assembles, UnrollingDefinesNoNameOfAnAsmTwice) {
    const auto loop = [](const std::string& text) {
        return assembled("kernel k() { for (i32 i = 0; i < 4; i++) asm(\"" + text + "\"); }", {});
    };
    loop(".reg .b32 t; mov.b32 t, 1;");
    loop("bra over; over: membar.cta;");
    EXPECT_THAT(loop("{ .reg .b32 t; over: mov.b32 t, 1; }"), Not(HasSubstr("_loop")));
}

TEST(Assembles, RegistersStayIfAWarpgroupWouldKeepMoreThanAnyGrowsTo) {
    EXPECT_THAT(assembled(R"(
        kernel k() block(256) {
            if (warpgroup_id() == 0) { shrink_registers<40>(); sync_group(1, 128); grow_registers<64>(); }
            else shrink_registers<120>();
        })",
                          {.arch = "sm_90"}),
                Not(HasSubstr("setmaxnreg")));
}

TEST(Assembles, AProductNeedsRoomForItsSums) {
    const auto source = [](const char* clauses) {
        return formatted("kernel k(f32 y[1]) {} ", clauses) + R"({
            shared tile<f16, 64, 64> a;
            shared tile<f16, 64, 256> b;
            accumulator<f32, 64, 256> sums;
            wgmma(sums, a, b); wgmma_commit(); wgmma_wait<0>();
            y[0] = sums[0][0];
        })";
    };
    for (const char* clauses :
         {"block(512)", "block(416)", "max_threads(1024)", "block(256) min_blocks(2)", "max_registers(153)"})
        EXPECT_THAT([&] { compile(source(clauses), {.arch = "sm_90"}).ptx(); },
                    throws<CompileError>("limit", {"needs 154 registers"}))
            << clauses;
    for (const char* clauses : {"block(384)", "max_threads(1024) max_registers(154)"})
        assembled(source(clauses), {.arch = "sm_90"});
}

TEST(Assembles, AnArrayThatOnlyOptimisationMakesFitCompilesUnoptimised) {
    assembled(R"(
        kernel k(i32 y[4]) {
            i32 first[100000], second[100000];
            for (i32 i = 0; i < 4; i++) first[i] = second[i] = y[i];
            for (i32 i = 0; i < 4; i++) y[i] = first[3 - i] + second[i];
        })",
              {.optimize = false});
}

TEST(Assembles, TheCodeThatEndsAFailedLaunch) {
    const auto ptx = [](const char* arch, const std::vector<std::string>& kernels) {
        return compile_file("tests/execution/desertions.dsl", {.arch = arch, .checked = true}).ptx(kernels);
    };
    EXPECT_TRUE(
        assembles(ptx("sm_75", {"offsets_across_barriers", "offsets_across_lanes", "ping_pong", "crowded"})));
    EXPECT_TRUE(assembles(ptx("sm_80", {"warp_products"})));
    EXPECT_TRUE(assembles(ptx("sm_90", {"peers", "multicasts"})));
}

TEST(Assembles, OnlyKernelsWithMemoryToOrderPayForTheClustersScope) {
    const auto ptx = [](const std::string& more) {
        return assembled(R"(
            kernel k(const tensor_map<i32, 8, 32> a[16][32], i32 y[1]) block(1) cluster(2) {
                shared tile<i32, 16, 32> t;
                shared mbarrier full, empty;
                shared i32 x;
                tma_multicast(t, a, 0, 0, full);
                arrive(empty);
                arrive(empty, 1);
                wait(empty, 0);)" +
                             more + "}",
                         {.arch = "sm_90"});
    };
    EXPECT_THAT(ptx("x = y[0];"), Not(HasSubstr(".cluster.shared")));
    for (const char* more : {"y[0] = 1;", "x = t[0][0];", "x = peer(x, 1);", "tma_wait<0>();"})
        EXPECT_THAT(ptx(more), testing::AllOf(HasSubstr("arrive.release.cluster.shared::cta"),
                                              HasSubstr("arrive.release.cluster.shared::cluster"),
                                              HasSubstr("try_wait.parity.acquire.cluster"),
                                              HasSubstr("arrive.expect_tx.shared::cta")))
            << more;
    EXPECT_THAT(ptx("y[0] = 1; wait(full, 0);"), HasSubstr("try_wait.parity.shared::cta"));
    EXPECT_THAT(ptx("wait(full, 0); x = t[0][0];"), Not(HasSubstr("try_wait.parity.shared::cta")));
}

TEST(Assembles, ALoadNeedsNoOrderWithStoresToARestrictMap) {
    const auto ptx = [](const std::string& qualifier) {
        return assembled("kernel k(" + qualifier + R"( tensor_map<i32, 8, 32> y[8][32], const i32 bias[1])
            block(1) cluster(2) {
                shared tile<i32, 8, 32> t;
                shared mbarrier empty;
                t[0][0] = bias[0];
                arrive(empty, 1);
                tma_store(y, 0, 0, t);
            })",
                         {.arch = "sm_90"});
    };
    EXPECT_THAT(ptx(""), HasSubstr("arrive.release.cluster"));
    EXPECT_THAT(ptx("restrict"), Not(HasSubstr("arrive.release.cluster")));
}

} // namespace
} // namespace dslc::test
