// Each pass on its own. `passes/NAME/x.dsl` is a source that the pass NAME has work in, and `x.ir` shows the
// function before and after each run of the pass that changes it. A source whose name starts with
// `unchanged` is one that the pass must leave alone, and one whose name starts with `checked` is built so.
#include "compiler/expected_file.hpp"
#include "runtime/compile/pipeline.hpp"

#include <gmock/gmock.h>

namespace dslc::test {
namespace {

std::filesystem::path folder_of_pass(std::string_view pass) {
    return std::filesystem::path("tests/compiler/passes") / pass;
}

std::vector<std::string> pass_names() {
    const std::vector<std::string_view> names = pipeline::pass_names();
    return {names.begin(), names.end()};
}

std::string changes_by(const std::string& pass, const std::string& path) {
    const bool is_checked = std::filesystem::path(path).filename().string().starts_with("checked");
    std::string changes;
    std::string before;
    pipeline::compile_to_ptx(read_file(path), {.arch = "sm_90", .checked = is_checked}, {},
                             [&](const pipeline::Step& step) {
                                 if (step.function == nullptr) return;
                                 std::string after = ir::print(*step.function);
                                 if (step.name == pass && after != before) {
                                     if (!before.empty()) changes.append("before\n").append(before);
                                     changes.append("after\n").append(after);
                                 }
                                 before = std::move(after);
                             });
    return changes;
}

class PassFiles : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Passes, PassFiles, testing::ValuesIn(pass_names()),
                         [](const testing::TestParamInfo<std::string>& pass) {
                             std::string name = pass.param;
                             std::ranges::replace(name, '-', '_');
                             return name;
                         });

TEST_P(PassFiles, ShowWhatItDoes) {
    const std::vector<std::string> sources = sources_in(folder_of_pass(GetParam()));
    EXPECT_THAT(sources, testing::Not(testing::IsEmpty()));
    for (const std::string& path : sources) {
        SCOPED_TRACE(path);
        const std::string changes = changes_by(GetParam(), path);
        if (std::filesystem::path(path).filename().string().starts_with("unchanged")) {
            EXPECT_EQ(changes, "");
        } else {
            EXPECT_NE(changes, "");
            expect_file(path, ".ir", changes);
        }
    }
}

class VerifiedPasses : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Passes, VerifiedPasses,
                         testing::Values("examples", "tests/execution/kernels", "tests/compiler/golden"));

TEST_P(VerifiedPasses, EachLeavesAValidFunctionAndTheSamePtxAsAProgram) {
    for (const std::string& path : sources_in(GetParam())) {
        for (const bool is_checked : {false, true}) {
            SCOPED_TRACE(path);
            const Options options{.arch = "sm_90", .checked = is_checked, .file_name = path};
            const std::string source = read_file(path);
            const std::string ptx =
                pipeline::compile_to_ptx(source, options, {}, [](const pipeline::Step& step) {
                    if (step.function != nullptr) ir::verify(*step.function, step.name);
                });
            EXPECT_TRUE(ptx == compile(source, options).ptx());
        }
    }
}

} // namespace
} // namespace dslc::test
