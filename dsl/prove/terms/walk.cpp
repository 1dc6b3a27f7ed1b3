#include "dsl/prove/terms/walk.hpp"

namespace dslc::prover {
namespace {

/// The same operation on other operands.
Term rebuilt(Term term, TermList operands) {
    Terms& terms = term.terms();
    switch (term->kind) {
    case Kind::sum: {
        Linear sum{term->number};
        for (std::size_t number = 0; number < operands.size(); ++number)
            sum.add(operands[number], term->coefficients[number]);
        return std::move(sum).finish(terms);
    }
    case Kind::unknown: return terms.apply(term->symbol, std::move(operands));
    case Kind::product: {
        Term product = terms.constant(1);
        for (const Term factor : operands) product = product * factor;
        return product;
    }
    case Kind::quotient: return quotient(operands[0], operands[1]);
    case Kind::modulo: return modulo(operands[0], operands[1]);
    case Kind::minimum: return minimum(operands[0], operands[1]);
    case Kind::bit_and:
    case Kind::bit_or:
    case Kind::bit_xor: return bitwise(term->kind, operands[0], operands[1]);
    case Kind::choice: return choice(operands[0], operands[1], operands[2]);
    case Kind::truth: return term;
    case Kind::at_most_zero: return operands[0] <= 0;
    case Kind::is_zero: return equal(operands[0], 0);
    case Kind::negation: return !operands[0];
    case Kind::conjunction: break;
    }
    return all_of(terms, std::move(operands));
}

} // namespace

TermList nodes_of(std::span<const Term> roots) {
    TermSet seen(roots.begin(), roots.end());
    TermList nodes(seen.begin(), seen.end());
    for (std::size_t next = 0; next < nodes.size(); ++next) {
        const Term node = nodes[next];
        if (node.is(Kind::unknown)) continue;
        for (const Term operand : node->operands)
            if (seen.insert(operand).second) nodes.push_back(operand);
    }
    std::ranges::sort(nodes, Term::Order());
    return nodes;
}

TermList unknowns_in(Term term) {
    TermList nodes = nodes_of({&term, 1});
    std::erase_if(nodes, [](Term node) { return !node.is(Kind::unknown); });
    return nodes;
}

void Substitution::set(Term from, Term to) {
    if (from.is_constant()) return;
    results_[from] = to;
    variance_ |= from->variance;
    has_invariant_ = has_invariant_ || from->variance == 0;
}

void Substitution::assume(Term condition) {
    for (const Term member : conjuncts(condition)) {
        if (member.is(Kind::truth)) continue;
        const bool is_negated = member.is(Kind::negation);
        set(is_negated ? member[0] : member, member.terms().truth(!is_negated));
    }
}

Term Substitution::operator()(Term term) {
    if ((term->variance & variance_) == 0 && !has_invariant_) return term;
    if (const auto known = results_.find(term); known != results_.end()) return known->second;
    TermList operands;
    operands.reserve(term->operands.size());
    for (const Term operand : term->operands) operands.push_back((*this)(operand));
    const Term result = operands == term->operands ? term : rebuilt(term, std::move(operands));
    results_.emplace(term, result);
    return result;
}

Evaluator::Evaluator(std::span<const Term> roots) {
    for (const Term node : nodes_of(roots)) {
        Step step{node, {}};
        if (!node.is(Kind::unknown))
            for (const Term operand : node->operands) step.operands.push_back(places_.at(operand));
        places_.emplace(node, steps_.size());
        steps_.push_back(std::move(step));
        values_.push_back(std::clamp<Int128>(0, node->range.lowest, node->range.highest));
    }
}

void Evaluator::set(Term unknown, Int128 value) {
    if (const auto place = places_.find(unknown); place != places_.end()) values_[place->second] = value;
}

bool Evaluator::run() {
    for (std::size_t place = 0; place < steps_.size(); ++place) {
        if (steps_[place].term.is(Kind::unknown)) continue;
        const std::optional<Int128> value = compute(steps_[place]);
        if (!value) return false;
        values_[place] = *value;
    }
    return true;
}

std::optional<Int128> Evaluator::compute(const Step& step) const {
    const auto operand = [&](std::size_t number) { return values_[step.operands[number]]; };
    Int128 result = step.term->number;
    switch (step.term->kind) {
    case Kind::sum:
        for (std::size_t number = 0; number < step.operands.size(); ++number) {
            Int128 part = 0;
            if (__builtin_mul_overflow(operand(number), step.term->coefficients[number], &part) ||
                __builtin_add_overflow(result, part, &result))
                return std::nullopt;
        }
        return result;
    case Kind::product:
        result = 1;
        for (std::size_t number = 0; number < step.operands.size(); ++number)
            if (__builtin_mul_overflow(result, operand(number), &result)) return std::nullopt;
        return result;
    case Kind::quotient: return floor_divide(operand(0), std::max<Int128>(operand(1), 1));
    case Kind::modulo: return floor_modulo(operand(0), std::max<Int128>(operand(1), 1));
    case Kind::minimum: return std::min(operand(0), operand(1));
    case Kind::bit_and: return operand(0) & operand(1);
    case Kind::bit_or: return operand(0) | operand(1);
    case Kind::bit_xor: return operand(0) ^ operand(1);
    case Kind::choice: return operand(operand(0) != 0 ? 1 : 2);
    case Kind::at_most_zero: return operand(0) <= 0 ? 1 : 0;
    case Kind::is_zero:
    case Kind::negation: return operand(0) == 0 ? 1 : 0;
    case Kind::conjunction:
        return std::ranges::all_of(step.operands, [&](std::size_t place) { return values_[place] != 0; }) ? 1
                                                                                                          : 0;
    case Kind::unknown:
    case Kind::truth: break;
    }
    return result;
}

std::optional<Int128> value_in(const Model& model, Term term) {
    Evaluator evaluator({&term, 1});
    for (const auto& [unknown, value] : model) evaluator.set(unknown, value);
    if (!evaluator.run()) return std::nullopt;
    return evaluator[term];
}

} // namespace dslc::prover
