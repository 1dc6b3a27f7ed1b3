#include "dsl/prove/faults/tables.hpp"

#include "dsl/prove/faults/coverage.hpp"

namespace dslc::prover {

OrderedTables::OrderedTables(Inquiry& inquiry) : inquiry_(inquiry) {
    for (const Check& check : inquiry.trace.checks) {
        // A thread that stays in a loop would never come to assume anything.
        const auto may_keep = [&](const Loop& loop) {
            return loop.entry.order < check.point.order && loop.counter->range.highest >= most_trips;
        };
        if (check.code != Code::assumption || !check.point.loops.empty() ||
            std::ranges::any_of(inquiry.trace.loops, may_keep))
            continue;
        const TermList unknowns = unknowns_in(check.holds);
        for (const Term entry : unknowns)
            for (const Term next : unknowns) {
                if (entry->symbol != next->symbol || entry->operands.size() != 1) continue;
                const Term step = next[0] - entry[0];
                const Table table{check.point.guard, entry, next};
                if (step.is_constant() && step->number > 0 &&
                    inquiry.proves(inquiry.known_at(check.point) && check.holds, entry <= next) &&
                    has_no_gap(table))
                    tables_.push_back(table);
            }
    }
}

/// Whether each entry from one thread's up to another's is some thread's own.
bool OrderedTables::has_no_gap(const Table& table) {
    const Launch& launch = inquiry_.launch;
    const auto twin = [&](Term term) { return inquiry_.of_other_block(inquiry_.of_other_thread(term)); };
    const Term assumes = launch.is_inside && table.guard;
    const Term own = table.entry[0];
    Writer owner{twin(assumes), twin(own), 1};
    for (const auto* indices : {&launch.thread, &launch.block_index})
        for (const Term index : *indices)
            if (!index.is_constant()) owner.choices.emplace_back(twin(index), index);
    const Term steps = inquiry_.terms.variable(Interval::of_unsigned(64));
    const Term place = own + steps * (table.next[0] - own);
    return inquiry_.proves(launch.contract && assumes && owner.happens && place < owner.offset,
                           covers(owner, place, 1));
}

Term OrderedTables::between(const Renaming& twin) const {
    TermList facts;
    for (const auto& [guard, entry, next] : tables_) {
        const Term gap = twin(entry[0]) - entry[0];
        const Term are_linked = guard && twin(guard) && equal(modulo(gap, next[0] - entry[0]), 0);
        facts.push_back(implies(are_linked && gap >= 1, next <= twin(entry)));
        facts.push_back(implies(are_linked && gap < 0, twin(next) <= entry));
    }
    return all_of(inquiry_.terms, facts);
}

} // namespace dslc::prover
