// The search alone, with no solver: what it finds, how far it shrinks that, and what it must not take for a
// fault.
#include "common/errors.hpp"
#include "runtime/prove/engines.hpp"

#include <dslc/device.hpp>

#include <gtest/gtest.h>

namespace dslc::test {
namespace {

using testing::HasSubstr;

Proof searched(const std::string& source, const ProveOptions& options = {}, std::uint64_t work = 3'000'000) {
    ProveOptions patient = options;
    patient.timeout = std::chrono::hours(1);
    return prover::prove_with(compile(source), "k", patient,
                              {.proof = false, .quick_search = work, .long_search = 0});
}

/// The code of the first fault found, and the arguments of the line that repeats it.
std::string first_find(const std::string& source, const ProveOptions& options = {}) {
    const Proof proof = searched(source, options);
    if (proof.verdict != Verdict::refuted) return to_string(proof);
    const std::string line = run_command(compile(source), "k", proof.counterexamples.at(0));
    return proof.counterexamples[0].fault.code + ':' +
           line.substr(std::string_view("dslc run - --device sim").size());
}

void expect_no_find(const std::string& source, const ProveOptions& options = {}) {
    const Proof proof = searched(source, options, 200'000);
    EXPECT_EQ(proof.verdict, Verdict::undecided) << to_string(proof);
    EXPECT_GT(proof.launches_searched, 10U);
}

constexpr const char* unguarded_tail =
    "kernel k(f32 y[n], i32 n) block(64) grid(ceil_div(n, 64)) { y[global_id()] = 1; }";

TEST(Search, FindsTheSecondTripOfALargeTile) {
    EXPECT_EQ(first_find(R"(kernel k(const f32 x[n], f32 y[64], i32 n) block(64) {
        shared f32 s[1024];
        for (i64 first = 0; first < n; first += 1024) {
            for (i32 j = threadIdx.x; j < 1024; j += 64) s[j] = first + j < n ? x[first + j] : 0;
            sync();
            y[threadIdx.x] += s[1023 - threadIdx.x];
        }
    })"),
              "race: x=zeros n=1025");
}

TEST(Search, SatisfiesAwkwardRequirements) {
    EXPECT_EQ(first_find(R"(kernel k(i32 a, i32 b, i32 p) block(1)
        requires(a % 1000 == 7 && b == 3 * a + 1 && p > 100 && (p & (p - 1)) == 0) { assert(p < 512); })"),
              "assert: a=7 b=22 p=512");
    EXPECT_EQ(first_find(R"(kernel k(i32 n, i32 rows, i32 cols) block(1)
        requires(rows * cols == n && cols % 24 == 0 && cols > 0 && rows > 0) { assert(rows < 4); })"),
              "assert: n=96 rows=4 cols=24");
}

TEST(Search, VariesOnlyTheDimensionsThatTheKernelReads) {
    EXPECT_EQ(first_find("kernel k() { assert(threadIdx.y < 2 || blockIdx.z == 0); }"),
              "assert: --block 1,3 --grid 1,1,2");
    expect_no_find("kernel k(i32 y[1024], i32 n) { y[threadIdx.x] = n; y[threadIdx.x] ^= 1; }");
}

TEST(Search, AWarpsNumberDoesNotCountAsReadingYOrZ) {
    expect_no_find("kernel k(i32 y[1024], i32 n) { y[threadIdx.x] = warp_id() ^ n; }");
    EXPECT_EQ(
        first_find("kernel k(i32 y[1024]) { if (threadIdx.y < 4) y[threadIdx.x] = warp_id(); }").substr(0, 5),
        "race:");
}

TEST(Search, KeepsTheGridAMultipleOfTheCluster) {
    EXPECT_EQ(first_find("kernel k() block(1) cluster(2) { assert(blockIdx.x < 4); }"), "assert: --grid 6");
}

TEST(Search, SizesAnUnsizedSharedArray) {
    EXPECT_EQ(
        first_find("kernel k() block(64) { extern shared f32 s[]; if (len(s) >= 32) s[threadIdx.x] = 1; }"),
        "out-of-bounds: --shared 128");
}

TEST(Search, TriesAwkwardData) {
    EXPECT_EQ(first_find(
                  "kernel k(const i32 x[4], u32 y[16]) block(4) { atomic_add(&y[x[threadIdx.x] % 16], 1); }"),
              "out-of-bounds: x=fill:-1");
    EXPECT_EQ(first_find("kernel k(const f16 x[2]) block(1) { assert(f32(x[1]) == f32(x[1])); }"),
              "assert: x=fill:nan");
    EXPECT_EQ(first_find("kernel k(const f32 x[2], f32 y[1]) block(2) { y[0] = x[threadIdx.x]; }"),
              "race: x=iota");
    EXPECT_EQ(first_find(R"(struct Box { f32 scale; i32 width; i32 height; };
        kernel k(Box box, i32x2 v, i32 y[1]) block(1) { if (v.x > 0 && box.width > 0) y[0] = 9 / (box.height ^ 3); })"),
              "divide-by-zero: box=fill:3 v=fill:1");
}

TEST(Search, ReachesTheEndOfThirtyTwoBitsInOneBlock) {
    EXPECT_EQ(first_find(R"(kernel k(f32 y[n], i64 n) block(256) grid(ceil_div(n, 256)) {
        i32 i = i32(global_id());
        if (i < n) y[i] = 1;
    })"),
              "out-of-bounds: n=2147483649 --only-block 8388608");
}

TEST(Search, ADeadlockRefutesButALongLoopDoesNot) {
    EXPECT_EQ(first_find("kernel k(zeroed i32 flag[1], i32 n) block(1) { if (n == 7) while "
                         "(atomic_load(&flag[0]) == 0) {} }"),
              "deadlock: n=7");
    const Proof proof =
        searched("kernel k(u32 y[1]) block(1) { for (i64 i = 0; i < 1 << 30; i++) y[0] += 1; }", {}, 50'000);
    EXPECT_EQ(proof.verdict, Verdict::undecided);
}

TEST(Search, WaitingForABlockThatWasLeftOutIsNoDeadlock) {
    expect_no_find(R"(kernel k(zeroed i32 done[n], i32 n) block(1) grid(n) {
        if (blockIdx.x > 0) while (atomic_load(&done[blockIdx.x - 1]) == 0) {}
        atomic_store(&done[blockIdx.x], 1);
    })");
}

TEST(Search, APlainPointerHasNoBoundsButMayRace) {
    expect_no_find(R"(kernel k(const f32* x, f32* y, i32 shift) block(32) {
        y[i64(shift) * 4096 + threadIdx.x] = x[i64(shift) - threadIdx.x];
    })");
    expect_no_find("struct Span { f32* data; i32 at; }; kernel k(Span s) block(1) { s.data[s.at] = 1; }");
    EXPECT_EQ(first_find("kernel k(i32* y) block(2) { y[5000] = threadIdx.x; }"), "race: y=zeros/5001");
}

TEST(Search, DataThatBreaksAnAssumptionIsOutsideTheClaim) {
    // Blocks 0 and 2 overlap only if block 1 has a range that runs backwards.
    const std::string rows = R"(kernel k(const i32 starts[4], i32 y[8]) block(1) grid(3) {
        i32 first = starts[blockIdx.x], end = starts[blockIdx.x + 1];
        assume(0 <= first && first <= end && end <= 7);)";
    expect_no_find(rows + "for (i32 i = first; i < end; i++) y[i] = blockIdx.x; }");
    EXPECT_EQ(first_find(rows + "for (i32 i = first; i <= end; i++) y[i] = blockIdx.x; }"),
              "race: starts=zeros");
}

TEST(Search, KeepsToWhatNarrowsTheClaim) {
    EXPECT_EQ(first_find(unguarded_tail, {.values = {{"n", 100}}}), "out-of-bounds: n=100");
    EXPECT_EQ(first_find(unguarded_tail, {.grid = 3}), "out-of-bounds: n=129");
    expect_no_find(unguarded_tail, {.values = {{"n", 128}}});
    expect_no_find(unguarded_tail, {.skip = {"out-of-bounds"}});
    expect_no_find("kernel k(f32 a, i32 n) { assert(a == 2 && threadIdx.x < 8); }",
                   {.values = {{"a", 2.0}}, .block = 8});
}

TEST(Search, IsTheSameEachTime) {
    const std::string source =
        "kernel k(const i32 x[n], i32 n) block(1) { if (n > 40) assert(x[n - 1] >= x[3]); }";
    const Proof first = searched(source), second = searched(source);
    EXPECT_EQ(first.verdict, Verdict::refuted);
    EXPECT_EQ(to_string(first), to_string(second));
    EXPECT_EQ(first.launches_searched, second.launches_searched);
}

TEST(Search, ACounterexampleHoldsAllThatALaunchNeeds) {
    const std::string source =
        "kernel k(const i16 x[3], i32 n) { assert(x[1] <= x[2] || threadIdx.x < n || n < 2); }";
    const Counterexample launch = searched(source).counterexamples.at(0);
    const Device device = Device::simulator({.schedule = launch.schedule, .only_blocks = launch.only_blocks});
    const ArgumentData& x = launch.data.at("x");
    const AnyBuffer buffer = device.upload(ElementType::of<std::int16_t>(), x.shape, x.bytes);
    device.load(compile(source))
        .kernel("k")
        .launch({.grid = launch.grid, .block = launch.block}, buffer,
                std::get<std::int64_t>(launch.values.at("n")));
    EXPECT_THAT([&] { device.synchronize(); }, throws<Fault>("assert", {launch.fault.message}));
}

TEST(Search, EachKindOfFaultHasAVerdict) {
    const Proof proof =
        searched("kernel k(i32 y[4], i32 a, i32 b) block(1) { y[a] = 7 / b; }", {.skip = {"race"}});
    EXPECT_EQ(proof.faults.size(), provable_faults().size());
    EXPECT_EQ(proof.faults.at("out-of-bounds"), Verdict::refuted);
    EXPECT_EQ(proof.faults.at("divide-by-zero"), Verdict::refuted);
    EXPECT_EQ(proof.faults.at("race"), Verdict::skipped);
    EXPECT_EQ(proof.faults.at("misaligned"), Verdict::undecided);
    EXPECT_EQ(proof.diagnostics.size(), 2U);
}

TEST(Search, SaysSoIfTheSimulatorCannotRunTheKernel) {
    const Proof proof = searched(R"(kernel k() block(1) { asm("no.such.thing;"); })");
    EXPECT_EQ(proof.verdict, Verdict::undecided);
    EXPECT_THAT(to_string(proof), HasSubstr("no launch was searched, since"));
}

TEST(ProveCall, ThoseThatDoNotFitAreRefusedByName) {
    const Program program = compile("kernel k(f32 y[n], i32 n) block(64) requires(n % 4 == 0) {}");
    const auto proving = [&](const ProveOptions& options) { return [=] { prove(program, "k", options); }; };
    EXPECT_THAT(proving({.values = {{"m", 1}}}), throws<LaunchError>("launch", {"no parameter 'm'"}));
    EXPECT_THAT(proving({.values = {{"y", 1}}}), throws<LaunchError>("launch", {"'y' is not a scalar"}));
    EXPECT_THAT(proving({.values = {{"n", 0.5}}}), throws<LaunchError>("launch", {"does not fit"}));
    EXPECT_THAT(proving({.values = {{"n", 6}}}), throws<LaunchError>("launch", {"n % 4 == 0", "n = 6"}));
    EXPECT_THAT(proving({.values = {{"n", -4}}}), throws<LaunchError>("launch", {"'y'", "-4"}));
    EXPECT_THAT(proving({.block = 32}), throws<LaunchError>("launch", {"(64, 1, 1)"}));
    EXPECT_THAT(proving({.grid = 0}), throws<LaunchError>("launch", {"nothing to prove"}));
    EXPECT_THAT(proving({.skip = {"deadlock"}}), throws("usage", {"'deadlock'", "overflow"}));
    EXPECT_THAT(proving({.timeout = std::chrono::seconds(0)}), throws("usage", {"timeout"}));
    EXPECT_THAT([&] { prove(program, "other"); }, throws<CompileError>("name", {"'other'"}));
}

TEST(ProveCall, TheCallbackCancelsOrThrows) {
    const Program program = compile(unguarded_tail);
    EXPECT_THAT([&] { prove(program, "k", {.on_progress = [](const ProveProgress&) { return false; }}); },
                throws<Cancelled>("cancelled"));
    const auto fail = [](const ProveProgress&) -> bool { throw std::domain_error("mine"); };
    EXPECT_THROW(prove(program, "k", {.on_progress = fail}), std::domain_error);
}

} // namespace
} // namespace dslc::test
