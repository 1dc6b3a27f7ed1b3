#include "trial.hpp"

#include "dsl/support/format.hpp"
#include "runtime/prove/engines.hpp"

#include <iostream>

namespace dslc::campaign {
namespace {

/// Searches with the subject's hint, and then without. Its work, and not a clock, ends each search.
Proof searched(const Subject& subject, ProveOptions options, std::uint64_t work) {
    options.timeout = std::chrono::hours(1);
    const auto search = [&](const std::map<std::string, Scalar>& values, std::uint64_t share) {
        options.values = values;
        return prover::prove_with(subject.program, subject.kernel, options,
                                  {.proof = false, .quick_search = 0, .long_search = share});
    };
    if (subject.hint.empty()) return search({}, work);
    Proof hinted = search(subject.hint, work / 20);
    if (!hinted.counterexamples.empty()) return hinted;
    Proof open = search({}, work / 4);
    open.launches_searched += hinted.launches_searched;
    return open;
}

/// A mutant's contract may allow no launch.
std::optional<Proof> unless_refused(const std::function<Proof()>& decide) {
    try {
        return decide();
    } catch (const LaunchError&) {
        return std::nullopt;
    }
}

bool rules_out(const Proof& proof, const ProveOptions& options, const Diagnostic& fault) {
    // A proof allows for endless loops, but not for threads that only wait for each other, unless that may
    // come of a fault that is skipped.
    if (fault.code == "deadlock")
        return proof.proved() && options.skip.empty() &&
               to_string(fault).find("repeats this loop") == std::string::npos;
    const auto found = proof.faults.find(fault.code);
    return found != proof.faults.end() && found->second == Verdict::proved;
}

/// With every other kind skipped, nothing but a doubt of this one can stand in the way of a proof.
bool is_proved_alone(const Subject& subject, ProveOptions options, const Diagnostic& fault) {
    options.skip = provable_faults();
    return std::erase(options.skip, fault.code) > 0 &&
           prover::prove_with(subject.program, subject.kernel, options, {.quick_search = 0, .long_search = 0})
               .proved();
}

} // namespace

void Trial::run(std::uint64_t seed, const Subject& subject, differential::Journal& journal) const {
    journal.begin(subject.source);
    ProveOptions options{.timeout = std::chrono::duration<double>(proof_seconds)};
    // What a proof may then assume must not hide a fault of another kind.
    if (const std::vector<std::string> codes = provable_faults(); seed % 4 == 0)
        options.skip = {codes[seed / 4 % codes.size()]};

    const std::optional<Proof> attempt = unless_refused([&] {
        return prover::prove_with(subject.program, subject.kernel, options,
                                  {.quick_search = 0, .long_search = 0});
    });
    // A kernel that is not proved may still have faults of the kinds that are ruled out.
    const std::uint64_t share = attempt && attempt->proved() ? work : work / 4;
    const Proof search = unless_refused([&] { return searched(subject, options, share); }).value_or(Proof());
    if (!attempt) {
        if (search.launches_searched > 0)
            journal.fail("it is said to have no launch, and has\n" + subject.source);
        return journal.count(subject.family + ": no launch");
    }
    const Proof& proof = *attempt;
    if (proof.solver.empty()) throw std::runtime_error("there is no solver: " + to_string(proof));

    const bool faults = !proof.counterexamples.empty() || !search.counterexamples.empty();
    const std::string_view verdict = proof.proved() ? "proved" : faults ? "refuted" : "undecided";
    journal.count(formatted("{}: {}", subject.family, verdict));
    journal.count(proof.proved() ? "launches of proved kernels" : "launches of the others",
                  search.launches_searched);
    if (proof.proved() && search.launches_searched == 0) journal.count("proved, but too large to launch");
    if (lists)
        std::cout << formatted("{} {} {} by proof, {} by search\n", seed,
                               subject.source.substr(0, subject.source.find('\n')), to_string(proof.verdict),
                               to_string(search.verdict))
                  << std::flush;

    for (const Counterexample& launch : search.counterexamples) {
        const bool is_ruled_out = rules_out(proof, options, launch.fault);
        if (!is_ruled_out && !is_proved_alone(subject, options, launch.fault)) continue;
        const char* failure = !is_ruled_out    ? "false proofs with all other kinds skipped"
                              : proof.proved() ? "false proofs"
                                               : "kinds ruled out wrongly";
        journal.count(failure);
        return journal.fail(formatted("it is one of the {}{}\n{}{}{}\n", failure,
                                      options.skip.empty() ? "" : ", with --skip " + options.skip[0],
                                      subject.source, to_string(launch.fault),
                                      run_command(subject.program, subject.kernel, launch)));
    }
}

} // namespace dslc::campaign
