// Comparisons and connectives, in normal form. A disjunction is the negation of a conjunction.
#include "dsl/prove/terms/terms.hpp"

#include <iterator>

namespace dslc::prover {
namespace {

bool holds_member(const TermList& sorted, Term condition) {
    return std::ranges::binary_search(sorted, condition, Term::Order());
}

void sort_members(TermList& members) {
    std::ranges::sort(members, Term::Order());
    members.erase(std::unique(members.begin(), members.end()), members.end());
}

/// A condition where all of `given` hold. Only the members of a disjunction are looked at.
Term given_members(Term condition, const TermList& given) {
    Terms& terms = condition.terms();
    if (!condition.is(Kind::negation) || !condition[0].is(Kind::conjunction)) return condition;
    TermList open;
    for (const Term member : condition[0]->operands) {
        if (holds_member(given, !member)) return terms.truth(true);
        if (!holds_member(given, member)) open.push_back(member);
    }
    return open.size() == condition[0]->operands.size() ? condition : !all_of(terms, std::move(open));
}

} // namespace

Term operator<=(Term a, Term b) {
    Terms& terms = a.terms();
    const Term difference = a - b;
    if (difference->range.highest <= 0) return terms.truth(true);
    if (difference->range.lowest > 0) return terms.truth(false);
    Linear sum = Linear::of(difference);
    // A comparison and its opposite share one node.
    if (sum.parts[0].coefficient < 0) return !(b < a);
    const Int128 unit = sum.divisor();
    sum.constant = -floor_divide(-sum.constant, unit);
    for (Linear::Part& part : sum.parts) part.coefficient /= unit;
    return terms.intern({.kind = Kind::at_most_zero, .operands = {std::move(sum).finish(terms)}});
}

Term equal(Term a, Term b) {
    Terms& terms = a.terms();
    if (a->is_boolean()) return choice(a, b, !b);
    const Term difference = a - b;
    if (difference.is_constant()) return terms.truth(difference->number == 0);
    if (difference->range.lowest > 0 || difference->range.highest < 0) return terms.truth(false);
    Linear sum = Linear::of(difference);
    const Int128 unit = sum.parts[0].coefficient < 0 ? -sum.divisor() : sum.divisor();
    if (sum.constant % unit != 0) return terms.truth(false);
    sum.constant /= unit;
    for (Linear::Part& part : sum.parts) part.coefficient /= unit;
    // A bool that went through an integer.
    if (const Term atom = sum.parts[0].atom;
        sum.parts.size() == 1 && atom.is(Kind::choice) && atom[1].is_constant() && atom[2].is_constant())
        return choice(atom[0], equal(atom[1], -sum.constant), equal(atom[2], -sum.constant));
    return terms.intern({.kind = Kind::is_zero, .operands = {std::move(sum).finish(terms)}});
}

Term operator!(Term a) {
    if (a.is(Kind::truth)) return a.terms().truth(a.is_false());
    return a.is(Kind::negation) ? a[0] : a.terms().intern({.kind = Kind::negation, .operands = {a}});
}

Term all_of(Terms& terms, TermList conditions) {
    for (bool has_changed = true; has_changed;) {
        TermList members;
        for (const Term condition : conditions) {
            if (condition.is_false()) return condition;
            if (condition.is(Kind::conjunction))
                members.insert(members.end(), condition->operands.begin(), condition->operands.end());
            else if (!condition.is_true())
                members.push_back(condition);
        }
        sort_members(members);
        conditions.clear();
        has_changed = false;
        for (const Term member : members) {
            if (member.is(Kind::negation) && holds_member(members, member[0])) return terms.truth(false);
            conditions.push_back(given_members(member, members));
            has_changed = has_changed || conditions.back() != member;
        }
    }
    if (conditions.empty()) return terms.truth(true);
    if (conditions.size() == 1) return conditions[0];
    return terms.intern({.kind = Kind::conjunction, .operands = std::move(conditions)});
}

Term any_of(Terms& terms, const TermList& conditions) {
    std::vector<TermList> cases;
    for (const Term condition : conditions)
        if (!condition.is_false()) cases.push_back(conjuncts(condition));
    if (cases.empty()) return terms.truth(false);

    // The paths that meet after a branch have the way to the branch in common.
    TermList common = cases[0];
    for (const TermList& members : cases)
        std::erase_if(common, [&](Term member) { return !holds_member(members, member); });
    TermList opposites;
    for (TermList& members : cases) {
        std::erase_if(members, [&](Term member) { return holds_member(common, member); });
        opposites.push_back(!all_of(terms, std::move(members)));
    }
    common.push_back(!all_of(terms, std::move(opposites)));
    return all_of(terms, std::move(common));
}

TermList conjuncts(Term condition) {
    if (condition.is(Kind::conjunction)) return condition->operands;
    return condition.is_true() ? TermList() : TermList{condition};
}

Term relative_to(Term condition, Term given) {
    const TermList known = conjuncts(given);
    TermList open;
    for (const Term member : conjuncts(condition)) {
        if (holds_member(known, !member)) return condition.terms().truth(false);
        if (!holds_member(known, member)) open.push_back(given_members(member, known));
    }
    return all_of(condition.terms(), std::move(open));
}

} // namespace dslc::prover
