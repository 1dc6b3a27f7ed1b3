#include "dsl/prove/faults/phases.hpp"

#include "dsl/prove/faults/coverage.hpp"
#include "dsl/prove/faults/teams.hpp"
#include "dsl/prove/model/recurrence.hpp"
#include "dsl/support/format.hpp"

namespace dslc::prover {
namespace {

using Is = Signal::Kind;

constexpr Int128 longest_ring = 8;

/// The `step % stages` in the offset of an mbarrier, if it has one.
Term stage_in(Term cell) {
    for (const Linear::Part& part : Linear::of(cell).parts)
        if (part.atom.is(Kind::modulo) && part.atom[1].is_constant()) return part.atom;
    return {};
}

} // namespace

Phases::Phases(Inquiry& inquiry, Order& order)
    : inquiry_(inquiry), order_(order), trace_(inquiry.trace), terms_(inquiry.terms) {
    read_counts();
    for (const Signal& signal : trace_.signals) {
        if (signal.kind == Is::start) continue;
        if (!counts_.contains(signal.region))
            throw IrregularPhases{&signal.point, "nothing sets this mbarrier up"};
        const Variance variance =
            signal.offset->variance | (signal.kind == Is::wait ? signal.number->variance : 0);
        if ((variance & varies::with_threads) != 0)
            throw IrregularPhases{
                &signal.point,
                "the proof does not follow an mbarrier or a phase that differs between threads"};
        if (signal.kind == Is::wait) numbers_[&signal] = signal.number;
        if (signal.kind == Is::arrival) guess(signal);
    }
    // The next arrival is counted on, so the loops before it must end.
    for (const Loop& loop : trace_.loops)
        if (!trace_.signals.empty() && loop.counter->range.highest >= most_trips)
            throw IrregularPhases{&loop.entry,
                                  "the proof does not follow mbarriers beside a loop that it can't bound"};
    relate_regions();
    for (const Signal& signal : trace_.signals)
        if (signal.kind != Is::start) demand_timeliness(signal);
}

// ---- Numbering the phases

void Phases::read_counts() {
    std::set<std::size_t> used;
    for (const Signal& signal : trace_.signals) {
        if (signal.kind != Is::start) {
            used.insert(signal.region);
            continue;
        }
        const bool is_in_use =
            used.contains(signal.region) || std::ranges::any_of(trace_.signals, [&](const Signal& other) {
                return other.kind != Is::start && common_depth(other.point.loops, signal.point.loops) > 0;
            });
        if (is_in_use || signal.number->variance != 0 ||
            counts_.try_emplace(signal.region, signal.number).first->second != signal.number)
            throw IrregularPhases{
                &signal.point,
                "the proof follows only mbarriers that are set up first, with one count for each array"};
    }
}

Term Phases::threads_at(const Signal& signal) const {
    const Launch& launch = inquiry_.launch;
    const Term condition = launch.thread_conditions(signal.point.guard);
    if (condition.is_true()) return launch.threads();
    if (condition == equal(launch.thread_number(), 0)) return terms_.constant(1);
    const auto teams = threads_by(launch, condition, terms_.constant(0));
    if (!teams)
        throw IrregularPhases{
            &signal.point,
            "the proof can't count the threads that come here, in a block of no constant size"};
    return terms_.constant(teams->empty() ? 0 : std::ssize(teams->begin()->second));
}

/// The earliest phase that still has room for it.
void Phases::guess(const Signal& arrival) {
    TermList bases;
    // A trip may take several phases, as its waits show.
    for (const Signal& wait : trace_.signals)
        if (wait.kind == Is::wait && wait.offset == arrival.offset && wait.offset->variance == 0 &&
            wait.point.loops == arrival.point.loops && wait.number.is(Kind::sum) && bases.empty())
            bases.push_back(wait.number - wait.number->number);
    if (const Term stage = stage_in(arrival.offset); stage.exists())
        bases.push_back(quotient(stage[0], stage[1]));
    else if (arrival.offset->variance == 0 && !arrival.point.loops.empty())
        bases.push_back(trace_.loops[arrival.point.loops.back()].counter);
    else
        bases.push_back(terms_.constant(0));
    for (const Loop& loop : trace_.loops)
        if (loop.bottom.order < arrival.point.order && loop.entry.loops.empty() &&
            arrival.point.loops.empty())
            bases.push_back(loop.last);
    for (const Term base : bases)
        for (int shift = -2; shift <= 3; ++shift)
            if ((base->variance & varies::with_threads) == 0 && fits(arrival, base + shift))
                return void(numbers_[&arrival] = base + shift);
    throw IrregularPhases{&arrival.point,
                          formatted("the proof finds no phase of '{}' that has room for this arrival",
                                    trace_.regions[arrival.region].name)};
}

/// Of the arrivals that can share a phase, the last in the trace has counted all the others.
bool Phases::fits(const Signal& arrival, Term number) {
    const Term known = inquiry_.known_at(arrival.point);
    if (!inquiry_.proves(known, number >= 0)) return false;
    const auto twin = [&](Term term) { return inquiry_.of_other_thread(inquiry_.in_other_trips(term)); };
    const auto coincides = [&](const Signal& other, Term its_number) {
        return equal(arrival.offset, twin(other.offset)) && equal(number, twin(its_number));
    };
    TermList same_trips;
    for (const std::size_t loop : arrival.point.loops)
        same_trips.push_back(equal(trace_.loops[loop].counter, twin(trace_.loops[loop].counter)));
    if (!inquiry_.proves(known && twin(known),
                         implies(coincides(arrival, number), all_of(terms_, same_trips))))
        return false;

    Term arrivals = threads_at(arrival);
    for (const auto& [other, its_number] : numbers_)
        if (other->kind == Is::arrival && other->region == arrival.region &&
            !inquiry_.proves(known && twin(inquiry_.known_at(other->point)), !coincides(*other, its_number)))
            arrivals = arrivals + threads_at(*other);
    return inquiry_.proves(inquiry_.launch.contract, arrivals <= counts_.at(arrival.region));
}

Int128 Phases::stages_of(std::size_t region) const {
    Int128 stages = 1;
    for (const Signal& signal : trace_.signals)
        if (const Term stage = stage_in(signal.offset); signal.region == region && stage.exists())
            stages = std::max(stages, stage[1]->number);
    return stages;
}

Term Phases::step_of(const Signal& signal) const {
    const Int128 stages = stages_of(signal.region);
    return number_of(signal) * stages + modulo(quotient(signal.offset, mbarrier_bytes), stages);
}

std::pair<std::size_t, Int128> Phases::ring_of(const Signal& signal) const {
    const Int128 bytes = stages_of(signal.region) * mbarrier_bytes;
    const bool are_apart = std::ranges::all_of(trace_.signals, [&](const Signal& other) {
        return other.region != signal.region || other.kind == Is::start ||
               quotient(other.offset, bytes).is_constant();
    });
    return {signal.region, are_apart ? quotient(signal.offset, bytes)->number : 0};
}

Occurrence Phases::instance_for(const Signal& signal, Term cell, Term number) {
    Writer writer{.size = 1};
    Substitution to_twins;
    TermList conditions{
        relative_to(signal.point.guard, inquiry_.launch.thread_conditions(signal.point.guard))};
    for (const std::size_t loop : signal.point.loops) {
        const Term counter = trace_.loops[loop].counter;
        to_twins.set(counter, inquiry_.in_other_trips(counter));
        writer.choices.emplace_back(inquiry_.in_other_trips(counter), terms_.constant(0));
        conditions.push_back(order_.reaches_trip(loop));
    }
    writer.happens = to_twins(all_of(terms_, conditions));
    if ((writer.happens->variance & varies::with_threads) != 0)
        return {&signal.point, renaming({}), terms_.truth(false)};

    const Term stage = stage_in(signal.offset);
    const bool is_used_once = !stage.exists() && signal.offset->variance != 0;
    const auto key = [&](Term of_cell, Term of_number) {
        if (is_used_once) return of_cell;
        return stage.exists() ? of_number * stage[1] + modulo(quotient(of_cell, mbarrier_bytes), stage[1])
                              : of_number;
    };
    writer.offset = to_twins(key(signal.offset, number_of(signal)));
    auto [happens, chosen] = choose_twins(writer, key(cell, number));
    const Renaming to_trips = [to_twins = renaming(std::move(to_twins)),
                               to_chosen = renaming(std::move(chosen))](Term term) {
        return to_chosen(to_twins(term));
    };
    return {&signal.point, to_trips,
            happens && equal(to_trips(signal.offset), cell) && equal(to_trips(number_of(signal)), number)};
}

// ---- What a thread knows

/// Its own waits, and those of the block's first thread before a barrier.
void Phases::add_waits(const Point& point, std::vector<Phase>& ended) {
    const Event own = own_event(point);
    const Event first_thread{&point, renaming(inquiry_.launch.to_thread(terms_.constant(0))), own.trips};
    for (const Signal& wait : trace_.signals) {
        if (wait.kind != Is::wait) continue;
        const Term stage = stage_in(wait.offset);
        const int trips = static_cast<int>(stage.exists() ? std::min(stage[1]->number, longest_ring) : 1) + 1;
        const bool is_shared =
            std::ranges::all_of(wait.point.loops, [&](std::size_t loop) { return order_.is_in_step(loop); });
        for (const Occurrence& occurrence : order_.before(wait.point, point, trips)) {
            Term condition = relative_to(occurrence.condition, point.guard);
            if (is_shared && (condition->variance & varies::with_threads) != 0)
                condition = condition || (first_thread(occurrence.condition) &&
                                          order_.follows(occurrence.beside(first_thread), own));
            if (!condition.is_false())
                ended.push_back({wait.region, occurrence.to_trips(wait.offset),
                                 occurrence.to_trips(wait.number), condition});
        }
    }
}

Term Phases::has_ended(const std::vector<Phase>& ended, const Phase& phase) const {
    TermList ways;
    for (const Phase& known : ended)
        if (known.region == phase.region)
            ways.push_back(known.condition && equal(known.cell, phase.cell) && phase.number <= known.number);
    return any_of(terms_, ways);
}

/// In a ring, whoever says that a stage is full has waited for it to be empty, and the other way round.
void Phases::relate_regions() {
    for (const auto& [from, from_count] : counts_)
        for (const auto& [to, to_count] : counts_)
            for (Int128 lag = 0; lag <= 1 && from != to && !lags_.contains({from, to}); ++lag) {
                const auto has_waited = [&, from = from, to = to](const Signal& arrival) {
                    if (arrival.kind != Is::arrival || arrival.region != from) return true;
                    std::vector<Phase> ended;
                    add_waits(arrival.point, ended);
                    const Term number = number_of(arrival) - lag;
                    return inquiry_.proves(inquiry_.known_at(arrival.point),
                                           number < 0 || has_ended(ended, {to, arrival.offset, number}));
                };
                if (std::ranges::all_of(trace_.signals, has_waited)) lags_[{from, to}] = lag;
            }
}

const std::vector<Phase>& Phases::ended_before(const Point& point) {
    const auto [entry, is_new] = ended_.try_emplace(&point);
    if (!is_new) return entry->second;
    std::vector<Phase> waited;
    add_waits(point, waited);
    entry->second = waited;
    for (const Phase& phase : waited)
        for (const auto& [regions, lag] : lags_)
            if (regions.first == phase.region)
                entry->second.push_back(
                    {regions.second, phase.cell, phase.number - lag, phase.condition && phase.number >= 0});
    return entry->second;
}

/// That an arrival happens after an event: the thread's own, or that of the first thread of its warp, its
/// warpgroup or its block.
Term Phases::is_relayed(const Event& start, const Signal& arrival, const Occurrence& occurrence,
                        bool only_runs) {
    const Launch& launch = inquiry_.launch;
    const bool is_shared =
        std::ranges::all_of(arrival.point.loops, [&](std::size_t loop) { return order_.is_in_step(loop); });
    TermList ways;
    for (const Term thread : {launch.thread_number(), launch.warp() * lanes_in_warp,
                              launch.warpgroup() * threads_in_warpgroup, terms_.constant(0)}) {
        const Event delegate{
            start.point, thread == launch.thread_number() ? start.thread : renaming(launch.to_thread(thread)),
            start.trips};
        const Term happens = relative_to(delegate(occurrence.condition), start.point->guard);
        ways.push_back(happens.is_false()
                           ? happens
                           : happens && order_.follows(start, occurrence.beside(delegate), only_runs));
        if (ways.back().is_true() || !is_shared) break;
    }
    return any_of(terms_, ways);
}

Term Phases::arrives_after(const Access& access, const Signal& arrival) {
    const Event start = own_event(access.point, access.is_asynchronous() ? &access : nullptr);
    return is_relayed(start, arrival, order_.after(arrival.point, access.point).front(), false);
}

/// The arrivals that follow a point, or the end of its work.
const std::vector<Phase>& Phases::arrivals_after(const Point& point, const Access* work, bool only_runs) {
    const auto [entry, is_new] = arrivals_.try_emplace({&point, work, only_runs});
    if (!is_new) return entry->second;
    if (work != nullptr && work->manner == Access::Manner::signalled) {
        const Signal& own = trace_.signals[work->signal];
        entry->second.push_back({own.region, own.offset, number_of(own), terms_.truth(true)});
        return entry->second;
    }
    for (const Signal& arrival : trace_.signals) {
        if (arrival.kind != Is::arrival) continue;
        for (const Occurrence& occurrence : order_.after(arrival.point, point)) {
            const Phase phase{arrival.region, occurrence.to_trips(arrival.offset),
                              occurrence.to_trips(number_of(arrival)),
                              is_relayed(own_event(point, work), arrival, occurrence, only_runs)};
            if (phase.condition.is_false()) continue;
            entry->second.push_back(phase);
            // An arrival after a loop speaks of its last trip, which this is if no other follows.
            if (common_depth(point.loops, arrival.point.loops) == point.loops.size()) continue;
            const Loop& loop = trace_.loops[point.loops.back()];
            Phase in_last = phase.of({&point, own_event(point).thread, renaming({loop.last, loop.counter})});
            in_last.condition = in_last.condition && !loop.bottom.guard;
            entry->second.push_back(in_last);
        }
    }
    return entry->second;
}

Term Phases::follows(const Event& first, const Event& second, bool may_signal, bool only_runs) {
    TermList ways{order_.follows(first, second, only_runs)};
    if (!may_signal || ways[0].is_true()) return ways[0];
    std::vector<Phase> ended;
    for (const Phase& phase : ended_before(*second.point)) ended.push_back(phase.of(second));
    for (const Phase& arrival : arrivals_after(*first.point, first.work, only_runs)) {
        const Phase phase = arrival.of(first);
        ways.push_back(phase.condition && has_ended(ended, phase));
    }
    return any_of(terms_, ways);
}

// ---- Nobody is a phase ahead, or behind

void Phases::demand_timeliness(const Signal& signal) {
    const std::string& name = trace_.regions[signal.region].name;
    const Term known = inquiry_.known_at(signal.point);
    const Term number = number_of(signal);
    // These also fail if the phases were guessed wrongly, which is no race.
    const std::vector by_phases{Code::async_hazard, Code::uninitialized};
    inquiry_.demand(
        {.code = Code::race,
         .origin = signal.point.origin,
         .known = known,
         .faults = {number < -1 || (number >= 1 && !has_ended(ended_before(signal.point),
                                                              {signal.region, signal.offset, number - 1}))},
         .reason = formatted("this may come before the end of the phase of '{}' before its own", name),
         .supports = by_phases});
    if (signal.kind != Is::wait) return;

    // The next phase can't end without the thread's own arrival, nor without any other.
    TermList holds_back;
    for (const Phase& later : arrivals_after(signal.point, nullptr, true))
        if (later.region == signal.region)
            holds_back.push_back(later.condition && equal(later.cell, signal.offset) &&
                                 equal(later.number, number + 1));
    for (const Signal& arrival : trace_.signals) {
        if (arrival.kind != Is::arrival || arrival.region != signal.region) continue;
        const Event other = twin_event(inquiry_, arrival.point);
        inquiry_.demand(
            {.code = Code::race,
             .origin = signal.point.origin,
             .other = arrival.point.origin,
             .known = known && other(inquiry_.known_at(arrival.point)),
             .faults = {equal(other(arrival.offset), signal.offset) &&
                        equal(other(number_of(arrival)), number + 1) && !any_of(terms_, holds_back) &&
                        !follows(own_event(signal.point), other, true, true)},
             .reason = formatted("this wait may come after the end of the next phase of '{}'", name),
             .supports = by_phases});
    }
}

} // namespace dslc::prover
