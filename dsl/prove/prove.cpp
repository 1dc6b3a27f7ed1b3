// The path of a proof: describe the launches, follow one thread, list what must be shown, and show it.
#include "dsl/prove/prove.hpp"

#include "dsl/prove/assumptions.hpp"
#include "dsl/prove/cases.hpp"
#include "dsl/prove/faults/facts.hpp"
#include "dsl/prove/faults/memory_faults.hpp"
#include "dsl/prove/faults/teams.hpp"
#include "dsl/prove/faults/witness.hpp"
#include "dsl/prove/model/executor.hpp"
#include "dsl/support/format.hpp"

#include <list>
#include <utility>

namespace dslc::prover {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int greatest_effort = 4;
/// Of one code. A kernel that has so many is not proved, and more would only repeat them.
constexpr std::size_t most_doubts = 4;
constexpr std::chrono::milliseconds between_reports{50};

std::string reason_for(Code code) {
    switch (code) {
    case Code::out_of_bounds: return "this may be out of bounds";
    case Code::misaligned: return "this may be misaligned";
    case Code::overflow: return "this may overflow";
    case Code::divide_by_zero: return "this may divide by zero";
    case Code::assertion: return "this assertion may fail";
    case Code::inactive_lane: return "this may need a lane that takes no part";
    case Code::address_space: return "this may be in memory that does not allow it";
    case Code::shared_escape: return "this may store a shared pointer in global memory";
    default: return "a check here may fail";
    }
}

bool is_doubted(const Attempt& attempt, Code code) {
    return std::ranges::count(attempt.doubts, code, &Doubt::code) > 0;
}

class Proof {
public:
    /// `stated` is the user's claim, of which `claim` may be one case.
    Proof(const opt::Subject& code, const contract::Contract& contract, const Claim& claim,
          const Claim& stated, const Control& control)
        : code_(code), contract_(contract), claim_(claim), stated_(stated), control_(control),
          solver_(control.solver_library, [this] { return goes_on(); }) {}

    Attempt run() && {
        attempt_.solver = solver_.z3().name();
        attempt_.solver_problem = solver_.z3().problem();
        try {
            if (attempt_.solver.empty()) throw OutOfReach("there is no solver");
            launch_ = describe_launch(terms_, code_, contract_, claim_);
            if (const std::optional<Cases> cases = cases_of(launch_, solver_)) return by_cases(*cases);
            list_obligations();
            discharge();
        } catch (const OutOfReach& failure) {
            give_up(failure.what());
        }
        return std::move(attempt_);
    }

private:
    bool goes_on() {
        const Clock::time_point now = Clock::now();
        if (control_.on_progress && now >= next_report_ && !is_stopped_) {
            next_report_ = now + between_reports;
            is_stopped_ = !control_.on_progress(settled_, inquiry_ ? inquiry_->obligations.size() : 0);
        }
        return !is_stopped_ && now < control_.deadline;
    }

    void poll() {
        if (!goes_on()) throw OutOfReach("the proof ran out of time");
    }

    /// Ends at the first value that leaves a doubt, and then the others are in doubt too.
    Attempt by_cases(const Cases& cases) {
        Attempt attempt;
        for (const Int128 value : cases.values) {
            Claim narrower = claim_;
            narrower.values[cases.parameter] = value;
            Attempt earlier =
                std::exchange(attempt, Proof(code_, contract_, narrower, stated_, control_).run());
            for (std::string& assumption : earlier.assumptions)
                if (std::ranges::count(attempt.assumptions, assumption) == 0)
                    attempt.assumptions.push_back(std::move(assumption));
            if (attempt.doubts.empty() || value == cases.values.back()) continue;
            for (const Code code : proved_faults)
                if (!claim_.skipped.contains(code) && !is_doubted(attempt, code))
                    attempt.doubts.push_back(
                        {.code = code,
                         .reason = formatted("the proof stopped at its first doubt, for {} = {}",
                                             contract_.parameters[cases.parameter].name, decimal(value))});
            break;
        }
        return attempt;
    }

    // ---- What must be shown

    void follow_thread(const Survey& survey, std::set<ir::Value> watched) {
        inquiry_.reset();
        const Executor::Setting setting{code_.function(),   contract_,         claim_, launch_, survey,
                                        std::move(watched), [this] { poll(); }};
        trace_ = Executor(setting).run();
        inquiry_.emplace(trace_, launch_, claim_, solver_, setting.poll);
        explain_reads(*inquiry_);
        establish_invariants(*inquiry_);
    }

    /// Most shuffles always find their sources. Only the others' results are followed, in a second run.
    std::set<ir::Value> shuffles_to_watch() {
        std::set<ir::Value> watched;
        for (const Exchange& exchange : trace_.exchanges)
            if (!watched.contains(exchange.instruction) &&
                !inquiry_->proves(inquiry_->known_at(exchange.point), exchange.has_source))
                watched.insert(exchange.instruction);
        return watched;
    }

    void list_obligations() {
        const Answer launches = solver_.decide(launch_.contract, launch_.is_inside, 2);
        attempt_.has_no_launch = launches.is_impossible();
        if (!launches.is_possible()) {
            poll();
            throw OutOfReach("the solver found no launch that satisfies the contract");
        }
        const Survey surveyed = survey(code_, claim_);
        follow_thread(surveyed, {});
        // It is no fault to check a value from an absent lane, so a check that is trusted must tell nothing
        // of it.
        const bool trusts_checks = std::ranges::any_of(trace_.checks, [&](const Check& check) {
            return check.code == Code::assumption ||
                   (check.code != Code::inactive_lane && !inquiry_->wants(check.code));
        });
        if (std::set<ir::Value> watched = shuffles_to_watch();
            !watched.empty() && (inquiry_->wants(Code::inactive_lane) || trusts_checks))
            follow_thread(surveyed, std::move(watched));
        attempt_.assumptions = assumptions_of(code_, contract_, stated_, trace_);

        Inquiry& inquiry = *inquiry_;
        for (const Exchange& exchange : trace_.exchanges)
            demand({exchange.point, exchange.has_source, Code::inactive_lane});
        for (const Check& check : trace_.checks)
            check.code == Code::assumption ? question(check) : demand(check);
        Order order(inquiry, check_meetings(inquiry));
        if (!trace_.has_unknown_order) check_memory(order);
        // Should a barrier prove sound later on, with more effort, the order was still not known in time.
        for (const Meeting& meeting : trace_.meetings)
            if (meeting.kind == Meeting::Kind::block_barrier && !order.are_barriers_known())
                doubt_order(meeting.point, Code::race,
                            "the proof can't tell which barriers the threads pass together");
        is_listed_ = true;
    }

    void check_memory(Order& order) {
        if (const Point* group = irregular_group(trace_, launch_))
            return doubt_order(
                *group, Code::divergent_barrier,
                "the proof follows only group barriers whose id belongs to one fixed set of warps");
        try {
            Phases phases(*inquiry_, order);
            check_conflicts(*inquiry_, order, phases);
            check_unwritten_reads(*inquiry_, order, phases);
            check_progress(*inquiry_, order, phases);
        } catch (const IrregularPhases& irregular) {
            doubt_order(*irregular.point, Code::deadlock, irregular.what());
        }
    }

    /// An `assume` is trusted, so one that is wrong would make the proof say nothing.
    void question(const Check& assumption) {
        auto& suspects = attempt_.suspect_assumptions;
        const std::uint32_t origin = assumption.point.origin;
        if (std::ranges::any_of(suspects, [&](const auto& suspect) { return suspect.first == origin; }))
            return;
        const Term known = inquiry_->known_at(assumption.point);
        if (!solver_.decide(known, !assumption.holds, 0).is_possible()) return;
        if (inquiry_->proves(known, !assumption.holds))
            suspects.emplace_back(origin, "this can never hold, so nothing after it was checked");
        else if ((assumption.holds->variance & (varies::with_threads | varies::with_blocks)) != 0 &&
                 !reads_data(assumption.holds))
            suspects.emplace_back(origin, "this is false for some threads whatever the data, and the proof "
                                          "leaves those out; an 'if' may be meant");
    }

    static bool reads_data(Term term) {
        return std::ranges::any_of(unknowns_in(term),
                                   [](Term unknown) { return !unknown->operands.empty(); });
    }

    /// With the order of threads, all that rests on it is in doubt.
    void doubt_order(const Point& point, Code code, const std::string& reason) {
        for (const Code doubted : {code, Code::race, Code::async_hazard, Code::uninitialized})
            inquiry_->doubt(doubted, point, reason);
    }

    void demand(const Check& check) {
        if (!inquiry_->wants(check.code)) return;
        const Term fault = relative_to(!check.holds, check.point.guard);
        inquiry_->demand({.code = check.code,
                          .origin = check.point.origin,
                          .known = fault.is_false() ? fault : inquiry_->known_at(check.point),
                          .faults = {fault},
                          .reason = check.doubt.empty() ? reason_for(check.code) : check.doubt,
                          .has_witness = check.doubt.empty()});
    }

    // ---- Showing it

    /// Every obligation gets a little time before any gets much.
    void discharge() {
        for (const Obligation& obligation : inquiry_->obligations) open_.push_back(&obligation);
        for (int effort = 0; effort <= greatest_effort && !open_.empty(); ++effort)
            for (auto next = open_.begin(); next != open_.end();) {
                const bool is_settled = settle(**next, effort);
                settled_ += is_settled ? 1 : 0;
                next = is_settled ? open_.erase(next) : std::next(next);
            }
        give_up(solver_.z3().has_crashed() ? "the solver crashed" : "the solver found no answer");
    }

    bool settle(const Obligation& obligation, int effort) {
        if (doubts_[obligation.code] >= most_doubts) {
            doubt_supported(obligation, obligation.reason);
            return true;
        }
        poll();
        Answer answer;
        for (const Term fault : obligation.faults)
            if (answer = solver_.decide(obligation.known, fault, effort); answer.is_impossible()) return true;
        // A formula that is too hard as it stands may be easy for small sizes.
        if (!answer.is_possible() && (effort != 1 || !obligation.has_witness)) return false;

        Doubt doubt{obligation.code, obligation.origin, obligation.other, obligation.reason};
        if (obligation.has_witness)
            doubt.witnesses = find_witnesses(*inquiry_, obligation, control_.witness_sm_count);
        if (!answer.is_possible() && doubt.witnesses.empty()) return false;
        if (doubt.witnesses.empty() && needs_misaligned_argument(*inquiry_, obligation))
            doubt.reason = "this is misaligned for an argument that is aligned only as declared; add 'align' "
                           "to its parameter";
        if (obligation.code == Code::overflow && !doubt.witnesses.empty())
            doubt.cure = find_cure(*inquiry_, obligation, contract_);
        const bool is_confirmed = control_.on_doubt && control_.on_doubt(doubt);
        doubts_[obligation.code] += is_confirmed ? most_doubts : 1;
        if (inquiry_->wants(obligation.code)) attempt_.doubts.push_back(std::move(doubt));
        doubt_supported(obligation, obligation.reason);
        return true;
    }

    void doubt_supported(const Obligation& obligation, const std::string& reason) {
        for (const Code code : obligation.supports)
            if (code != obligation.code && inquiry_->wants(code) && !is_doubted(attempt_, code))
                attempt_.doubts.push_back({.code = code,
                                           .origin = obligation.origin,
                                           .other = obligation.other,
                                           .reason = reason,
                                           .is_derived = inquiry_->wants(obligation.code)});
    }

    /// All that is not settled is in doubt.
    void give_up(const std::string& reason) {
        for (const Obligation* obligation : open_) {
            const std::string& told = obligation->has_witness ? reason : obligation->reason;
            if (inquiry_->wants(obligation->code) && doubts_[obligation->code]++ < most_doubts)
                attempt_.doubts.push_back({obligation->code, obligation->origin, obligation->other, told});
            doubt_supported(*obligation, told);
        }
        open_.clear();
        if (is_listed_) return;
        for (const Code code : proved_faults) {
            if (claim_.skipped.contains(code)) continue;
            Doubt& doubt = attempt_.doubts.emplace_back(Doubt{.code = code, .reason = reason});
            // More time would not help with what the proof does not follow.
            const auto unfollowed = std::ranges::find_if(trace_.checks, [&](const Check& check) {
                return check.code == code && !check.doubt.empty() && check.holds.is_false() &&
                       check.point.guard.is_true();
            });
            if (unfollowed != trace_.checks.end())
                doubt = {.code = code, .origin = unfollowed->point.origin, .reason = unfollowed->doubt};
        }
    }

    const opt::Subject& code_;
    const contract::Contract& contract_;
    const Claim& claim_;
    const Claim& stated_;
    const Control& control_;
    Terms terms_;
    Launch launch_;
    Trace trace_;
    std::optional<Inquiry> inquiry_;

    Attempt attempt_;
    bool is_listed_ = false;
    std::list<const Obligation*> open_;
    std::map<Code, std::size_t> doubts_;
    std::size_t settled_ = 0;
    bool is_stopped_ = false;
    Clock::time_point next_report_;
    Solver solver_; ///< It calls goes_on() from the start, which needs all of the above.
};

} // namespace

Attempt attempt_proof(const opt::Subject& code, const contract::Contract& contract, const Claim& claim,
                      const Control& control) {
    return Proof(code, contract, claim, claim, control).run();
}

} // namespace dslc::prover
