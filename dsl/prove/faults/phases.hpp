// Which phase of its mbarrier each arrival belongs to, and so what a wait comes after.
//
// The phase of an arrival is guessed. The guess is right if no phase has more arrivals than its mbarrier
// expects, and no arrival can come before the end of the phase before its own: by induction, each phase then
// ends with just its own arrivals. So they all come before the return of a wait for that phase, or for a
// later one.
#pragma once

#include "dsl/prove/faults/order.hpp"

namespace dslc::prover {

/// That a phase of an mbarrier is concerned, if the condition holds.
struct Phase {
    std::size_t region = 0;
    Term cell; ///< The mbarrier's offset.
    Term number;
    Term condition;

    Phase of(const Event& event) const { return {region, event(cell), event(number), event(condition)}; }
};

/// The proof does not follow the mbarriers of a kernel.
struct IrregularPhases : std::runtime_error {
    IrregularPhases(const Point* where, const std::string& reason)
        : std::runtime_error(reason), point(where) {}

    const Point* point;
};

class Phases {
public:
    /// Throws IrregularPhases. What must be shown of the guesses becomes obligations.
    Phases(Inquiry& inquiry, Order& order);

    /// That the first is over before the second begins, by way of a barrier or, if `may_signal`, an mbarrier.
    Term follows(const Event& first, const Event& second, bool may_signal, bool only_runs = false);
    /// The phases that a thread at a point knows to have ended. Those that it has waited for come first.
    const std::vector<Phase>& ended_before(const Point& point);

    /// The trips in which a signal is for some phase. The condition says that there are such, and that the
    /// threads which `threads_at` counts pass it then.
    Occurrence instance_for(const Signal& signal, Term cell, Term number);
    /// That an arrival in the same trips, by the thread or one that it has met, follows the end of an access.
    Term arrives_after(const Access& access, const Signal& arrival);
    Term number_of(const Signal& signal) const { return numbers_.at(&signal); }
    /// The mbarriers of a ring take turns, and this counts the turns.
    Term step_of(const Signal& signal) const;
    /// Which ring of its array the mbarrier is in. It is the same for all signals on one mbarrier.
    std::pair<std::size_t, Int128> ring_of(const Signal& signal) const;
    Term threads_at(const Signal& signal) const;
    Term expected_by(std::size_t region) const { return counts_.at(region); }

private:
    void read_counts();
    Int128 stages_of(std::size_t region) const;
    void guess(const Signal& arrival);
    bool fits(const Signal& arrival, Term number);
    void add_waits(const Point& point, std::vector<Phase>& ended);
    void relate_regions();
    Term has_ended(const std::vector<Phase>& ended, const Phase& phase) const;
    const std::vector<Phase>& arrivals_after(const Point& point, const Access* work, bool only_runs);
    Term is_relayed(const Event& start, const Signal& arrival, const Occurrence& occurrence, bool only_runs);
    void demand_timeliness(const Signal& signal);

    Inquiry& inquiry_;
    Order& order_;
    const Trace& trace_;
    Terms& terms_;
    std::map<std::size_t, Term> counts_;
    std::map<const Signal*, Term> numbers_;
    /// The end of a phase in the first region shows that, so many phases earlier, the same cell's in the
    /// second has ended.
    std::map<std::pair<std::size_t, std::size_t>, Int128> lags_;
    std::map<const Point*, std::vector<Phase>> ended_;
    std::map<std::tuple<const Point*, const Access*, bool>, std::vector<Phase>> arrivals_;
};

/// That every wait returns, and that no TMA load outlasts its block.
void check_progress(Inquiry& inquiry, Order& order, Phases& phases);

} // namespace dslc::prover
