#include "dsl/prove/faults/order.hpp"

#include <memory>

namespace dslc::prover {
namespace {

bool orders_memory(Meeting::Kind kind) {
    return kind == Meeting::Kind::block_barrier || kind == Meeting::Kind::group_barrier ||
           kind == Meeting::Kind::warp_barrier || kind == Meeting::Kind::team_barrier;
}

} // namespace

Renaming renaming(Substitution substitution) {
    return [shared = std::make_shared<Substitution>(std::move(substitution))](Term term) {
        return (*shared)(term);
    };
}

Event own_event(const Point& point, const Access* work) {
    return {&point, std::identity(), std::identity(), work};
}

Event twin_event(Inquiry& inquiry, const Point& point, const Access* work) {
    return {&point, [&inquiry](Term term) { return inquiry.of_other_thread(term); },
            [&inquiry](Term term) { return inquiry.in_other_trips(term); }, work};
}

Order::Order(Inquiry& inquiry, std::vector<Attendance> attendances)
    : inquiry_(inquiry), trace_(inquiry.trace), terms_(inquiry.terms), attendances_(std::move(attendances)),
      is_grid_in_step_(check_grid_meetings(inquiry)),
      group_(terms_.variable(Interval::of_unsigned(100), varies::with_loop(varies::most_loops))) {
    for (std::size_t number = 0; number < attendances_.size(); ++number)
        if (trace_.meetings[number].kind == Meeting::Kind::block_barrier)
            barriers_ = std::min(barriers_, attendances_[number]);
}

const Meeting* Order::first_missed() const {
    for (std::size_t number = 0; number < attendances_.size(); ++number)
        if (attendances_[number] != Attendance::all) return &trace_.meetings[number];
    return nullptr;
}

// ---- Positions

bool Order::is_in_step(std::size_t loop) const {
    const auto holds_it = [&](const Meeting& meeting) {
        return meeting.kind == Meeting::Kind::block_barrier &&
               std::ranges::count(meeting.point.loops, loop) > 0;
    };
    return (trace_.loops[loop].last->variance & varies::with_threads) == 0 ||
           (barriers_ == Attendance::all && std::ranges::any_of(trace_.meetings, holds_it));
}

/// The trip before tells, if a loop that would go on after some trip would also after those before it.
Term Order::reaches_trip(std::size_t number) {
    Term& known = reaches_[number];
    if (known.exists()) return known;
    const Loop& loop = trace_.loops[number];
    const Term continues = relative_to(loop.bottom.guard, loop.entry.guard);
    const Term came = Substitution(loop.counter, loop.counter - 1)(continues);
    const Term went_on_at_first = Substitution(loop.counter, terms_.constant(0))(continues);
    const Term given = inquiry_.known_at(loop.entry) && loop.counter >= 1 && continues;
    if (inquiry_.proves(given, came)) return known = loop.counter <= 0 || came;
    if (inquiry_.proves(given && went_on_at_first, came))
        return known = loop.counter <= 0 || (went_on_at_first && came);
    return known = loop.counter <= 0;
}

/// Where `b` is in a loop's last trip, `a` can be in no later one.
Term Order::precedes(const Event& a, const Event& b, const std::vector<bool>& is_last) const {
    Term result = terms_.truth(a.point->order < b.point->order);
    for (std::size_t depth = common_depth(a.point->loops, b.point->loops); depth-- > 0;) {
        const Term counter = trace_.loops[a.point->loops[depth]].counter;
        const Term is_earlier = a(counter) < b(counter);
        if (depth < is_last.size() && is_last[depth])
            result = result || is_earlier;
        else if (result.is(Kind::truth))
            result = result.is_true() ? a(counter) <= b(counter) : is_earlier;
        else
            result = is_earlier || (equal(a(counter), b(counter)) && result);
    }
    return result;
}

/// The point in the present trips of its first `depth` loops, of which the innermost is moved by `shift`, and
/// in the trips that `inner` names of the others.
Occurrence Order::occurrence(const Point& point, std::size_t depth, Int128 shift,
                             const std::function<Term(const Loop&)>& inner) {
    Occurrence result{&point};
    Substitution to_trips;
    TermList conditions;
    for (std::size_t level = 0; level < point.loops.size(); ++level) {
        const Loop& loop = trace_.loops[point.loops[level]];
        const Term trip = level >= depth ? Substitution(to_trips)(inner(loop))
                                         : loop.counter + (level + 1 == depth ? shift : 0);
        result.is_last.push_back(level >= depth && inner(loop) == loop.last);
        if (trip != loop.counter) to_trips.set(loop.counter, trip);
        conditions.push_back(trip >= 0);
    }
    result.to_trips = renaming(std::move(to_trips));
    conditions.push_back(result.to_trips(point.guard));
    result.condition = all_of(terms_, std::move(conditions));
    return result;
}

std::vector<Occurrence> Order::before(const Point& earlier, const Point& point, int trips) {
    const std::size_t common = common_depth(earlier.loops, point.loops);
    const auto last = [](const Loop& loop) { return loop.last; };
    std::vector<Occurrence> found;
    if (earlier.order < point.order) found.push_back(occurrence(earlier, common, 0, last));
    if (earlier.order < point.order && common < earlier.loops.size()) {
        const Loop& innermost = trace_.loops[earlier.loops.back()];
        // A last trip may end before it gets there.
        const int most = earlier.guard == innermost.entry.guard ? trips - 1 : trips;
        for (int back = 1; back <= most; ++back)
            found.push_back(occurrence(earlier, common, 0, [&](const Loop& loop) {
                return &loop == &innermost ? loop.last - back : loop.last;
            }));
    }
    for (std::size_t depth = common; depth > 0; --depth)
        for (int back = 1; back <= (depth == earlier.loops.size() ? trips : 1); ++back)
            found.push_back(occurrence(earlier, depth, -back, last));
    return found;
}

std::vector<Occurrence> Order::after(const Point& later, const Point& point) {
    const std::size_t common = common_depth(later.loops, point.loops);
    const auto first = [&](const Loop& /*loop*/) { return terms_.constant(0); };
    std::vector<Occurrence> found;
    if (later.order > point.order) found.push_back(occurrence(later, common, 0, first));
    for (std::size_t depth = common; depth > 0; --depth) {
        Occurrence& next = found.emplace_back(occurrence(later, depth, 1, first));
        next.condition = next.condition && trace_.loops[point.loops[depth - 1]].bottom.guard;
    }
    return found;
}

// ---- Within a thread

/// That the thread of `at` has by then waited for the group of some work, as far as its own commits number
/// it.
Term Order::is_over(const Event& work, const Event& at) {
    const ir::Queue queue = work.work->queue;
    Term& over = groups_over_[{at.point, queue}];
    if (!over.exists()) {
        TermList ways;
        for (const Wait& wait : trace_.waits) {
            if (wait.queue != queue &&
                !(wait.queue == ir::Queue::tma_stores && queue == ir::Queue::tma_store_reads))
                continue;
            for (const Occurrence& occurrence : before(wait.point, *at.point))
                ways.push_back(relative_to(occurrence.condition, at.point->guard) &&
                               group_ < occurrence.to_trips(wait.groups));
        }
        over = any_of(terms_, ways);
    }
    return Substitution(group_, work(work.work->group))(at(over));
}

Term Order::follows_in_thread(const Event& first, const Event& second) {
    if (first.work == nullptr) return precedes(first, second);
    return first.work->manner == Access::Manner::queued ? is_over(first, second) : terms_.truth(false);
}

// ---- Between threads

/// Meetings before a barrier of the block that is surely passed add nothing, and are left out.
const std::vector<Order::Passed>& Order::meetings_before(const Point& point, bool only_runs) {
    const auto [entry, is_new] = passed_.try_emplace({&point, only_runs});
    bool has_sure_barrier = false;
    for (std::size_t number = trace_.meetings.size(); is_new && number-- > 0 && !has_sure_barrier;) {
        const Meeting& meeting = trace_.meetings[number];
        const bool is_block = meeting.kind == Meeting::Kind::block_barrier;
        if (!is_block &&
            ((!only_runs && !orders_memory(meeting.kind)) || attendances_[number] == Attendance::unknown))
            continue;
        for (Occurrence& occurrence : before(meeting.point, point)) {
            occurrence.condition = relative_to(occurrence.condition, point.guard);
            if (occurrence.condition.is_false()) continue;
            has_sure_barrier = has_sure_barrier ||
                               (is_block && occurrence.condition.is_true() &&
                                common_depth(meeting.point.loops, point.loops) == meeting.point.loops.size());
            entry->second.push_back({number, std::move(occurrence)});
        }
    }
    return entry->second;
}

/// That a thread does not return before its next barrier, which would leave it out of that one.
Term Order::passes_another_barrier(const Point& point, Meeting::Kind kind) {
    TermList ways;
    for (const Meeting& meeting : trace_.meetings) {
        if (meeting.kind != kind || !meeting.includes.is_true()) continue;
        for (const Occurrence& next : after(meeting.point, point)) ways.push_back(next.condition);
    }
    return any_of(terms_, ways);
}

Term Order::by_way_of(const Passed& passed, const Event& first, const Event& second) {
    const Meeting& meeting = trace_.meetings[passed.meeting];
    const bool is_block = meeting.kind == Meeting::Kind::block_barrier;
    const bool has_all = (is_block ? barriers_ : attendances_[passed.meeting]) == Attendance::all;
    if (!has_all && (!meeting.includes.is_true() || first.work != nullptr)) return terms_.truth(false);

    const Event met = passed.occurrence.beside(second);
    const bool is_whole = has_all && meeting.includes.is_true();
    Term way = precedes(first, met, is_whole ? passed.occurrence.is_last : std::vector<bool>());
    if (way.is_false()) return way;
    // The first thread makes the same trips as the second, up to that meeting.
    const Event partner{met.point, first.thread, met.trips};
    if (first.work != nullptr) way = follows_in_thread(first, partner);
    if (!has_all) way = way && first(passes_another_barrier(*first.point, meeting.kind));
    if (!is_block)
        way = way && equal(partner(meeting.team), met(meeting.team)) && partner(meeting.is_member) &&
              Substitution(trace_.any_lane, first(inquiry_.launch.lane()))(met(meeting.includes));
    return way && second(passed.occurrence.condition);
}

Term Order::follows(const Event& first, const Event& second, bool only_runs) {
    const Term own = inquiry_.launch.thread_number();
    // The threads of a warpgroup commit their products and wait for them together.
    const bool is_product = first.work != nullptr && first.work->manner == Access::Manner::queued &&
                            first.work->queue == ir::Queue::wgmmas;
    const Term party = is_product ? inquiry_.launch.warpgroup() : own;
    TermList ways{equal(first(party), second(party)) && follows_in_thread(first, second)};
    for (const Passed& passed : meetings_before(*second.point, only_runs)) {
        if (ways.back().is_true()) break;
        ways.push_back(by_way_of(passed, first, second));
    }
    return any_of(terms_, ways);
}

Term Order::follows_in_grid(const Event& first, const Event& second) {
    TermList ways;
    for (std::size_t number = 0; number < trace_.meetings.size() && is_grid_in_step_; ++number) {
        if (!trace_.meetings[number].spans_grid) continue;
        for (Occurrence& occurrence : before(trace_.meetings[number].point, *second.point)) {
            occurrence.condition = relative_to(occurrence.condition, second.point->guard);
            if (!occurrence.condition.is_false())
                ways.push_back(by_way_of({number, std::move(occurrence)}, first, second));
        }
    }
    return any_of(terms_, ways);
}

} // namespace dslc::prover
