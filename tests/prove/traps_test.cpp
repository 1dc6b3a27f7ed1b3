#include "runtime/prove/engines.hpp"

#include <gmock/gmock.h>

namespace dslc::test {
namespace {

void expect_no_trap_is_proved(const char* file) {
    const Program program = compile_file(file);
    const ProveOptions options{.timeout = std::chrono::minutes(10)};
    for (const std::string& kernel : program.kernels()) {
        const Proof search = prover::prove_with(program, kernel, options, {.proof = false});
        EXPECT_FALSE(search.counterexamples.empty()) << kernel;
        const Proof proof =
            prover::prove_with(program, kernel, options, {.quick_search = 0, .long_search = 0});
        EXPECT_FALSE(proof.proved()) << kernel;
        for (const Counterexample& launch : search.counterexamples) {
            const auto verdict = proof.faults.find(launch.fault.code);
            EXPECT_TRUE(verdict == proof.faults.end() || verdict->second != Verdict::proved)
                << to_string(launch.fault);
            if (verdict == proof.faults.end() || launch.fault.code == "deadlock") continue;
            ProveOptions alone = options;
            alone.skip = provable_faults();
            std::erase(alone.skip, launch.fault.code);
            EXPECT_FALSE(
                prover::prove_with(program, kernel, alone, {.quick_search = 0, .long_search = 0}).proved())
                << "with all else skipped: " << to_string(launch.fault);
        }
    }
}

TEST(Traps, TheProofRulesOutNoFaultThatTheSearchFinds) { expect_no_trap_is_proved("tests/prove/traps.dsl"); }

TEST(Traps, NorDoesItAcrossBlocksLaunchesAndStrides) {
    expect_no_trap_is_proved("tests/prove/launch_traps.dsl");
}

TEST(Traps, NorDoesItLeanOnAnotherKind) { expect_no_trap_is_proved("tests/prove/skip_traps.dsl"); }

TEST(Traps, AtomicsOnTwoMembersOfAUnionAreARaceAndNothingElse) {
    const Program program = compile_file("tests/prove/skip_traps.dsl");
    const Proof proof = prove(program, "atomics_in_union", {.timeout = std::chrono::minutes(10)});
    EXPECT_EQ(proof.faults.at("race"), Verdict::refuted);
    EXPECT_EQ(proof.faults.at("uninitialized"), Verdict::proved);
}

TEST(Traps, EveryCaseOfAProofAddsItsAssumptions) {
    const Program program = compile(R"(
        kernel early(const i32 x[1], restrict i32 y[1], i32 n) block(1) grid(1) overlapped
            requires(n > 0 && n <= 4 && (n & (n - 1)) == 0)
        {
            i32 first = 0;
            if (n == 1) first = x[0];
            wait_for_previous();
            y[0] = first;
        })");
    const Proof proof = prove(program, "early", {.timeout = std::chrono::minutes(10)});
    EXPECT_TRUE(proof.proved());
    EXPECT_THAT(proof.assumptions, testing::Contains(testing::HasSubstr("the launch before writes nothing")));
}

} // namespace
} // namespace dslc::test
