// A read of shared memory needs a write at an earlier position, by any thread of its block. If no barrier
// lies between the two that is a race, whose proof then supports this one. Where mbarriers order the
// accesses, positions say little, and the write must come before a phase that the reader has waited for.
//
// In a union, each write of another member that may come before the read needs such a write after it.
#include "dsl/prove/faults/coverage.hpp"
#include "dsl/prove/faults/iterations.hpp"
#include "dsl/prove/faults/memory_faults.hpp"

#include "dsl/support/format.hpp"

#include <numeric>

namespace dslc::prover {
namespace {

/// A ring of buffers is filled so many trips before it is read, at the most.
constexpr int deepest_pipeline = 4;

class UnwrittenChecker {
public:
    UnwrittenChecker(Inquiry& inquiry, Order& order, Phases& phases)
        : inquiry_(inquiry), order_(order), phases_(phases), trace_(inquiry.trace), terms_(inquiry.terms) {}

    void check(const Access& read) {
        inquiry_.poll();
        std::vector<const Access*> writes;
        std::int64_t unit = read.size;
        for (const Access& write : trace_.accesses) {
            // Two atomics don't race, so nothing would show that the one comes first.
            const bool is_in_vain =
                write.reads || (write.manner == Access::Manner::atomic && read.manner == write.manner);
            if (write.region != read.region || !write.writes || is_in_vain) continue;
            writes.push_back(&write);
            unit = std::gcd(unit, write.size);
        }
        const Term offset = read.offset + terms_.variable({0, read.size / unit - 1}) * unit;
        const Term known = inquiry_.known_at(read.point);
        demand_write(read, writes, offset, unit, known, nullptr);
        for (const Access& rival : trace_.accesses) {
            if (!rival.writes || !are_rivals(trace_, read, rival)) continue;
            inquiry_.poll();
            const Event other = twin_event(inquiry_, rival.point);
            const Term gap = offset + trace_.regions[read.region].union_offset - other(rival.offset) -
                             trace_.regions[rival.region].union_offset;
            const Term may_be_earlier =
                go_by_position(read, rival)
                    ? order_.precedes(other, own_event(read.point))
                    : !phases_.follows(own_event(read.point, read.is_asynchronous() ? &read : nullptr), other,
                                       true);
            const Term overwrites = may_be_earlier && within(gap, {1 - unit, rival.size - 1});
            const Term both = known && other(inquiry_.known_at(rival.point));
            if (!overwrites.is_false() && !inquiry_.solver.refutes_quickly(both, overwrites))
                demand_write(read, writes, offset, unit, both && overwrites, &rival);
        }
    }

private:
    enum class Stage : std::uint8_t { own_thread, same_trip, first_trip, earlier_trips };

    /// Whether accesses to these two arrays that don't race come in the order of their positions.
    bool go_by_position(const Access& a, const Access& b) const {
        return !is_piped(trace_, a.region) && !is_piped(trace_, b.region);
    }

    /// That the twin's write comes before one that is in the reader's trips of `depth` loops, and in `trip`
    /// of the next. Where they share a further loop, nothing is known.
    Term comes_before(const Access& rival, const Access& write, std::size_t depth, std::optional<Term> trip) {
        const std::size_t common = common_depth(rival.point.loops, write.point.loops);
        const bool is_trip_known = trip && ((*trip)->variance & varies::in_twin) == 0;
        const std::size_t known = std::min(common, depth + (is_trip_known ? 1 : 0));
        Term result = terms_.truth(known == common && rival.point.order < write.point.order);
        for (std::size_t level = known; level-- > 0;) {
            const Term counter = trace_.loops[write.point.loops[level]].counter;
            const Term earlier = inquiry_.in_other_trips(counter), later = level == depth ? *trip : counter;
            result = earlier < later || (equal(earlier, later) && result);
        }
        return result;
    }

    /// That every one of the rival's writes, in all threads and trips, comes before every one of these.
    bool always_comes_before(const Access& rival, const Access& write) {
        const Event first = twin_event(inquiry_, rival.point, rival.is_asynchronous() ? &rival : nullptr);
        return inquiry_.proves(inquiry_.known_at(write.point) && first(inquiry_.known_at(rival.point)),
                               phases_.follows(first, own_event(write.point), true));
    }

    /// With a `rival`, the twin makes that write, and one of `writes` must come after it.
    void demand_write(const Access& read, std::vector<const Access*> writes, Term offset, std::int64_t unit,
                      Term known, const Access* rival) {
        const bool is_by_position = rival != nullptr && go_by_position(read, *rival);
        if (rival != nullptr && !is_by_position)
            std::erase_if(writes, [&](const Access* write) { return !always_comes_before(*rival, *write); });

        // The likeliest writers come first, and the others are only worked out if those won't do.
        TermList ways;
        TermList faults;
        for (const Stage stage :
             {Stage::own_thread, Stage::same_trip, Stage::first_trip, Stage::earlier_trips}) {
            for (const Access* write : writes)
                add_ways(read, *write, is_by_position ? rival : nullptr, stage, offset, unit, ways);
            const Term fault = relative_to(!any_of(terms_, ways), known);
            if (stage == Stage::own_thread && !fault.is_false()) continue;
            if (!faults.empty() && fault == faults.back()) continue;
            faults.push_back(fault);
            if (inquiry_.solver.refutes_quickly(known, fault)) return;
        }
        if (rival != nullptr)
            return inquiry_.demand(
                {.code = Code::uninitialized,
                 .origin = read.point.origin,
                 .other = rival->point.origin,
                 .known = known,
                 .faults = std::move(faults),
                 .reason = formatted("'{}' may have overwritten what this reads of '{}', in their union",
                                     trace_.regions[rival->region].name, trace_.regions[read.region].name)});
        inquiry_.demand(
            {.code = Code::uninitialized,
             .origin = read.point.origin,
             .known = known,
             .faults = std::move(faults),
             .reason = formatted("the proof finds no write to '{}' that surely comes before this read",
                                 trace_.regions[read.region].name)});
    }

    bool is_sure(const Access& write) {
        const auto [entry, is_new] = is_sure_.try_emplace(&write);
        if (is_new) entry->second = is_same_in_any_thread(inquiry_, write);
        return entry->second;
    }

    void add_ways(const Access& read, const Access& write, const Access* rival, Stage stage, Term offset,
                  std::int64_t unit, TermList& ways) {
        const std::size_t common = common_depth(read.point.loops, write.point.loops);
        const auto add = [&](std::size_t depth, std::optional<Term> trip, bool is_own_thread) {
            const bool is_own_iteration = is_own_thread && depth >= shared_depth(trace_, write.point);
            const Term is_later =
                rival == nullptr ? terms_.truth(true) : comes_before(*rival, write, depth, trip);
            if (!is_later.is_false() && (is_own_iteration || is_sure(write)))
                ways.push_back(is_later &&
                               covers(writer(read, write, depth, trip, is_own_thread), offset, unit));
        };
        if (rival == nullptr && stage == Stage::same_trip && is_sure(write))
            add_signalled_ways(read, write, offset, unit, ways);
        if (write.manner == Access::Manner::signalled) return;
        // Past the first wait, a write at an earlier position may still come later.
        const auto may_delay = [&](const Signal& wait) {
            return wait.kind == Signal::Kind::wait && may_precede(wait.point, write.point);
        };
        if (stage != Stage::own_thread && is_piped(trace_, read.region) &&
            std::ranges::any_of(trace_.signals, may_delay))
            return;
        if (stage == Stage::own_thread || stage == Stage::same_trip) {
            const bool is_own_thread = stage == Stage::own_thread;
            if (write.point.order < read.point.order) add(common, std::nullopt, is_own_thread);
            return;
        }
        for (std::size_t depth = 0; depth < common; ++depth) {
            const Term counter = trace_.loops[read.point.loops[depth]].counter;
            if (stage == Stage::first_trip) {
                add(depth, terms_.constant(0), false);
                continue;
            }
            for (int back = 1; back <= deepest_pipeline; ++back) add(depth, counter - back, false);
            add(depth, inquiry_.in_other_trips(counter), false);
            add(depth, inquiry_.in_other_trips(counter), true);
        }
    }

    /// The write in the trips in which an arrival after it is for a phase that has ended.
    void add_signalled_ways(const Access& read, const Access& write, Term offset, std::int64_t unit,
                            TermList& ways) {
        const bool is_load = write.manner == Access::Manner::signalled;
        for (const Signal& arrival : trace_.signals) {
            const bool is_next =
                arrival.kind == Signal::Kind::arrival && arrival.point.order > write.point.order &&
                common_depth(arrival.point.loops, write.point.loops) == arrival.point.loops.size();
            if (is_load ? &arrival != &trace_.signals[write.signal] : !is_next) continue;
            for (const Phase& phase : phases_.ended_before(read.point)) {
                if (phase.region != arrival.region) continue;
                const Occurrence instance = phases_.instance_for(arrival, phase.cell, phase.number);
                if (instance.condition.is_false()) continue;
                Writer writer{.size = write.size};
                Substitution to_twins;
                TermList conditions{write.point.guard, inquiry_.launch.is_inside};
                for (const Term index : inquiry_.launch.thread) {
                    to_twins.set(index, inquiry_.of_other_thread(index));
                    if (!index.is_constant())
                        writer.choices.emplace_back(inquiry_.of_other_thread(index), index);
                }
                for (const std::size_t loop :
                     std::span(write.point.loops).subspan(arrival.point.loops.size())) {
                    const Term counter = trace_.loops[loop].counter;
                    to_twins.set(counter, inquiry_.in_other_trips(counter));
                    writer.choices.emplace_back(inquiry_.in_other_trips(counter), terms_.constant(0));
                    conditions.push_back(order_.reaches_trip(loop));
                }
                if (!is_load) conditions.push_back(phases_.arrives_after(write, arrival));
                writer.happens = instance.to_trips(to_twins(all_of(terms_, conditions)));
                writer.offset = instance.to_trips(to_twins(write.offset));
                ways.push_back(phase.condition && instance.condition && covers(writer, offset, unit));
            }
        }
    }

    /// The write in the reader's trips of the first `depth` loops, in the earlier `trip` of the next if that
    /// is given, and in any trips of the rest.
    Writer writer(const Access& read, const Access& write, std::size_t depth, std::optional<Term> trip,
                  bool is_own_thread) {
        Writer result{.size = write.size};
        Substitution to_writer;
        const auto choose = [&](Term variable, Term twin, Term own) {
            to_writer.set(variable, twin);
            if (!twin.is_constant()) result.choices.emplace_back(twin, own);
        };
        TermList conditions{write.point.guard};
        if (!is_own_thread) {
            for (const Term index : inquiry_.launch.thread)
                choose(index, inquiry_.of_other_thread(index), index);
            conditions.push_back(inquiry_.launch.is_inside);
        }
        Term is_earlier = terms_.truth(true);
        const std::size_t common = common_depth(read.point.loops, write.point.loops);
        for (std::size_t level = 0; level < write.point.loops.size(); ++level) {
            const std::size_t number = write.point.loops[level];
            const Term counter = trace_.loops[number].counter;
            const Term twin = inquiry_.in_other_trips(counter);
            const bool is_moved = level == depth && trip;
            if (is_moved) is_earlier = *trip >= 0 && *trip < counter;
            if (is_moved && *trip != twin)
                to_writer.set(counter, *trip);
            else if (level >= depth)
                choose(counter, twin, level < common && !is_moved ? counter : terms_.constant(0));
            // The reader's own trip shows that the loop gets so far.
            const bool is_witnessed =
                level < depth + (trip ? 1 : 0) && (is_own_thread || order_.is_in_step(number));
            if (!is_witnessed) conditions.push_back(order_.reaches_trip(number));
        }
        result.happens = to_writer(all_of(terms_, conditions)) && is_earlier;
        result.offset = to_writer(write.offset);
        return result;
    }

    Inquiry& inquiry_;
    Order& order_;
    Phases& phases_;
    const Trace& trace_;
    Terms& terms_;
    std::map<const Access*, bool> is_sure_;
};

} // namespace

void check_unwritten_reads(Inquiry& inquiry, Order& order, Phases& phases) {
    if (!inquiry.wants(Code::uninitialized)) return;
    UnwrittenChecker checker(inquiry, order, phases);
    for (const Access& access : inquiry.trace.accesses)
        if (access.reads && inquiry.trace.regions[access.region].space == ir::Space::shared)
            checker.check(access);
}

} // namespace dslc::prover
