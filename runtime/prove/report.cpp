#include "runtime/prove/report.hpp"

#include "dsl/support/format.hpp"
#include "runtime/backend/fault.hpp"

#include <algorithm>
#include <utility>

namespace dslc::prover {
namespace {

constexpr std::size_t most_warnings = 8;

std::string fault_in_words(Code code) {
    switch (code) {
    case Code::out_of_bounds: return "an access out of bounds";
    case Code::misaligned: return "a misaligned access";
    case Code::overflow: return "an overflow";
    case Code::divide_by_zero: return "a division by zero";
    case Code::assertion: return "a failed assertion";
    case Code::divergent_barrier: return "a divergent barrier";
    case Code::inactive_lane: return "an absent lane";
    case Code::race: return "a race";
    case Code::async_hazard: return "a hazard with asynchronous work";
    case Code::uninitialized: return "a read of unwritten shared memory";
    default: return formatted("the fault '{}'", to_string(code));
    }
}

std::string replay_in_words(search::Result::Kind outcome) {
    switch (outcome) {
    case search::Result::Kind::too_long: return "it is too long to simulate here";
    case search::Result::Kind::clean: return "it ran without a fault";
    case search::Result::Kind::broke_assumption:
        return "an `assume` failed in its run, so it is outside the claim";
    case search::Result::Kind::faulted:
    case search::Result::Kind::excused: return "its run ended for another reason";
    case search::Result::Kind::not_run: break;
    }
    return "it could not be run";
}

/// What one warning is about.
struct Concern {
    const Doubt* first = nullptr;
    std::vector<Code> codes{};

    std::string faults_in_words() const {
        return codes.size() > 3 ? formatted("{} kinds of fault", codes.size())
                                : joined(codes, " or ", fault_in_words);
    }
};

class Reporter {
public:
    explicit Reporter(const Evidence& evidence)
        : evidence_(evidence), contract_(evidence.input.contract),
          attempt_(evidence.attempt ? *evidence.attempt : Attempt()) {}

    Proof write() && {
        proof_.kernel = contract_.name;
        proof_.counterexamples = evidence_.hunt.found();
        proof_.launches_searched = evidence_.runner.pace().progress.launches_searched;
        proof_.solver = attempt_.solver;
        proof_.assumptions = attempt_.assumptions;
        judge();
        for (const Counterexample& launch : proof_.counterexamples) add_refutation(launch);
        if (proof_.verdict == Verdict::undecided) add_warnings();
        for (const auto& [origin, message] : attempt_.suspect_assumptions)
            warn(location_of(origin), message, Code::assumption).notes =
                runtime::call_notes(frames_of(origin));
        return std::move(proof_);
    }

private:
    bool is_doubted(Code code) const { return std::ranges::count(attempt_.doubts, code, &Doubt::code) > 0; }

    void judge() {
        // A proof that a run contradicts is not believed in anything else.
        const bool is_contradicted = std::ranges::any_of(proved_faults, [&](Code code) {
            return !is_doubted(code) && evidence_.hunt.has_found(to_string(code));
        });
        const bool holds = !attempt_.solver.empty() && !attempt_.has_no_launch && !is_contradicted;
        for (const Code code : proved_faults)
            proof_.faults[to_string(code)] = holds ? Verdict::proved : Verdict::undecided;
        for (const Doubt& doubt : attempt_.doubts) proof_.faults[to_string(doubt.code)] = Verdict::undecided;
        for (const Code code : evidence_.claim.skipped) proof_.faults[to_string(code)] = Verdict::skipped;
        for (const Counterexample& launch : proof_.counterexamples)
            proof_.faults[launch.fault.code] = Verdict::refuted;

        if (!proof_.counterexamples.empty())
            proof_.verdict = Verdict::refuted;
        else if (holds && attempt_.doubts.empty())
            proof_.verdict = Verdict::proved;
    }

    /// For a place in the standard library, the program's call that has led there.
    std::uint32_t in_program(std::uint32_t origin) const {
        const std::vector<ir::Origin>& origins = evidence_.input.context->origins;
        while (origins[origin].caller != 0 &&
               evidence_.input.sources.file_of(origins[origin].span).is_library)
            origin = origins[origin].caller;
        return origin;
    }

    std::vector<contract::Frame> frames_of(std::uint32_t origin) const {
        const ir::Context& context = *evidence_.input.context;
        std::vector<contract::Frame> frames;
        for (origin = in_program(origin); origin != 0; origin = context.origins[origin].caller)
            frames.push_back({evidence_.input.sources.locate(context.origins[origin].span),
                              context.functions[context.origins[origin].function]});
        return frames;
    }

    SourceLocation location_of(std::uint32_t origin) const {
        return origin == 0 ? contract_.location : frames_of(origin).front().location;
    }

    Note cure_note(const Doubt& doubt) const {
        return {location_of(doubt.origin),
                formatted("{} is proved to rule out {} here", doubt.cure, fault_in_words(doubt.code))};
    }

    void add_command(Diagnostic& diagnostic, std::string lead_in, const Counterexample& launch) const {
        diagnostic.notes.push_back({.message = std::move(lead_in)});
        diagnostic.detail += formatted("    {}\n", run_command(evidence_.program, contract_.name, launch));
    }

    void advise_on_unsized(Diagnostic& error) const {
        const contract::SharedArray& array = contract_.shared.arrays.back().array;
        if (error.message.find("'" + array.name + "'") == std::string::npos) return;
        error.notes.push_back(
            {array.location, formatted("a launch may give '{0}' any size; declare the one that it needs, as "
                                       "in '{0}[blockDim.x]', or narrow the claim with --shared BYTES",
                                       array.name)});
    }

    void add_refutation(const Counterexample& launch) {
        Diagnostic& error = proof_.diagnostics.emplace_back(launch.fault);
        const auto cured = std::ranges::find_if(attempt_.doubts, [&](const Doubt& doubt) {
            const SourceLocation place = location_of(doubt.origin);
            return !doubt.cure.empty() && to_string(doubt.code) == error.code &&
                   place.file == error.location.file && place.line == error.location.line;
        });
        if (cured != attempt_.doubts.end()) error.notes.push_back(cure_note(*cured));
        if (launch.shared && !evidence_.claim.shared && error.code == to_string(Code::out_of_bounds))
            advise_on_unsized(error);
        add_command(error, "this launch repeats it:", launch);
    }

    Diagnostic& warn(SourceLocation location, std::string message, Code code = Code::unproved) {
        return proof_.diagnostics.emplace_back(
            Diagnostic{Severity::warning, to_string(code), std::move(message), std::move(location)});
    }

    Note search_note() const {
        if (!evidence_.runner.problem().empty())
            return {.message = "no launch was searched, since " + evidence_.runner.problem()};
        const std::uint64_t count = proof_.launches_searched;
        if (count == 0)
            return {.message = "the search found no launch that the contract accepts, or had no time"};
        return {.message = formatted("{} {} searched in vain", with_commas(count),
                                     count == 1 ? "launch was" : "launches were")};
    }

    void warn_of(const Concern& concern) {
        const Doubt& doubt = *concern.first;
        Diagnostic& warning =
            warn(location_of(doubt.origin), formatted("can't rule out {}{}: {}", concern.faults_in_words(),
                                                      doubt.origin == 0 ? "" : " here", doubt.reason));
        warning.notes = runtime::call_notes(frames_of(doubt.origin));
        if (doubt.other && in_program(*doubt.other) != in_program(doubt.origin))
            warning.notes.push_back({location_of(*doubt.other), "the other access is here"});
        if (!doubt.cure.empty()) warning.notes.push_back(cure_note(doubt));
        if (proof_.diagnostics.size() == 1) warning.notes.push_back(search_note());
        if (doubt.reason.ends_with("ran out of time") && !std::exchange(has_advised_on_time_, true))
            warning.notes.push_back({.message =
                                         "give it longer with --timeout SECONDS, or narrow the claim with "
                                         "NAME=VALUE or --block"});
        if (in_program(doubt.origin) != doubt.origin)
            warning.notes.push_back(
                {evidence_.input.sources.locate(evidence_.input.context->origins[doubt.origin].span),
                 "the doubt arises here, in the standard library"});

        const auto witness = evidence_.hunt.unconfirmed(doubt);
        if (!witness) return;
        Counterexample launch = witness->first;
        // No file is written for a mere suspicion.
        for (auto& [name, data] : launch.data)
            if (data.text.empty()) data.text = formatted("iota/{}", data.shape.count());
        add_command(warning,
                    formatted("the solver suspects a launch like this, which is not confirmed: {}",
                              replay_in_words(witness->second)),
                    launch);
    }

    void add_warnings() {
        if (!evidence_.attempt) {
            warn(contract_.location, formatted("no proof of '{}' was attempted", contract_.name)).notes = {
                search_note()};
            return;
        }
        if (attempt_.solver.empty()) {
            warn(contract_.location, formatted("can't prove '{}' without the solver Z3: {}", contract_.name,
                                               attempt_.solver_problem))
                .notes = {search_note(),
                          {.message =
                               "to get proofs, `apt install libz3-4` or `pip install 'dslc[prove]'`, or set "
                               "DSLC_Z3 to the library's path"}};
            return;
        }
        const std::vector<Concern> all = concerns();
        for (std::size_t at = 0; at < std::min(all.size(), most_warnings); ++at) warn_of(all[at]);
        if (all.size() > most_warnings)
            warn(contract_.location, formatted("'{}' has {} that can't be ruled out", contract_.name,
                                               counted(all.size() - most_warnings, "more fault")));
    }

    /// A line has one for each code, and those with one reason there are joined.
    std::vector<Concern> concerns() const {
        std::vector<Concern> all;
        std::set<std::tuple<std::string, int, Code>> told;
        std::map<std::tuple<std::string, int, std::string>, std::size_t> by_reason;
        for (const Doubt& doubt : attempt_.doubts) {
            const SourceLocation place = location_of(doubt.origin);
            if (doubt.is_derived || !told.emplace(place.file, place.line, doubt.code).second) continue;
            const auto [entry, is_new] =
                by_reason.try_emplace({place.file, place.line, doubt.reason}, all.size());
            if (is_new) all.push_back({&doubt});
            all[entry->second].codes.push_back(doubt.code);
        }
        return all;
    }

    const Evidence& evidence_;
    const contract::Contract& contract_;
    Attempt attempt_;
    Proof proof_;
    bool has_advised_on_time_ = false;
};

} // namespace

Proof report(const Evidence& evidence) { return Reporter(evidence).write(); }

Target target_to_prove_for(const Program& program) {
    return Target::named(program.options().arch.empty() ? SimulatorOptions().arch : program.options().arch);
}

} // namespace dslc::prover
