// Past a limit there is an error that names it, and up to it a program compiles, on a small stack too.
#include "common/errors.hpp"
#include "common/oversized.hpp"
#include "common/small_stack.hpp"

#include <dslc/program.hpp>

#include <algorithm>

namespace dslc::test {
namespace {

using testing::HasSubstr;

class PastALimit : public testing::TestWithParam<std::size_t> {};
INSTANTIATE_TEST_SUITE_P(Limits, PastALimit, testing::Range(std::size_t{0}, oversized_sources().size()),
                         [](const auto& one) { return oversized_sources()[one.param].name; });

TEST_P(PastALimit, TheErrorNamesIt) {
    const Oversized oversized = oversized_sources()[GetParam()];
    const std::string source = oversized.source();
    const auto expect_refusal = [&] {
        EXPECT_THAT([&] { compile(source).ptx(); }, throws<CompileError>("limit", {oversized.complaint}));
    };
    on_small_stack(expect_refusal);
    // A stack of the usual size is used as it is, so the deepest programs must fit that too.
    if (oversized.complaint.starts_with("nested")) expect_refusal();
}

TEST(Limits, TheDeepestProgramsCompileOnASmallStack) {
    const std::string loops = repeated("while (y[1]++) ", 100);
    for (const std::string& source : {
             in_kernel("y[0] = " + repeated("y[", 250) + "n" + repeated("]", 250) + ";"),
             in_kernel("y[0] = n" + repeated(" + y[1] * y[2]", 1000) + ";"),
             in_kernel(repeated("y[0] += ", 1000) + "n;"),
             in_kernel("y[0] = " + repeated("y[1] > # ? y[2] : ", 1000) + "n;"),
             in_kernel("g0(y);") + repeated("void g#(i32 y[]) { g@(y); }\n", 660) +
                 "void g660(i32 y[]) { y[0] = 1; }",
             in_kernel("y[0] = c0;") + repeated("const i32 c# = c@;\n", 660) + "const i32 c660 = 1;",
             "void g0(i32 y[]) {}" + repeated("void g@(i32 y[]) { " + loops + "g#(y); }", 9) +
                 in_kernel("g9(y);"),
         })
        on_small_stack([&] {
            const Program program = compile(source);
            EXPECT_THAT(program.ptx(), HasSubstr("st.global")) << source.substr(0, 60);
            EXPECT_EQ(program.build("k", Target::named("sm_90"), true).symbol(), "k_k");
        });
}

TEST(Limits, UnrollingStopsRatherThanFail) {
    for (const std::string& loops : {repeated("unroll for (i32 i = 0; i < 100; i++) ", 6),
                                     repeated("unroll for (i32 i = 0; i < 2; i++) ", 40),
                                     repeated("unroll for (i32 i = 0; i < 2000000000; i++) ", 1)})
        EXPECT_LT(compile(in_kernel(loops + "atomic_add(y, i);")).ptx().size(), 10'000'000);
}

TEST(Limits, UnrollingByAFactorCountsTowardsTheLoopsAroundIt) {
    const std::string inner = repeated("unroll(4) for (i32 j# = 0; j# < n; j#++) ", 2) + "{" +
                              repeated("atomic_add(y, i + #);", 100) + "}";
    for (const char* outer :
         {"unroll for (i32 i = 0; i < 100; i++) ", "unroll(100) for (i32 i = 0; i < n; i++) "})
        EXPECT_LT(std::ranges::count(compile(in_kernel(outer + inner)).ptx(), '\n'), 65'536) << outer;
}

TEST(Limits, UnrollingThatLeavesNothingStopsToo) {
    const std::string loops = repeated("unroll for (i32 i = 0; i < 30000; i++) {}", 1000);
    EXPECT_THAT(compile(in_kernel(loops)).ptx(), HasSubstr("bra"));
}

TEST(Limits, TooManyVariablesAndExitsStayInMemory) {
    const auto ptx_for = [](int count) {
        return compile(in_kernel(repeated("i32 v#;", count) + "switch (n) {" +
                                 repeated("case #: v# = y[1]; break;", count) + "}" +
                                 repeated("y[0] += v#;", count)))
            .ptx();
    };
    EXPECT_THAT(ptx_for(256), testing::Not(HasSubstr(".local")));
    EXPECT_THAT(ptx_for(3000), HasSubstr("st.local"));
}

TEST(Limits, APointerThatIsHandedOnForLongMayLeadAnywhere) {
    const std::string ptx =
        compile(in_kernel("shared i32 s[1];" + repeated("i32* p# = y;", 101) + "while (y[1]) {" +
                          repeated("p# = p@;", 100) + "p100 = s; } *p0 = 1;"))
            .ptx();
    EXPECT_THAT(ptx, testing::AllOf(HasSubstr("st."), testing::Not(HasSubstr("st.global"))));
}

TEST(Limits, AConditionMayGrowForAnyNumberOfLines) {
    const std::string terms = repeated("all &= n != #;", 30'000) + repeated("all = all && p[#] > 0;", 3000);
    on_small_stack([&] {
        EXPECT_THAT(compile(in_kernel("bool all = true; i32* p = y;" + terms + "if (all) y[0] = 1;")).ptx(),
                    HasSubstr("st.global"));
    });
}

TEST(Limits, ElseIfDoesNotNest) {
    EXPECT_THAT(compile(in_kernel("if (n == 0) {}" + repeated(" else if (y[0] == n) y[0] = 1;", 5000))).ptx(),
                HasSubstr("ret;"));
}

TEST(Limits, AHostMayAskForAnyNumberOfKernels) {
    // Each has 8,191 instantiations, and three together would pass the limit.
    const Program program = compile("void g<i32 N, i64 M>() { static if (N > 0) { g<(N - 1), (2 * M)>(); "
                                    "g<(N - 1), (2 * M + 1)>(); } } kernel k<i32 M>() { g<12, M>(); }");
    for (const std::string name : {"k<1>", "k<2>", "k<3>"})
        EXPECT_EQ(program.build(name, Target::named("sm_90")).name(), name);
}

} // namespace
} // namespace dslc::test
