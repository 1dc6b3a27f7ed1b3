// What is known of the integers that a thread reads from memory that the kernel writes.
#include "dsl/prove/faults/facts.hpp"

namespace dslc::prover {
namespace {

constexpr std::size_t most_sources = 6;

TermList variables_at(const Inquiry& inquiry, const Point& point, bool with_block) {
    TermList variables(inquiry.launch.thread.begin(), inquiry.launch.thread.end());
    if (with_block)
        variables.insert(variables.end(), inquiry.launch.block_index.begin(),
                         inquiry.launch.block_index.end());
    for (const std::size_t loop : point.loops) variables.push_back(inquiry.trace.loops[loop].counter);
    return variables;
}

/// One fact for each conjunct, so that a query can take those that it needs.
Term each_implied(Term condition, Term conclusions) {
    TermList facts;
    for (const Term conclusion : conjuncts(conclusions)) facts.push_back(implies(condition, conclusion));
    return all_of(condition.terms(), facts);
}

/// Unless the read is a fault, it gives what one of the stores that can come before it wrote. Which one, in
/// which thread and in which trips, are unknown functions of all that decides the result.
void explain_shared_read(Inquiry& inquiry, const Access& read) {
    std::vector<const Access*> sources;
    for (const Access& write : inquiry.trace.accesses) {
        if (write.region != read.region || !write.writes) continue;
        if (write.manner != Access::Manner::plain || write.size != read.size || write.values.size() != 1)
            return;
        if (may_precede(write.point, read.point)) sources.push_back(&write);
    }
    if (sources.empty() || sources.size() > most_sources) return;

    Terms& terms = inquiry.terms;
    const auto decided = [&](Interval range) {
        return terms.apply(terms.symbol(range), read.result->operands);
    };
    const Term which = decided({0, std::ssize(sources) - 1});
    TermList facts;
    for (Int128 number = 0; const Access* write : sources) {
        Substitution to_writer;
        for (const Term variable : variables_at(inquiry, write->point, false))
            to_writer.set(variable, decided(variable->range));
        const Term value = wrapped(write->values[0], read.result->range);
        const Term wrote = to_writer(relative_to(inquiry.known_at(write->point), inquiry.launch.contract)) &&
                           equal(to_writer(write->offset), read.offset) &&
                           equal(to_writer(value), read.result);
        facts.push_back(each_implied(read.point.guard && equal(which, number++), wrote));
    }
    inquiry.set_fact(read.result_fact, all_of(terms, facts));
}

/// The most times that a launch can pass a point, as some terms show that give each pass a number of its own.
TermList bounds_on_passes(Inquiry& inquiry, const Point& point) {
    const Launch& launch = inquiry.launch;
    const Term known = inquiry.known_at(point);
    const Term block = launch.block_index[0] +
                       (launch.block_index[1] + launch.block_index[2] * launch.grid[1]) * launch.grid[0];
    const Term blocks = launch.grid[0] * launch.grid[1] * launch.grid[2];
    std::vector<std::pair<Term, Term>> numberings{{block, blocks}};
    // An index that is held below an extent.
    for (const Term condition : conjuncts(known)) {
        const bool is_negated = condition.is(Kind::negation);
        if (!(is_negated ? condition[0] : condition).is(Kind::at_most_zero)) continue;
        const Term excess = is_negated ? -condition[0][0] + 1 : condition[0];
        Linear varying;
        for (const Linear::Part& part : Linear::of(excess).parts)
            if (part.atom->variance != 0) varying.parts.push_back(part);
        const Term index = std::move(varying).finish(inquiry.terms);
        if (index->range.lowest >= 0 && index != excess - excess->number && !index.is_constant())
            numberings.emplace_back(index, index - excess + 1);
    }
    numberings.emplace_back(block * launch.threads() + launch.thread_number(), blocks * launch.threads());

    const auto twin = [&](Term term) {
        return inquiry.of_other_block(inquiry.of_other_thread(inquiry.in_other_trips(term)));
    };
    TermList same;
    for (const Term variable : variables_at(inquiry, point, true))
        same.push_back(equal(variable, twin(variable)));
    TermList bounds;
    for (const auto& [number, count] : numberings)
        if (inquiry.proves(known && twin(known),
                           implies(equal(number, twin(number)), all_of(inquiry.terms, same))))
            bounds.push_back(count);
    return bounds;
}

/// An element that nothing writes but this one `atomic_add` of a constant gives each caller another number,
/// unless it wraps all the way round. So the caller is a function of the number.
void explain_ticket(Inquiry& inquiry, const Access& add, bool starts_at_zero) {
    if (add.values.size() != 1 || !add.values[0].is_constant() || add.values[0]->number <= 0) return;
    for (const Access& other : inquiry.trace.accesses)
        if (other.region == add.region && other.writes && &other != &add) return;
    Terms& terms = inquiry.terms;
    const Int128 step = add.values[0]->number;
    const Term known = inquiry.known_at(add.point);
    const Term ticket = add.result;
    TermList facts;
    bool is_unique = false;
    for (const Term passes : bounds_on_passes(inquiry, add.point)) {
        const Term highest = (passes - 1) * step;
        is_unique =
            is_unique || inquiry.proves(known, highest <= ticket->range.highest - ticket->range.lowest);
        if (starts_at_zero && inquiry.proves(known, highest <= ticket->range.highest))
            facts.push_back(ticket >= 0 && ticket <= highest && equal(modulo(ticket, step), 0));
    }
    if (is_unique)
        for (const Term variable : variables_at(inquiry, add.point, true))
            facts.push_back(
                equal(variable, terms.apply(terms.symbol(variable->range), {add.offset, ticket})));
    inquiry.set_fact(add.result_fact, each_implied(add.point.guard, all_of(terms, facts)));
}

} // namespace

void explain_reads(Inquiry& inquiry) {
    if (inquiry.trace.has_pipelines || inquiry.trace.has_lost_accesses) return;
    for (const Access& access : inquiry.trace.accesses) {
        if (!access.result.exists()) continue;
        const Region& region = inquiry.trace.regions[access.region];
        if (access.manner == Access::Manner::plain && region.space == ir::Space::shared &&
            !inquiry.trace.orders_by_atomics)
            explain_shared_read(inquiry, access);
        if (access.manner == Access::Manner::atomic && region.space == ir::Space::global)
            explain_ticket(inquiry, access, region.starts_as_zeros);
    }
}

} // namespace dslc::prover
