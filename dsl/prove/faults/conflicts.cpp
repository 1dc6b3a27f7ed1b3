// Two accesses conflict if they overlap, one writes, and nothing orders them. Each pair of accesses to a
// region is taken for two blocks, for two threads of a block, and, if one is asynchronous, for one thread.
#include "dsl/prove/faults/memory_faults.hpp"

#include "dsl/prove/faults/iterations.hpp"
#include "dsl/prove/faults/tables.hpp"
#include "dsl/support/format.hpp"

namespace dslc::prover {
namespace {

using Manner = Access::Manner;

class ConflictChecker {
public:
    ConflictChecker(Inquiry& inquiry, Order& order, Phases& phases)
        : inquiry_(inquiry), order_(order), phases_(phases), trace_(inquiry.trace), terms_(inquiry.terms),
          tables_(inquiry),
          may_lag_(
              trace_.orders_by_atomics || order.first_missed() != nullptr ||
              std::ranges::any_of(trace_.accesses, [&](const Access& one) { return trace_.polls(one); })) {}

    void run() {
        const std::vector<Access>& accesses = trace_.accesses;
        for (std::size_t first = 0; first < accesses.size(); ++first) {
            for (std::size_t second = first; second < accesses.size(); ++second)
                check(accesses[first], accesses[second]);
            if (accesses[first].manner == Manner::queued &&
                trace_.regions[accesses[first].region].space == ir::Space::shared)
                check_returns(accesses[first]);
        }
    }

private:
    static const Access* work_of(const Access& access) {
        return access.is_asynchronous() ? &access : nullptr;
    }

    /// The second access is the twin's, or the same thread's in other trips.
    Event twin_of(const Access& access, bool is_other_thread) {
        Event event = twin_event(inquiry_, access.point, work_of(access));
        if (!is_other_thread) event.thread = event_of(access).thread;
        return event;
    }
    static Event event_of(const Access& access) { return own_event(access.point, work_of(access)); }

    void check(const Access& a, const Access& b) {
        if ((a.region != b.region && !are_rivals(trace_, a, b)) || (!a.writes && !b.writes)) return;
        const bool has_work = a.is_asynchronous() || b.is_asynchronous();
        const Code code = has_work ? Code::async_hazard : Code::race;
        const ir::Space space = trace_.regions[a.region].space;
        // Products in flight may share an accumulator.
        const bool are_chained = a.is_asynchronous() && b.is_asynchronous() && a.writes && b.writes &&
                                 a.offset == b.offset && a.offset.is_constant() && a.size == b.size;
        if (space == ir::Space::registers && (!has_work || are_chained)) return;
        if (!inquiry_.wants(code) && !inquiry_.wants_any(code, supported_by(a, b))) return;
        inquiry_.poll();
        const bool are_atomic =
            a.region == b.region && a.manner == Manner::atomic && b.manner == Manner::atomic;
        const Event other = twin_of(b, true);

        const auto spans_blocks = [](ir::Scope scope) {
            return scope == ir::Scope::device || scope == ir::Scope::system;
        };
        if (space == ir::Space::global && !(are_atomic && spans_blocks(a.scope) && spans_blocks(b.scope))) {
            Event afar = other;
            afar.thread = [&](Term term) { return inquiry_.of_other_block(other.thread(term)); };
            const auto are_unordered_in_grid = [&] {
                return !order_.follows_in_grid(event_of(a), afar) &&
                       !order_.follows_in_grid(afar, event_of(a));
            };
            demand(code, a, b, afar, inquiry_.are_two_blocks(), are_unordered_in_grid,
                   "threads of two blocks");
        }
        const Event same = twin_of(b, false);
        if (space != ir::Space::registers && !are_atomic) {
            const Iterations apart = compare_iterations(inquiry_, a.point, other);
            demand(
                code, a, b, other, inquiry_.are_two_threads() && !apart.are_one,
                [&] { return are_unordered(a, b, other); },
                apart.are_one.is_false() ? "two threads" : "two iterations");
            demand(
                code, a, b, same, compare_iterations(inquiry_, a.point, same).are_two,
                [&] { return terms_.truth(true); }, "two iterations");
        }
        if (!has_work) return;
        const Term are_two = &a == &b ? order_.precedes(event_of(a), same) : terms_.truth(true);
        demand(
            code, a, b, same, are_two, [&] { return are_unordered(a, b, same); },
            "a thread and its own asynchronous work");
    }

    /// What else may go wrong where two accesses are not shown to be in order.
    std::vector<Code> supported_by(const Access& a, const Access& b) const {
        std::vector<Code> codes;
        const bool is_in_iteration = shared_depth(trace_, a.point) > 0;
        if (is_in_iteration || needs_fence(a, b) || needs_fence(b, a)) codes.push_back(Code::race);
        // The proof of unwritten reads goes by positions. But a thread that waits for another in a way that
        // is not followed may come to an earlier position later, with no race. So may an iteration.
        const bool is_counted_on = trace_.regions[a.region].space == ir::Space::shared &&
                                   (a.reads || b.reads || a.region != b.region);
        if (!is_counted_on) return codes;
        const bool may_wait =
            !trace_.signals.empty() && !is_piped(trace_, a.region) && !is_piped(trace_, b.region);
        if (may_lag_ || may_wait || is_in_iteration) codes.push_back(Code::uninitialized);
        return codes;
    }

    /// TMA and the tensor cores see an ordinary access only through a fence.
    bool needs_fence(const Access& first, const Access& second) const {
        return trace_.regions[first.region].space == ir::Space::shared && !first.is_in_async_proxy() &&
               second.is_in_async_proxy();
    }

    Term are_unordered(const Access& a, const Access& b, const Event& of_b) {
        const Term in_order = follows(a, event_of(a), b, of_b);
        return in_order.is_true() ? !in_order : !in_order && !follows(b, of_b, a, event_of(a));
    }

    /// The fence may stand in either thread.
    Term follows(const Access& earlier, const Event& first, const Access& later, const Event& second) {
        const bool may_signal = is_piped(trace_, earlier.region) ||
                                (later.region != earlier.region && is_piped(trace_, later.region)) ||
                                trace_.regions[earlier.region].space == ir::Space::global;
        if (!needs_fence(earlier, later)) return phases_.follows(first, second, may_signal);
        TermList ways;
        for (const Point& fence : trace_.fences) {
            for (const Occurrence& next : order_.after(fence, earlier.point))
                if (const Term happens = first(relative_to(next.condition, earlier.point.guard));
                    !happens.is_false())
                    ways.push_back(happens && order_.follows_in_thread(first, next.beside(first)) &&
                                   phases_.follows(next.beside(first), second, may_signal));
            for (const Occurrence& last : order_.before(fence, later.point))
                if (const Term happens = second(relative_to(last.condition, later.point.guard));
                    !happens.is_false())
                    ways.push_back(happens && phases_.follows(first, last.beside(second), may_signal));
        }
        return any_of(terms_, ways);
    }

    void check_returns(const Access& work) {
        for (const Point& end : trace_.returns) {
            Event last = twin_event(inquiry_, end);
            last.thread = event_of(work).thread;
            inquiry_.demand({.code = Code::async_hazard,
                             .origin = work.point.origin,
                             .known = inquiry_.known_at(work.point) && last(inquiry_.known_at(end)),
                             .faults = {order_.precedes(event_of(work), last) &&
                                        !order_.follows_in_thread(event_of(work), last)},
                             .reason = "its thread may return without waiting for this"});
        }
    }

    void demand(Code code, const Access& a, const Access& b, const Renaming& twin, Term are_distinct,
                const std::function<Term()>& find_disorder, std::string_view who) {
        const Term guards = a.point.guard && twin(b.point.guard) && are_distinct;
        const Term overlaps = guards.is_false() ? guards : overlap(a, b, twin);
        const Term are_unordered = overlaps.is_false() ? overlaps : relative_to(find_disorder(), guards);
        const Term conflict = are_unordered && overlaps;
        if (conflict.is_false()) return;

        const Term known = inquiry_.known_at(a.point) && twin(inquiry_.known_at(b.point)) && are_distinct &&
                           tables_.between(twin);
        if (const Term same_buffer = share_a_buffer(a, b, twin);
            !same_buffer.is_true() && inquiry_.solver.refutes_quickly(known, are_unordered && same_buffer))
            return;

        TermList faults{conflict};
        if (a.region == b.region && a.manner == Manner::plain && b.manner == Manner::plain &&
            !a.values.empty() && a.size == b.size && a.values.size() == b.values.size()) {
            TermList same{equal(a.offset, twin(b.offset))};
            for (std::size_t lane = 0; lane < a.values.size(); ++lane)
                same.push_back(equal(a.values[lane], twin(b.values[lane])));
            if (!a.rows.empty() && stays_in_row(a) && stays_in_row(b))
                same[0] = equal(column_of(a), twin(column_of(b)));
            faults.push_back(conflict && !all_of(terms_, same));
        }
        inquiry_.demand(
            {.code = code,
             .origin = b.point.origin,
             .other = a.point.origin,
             .known = known,
             .faults = std::move(faults),
             .reason = formatted("{} may use {} with no {} between them{}", who, disputed_text(a, b),
                                 code == Code::race ? "barrier" : "wait",
                                 trace_.orders_by_atomics
                                     ? ", and the proof does not follow what atomics and fences order"
                                     : ""),
             .supports = supported_by(a, b)});
    }

    std::string disputed_text(const Access& a, const Access& b) const {
        const std::string& name = trace_.regions[a.region].name;
        return a.region == b.region ? formatted("one element of '{}'", name)
                                    : formatted("the bytes that '{}' and '{}' share in a union", name,
                                                trace_.regions[b.region].name);
    }

    /// Comparing index by index spares the solver the products with the strides.
    Term overlap(const Access& a, const Access& b, const Renaming& twin) {
        Term first = a.offset;
        Term second = b.offset;
        TermList conditions;
        for (std::size_t axis = 0; axis < a.box.size(); ++axis)
            conditions.push_back(within(a.box[axis].first - twin(b.box[axis].first),
                                        {1 - a.box[axis].count, b.box[axis].count - 1}));
        if (a.region != b.region) {
            first = first + trace_.regions[a.region].union_offset;
            second = second + trace_.regions[b.region].union_offset;
        } else if (!a.rows.empty() && stays_in_row(a) && stays_in_row(b)) {
            for (std::size_t dimension = 0; dimension < a.rows.size(); ++dimension)
                conditions.push_back(equal(a.rows[dimension], twin(b.rows[dimension])));
            first = column_of(a);
            second = column_of(b);
        }
        const Term gap = first - twin(second);
        // Offsets are multiples of something, and mostly of the size.
        const Linear sum = Linear::of(gap);
        const bool are_aligned = common_divisor(sum.divisor(), sum.constant) >= std::max(a.size, b.size);
        conditions.push_back(are_aligned ? equal(gap, 0) : within(gap, {1 - a.size, b.size - 1}));
        return all_of(terms_, conditions);
    }

    /// Follows from an overlap in shared memory, and is far simpler: what differs between threads counts only
    /// by its interval. It is enough where the stages of a pipeline take turns with several buffers.
    Term share_a_buffer(const Access& a, const Access& b, const Renaming& twin) const {
        if (trace_.regions[a.region].space != ir::Space::shared || a.region != b.region)
            return terms_.truth(true);
        const auto uniform_part = [&](Term offset) {
            Linear sum = Linear::of(offset);
            std::erase_if(sum.parts, [](const Linear::Part& part) {
                return (part.atom->variance & varies::with_threads) != 0;
            });
            return std::move(sum).finish(terms_);
        };
        const Term first = uniform_part(a.offset);
        const Term second = uniform_part(b.offset);
        const Interval slack =
            (b.offset - second)->range + (first - a.offset)->range + Interval{1 - a.size, b.size - 1};
        return slack.is_bounded() ? within(first - twin(second), slack) : terms_.truth(true);
    }

    /// In bytes.
    Term column_of(const Access& access) const {
        Term column = access.offset;
        for (std::size_t dimension = 0; dimension < access.rows.size(); ++dimension)
            column = column - access.rows[dimension] * trace_.regions[access.region].strides[dimension];
        return column;
    }

    bool stays_in_row(const Access& access) {
        const auto [entry, is_new] = stays_in_row_.try_emplace(&access);
        if (!is_new) return entry->second;
        const Region& region = trace_.regions[access.region];
        const Term column = column_of(access);
        TermList bounds{column >= 0, column + access.size <= region.row_bytes};
        for (std::size_t dimension = region.free_strides > 0 ? 0 : 1; dimension < access.rows.size();
             ++dimension)
            bounds.push_back(access.rows[dimension] >= 0 &&
                             access.rows[dimension] < region.extents[dimension]);
        return entry->second = inquiry_.proves(inquiry_.known_at(access.point), all_of(terms_, bounds));
    }

    Inquiry& inquiry_;
    Order& order_;
    Phases& phases_;
    const Trace& trace_;
    Terms& terms_;
    OrderedTables tables_;
    bool may_lag_; ///< Whether a thread may wait for one that is at a later position, mbarriers aside.
    std::map<const Access*, bool> stays_in_row_;
};

} // namespace

bool is_piped(const Trace& trace, std::size_t region) {
    return std::ranges::any_of(trace.accesses, [&](const Access& write) {
        if (write.region != region || !write.writes) return false;
        const auto may_follow = [&](const Signal& signal) {
            return signal.kind == Signal::Kind::arrival && signal.point.order > write.point.order &&
                   common_depth(signal.point.loops, write.point.loops) == signal.point.loops.size() &&
                   !(signal.point.guard && write.point.guard).is_false();
        };
        const bool is_mbarrier = std::ranges::count(trace.signals, region, &Signal::region) > 0;
        return write.manner == Manner::signalled ||
               (!is_mbarrier && std::ranges::any_of(trace.signals, may_follow));
    });
}

void check_conflicts(Inquiry& inquiry, Order& order, Phases& phases) {
    ConflictChecker(inquiry, order, phases).run();
}

} // namespace dslc::prover
