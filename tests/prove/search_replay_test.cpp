// The driver with the proof and no search, so that every refutation comes from a witness.
#include "common/errors.hpp"
#include "runtime/prove/engines.hpp"

#include <gtest/gtest.h>

namespace dslc::test {
namespace {

using testing::HasSubstr;

Proof replayed(const std::string& source, ProveOptions options = {}) {
    options.timeout = std::chrono::hours(1);
    return prover::prove_with(compile(source), "k", options, {.quick_search = 0, .long_search = 0});
}

TEST(Replay, ConfirmsValuesThatNoSearchWouldGuess) {
    const Proof proof = replayed(R"(kernel k(const i32 x[4], i32 n) block(1) requires(n > 0 && n < 1000000) {
        if (x[2] > 0 && x[2] < 1000000) assert(3 * n + 1 != 370372 || 5 * x[2] != 48615);
    })");
    ASSERT_EQ(proof.verdict, Verdict::refuted) << to_string(proof);
    EXPECT_THAT(to_string(proof), HasSubstr("x=fill:9723 n=123457\n"));
}

TEST(Replay, FillsOpenDataSoThatWritesDiffer) {
    const Proof proof = replayed("kernel k(const f32 x[2], f32 y[1]) block(2) { y[0] = x[threadIdx.x]; }");
    EXPECT_EQ(proof.faults.at("race"), Verdict::refuted);
    EXPECT_EQ(proof.faults.at("out-of-bounds"), Verdict::proved);
}

TEST(Replay, RunsOnlyTheBlockThatOverflows) {
    const Proof proof = replayed(R"(kernel k(f64 y[n], i32 n) block(96) grid(ceil_div(n, 96)) {
        i32 i = blockIdx.x * 96 + threadIdx.x;
        if (i < n) y[i] = 1;
    })");
    ASSERT_EQ(proof.faults.at("overflow"), Verdict::refuted) << to_string(proof);
    EXPECT_THAT(proof.counterexamples.at(0).only_blocks, testing::ElementsAre(Dim3(22'369'621, 0, 0)));
}

TEST(Replay, AWitnessThatRunsCleanlyRefutesNothing) {
    // To the proof a float is any value.
    const Proof proof =
        replayed("kernel k(f32 a, i32 y[4]) block(1) { if (a * a < 0) y[4 + threadIdx.x] = 1; }");
    EXPECT_EQ(proof.verdict, Verdict::undecided);
    EXPECT_EQ(proof.faults.at("race"), Verdict::proved);
    ASSERT_EQ(proof.diagnostics.size(), 1U);
    EXPECT_EQ(proof.diagnostics[0].code, "unproved");
    EXPECT_THAT(to_string(proof), HasSubstr("not confirmed: it ran without a fault"));
}

TEST(Replay, ALoopThatCountsToTheEndOfItsTypeIsNotStarted) {
    const Proof proof =
        replayed("kernel k(f32 y[1], i32 n) block(1) { for (i32 i = 0; i < n; i += 2) y[0] += 1; }");
    EXPECT_EQ(proof.faults.at("overflow"), Verdict::undecided);
    EXPECT_EQ(proof.launches_searched, 0U);
    EXPECT_THAT(to_string(proof), testing::AllOf(HasSubstr("too long to simulate"), HasSubstr("n=2147483647"),
                                                 HasSubstr("requires(n <= 2147483646)")));
}

TEST(Replay, TheProofIsForTheSameAxesAsTheSearch) {
    const Proof proof = replayed("kernel k(i32 y[1024]) { y[threadIdx.x] = warp_id(); }");
    EXPECT_TRUE(proof.proved()) << to_string(proof);
    EXPECT_THAT(to_string(proof), HasSubstr("the block has any size in x, and one thread along the rest"));
}

TEST(Replay, AContractThatNothingSatisfiesIsNotProved) {
    EXPECT_THAT([] { replayed("kernel k(i32 n) block(1) requires(n > 4 && n < 3) {}"); },
                throws<LaunchError>("launch", {"no launch", "nothing to prove"}));
}

} // namespace
} // namespace dslc::test
