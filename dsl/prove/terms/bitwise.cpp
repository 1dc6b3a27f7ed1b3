// Bitwise operations. As much of each as can be is turned into arithmetic, which solvers find far easier.
#include "dsl/prove/terms/terms.hpp"

namespace dslc::prover {
namespace {

constexpr int most_fields = 6;

Int128 combine_bits(Kind kind, Int128 a, Int128 b) {
    return kind == Kind::bit_and ? a & b : kind == Kind::bit_or ? a | b : a ^ b;
}

int trailing_zeros(Int128 value) { return bits_for(value & -value) - 1; }

/// How many low bits of a term that is not the constant 0 are always zero.
int low_zeros(Term term) {
    const Linear sum = Linear::of(term);
    return trailing_zeros(common_divisor(sum.divisor(), sum.constant));
}

int fields_in(Int128 mask) {
    int fields = 0;
    for (Int128 starts = mask & ~(mask << 1); starts != 0; starts &= starts - 1) ++fields;
    return fields;
}

/// `a & mask`, as a sum with a term for each run of ones in the mask.
Term masked(Term a, Int128 mask) {
    if (a->range.lowest >= 0 && a->range.is_bounded()) mask &= two_to(a->range.bits()) - 1;
    Term sum = a.terms().constant(0);
    while (mask != 0) {
        const int first = trailing_zeros(mask);
        const Term field = quotient(a, two_to(first));
        const Int128 above = ~(mask >> first);
        if (above == 0) return sum + field * two_to(first);
        const int length = trailing_zeros(above);
        sum = sum + modulo(field, two_to(length)) * two_to(first);
        mask &= -two_to(first + length);
    }
    return sum;
}

Term with_constant(Kind kind, Term a, Int128 mask) {
    if (kind == Kind::bit_and) return masked(a, mask);
    const Term with_ones = masked(a, ~mask) + mask;
    return kind == Kind::bit_or ? with_ones : with_ones - masked(a, mask);
}

Term bitwise_node(Kind kind, Term a, Term b) {
    if (Term::Order()(b, a)) std::swap(a, b);
    const Interval first = a->range;
    const Interval second = b->range;
    Interval range;
    if (first.is_bounded() && second.is_bounded()) {
        const Int128 size = two_to(std::max(first.bits(), second.bits()));
        range = Interval{first.lowest >= 0 && second.lowest >= 0 ? 0 : -size, size - 1}.saturated();
    }
    for (const Interval one : {first, second})
        if (kind == Kind::bit_and && one.lowest >= 0) range = {0, std::min(range.highest, one.highest)};
    return a.terms().intern({.kind = kind, .operands = {a, b}, .range = range});
}

} // namespace

Term bitwise(Kind kind, Term a, Term b) {
    Terms& terms = a.terms();
    if (a.is_constant()) std::swap(a, b);
    if (a.is_constant()) return terms.constant(combine_bits(kind, a->number, b->number));
    if (a == b) return kind == Kind::bit_xor ? terms.constant(0) : a;
    if (b.is_constant() && fields_in(b->number) <= most_fields) return with_constant(kind, a, b->number);

    // Bits that only one side can have are set apart.
    const auto alone = [&](Term part) { return kind == Kind::bit_and ? terms.constant(0) : part; };
    for (int side = 0; side < 2; ++side, std::swap(a, b)) {
        if (const Int128 unit = two_to(low_zeros(b)); unit > 1)
            return bitwise(kind, quotient(a, unit), quotient(b, unit)) * unit + alone(modulo(a, unit));
        if (b->range.lowest < 0 || b->range.bits() > 10) continue;
        if (const Int128 size = two_to(b->range.bits()); !a->range.lies_within({0, size - 1}))
            return alone(quotient(a, size) * size) + bitwise(kind, modulo(a, size), b);
    }
    return bitwise_node(kind, a, b);
}

} // namespace dslc::prover
