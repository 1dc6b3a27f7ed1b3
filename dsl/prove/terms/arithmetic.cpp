// Products, divisions, extremes and choices, in normal form.
#include "dsl/prove/terms/terms.hpp"

namespace dslc::prover {
namespace {

/// Takes the constant factor out of a term and appends the other factors. A factor that is a sum stays one:
/// multiplying `(16 * b + y) * n` out would hide that it is a row times a stride.
Term take_factors(Term term, TermList& factors) {
    Linear sum = Linear::of(term);
    Int128 scale = common_divisor(sum.divisor(), sum.constant);
    if (sum.parts[0].coefficient < 0) scale = -scale;
    sum.constant /= scale;
    for (Linear::Part& part : sum.parts) part.coefficient /= scale;
    const Term rest = std::move(sum).finish(term.terms());
    if (rest.is(Kind::product))
        factors.insert(factors.end(), rest->operands.begin(), rest->operands.end());
    else
        factors.push_back(rest);
    return term.terms().constant(scale);
}

/// A term as `whole * unit + rest`, where `whole` has the parts whose coefficients are multiples of the unit.
struct Split {
    Term whole;
    Term rest;
};

Split split_by(Term term, Int128 unit) {
    const Linear sum = Linear::of(term);
    Linear whole{floor_divide(sum.constant, unit)};
    Linear rest{floor_modulo(sum.constant, unit)};
    for (const Linear::Part& part : sum.parts) {
        if (part.coefficient % unit == 0)
            whole.add(part.atom, part.coefficient / unit);
        else
            rest.add(part.atom, part.coefficient);
    }
    Split split{std::move(whole).finish(term.terms()), std::move(rest).finish(term.terms())};
    const Interval range = split.rest->range;
    if (const Int128 carry = floor_divide(range.lowest, unit);
        range.is_bounded() && carry == floor_divide(range.highest, unit))
        split = {split.whole + carry, split.rest - carry * unit};
    return split;
}

bool is_digit(Term term, Int128 base) { return term->range.lies_within({0, base - 1}); }

/// A proper factor of the divisor such that the term is a multiple of it plus less than it, or 1.
Int128 inner_unit(Term term, Int128 divisor) {
    Int128 best = 1;
    for (const Linear::Part& part : Linear::of(term).parts)
        if (const Int128 unit = common_divisor(part.coefficient, divisor);
            unit > best && unit < divisor && is_digit(split_by(term, unit).rest, unit))
            best = unit;
    return best;
}

/// The divisor that is in effect.
Interval positive(Term divisor) {
    return {std::max<Int128>(divisor->range.lowest, 1), divisor->range.highest};
}

Term quotient_node(Term a, Term divisor) {
    const Interval from = a->range;
    const Interval by = positive(divisor);
    const Interval range{
        from.lowest == -infinity ? -infinity
                                 : floor_divide(from.lowest, from.lowest < 0 ? by.lowest : by.highest),
        from.highest == infinity ? infinity
                                 : floor_divide(from.highest, from.highest < 0 ? by.highest : by.lowest)};
    return a.terms().intern({.kind = Kind::quotient, .operands = {a, divisor}, .range = range});
}

Term modulo_node(Term a, Term divisor) {
    Int128 highest = divisor->range.highest == infinity ? infinity : divisor->range.highest - 1;
    if (a->range.lowest >= 0) highest = std::min(highest, a->range.highest);
    return a.terms().intern({.kind = Kind::modulo, .operands = {a, divisor}, .range = {0, highest}});
}

/// Drops the inner reductions that one modulo `divisor` makes needless.
Term without_inner_moduli(Term term, Int128 divisor) {
    Linear sum = Linear::of(term);
    Linear result{sum.constant};
    for (const auto& [atom, coefficient] : sum.parts) {
        const bool is_needless = atom.is(Kind::modulo) && atom[1].is_constant() &&
                                 atom[1]->number % (divisor / common_divisor(coefficient, divisor)) == 0 &&
                                 bits_for(coefficient) + atom[0]->range.bits() < 100;
        result.add(is_needless ? atom[0] : atom, coefficient);
    }
    return std::move(result).finish(term.terms());
}

} // namespace

Term operator*(Term a, Term b) {
    if (b.is_constant()) return a * b->number;
    if (a.is_constant()) return b * a->number;
    Node node{.kind = Kind::product, .range = {1, 1}};
    const Term scale = take_factors(a, node.operands) * take_factors(b, node.operands)->number;
    std::ranges::sort(node.operands, Term::Order());
    for (const Term factor : node.operands) node.range = node.range * factor->range;
    if (node.operands.size() == 2 && node.operands[0] == node.operands[1])
        node.range.lowest = std::max<Int128>(node.range.lowest, 0);
    return a.terms().intern(std::move(node)) * scale->number;
}

Term quotient(Term a, Int128 divisor) {
    if (divisor <= 1) return a;
    const auto [whole, rest] = split_by(a, divisor);
    if (is_digit(rest, divisor)) return whole;
    if (const Int128 unit = inner_unit(rest, divisor); unit > 1)
        return whole + quotient(split_by(rest, unit).whole, divisor / unit);
    // (x / c + r) / d is (x + r * c) / (c * d).
    if (const Linear sum = Linear::of(rest); sum.parts.size() == 1 && sum.parts[0].coefficient == 1)
        if (const Term inner = sum.parts[0].atom; inner.is(Kind::quotient) && inner[1].is_constant() &&
                                                  bits_for(inner[1]->number) + bits_for(divisor) < 100)
            return whole + quotient(inner[0] + sum.constant * inner[1]->number, inner[1]->number * divisor);
    return whole + quotient_node(rest, a.terms().constant(divisor));
}

Term modulo(Term a, Int128 divisor) {
    if (divisor <= 1) return a.terms().constant(0);
    if (is_digit(a, divisor)) return a;
    const Term rest = split_by(a, divisor).rest;
    if (is_digit(rest, divisor)) return rest;
    if (const Int128 unit = inner_unit(rest, divisor); unit > 1) {
        const Split inner = split_by(rest, unit);
        return modulo(inner.whole, divisor / unit) * unit + inner.rest;
    }
    if (const Term plainer = without_inner_moduli(rest, divisor); plainer != rest)
        return modulo(plainer, divisor);
    return modulo_node(rest, a.terms().constant(divisor));
}

Term quotient(Term a, Term divisor) {
    if (divisor.is_constant() || divisor->range.highest <= 1) return quotient(a, divisor->range.highest);
    if (a == divisor && a->range.lowest >= 1) return a.terms().constant(1);
    return quotient_node(a, divisor);
}

Term modulo(Term a, Term divisor) {
    if (divisor.is_constant() || divisor->range.highest <= 1) return modulo(a, divisor->range.highest);
    if (a == divisor) return a.terms().constant(0);
    return is_digit(a, positive(divisor).lowest) ? a : modulo_node(a, divisor);
}

Term truncated_quotient(Term a, Term divisor) {
    const Term by = absolute(divisor);
    const Term size = choice(a >= 0, quotient(a, by), -quotient(-a, by));
    return choice(divisor >= 0, size, -size);
}

Term truncated_remainder(Term a, Term divisor) {
    const Term by = absolute(divisor);
    return choice(a >= 0, modulo(a, by), -modulo(-a, by));
}

Term wrapped(Term a, Interval range) {
    if (a->range.lies_within(range)) return a;
    return modulo(a - range.lowest, range.highest - range.lowest + 1) + range.lowest;
}

Term minimum(Term a, Term b) {
    if (const Term is_first = a <= b; is_first.is(Kind::truth)) return is_first.is_true() ? a : b;
    if ((b <= a).is_true()) return b;
    if (Term::Order()(b, a)) std::swap(a, b);
    const Interval range{std::min(a->range.lowest, b->range.lowest),
                         std::min(a->range.highest, b->range.highest)};
    return a.terms().intern({.kind = Kind::minimum, .operands = {a, b}, .range = range});
}

Term maximum(Term a, Term b) { return -minimum(-a, -b); }

Term absolute(Term a) {
    if (a->range.lowest >= 0) return a;
    // The second bound only narrows the interval.
    return maximum(maximum(a, -a), a.terms().constant(0));
}

Term choice(Term condition, Term if_true, Term if_false) {
    if (condition.is(Kind::truth)) return condition.is_true() ? if_true : if_false;
    if (if_true == if_false) return if_true;
    if (if_true->is_boolean()) return (condition && if_true) || (!condition && if_false);
    if (condition.is(Kind::negation)) return choice(condition[0], if_false, if_true);
    if (if_true.is(Kind::choice) && if_true[0] == condition) return choice(condition, if_true[1], if_false);
    if (if_false.is(Kind::choice) && if_false[0] == condition) return choice(condition, if_true, if_false[2]);

    // What both sides add stays outside, where the base of an address or the step of a counter can be seen.
    const Linear other = Linear::of(if_false);
    Linear both;
    for (const Linear::Part& part : Linear::of(if_true).parts)
        if (const auto found = std::ranges::find(other.parts, part.atom, &Linear::Part::atom);
            found != other.parts.end() && found->coefficient == part.coefficient)
            both.parts.push_back(part);
    if (!both.parts.empty()) {
        const Term common = std::move(both).finish(condition.terms());
        return common + choice(condition, if_true - common, if_false - common);
    }
    const Int128 scale =
        common_divisor(common_divisor(other.divisor(), other.constant),
                       common_divisor(Linear::of(if_true).divisor(), Linear::of(if_true).constant));
    if (scale > 1) return choice(condition, quotient(if_true, scale), quotient(if_false, scale)) * scale;
    return condition.terms().intern({.kind = Kind::choice,
                                     .operands = {condition, if_true, if_false},
                                     .range = either(if_true->range, if_false->range)});
}

Term look_up(Term index, std::span<const Term> entries) {
    Term result = entries.back();
    for (std::size_t number = entries.size() - 1; number-- > 0;)
        result = choice(index <= static_cast<Int128>(number), entries[number], result);
    return result;
}

Term power_of_two(Term exponent, int most) {
    TermList powers;
    for (int number = 0; number <= std::clamp<Int128>(exponent->range.highest, 0, most); ++number)
        powers.push_back(exponent.terms().constant(two_to(number)));
    return look_up(exponent, powers);
}

Term as_number(Term condition) {
    return choice(condition, condition.terms().constant(1), condition.terms().constant(0));
}

} // namespace dslc::prover
