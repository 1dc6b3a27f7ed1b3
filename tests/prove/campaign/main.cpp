// Tests that nothing which the prover rules out happens on the simulator. docs/testing.md says how to run it.
#include "dsl/support/format.hpp"
#include "trial.hpp"

#include <CLI/CLI.hpp>

#include <iostream>

namespace dslc::campaign {
namespace {

/// Prints the counts, with the sums over all families of each verdict. Says whether the campaign passed.
bool report(differential::Counts counts) {
    for (const auto& [name, count] : differential::Counts(counts))
        if (const std::size_t colon = name.find(':'); colon != std::string::npos)
            counts["all" + name.substr(colon)] += count;
    for (const char* name : {"false proofs", "kinds ruled out wrongly"}) counts.try_emplace(name, 0);
    for (const auto& [name, count] : counts) std::cout << formatted("{:>11}  {}\n", with_commas(count), name);
    if (counts["all: proved"] == 0) std::cout << "Nothing was proved, so nothing was tested.\n";
    return counts["failures"] == 0 && counts["all: proved"] > 0;
}

} // namespace
} // namespace dslc::campaign

int main(int argc, char** argv) try {
    dslc::differential::Workers workers{.count = 300, .patience = 600};
    dslc::campaign::Trial trial;
    std::string only;
    bool prints = false;
    CLI::App app("Searches for faults in kernels that are proved. Run it from the repository's root.");
    app.option_defaults()->always_capture_default();
    const auto add_positive = [&](const char* name, auto& value, const char* help) {
        app.add_option(name, value, help)->check(CLI::PositiveNumber);
    };
    app.add_option("--first-seed", workers.first, "The first seed");
    add_positive("--count", workers.count, "How many kernels");
    add_positive("--jobs", workers.jobs, "How many processes share them");
    add_positive("--max-failures", workers.max_failures, "Stop after this many");
    add_positive("--timeout", trial.proof_seconds, "The seconds that a proof may take");
    add_positive("--work", trial.work,
                 "How many instructions of warps the search of a proved kernel may run");
    app.add_option("--only", only,
                   "'examples', 'twins', or a rule of the grammar such as 'kernel' or 'values'");
    app.add_flag("--list", trial.lists, "Print each kernel's verdicts");
    app.add_flag("--print", prints, "Only print the first seed's kernel");
    CLI11_PARSE(app, argc, argv);

    const dslc::campaign::Subjects subjects(only);
    if (prints) {
        std::cout << subjects.draw(workers.first).source;
        return 0;
    }
    const auto work = [&](std::uint64_t seed, dslc::differential::Journal& journal) {
        journal.begin("drawing the kernel");
        trial.run(seed, subjects.draw(seed), journal);
    };
    return dslc::campaign::report(workers.run(work)) ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << "prove_campaign: " << error.what() << "\n";
    return 2;
}
