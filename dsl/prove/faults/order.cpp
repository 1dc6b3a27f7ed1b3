#include "dsl/prove/faults/order.hpp"

namespace dslc::prover {

Order::Order(Inquiry& inquiry, std::vector<Attendance> attendances)
    : inquiry_(inquiry), trace_(inquiry.trace), terms_(inquiry.terms), attendances_(std::move(attendances)),
      group_(terms_.variable(Interval::of_unsigned(100), varies::with_loop(varies::most_loops))) {
    for (std::size_t number = 0; number < attendances_.size(); ++number)
        if (trace_.meetings[number].kind == Meeting::Kind::block_barrier)
            barriers_ = std::min(barriers_, attendances_[number]);
}

bool Order::is_in_step(std::size_t loop) const {
    return barriers_ == Attendance::all && std::ranges::any_of(trace_.meetings, [&](const Meeting& meeting) {
               return meeting.kind == Meeting::Kind::block_barrier &&
                      std::ranges::count(meeting.point.loops, loop) > 0;
           });
}

Position Order::position_of(const Point& point, bool is_twin) {
    Position position{&point, {}};
    for (const std::size_t loop : point.loops) {
        const Term counter = trace_.loops[loop].counter;
        position.trips.push_back(is_twin ? inquiry_.in_other_trips(counter) : counter);
    }
    return position;
}

/// Where `b` is in a loop's last trip, `a` can be in no later one.
Term Order::precedes(const Position& a, const Position& b, const std::vector<bool>& is_last) const {
    Term result = terms_.truth(a.point->order < b.point->order);
    for (std::size_t depth = common_depth(a.point->loops, b.point->loops); depth-- > 0;) {
        const Term is_earlier = a.trips[depth] < b.trips[depth];
        if (depth < is_last.size() && is_last[depth])
            result = result || is_earlier;
        else if (result.is(Kind::truth))
            result = result.is_true() ? a.trips[depth] <= b.trips[depth] : is_earlier;
        else
            result = is_earlier || (equal(a.trips[depth], b.trips[depth]) && result);
    }
    return result;
}

/// The event in the present trips of its first `depth` loops, of which the innermost is moved by `shift`, and
/// in the trips that `inner` names of the others.
Occurrence Order::occurrence(const Point& event, std::size_t depth, Int128 shift,
                             const std::function<Term(const Loop&)>& inner) {
    Occurrence result{{&event, {}}};
    for (std::size_t level = 0; level < event.loops.size(); ++level) {
        const Loop& loop = trace_.loops[event.loops[level]];
        Substitution outer;
        for (std::size_t known = 0; known < level; ++known)
            outer.set(trace_.loops[event.loops[known]].counter, result.position.trips[known]);
        const Term trip =
            level >= depth ? outer(inner(loop)) : loop.counter + (level + 1 == depth ? shift : 0);
        result.position.trips.push_back(trip);
        result.is_last.push_back(level >= depth && inner(loop) == loop.last);
        if (trip != loop.counter) result.to_trips.set(loop.counter, trip);
    }
    result.condition = result.to_trips(event.guard);
    for (const Term trip : result.position.trips) result.condition = result.condition && trip >= 0;
    return result;
}

/// The latest times that an event can have taken place: in this trip, and in the one before of each loop.
std::vector<Occurrence> Order::before(const Point& event, const Point& point) {
    const std::size_t common = common_depth(event.loops, point.loops);
    const auto last = [](const Loop& loop) { return loop.last; };
    std::vector<Occurrence> found;
    if (event.order < point.order) {
        found.push_back(occurrence(event, common, 0, last));
        // A last trip may end before it gets there.
        if (common < event.loops.size() && event.guard != trace_.loops[event.loops.back()].entry.guard)
            found.push_back(occurrence(event, common, 0, [&](const Loop& loop) {
                return &loop == &trace_.loops[event.loops.back()] ? loop.last - 1 : loop.last;
            }));
    }
    for (std::size_t depth = common; depth > 0; --depth) found.push_back(occurrence(event, depth, -1, last));
    return found;
}

/// Barriers before one that is surely passed add nothing, and are left out.
std::vector<Order::Passed>& Order::barriers_before(const Point& point) {
    const auto [entry, is_new] = passed_.try_emplace(&point);
    bool has_sure_barrier = false;
    for (std::size_t number = trace_.meetings.size(); is_new && number-- > 0 && !has_sure_barrier;) {
        const Meeting& meeting = trace_.meetings[number];
        const bool is_block = meeting.kind == Meeting::Kind::block_barrier;
        if (!is_block &&
            (meeting.kind != Meeting::Kind::warp_barrier || attendances_[number] == Attendance::unknown))
            continue;
        for (Occurrence& occurrence : before(meeting.point, point)) {
            occurrence.condition = relative_to(occurrence.condition, point.guard);
            if (occurrence.condition.is_false()) continue;
            has_sure_barrier = has_sure_barrier ||
                               (is_block && occurrence.condition.is_true() &&
                                meeting.point.loops.size() <= point.loops.size() &&
                                common_depth(meeting.point.loops, point.loops) == meeting.point.loops.size());
            entry->second.push_back({number, std::move(occurrence)});
        }
    }
    return entry->second;
}

/// That a thread does not return before its next barrier, which would leave it out of that one.
Term Order::passes_another_barrier(const Point& point, Meeting::Kind kind) {
    const auto first = [&](const Loop& /*loop*/) { return terms_.constant(0); };
    TermList ways;
    for (const Meeting& meeting : trace_.meetings) {
        const bool is_whole =
            kind == Meeting::Kind::block_barrier || (meeting.includes.exists() && meeting.includes.is_true());
        if (meeting.kind != kind || !is_whole) continue;
        const std::size_t common = common_depth(meeting.point.loops, point.loops);
        if (meeting.point.order > point.order)
            ways.push_back(occurrence(meeting.point, common, 0, first).condition);
        for (std::size_t depth = common; depth > 0; --depth)
            ways.push_back(trace_.loops[point.loops[depth - 1]].bottom.guard &&
                           occurrence(meeting.point, depth, 1, first).condition);
    }
    return any_of(terms_, ways);
}

/// That a thread at a point has waited for the group `group_`.
Term Order::groups_over(const Point& point) {
    Term& known = groups_over_[&point];
    if (known.exists()) return known;
    TermList ways;
    for (const Wait& wait : trace_.waits)
        for (Occurrence& occurrence : before(wait.point, point))
            ways.push_back(relative_to(occurrence.condition, point.guard) &&
                           group_ < occurrence.to_trips(wait.groups));
    return known = any_of(terms_, ways);
}

Term Order::is_over(const Access& copy, const Point& point) {
    return Substitution(group_, copy.group)(inquiry_.in_other_trips(groups_over(point)));
}

Term Order::separates(const Access& first, const Access& second, bool are_swapped) {
    const auto thread_of = [&](Term term, bool is_first) {
        return is_first == are_swapped ? inquiry_.of_other_thread(term) : term;
    };
    const auto trips_of = [&](Term term, bool is_first) {
        return is_first == are_swapped ? inquiry_.in_other_trips(term) : term;
    };
    const auto of_first = [&](Term term) { return thread_of(trips_of(term, true), true); };
    const auto of_second = [&](Term term) { return thread_of(trips_of(term, false), false); };

    const Position start = position_of(first.point, are_swapped);
    TermList ways;
    for (auto& [number, occurrence] : barriers_before(second.point)) {
        const Meeting& meeting = trace_.meetings[number];
        const bool is_block = meeting.kind == Meeting::Kind::block_barrier;
        const bool has_all = (is_block ? barriers_ : attendances_[number]) == Attendance::all;
        if (!has_all && !is_block && !meeting.includes.is_true()) continue;
        Position position = occurrence.position;
        for (Term& trip : position.trips) trip = of_second(trip);
        const bool is_whole = has_all && (is_block || meeting.includes.is_true());
        Term way = precedes(start, position, is_whole ? occurrence.is_last : std::vector<bool>());
        if (way.is_false()) continue;
        if (first.manner == Access::Manner::copy) {
            if (!has_all) continue;
            // The copying thread makes the same trips as the other, up to that barrier.
            const Term over =
                thread_of(trips_of(occurrence.to_trips(groups_over(meeting.point)), false), true);
            way = Substitution(group_, of_first(first.group))(over);
        }
        if (!has_all) way = way && of_first(passes_another_barrier(first.point, meeting.kind));
        if (!is_block)
            way = way && inquiry_.share_a_warp() &&
                  Substitution(trace_.any_lane, of_first(inquiry_.launch.lane()))(
                      of_second(occurrence.to_trips(meeting.includes)));
        ways.push_back(way && of_second(occurrence.condition));
        if (ways.back().is_true()) break;
    }
    return any_of(terms_, ways);
}

} // namespace dslc::prover
