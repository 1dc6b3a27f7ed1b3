#include "cli/workspace.hpp"
#include "dsl/support/format.hpp"
#include "pairs.hpp"
#include "recorded_verdict.hpp"

namespace dslc::test {
namespace {

class Pairs : public testing::TestWithParam<std::string> {};

TEST_P(Pairs, KeepTheirVerdicts) {
    const std::string source = read_file(GetParam());
    const std::string fault = header_field(source, "fault");

    // The labels first: the simulator must bear them out.
    const Workspace workspace;
    workspace.write("pair.dsl", source);
    const std::string launch = "pair.dsl " + header_field(source, "launch");
    EXPECT_THAT(workspace.simulate(launch + " --kernel faulty"), fails(1, formatted("[{}]", fault)));
    EXPECT_THAT(workspace.simulate(launch + " --kernel fixed"), prints(""));

    const Program program = compile_file(GetParam());
    const ProveOptions options = options_of_pair(source);
    const std::string undecided = header_field(source, "undecided");
    if (undecided.find("faulty") == std::string::npos)
        expect_verdict(program, "faulty", options, Verdict::refuted);
    else
        expect_no_verdict(program, "faulty", options, Verdict::proved);
    if (undecided.find("fixed") == std::string::npos)
        expect_verdict(program, "fixed", options, Verdict::proved);
    else
        expect_no_verdict(program, "fixed", options, Verdict::refuted);
}

INSTANTIATE_TEST_SUITE_P(, Pairs, testing::ValuesIn(all_pairs()), name_of_file);

} // namespace
} // namespace dslc::test
