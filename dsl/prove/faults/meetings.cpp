#include "dsl/prove/faults/meetings.hpp"

namespace dslc::prover {
namespace {

class MeetingChecker {
public:
    explicit MeetingChecker(Inquiry& inquiry)
        : inquiry_(inquiry), trace_(inquiry.trace), terms_(inquiry.terms) {}

    Attendance check(const Meeting& meeting) {
        const bool is_block = meeting.kind == Meeting::Kind::block_barrier;
        meeting_ = &meeting;
        code_ = is_block || meeting.kind == Meeting::Kind::group_barrier ||
                        meeting.kind == Meeting::Kind::team_barrier ||
                        meeting.kind == Meeting::Kind::joint_call
                    ? Code::divergent_barrier
                    : Code::inactive_lane;
        const Term is_named = Substitution(trace_.any_lane, other(inquiry_.launch.lane()))(meeting.includes);
        const Term is_near =
            equal(meeting.team, other(meeting.team)) && meeting.is_member && other(meeting.is_member);

        Attendance attendance = Attendance::all;
        for (std::size_t depth = 0; depth < meeting.point.loops.size(); ++depth) {
            const Loop& loop = trace_.loops[meeting.point.loops[depth]];
            // A mask that changes inside the loop says nothing about who goes round it.
            const bool is_mask_known =
                (meeting.includes->variance & ~varies::in_twin & ~(varies::with_loop(depth) - 1)) == 0;
            const Term partners = is_mask_known ? is_near && is_named : is_near;
            for (const Point* point : {&loop.entry, &loop.bottom})
                attendance = std::min(attendance, check(*point, partners, terms_.truth(true), is_block));
        }
        TermList agreements;
        for (const Term term : meeting.uniform)
            agreements.push_back(equal(modulo(term - other(term), two_to(32)), 0));
        const bool may_return = is_block || meeting.kind == Meeting::Kind::warp_barrier ||
                                meeting.kind == Meeting::Kind::exchange;
        return std::min(attendance,
                        check(meeting.point, is_near && is_named, all_of(terms_, agreements), may_return));
    }

private:
    Term other(Term term) { return inquiry_.of_other_thread(term); }

    std::string reason() const {
        if (meeting_->kind == Meeting::Kind::joint_call)
            return "the threads that share this call may not all make it, or may not agree on its window";
        return meeting_->kind == Meeting::Kind::team_barrier
                   ? "the threads that share this loop may not all come to it, or may "
                     "not agree on its bounds and variables"
               : code_ == Code::divergent_barrier
                   ? "some threads may miss this barrier"
                   : "some of the lanes that this needs may not come here with the "
                     "others, or not agree with them";
    }

    /// This thread passes a point. Does a partner that is in the same trips?
    Attendance check(const Point& point, Term partners, Term agrees, bool may_return) {
        const Term context =
            point.loops.empty() ? terms_.truth(true) : trace_.loops[point.loops.back()].entry.guard;
        const Term own = relative_to(point.guard, context);
        const Term stays_away = !other(own);
        const Term parts = relative_to(stays_away || !agrees, own && partners);
        if (parts.is_false()) return Attendance::all;

        const Term known = inquiry_.known_at(point) && other(inquiry_.known_at(point, context)) && partners &&
                           inquiry_.are_two_threads();
        if (inquiry_.proves(known, !parts)) return Attendance::all;
        const Term fault =
            may_return ? (stays_away && other(meets_later(point, false))) || (!stays_away && !agrees) : parts;
        if (may_return && inquiry_.proves(known, !fault)) return Attendance::survivors;
        // It is no fault to meet the others from another place or trip, but all that the trace says of
        // meetings is then untrue.
        const Term strays = parts && other(meets_later(point, true));
        if (!inquiry_.wants(code_) && meeting_->kind == Meeting::Kind::block_barrier &&
            inquiry_.proves(known, !strays))
            return Attendance::survivors;
        inquiry_.demand({.code = code_,
                         .origin = meeting_->point.origin,
                         .known = known,
                         .faults = {fault},
                         .reason = reason()});
        if (meeting_->kind != Meeting::Kind::joint_call && meeting_->kind != Meeting::Kind::matrix)
            inquiry_.demand(
                {.code = code_,
                 .origin = meeting_->point.origin,
                 .known = known,
                 .faults = {strays},
                 .reason = "threads that miss this may meet the others from another place or trip",
                 .has_witness = false,
                 .supports = {proved_faults.begin(), proved_faults.end()}});
        return Attendance::unknown;
    }

    /// True if a thread may meet others after this point. Another trip, or a later loop, is taken to be
    /// enough. With `only_alike`, it must be a meeting that can stand in for the one that is being checked.
    Term meets_later(const Point& point, bool only_alike) {
        TermList ways;
        for (const std::size_t loop : point.loops)
            ways.push_back(after_leaving(point, trace_.loops[loop].bottom));
        for (const Meeting& meeting : trace_.meetings) {
            const bool is_alike =
                meeting.kind == meeting_->kind && (meeting.kind != Meeting::Kind::block_barrier ||
                                                   meeting.point.origin == meeting_->point.origin);
            if (meeting.point.order <= point.order || (only_alike && !is_alike)) continue;
            const std::size_t depth = common_depth(meeting.point.loops, point.loops);
            const bool is_in_later_loop = depth < meeting.point.loops.size();
            ways.push_back(after_leaving(
                point, is_in_later_loop ? trace_.loops[meeting.point.loops[depth]].entry : meeting.point));
        }
        return any_of(terms_, ways);
    }

    /// That the thread passes `later`, and its present trips are the last of the loops that end in between.
    Term after_leaving(const Point& point, const Point& later) {
        Term passes = later.guard;
        for (std::size_t depth = later.loops.size(); depth < point.loops.size(); ++depth) {
            const Loop& loop = trace_.loops[point.loops[depth]];
            passes = passes && implies(loop.entry.guard, equal(loop.counter, loop.last));
        }
        return passes;
    }

    Inquiry& inquiry_;
    const Trace& trace_;
    Terms& terms_;
    const Meeting* meeting_ = nullptr;
    Code code_{};
};

/// Where any thread passes a point, the first thread of every block that is in the same trips does.
bool leaders_follow(Inquiry& inquiry, const Meeting& meeting, const Point& point) {
    const Trace& trace = inquiry.trace;
    Substitution to_first = inquiry.launch.to_thread(inquiry.terms.constant(0));
    const auto leader = [&](Term term) { return inquiry.of_other_block(to_first(term)); };
    const Term context =
        point.loops.empty() ? inquiry.terms.truth(true) : trace.loops[point.loops.back()].entry.guard;
    const Term own = relative_to(point.guard, context);
    const Term stays_away = relative_to(!leader(own), own);
    if (stays_away.is_false()) return true;
    const Term known = inquiry.known_at(point) && leader(inquiry.known_at(point, context));
    if (inquiry.proves(known, !stays_away)) return true;
    // Such a block either ends, or comes to another barrier.
    for (const Code code : {Code::deadlock, Code::divergent_barrier})
        inquiry.demand({.code = code,
                        .origin = meeting.point.origin,
                        .known = known,
                        .faults = {stays_away},
                        .reason = "the first thread of some block may miss this barrier"});
    return false;
}

} // namespace

std::vector<Attendance> check_meetings(Inquiry& inquiry) {
    MeetingChecker checker(inquiry);
    std::vector<Attendance> attendances;
    for (const Meeting& meeting : inquiry.trace.meetings) attendances.push_back(checker.check(meeting));
    for (const Meeting& call : inquiry.trace.joint_calls) checker.check(call);
    return attendances;
}

bool check_grid_meetings(Inquiry& inquiry) {
    bool are_attended = true;
    for (const Meeting& meeting : inquiry.trace.meetings) {
        if (!meeting.spans_grid) continue;
        for (const std::size_t number : meeting.point.loops)
            for (const Point* point :
                 {&inquiry.trace.loops[number].entry, &inquiry.trace.loops[number].bottom})
                are_attended = leaders_follow(inquiry, meeting, *point) && are_attended;
        are_attended = leaders_follow(inquiry, meeting, meeting.point) && are_attended;
    }
    return are_attended;
}

} // namespace dslc::prover
