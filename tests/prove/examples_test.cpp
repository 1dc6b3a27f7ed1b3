#include "common/files.hpp"
#include "recorded_verdict.hpp"

#include <set>

namespace dslc::test {
namespace {

class ExampleKernels : public testing::TestWithParam<std::string> {};

TEST_P(ExampleKernels, KeepTheirVerdicts) {
    const std::set<std::string> undecided{"examples/gemm_bf16.dsl", "examples/serving/attention_fast.dsl"};
    const Program program = compile_file(GetParam());
    ASSERT_FALSE(program.kernels().empty());
    for (const std::string& kernel : program.kernels()) {
        if (undecided.contains(GetParam()))
            expect_no_verdict(program, kernel, {}, Verdict::refuted);
        else
            expect_verdict(program, kernel, {}, Verdict::proved);
    }
}

INSTANTIATE_TEST_SUITE_P(, ExampleKernels, testing::ValuesIn(sources_in("examples")), name_of_file);

INSTANTIATE_TEST_SUITE_P(Plain, ExampleKernels, testing::ValuesIn(sources_in("examples/plain")),
                         name_of_file);

INSTANTIATE_TEST_SUITE_P(Serving, ExampleKernels, testing::ValuesIn(sources_in("examples/serving")),
                         name_of_file);

/// The proof does not follow their rings. The work, and not a clock, ends each search.
void expect_clean_search(const char* path, const std::string& kernel, const Options& options) {
    const Proof search =
        prover::prove_with(compile_file(path, options), kernel, {.timeout = std::chrono::minutes(10)},
                           {.proof = false, .quick_search = 0, .long_search = 400'000});
    EXPECT_TRUE(search.counterexamples.empty()) << to_string(search);
    EXPECT_GT(search.launches_searched, 0U) << kernel;
}

TEST(LinearLayers, OnHopperAreSearchedInVain) {
    const char* const path = "examples/gemm/linear.dsl";
    expect_clean_search(path, "linear", {});
    expect_clean_search(path, "linear_gelu",
                        {.defines = {{"TILE_M", "8"}, {"TILE_N", "64"}, {"SPLIT", "2"}}});
    expect_clean_search(path, "linear_fp8<true, true>", {.defines = {{"TILE_M", "16"}, {"TILE_N", "64"}}});
    expect_clean_search("examples/gemm/linear_q4.dsl", "linear_q4", {.defines = {{"SPLIT", "2"}}});
}

TEST(LibraryKernels, AreProved) {
    const Program ordering = compile_file("tests/examples/ordering.dsl");
    for (const char* kernel : {"extremes", "sort_keys<100, 3>", "top<8, 70>", "arg_sort"})
        expect_verdict(ordering, kernel, {}, Verdict::proved);
    const Program numbers = compile_file("tests/examples/numbers.dsl");
    for (const char* kernel : {"draws<f32, 4>", "activations<f16>"})
        expect_verdict(numbers, kernel, {}, Verdict::proved);
}

} // namespace
} // namespace dslc::test
