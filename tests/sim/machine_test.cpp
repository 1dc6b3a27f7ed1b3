// What only hand-written PTX can show: the reader's refusals, address spaces, and barriers' rarer forms.
#include "ptx.hpp"

#include <algorithm>
#include <cfenv>
#include <random>

namespace dslc::sim::test {
namespace {

using testing::ElementsAre;

class Machine : public testing::Test {
protected:
    Outcome run_body(const std::string& body, const Launch& launch = {}) {
        return Arguments().array(data).run(load_kernel(module_with(body, declarations), "k", "stop"), launch);
    }
    std::optional<FaultKind> fault_in(const std::string& body, const Launch& launch = {}) {
        return fault_of(run_body(body, launch));
    }

    std::vector<u32> first(std::ptrdiff_t count) const { return {data.begin(), data.begin() + count}; }

    std::vector<u32> data = std::vector<u32>(128);
    std::string declarations = ".shared .align 16 .b8 s[20]; .extern .shared .align 16 .b8 dynamic[];"
                               ".const .align 4 .u32 table[2][2] = {{1, 2}, {3, -4}}; .global .u32 stop[2];";
};

auto is_refused(u32 line, const std::string& words) {
    return testing::Throws<PtxError>(
        testing::AllOf(testing::Property(&PtxError::line, line),
                       testing::Property(&PtxError::what, testing::HasSubstr(words))));
}

TEST_F(Machine, RefusesWhatItDoesNotKnow) {
    const auto loading = [](const std::string& body) { return [=] { load_kernel(module_with(body), "k"); }; };
    EXPECT_THAT(loading("\n/* \n */ tcgen05.wait::ld.sync.aligned;"),
                is_refused(3, "not know 'tcgen05.wait::ld.sync.aligned'"));
    EXPECT_THAT(loading("ld.global.u32.odd %r0, [%data];"), is_refused(1, "not know 'ld.global.u32.odd'"));
    EXPECT_THAT(loading("add.odd.f16 %h0, %h1, %h2;"), is_refused(1, "not know 'add.odd.f16'"));
    EXPECT_THAT(loading("call.uni f, (a);"), is_refused(1, "only function that it knows is vprintf"));
    EXPECT_THAT(loading("add.s32 %r0, %r1;"), is_refused(1, "3 operands"));
    EXPECT_THAT(loading("add.s32 %r0, %r1, %r8;"), is_refused(1, "'%r8' is no register"));
    EXPECT_THAT(loading("mov.u32 %tid.x, 1;"), is_refused(1, "cannot be written"));
    EXPECT_THAT(loading("{ inner: } bra inner;"), is_refused(1, "no label 'inner'"));
    EXPECT_THAT(loading("ld.v4.u32 {%r0, %r1}, [%data];"), is_refused(1, "wrong length"));
    EXPECT_THAT(loading(".local .b8 vast[99999999][99999999];"), is_refused(1, "too large"));
    EXPECT_THAT(loading("ret"), is_refused(2, "found '}'"));
    EXPECT_THAT([] { load_kernel(module_with(""), "other"); }, is_refused(0, "no entry called 'other'"));
}

TEST_F(Machine, SurvivesDamagedText) {
    const std::string sound = module_with(
        ".local .align 8 .b8 mine[16]; mov.u32 %r1, s; and.b32 %r2, %t, 3; mad.lo.s32 %r3, %r2, 4, %r1;"
        "st.shared.u32 [%r3+0], %r2; bar.sync 0; again: ld.shared.v2.u32 {%r4, %r5}, [s+8];"
        "ld.const.u32 %r6, [table+4]; st.local.u64 [mine+8], %data; shfl.sync.bfly.b32 %r4|%p2, %r4, 1, 31, "
        "-1;"
        "div.s32 %r4, %r4, %r6; atom.acq_rel.gpu.add.u32 %r7, [%mine], 1; setp.lt.u32 %p1, %r7, 2;"
        "@%p1 bra again; mov.b64 %d1, {%r4, %r5}; barrier.sync 1, 64; fence.sc.gpu; ret;",
        declarations);
    std::mt19937 random;
    int refused = 0, faulted = 0, clean = 0;
    for (int round = 0; round < 3000; ++round) {
        std::string text = sound;
        text[random() % text.size()] = "0123456789-+%.,;{}[]@!|\" \n"[random() % 26];
        if (round % 10 == 0) text.resize(random() % text.size());
        Launch launch = sized(2, 64);
        launch.on_progress = [turns = 0](u64) mutable { return ++turns < 3; };
        data.assign(data.size(), 0);
        try {
            ++(fault_of(Arguments().array(data).run(load_kernel(text, "k"), launch)) ? faulted : clean);
        } catch (const PtxError&) {
            ++refused;
        }
    }
    EXPECT_THAT((std::array{refused, faulted, clean}), testing::Each(testing::Gt(10)));
}

TEST_F(Machine, DividesByAnythingWithoutCrashing) {
    EXPECT_FALSE(
        fault_in("div.s32 %r0, -2147483648, -1; rem.s64 %d0, 0x8000000000000000, -1; div.u32 %r1, 1, 0;"
                 "rem.s16 %h0, 1, 0; st.u32 [%data], %r0; st.u64 [%data+8], %d0;"));
    EXPECT_THAT(first(4), ElementsAre(0x80000000, 0, 0, 0));
}

TEST_F(Machine, IgnoresAndKeepsTheCallersRounding) {
    std::fesetround(FE_UPWARD);
    const auto fault = fault_in("add.rn.f32 %r0, 0f3F800000, 0f00800000; st.u32 [%data], %r0;");
    const int after = std::fegetround();
    std::fesetround(FE_TONEAREST);
    EXPECT_FALSE(fault);
    EXPECT_EQ(data[0], 0x3f800000);
    EXPECT_EQ(after, FE_UPWARD);
}

TEST_F(Machine, PlacesSharedMemoryAsHopperDoes) {
    EXPECT_FALSE(fault_in("mov.u32 %r0, s+4; mov.u32 %r1, dynamic; mov.u32 %r2, %dynamic_smem_size;"
                          "st.v4.u32 [%data], {%r0, %r1, %r2, 0};",
                          {.dynamic_shared_bytes = 12}));
    EXPECT_THAT(first(3), ElementsAre(1028, 1056, 12));
}

TEST_F(Machine, ReachesEverySpaceThroughGenericAddresses) {
    EXPECT_FALSE(fault_in(
        ".local .u32 own; cvta.local.u64 %d1, own; cvta.shared.u64 %d2, s; cvta.const.u64 %d3, table;"
        "st.u32 [%d1], %t; st.u32 [%d2+4], 10; bar.sync 0; ld.local.u32 %r1, [own];"
        "cvta.to.shared.u64 %d4, %d2; ld.shared.u32 %r2, [%d4+4]; ld.u32 %r3, [%d3+12];"
        "mad.lo.s32 %r0, %r2, %r3, %r1; st.u32 [%mine], %r0;",
        sized(1, 3)));
    EXPECT_THAT(first(3), ElementsAre(-40, -39, -38));
}

TEST_F(Machine, WrapsA32BitAddress) {
    EXPECT_FALSE(fault_in("mov.u32 %r1, -4; st.shared.u32 [%r1+1032], 7; mov.u32 %r2, s+8;"
                          "ld.shared.u32 %r0, [%r2+-4]; st.u32 [%data], %r0;"));
    EXPECT_EQ(data[0], 7);
}

TEST_F(Machine, ChecksEveryAccess) {
    const Launch launch{.dynamic_shared_bytes = 6};
    for (const char* stray :
         {"ld.u32 %r0, [%data+512];", "st.u8 [%data+-1], 0;", "ld.global.u32 %r0, [0];",
          "ld.global.u32 %r0, [-4];", "st.shared.u32 [s+20], 0;", "st.shared.v2.u32 [s+16], {0, 0};",
          "st.shared.u32 [dynamic+4], 0;", "ld.const.u32 %r0, [table+16];", "ld.param.u32 %r0, [data+8];",
          ".local .u32 a, b; st.local.u32 [b], 0; st.local.u32 [a+4], 0;",
          "cvta.to.shared.u64 %d1, %data; st.shared.u32 [%d1], 0;",
          "cvta.shared.u64 %d1, s; st.global.u32 [%d1], 0;"})
        EXPECT_EQ(fault_in(stray, launch), FaultKind::out_of_bounds) << stray;
    EXPECT_EQ(fault_in("ld.v2.u32 {%r0, %r1}, [%data+4];"), FaultKind::misaligned);
    EXPECT_EQ(fault_in("st.shared.u16 [s+1], 0;"), FaultKind::misaligned);
    EXPECT_EQ(fault_in("cvta.const.u64 %d1, table; st.u32 [%d1], 0;"), FaultKind::wrong_space);
    EXPECT_EQ(fault_in(".local .u32 a; cvta.local.u64 %d1, a; red.add.u32 [%d1], 1;"),
              FaultKind::wrong_space);
    EXPECT_EQ(
        fault_in("cvta.shared.u64 %d1, s; mov.b64 {%r1, %r2}, %d1; st.v4.u32 [%data], {0, 0, %r1, %r2};"),
        FaultKind::shared_escape);
    EXPECT_EQ(fault_in("st.shared.u8 [s], 1; ld.shared.u16 %r0, [s];"), FaultKind::uninitialized);
    EXPECT_EQ(fault_in("trap;"), FaultKind::trap);
}

TEST_F(Machine, KeepsSubnormalsInSharedAtomics) {
    EXPECT_FALSE(fault_in("st.shared.u32 [s], 1; red.shared.add.f32 [s], 0f00000001; ld.shared.u32 %r0, [s];"
                          "st.u32 [%data], %r0;"));
    EXPECT_EQ(data[0], 2);
}

TEST_F(Machine, ArriveOrdersTheProducerAlone) {
    const auto handing_over = [&](const std::string& producer, const std::string& consumer) {
        return fault_in("setp.lt.u32 %p1, %t, 32; @%p1 bra consumer;" + producer +
                            "ret; consumer:" + consumer,
                        sized(1, 64));
    };
    EXPECT_FALSE(handing_over("st.shared.u32 [s], 5; bar.arrive 1, 64;",
                              "bar.sync 1, 64; ld.shared.u32 %r0, [s]; st.u32 [%mine], %r0;"));
    EXPECT_EQ(data[31], 5);
    EXPECT_EQ(
        handing_over("bar.arrive 1, 64; ld.shared.u32 %r0, [s];", "st.shared.u32 [s], 5; bar.sync 1, 64;"),
        FaultKind::race);
}

TEST_F(Machine, OnlyAnAlignedBarrierMustBeOneInstruction) {
    const auto meeting_at_two = [&](const std::string& barrier) {
        return fault_in("setp.lt.u32 %p1, %t, 5; @%p1 " + barrier + "@!%p1 " + barrier, sized(1, 64));
    };
    EXPECT_FALSE(meeting_at_two("barrier.sync 0;"));
    EXPECT_EQ(meeting_at_two("bar.sync 0;"), FaultKind::divergent_barrier);
}

TEST_F(Machine, LanesMeetAtDifferentShuffles) {
    EXPECT_FALSE(fault_in("setp.eq.u32 %p1, %t, 0; @%p1 shfl.sync.bfly.b32 %r0, 10, 1, 31, 3;"
                          "@!%p1 shfl.sync.bfly.b32 %r0, 11, 1, 31, 3; st.u32 [%mine], %r0;",
                          sized(1, 2)));
    EXPECT_THAT(first(2), ElementsAre(11, 10));
}

TEST_F(Machine, AReductionAcquiresNothing) {
    const auto receiving_with = [&](const std::string& atomic) {
        return fault_in(
            "setp.eq.u32 %p1, %b, 0; @%p1 st.u32 [%data+4], 7; @%p1 st.release.gpu.u32 [%data], 1;"
            "@%p1 ret;" +
                atomic + "fence.acq_rel.gpu; setp.eq.u32 %p2, %r0, 0; @%p2 ret; ld.u32 %r1, [%data+4];",
            sized(2, 1));
    };
    EXPECT_FALSE(receiving_with("atom.add.u32 %r0, [%data], 1;"));
    EXPECT_EQ(receiving_with("red.add.u32 [%data], 1; atom.add.u32 %r0, [%data+8], 0; add.u32 %r0, %r0, 1;"),
              FaultKind::race);
}

TEST_F(Machine, TheThreadThatFillsTheStopRecordRunsFirstAndLast) {
    const Outcome outcome =
        run_body("setp.gt.u32 %p1, %t, 6; @%p1 bra failed; trap;"
                 "failed: mov.u32 %r1, 9; bra report;"
                 "report: atom.global.cas.b32 %r0, [stop], 0, %r1; st.global.u32 [stop+4], %t; exit;",
                 sized(2, 64));
    ASSERT_EQ(fault_of(outcome), FaultKind::recorded);
    const std::array<u32, 2> expected{9, 7};
    EXPECT_TRUE(std::ranges::equal(outcome.faults[0].record, std::as_bytes(std::span(expected))));
}

TEST_F(Machine, RefusesAGridThatItCannotCount) {
    EXPECT_THROW(run_body("", {.grid = {1U << 30, 65535, 1}}), LimitError);
}

} // namespace
} // namespace dslc::sim::test
