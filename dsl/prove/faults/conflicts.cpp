// Two accesses conflict if they overlap, one writes, and nothing orders them. Each pair of accesses to a
// region is taken for two blocks, for two threads of a block, and, if one is a copy, for one thread.
#include "dsl/prove/faults/memory_faults.hpp"

#include "dsl/support/format.hpp"

namespace dslc::prover {
namespace {

using Manner = Access::Manner;
using Renaming = std::function<Term(Term)>;

class ConflictChecker {
public:
    ConflictChecker(Inquiry& inquiry, Order& order)
        : inquiry_(inquiry), order_(order), trace_(inquiry.trace), terms_(inquiry.terms) {}

    void run() {
        const std::vector<Access>& accesses = trace_.accesses;
        for (std::size_t first = 0; first < accesses.size(); ++first) {
            for (std::size_t second = first; second < accesses.size(); ++second)
                check(accesses[first], accesses[second]);
            if (accesses[first].manner == Manner::copy && accesses[first].writes)
                check_returns(accesses[first]);
        }
    }

private:
    void check(const Access& a, const Access& b) {
        if (a.region != b.region || (!a.writes && !b.writes)) return;
        const bool has_copy = a.manner == Manner::copy || b.manner == Manner::copy;
        const Code code = has_copy ? Code::async_hazard : Code::race;
        if (!inquiry_.wants(code)) return;
        inquiry_.poll();
        const bool are_atomic = a.manner == Manner::atomic && b.manner == Manner::atomic;
        const Renaming to_thread = [&](Term term) {
            return inquiry_.of_other_thread(inquiry_.in_other_trips(term));
        };
        const Renaming to_block = [&](Term term) { return inquiry_.of_other_block(to_thread(term)); };

        const auto spans_blocks = [](ir::Scope scope) {
            return scope == ir::Scope::device || scope == ir::Scope::system;
        };
        if (trace_.regions[a.region].space == ir::Space::global &&
            !(are_atomic && spans_blocks(a.scope) && spans_blocks(b.scope)))
            demand(code, a, b, to_block, inquiry_.are_two_blocks(), terms_.truth(true),
                   "threads of two blocks");
        if (!are_atomic && !inquiry_.are_two_threads().is_false()) {
            const Term in_order = order_.separates(a, b, false);
            demand(code, a, b, to_thread, inquiry_.are_two_threads(),
                   in_order.is_true() ? !in_order : !in_order && !order_.separates(b, a, true),
                   "two threads");
        }
        if (a.manner == Manner::copy) check_own(a, b);
        if (b.manner == Manner::copy && &a != &b) check_own(b, a);
    }

    void check_own(const Access& copy, const Access& later) {
        const Term is_in_flight =
            order_.precedes(order_.position_of(copy.point, false), order_.position_of(later.point, true)) &&
            !order_.is_over(copy, later.point);
        demand(
            Code::async_hazard, copy, later, [&](Term term) { return inquiry_.in_other_trips(term); },
            terms_.truth(true), is_in_flight, "a thread and its own copy");
    }

    void check_returns(const Access& copy) {
        for (const Point& end : trace_.returns)
            inquiry_.demand(
                {.code = Code::async_hazard,
                 .origin = copy.point.origin,
                 .known = inquiry_.known_at(copy.point) && inquiry_.in_other_trips(inquiry_.known_at(end)),
                 .faults = {order_.precedes(order_.position_of(copy.point, false),
                                            order_.position_of(end, true)) &&
                            !order_.is_over(copy, end)},
                 .reason = "its thread may return without waiting for this copy"});
    }

    void demand(Code code, const Access& a, const Access& b, const Renaming& twin, Term are_distinct,
                Term are_unordered, std::string_view who) {
        const Term guards = a.point.guard && twin(b.point.guard) && are_distinct;
        Term conflict = relative_to(are_unordered, guards);
        if (!conflict.is_false() && !guards.is_false()) conflict = conflict && overlap(a, b, twin);
        if (conflict.is_false() || guards.is_false()) return void(++inquiry_.counts[code]);

        const Term known = inquiry_.known_at(a.point) && twin(inquiry_.known_at(b.point)) && are_distinct;
        if (const Term same_buffer = share_a_buffer(a, b, twin);
            !same_buffer.is_true() && inquiry_.solver.refutes_quickly(known, are_unordered && same_buffer))
            return void(++inquiry_.counts[code]);

        TermList faults{conflict};
        if (a.manner == Manner::plain && b.manner == Manner::plain && !a.values.empty() && a.size == b.size &&
            a.values.size() == b.values.size()) {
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
             .reason = formatted("{} may use one element of '{}' with no {} between them{}", who,
                                 trace_.regions[a.region].name, code == Code::race ? "barrier" : "wait",
                                 trace_.orders_by_atomics
                                     ? ", and the proof does not follow what atomics and fences order"
                                     : "")});
    }

    /// Comparing index by index spares the solver the products with the strides.
    Term overlap(const Access& a, const Access& b, const Renaming& twin) {
        Term first = a.offset;
        Term second = b.offset;
        TermList conditions;
        if (!a.rows.empty() && stays_in_row(a) && stays_in_row(b)) {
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
        if (trace_.regions[a.region].space != ir::Space::shared) return terms_.truth(true);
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
        TermList bounds{column >= 0, column + access.size <= region.strides.back()};
        for (std::size_t dimension = 1; dimension < access.rows.size(); ++dimension)
            bounds.push_back(access.rows[dimension] >= 0 &&
                             access.rows[dimension] < region.extents[dimension]);
        return entry->second = inquiry_.proves(inquiry_.known_at(access.point), all_of(terms_, bounds));
    }

    Inquiry& inquiry_;
    Order& order_;
    const Trace& trace_;
    Terms& terms_;
    std::map<const Access*, bool> stays_in_row_;
};

} // namespace

void check_conflicts(Inquiry& inquiry, Order& order) { ConflictChecker(inquiry, order).run(); }

} // namespace dslc::prover
