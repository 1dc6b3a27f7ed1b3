// Tests whose expected output is a file beside the source: `x.expected` for the diagnostics of `x.dsl`, and
// `x.ptx` for its code. `DSLC_UPDATE=1 ./dev test` rewrites them all; read the difference before committing
// it.
#include "compiler/expected_file.hpp"
#include "compiler/ptxas.hpp"

#include <dslc/program.hpp>

#include <gmock/gmock.h>

namespace dslc::test {
namespace {

std::string test_name(const testing::TestParamInfo<std::string>& info) {
    return std::filesystem::path(info.param).stem().string();
}

class DiagnosticFile : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Files, DiagnosticFile, testing::ValuesIn(sources_in("tests/compiler/diagnostics")),
                         test_name);

/// A line that ends in `// code` must get a diagnostic with that code, and no other line any. That holds the
/// checker to the source's intent even when the expected text is rewritten.
TEST_P(DiagnosticFile, SaysWhatIsWrong) {
    const std::string source = read_file(GetParam());
    std::vector<Diagnostic> diagnostics;
    try {
        const Program program = compile(
            source, {.arch = "sm_80", .file_name = std::filesystem::path(GetParam()).filename().string()});
        diagnostics = program.warnings();
        program.ptx();
    } catch (const CompileError& error) {
        diagnostics = error.diagnostics();
    }

    std::string text;
    std::vector<std::string> found;
    for (const Diagnostic& diagnostic : diagnostics) {
        text += to_string(diagnostic);
        found.push_back(std::to_string(diagnostic.location.line) + " " + diagnostic.code);
    }
    std::vector<std::string> marked;
    std::istringstream lines(source);
    std::string line;
    for (int number = 1; std::getline(lines, line); ++number)
        if (const std::size_t mark = line.find(" // "); mark != std::string::npos)
            marked.push_back(std::to_string(number) + " " + line.substr(mark + 4));
    EXPECT_THAT(found, testing::UnorderedElementsAreArray(marked));
    expect_file(GetParam(), ".expected", text);
}

class GoldenFile : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Files, GoldenFile, testing::ValuesIn(sources_in("tests/compiler/golden")),
                         test_name);

TEST_P(GoldenFile, GivesThisPtx) {
    const std::string name = std::filesystem::path(GetParam()).filename().string();
    const std::string ptx = compile(read_file(GetParam()), {.checked = name.starts_with("checked"),
                                                            .line_info = name.starts_with("line_info"),
                                                            .file_name = name})
                                .ptx();
    expect_file(GetParam(), ".ptx", ptx);
    EXPECT_TRUE(assembles(ptx));
}

} // namespace
} // namespace dslc::test
