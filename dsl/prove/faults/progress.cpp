// No thread waits for ever at an mbarrier. Each phase that is waited for has all its arrivals, and the waits
// can be ranked so that those which come before these arrivals rank lower.
#include "dsl/prove/faults/phases.hpp"

#include "dsl/support/format.hpp"

namespace dslc::prover {
namespace {

using Is = Signal::Kind;

/// No pipeline runs so many steps ahead.
constexpr Int128 longest_lead = 64;

class ProgressChecker {
public:
    ProgressChecker(Inquiry& inquiry, Order& order, Phases& phases)
        : inquiry_(inquiry), order_(order), phases_(phases), trace_(inquiry.trace), terms_(inquiry.terms) {
        for (const Signal& signal : trace_.signals)
            if (signal.kind != Is::start) (signal.kind == Is::wait ? waits_ : arrivals_).push_back(&signal);
    }

    void run() {
        for (const Signal* wait : waits_) demand_arrivals(*wait);
        std::set<std::size_t> announced;
        for (const Access& access : trace_.accesses)
            if (access.manner == Access::Manner::signalled && announced.insert(access.signal).second)
                demand_wait(trace_.signals[access.signal]);
        for (const Access& access : trace_.accesses)
            if (trace_.polls(access) && !is_ever_written(access.region))
                doubt(access.point, formatted("nothing writes '{}', which this loop waits on",
                                              trace_.regions[access.region].name));
        if (waits_.empty()) return;
        if (const Meeting* missed = order_.first_missed())
            return doubt(missed->point, "this may wait for a thread to return that waits at an mbarrier");
        for (const Point& move : trace_.register_moves)
            for (const Signal* wait : waits_)
                if ((wait->point.order < move.order || !move.loops.empty()) &&
                    !(wait->point.guard && move.guard).is_false())
                    return doubt(
                        move, "another warpgroup may wait for these registers while this one waits for it");
        if (const Signal* wait = wait_in_cycle())
            doubt(wait->point, "the arrivals that this waits for may themselves wait for it");
    }

private:
    void doubt(const Point& point, const std::string& reason) {
        inquiry_.doubt(Code::deadlock, point, reason);
    }

    bool is_ever_written(std::size_t region) const {
        return std::ranges::any_of(
            trace_.accesses, [&](const Access& access) { return access.region == region && access.writes; });
    }

    void demand_arrivals(const Signal& wait) {
        Term count = terms_.constant(0);
        for (const Signal* arrival : arrivals_)
            if (arrival->region == wait.region)
                count =
                    count + as_number(phases_.instance_for(*arrival, wait.offset, wait.number).condition) *
                                phases_.threads_at(*arrival);
        inquiry_.demand({.code = Code::deadlock,
                         .origin = wait.point.origin,
                         .known = inquiry_.known_at(wait.point),
                         .faults = {wait.number >= 0 && count < phases_.expected_by(wait.region)},
                         .reason = formatted("this phase of '{}' may never have all its arrivals",
                                             trace_.regions[wait.region].name)});
    }

    void demand_wait(const Signal& load) {
        TermList ways;
        for (const Signal* wait : waits_)
            if (wait->region == load.region && phases_.threads_at(*wait)->range.lowest > 0)
                ways.push_back(phases_.instance_for(*wait, load.offset, phases_.number_of(load)).condition);
        inquiry_.demand({.code = Code::async_hazard,
                         .origin = load.point.origin,
                         .known = inquiry_.known_at(load.point),
                         .faults = {!any_of(terms_, ways)},
                         .reason = "the block may end without any thread waiting for this copy"});
    }

    /// That a thread which is held at `earlier` can keep another from `arrival`: it is the same one, or they
    /// may meet in between.
    Term holds_up(const Event& earlier, const Event& arrival) {
        const Launch& launch = inquiry_.launch;
        TermList parties{equal(earlier(launch.thread_number()), arrival(launch.thread_number()))};
        for (const Meeting& meeting : trace_.meetings) {
            if (!may_precede(*earlier.point, meeting.point) || !may_precede(meeting.point, *arrival.point))
                continue;
            const Term party = meeting.kind == Meeting::Kind::warpgroup ? launch.warpgroup() : launch.warp();
            const bool is_wide =
                meeting.kind == Meeting::Kind::block_barrier || meeting.kind == Meeting::Kind::group_barrier;
            // A chain of meetings stays among the threads that come to any of them.
            const Term may_come = launch.thread_conditions(meeting.point.guard);
            parties.push_back(is_wide ? any_member(earlier, may_come)
                                      : equal(earlier(party), arrival(party)));
        }
        return any_of(terms_, parties) && order_.precedes(earlier, arrival);
    }

    /// That the thread's warpgroup may come to a meeting.
    Term any_member(const Event& event, Term may_come) {
        const Launch& launch = inquiry_.launch;
        TermList ways;
        for (int warp = 0; warp < threads_in_warpgroup; warp += lanes_in_warp)
            ways.push_back(launch.to_thread(launch.warpgroup() * threads_in_warpgroup + warp)(may_come));
        return event(any_of(terms_, ways));
    }

    /// How many steps a wait that may hold up an arrival can be ahead of that arrival. None if it can't hold
    /// it up.
    std::optional<Int128> lead_of(const Signal& wait, const Signal& arrival) {
        const Event earlier = twin_event(inquiry_, wait.point);
        const Term known = inquiry_.known_at(arrival.point) && earlier(inquiry_.known_at(wait.point));
        const Term is_needed = earlier(wait.number) >= 0 && holds_up(earlier, own_event(arrival.point));
        const Term lead = earlier(phases_.step_of(wait)) - phases_.step_of(arrival);
        const auto is_at_most = [&](Int128 bound) {
            return inquiry_.proves(known, !is_needed || lead <= bound);
        };
        if (inquiry_.proves(known, !is_needed)) return std::nullopt;
        Int128 safe = 0;
        while (!is_at_most(safe) && safe < longest_lead) safe = 2 * safe + 1;
        if (safe >= longest_lead) return infinity;
        while (safe > -longest_lead / 4 && is_at_most(safe - 1)) --safe;
        return safe;
    }

    /// A wait's rank is its step plus a constant for its ring. There are such constants unless the leads
    /// add up to zero or more around some cycle.
    const Signal* wait_in_cycle() {
        using Ring = std::pair<std::size_t, Int128>;
        std::map<std::pair<Ring, Ring>, std::pair<Int128, const Signal*>> leads;
        for (const Signal* arrival : arrivals_)
            for (const Signal* wait : waits_)
                if (const std::optional<Int128> lead = lead_of(*wait, *arrival)) {
                    auto& longest =
                        leads.try_emplace({phases_.ring_of(*arrival), phases_.ring_of(*wait)}, *lead, wait)
                            .first->second;
                    if (*lead > longest.first) longest = {*lead, wait};
                }
        // Each round doubles the length of the paths that are known.
        for (int round = 0; round <= bits_for(std::ssize(waits_) + std::ssize(arrivals_)); ++round)
            for (const auto& [outer, first] : std::map(leads))
                for (const auto& [inner, second] : std::map(leads)) {
                    if (outer.second != inner.first) continue;
                    const Int128 sum = std::min(first.first + second.first, infinity);
                    auto& longest =
                        leads.try_emplace({outer.first, inner.second}, sum, first.second).first->second;
                    longest.first = std::max(longest.first, sum);
                }
        for (const auto& [rings, lead] : leads)
            if (rings.first == rings.second && lead.first >= 0) return lead.second;
        return nullptr;
    }

    Inquiry& inquiry_;
    Order& order_;
    Phases& phases_;
    const Trace& trace_;
    Terms& terms_;
    std::vector<const Signal*> waits_;
    std::vector<const Signal*> arrivals_;
};

} // namespace

void check_progress(Inquiry& inquiry, Order& order, Phases& phases) {
    ProgressChecker(inquiry, order, phases).run();
}

} // namespace dslc::prover
