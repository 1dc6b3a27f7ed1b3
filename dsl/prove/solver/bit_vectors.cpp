// The encoding in bit-vectors.
#include "dsl/prove/solver/encoding.hpp"

#include "dsl/support/format.hpp"

namespace dslc::prover {
namespace {

constexpr int most_bits = 120;

/// With the sign.
int width_of(Term term) { return term->range.bits() + 1; }

std::string literal(Int128 value, int width) {
    return formatted("(_ bv{} {})", decimal(floor_modulo(value, two_to(width))), width);
}

/// Changes the width of a signed number. Narrowing keeps the low bits.
std::string resized(const std::string& text, int from, int to) {
    if (to == from) return text;
    return to > from ? formatted("((_ sign_extend {}) {})", to - from, text)
                     : formatted("((_ extract {} 0) {})", to - 1, text);
}

std::string at_width(Term term, int width) {
    return term.is_constant() ? literal(term->number, width) : resized(name_of(term), width_of(term), width);
}

std::string applied(std::string_view name, const TermList& operands, int width) {
    return formatted("({} {})", name, joined(operands, " ", [&](Term one) { return at_width(one, width); }));
}

/// The low bits of a sum need only the low bits of its parts.
std::string sum_text(Term sum, int width) {
    std::string text = literal(sum->number, width);
    for (std::size_t number = 0; number < sum->operands.size(); ++number) {
        const Int128 coefficient = sum->coefficients[number];
        text = formatted("({} {} (bvmul {} {}))", coefficient < 0 ? "bvsub" : "bvadd", text,
                         literal(magnitude(coefficient), width), at_width(sum[number], width));
    }
    return text;
}

std::string division_text(Term node) {
    const int width = std::max(width_of(node[0]), width_of(node[1]));
    const std::string a = at_width(node[0], width);
    std::string b = at_width(node[1], width);
    if (node[1]->range.lowest < 1) b = formatted("(ite (bvslt {0} {1}) {1} {0})", b, literal(1, width));
    const bool is_quotient = node.is(Kind::quotient);
    std::string text;
    if (const Int128 divisor = node[1]->number; node[1].is_constant() && (divisor & (divisor - 1)) == 0)
        text = is_quotient ? formatted("(bvashr {} {})", a, literal(bits_for(divisor) - 1, width))
                           : formatted("(bvand {} {})", a, literal(divisor - 1, width));
    else if (node[0]->range.lowest >= 0)
        text = formatted("({} {} {})", is_quotient ? "bvudiv" : "bvurem", a, b);
    else if (is_quotient)
        text = formatted("(ite (bvslt {0} {2}) (bvnot (bvudiv (bvnot {0}) {1})) (bvudiv {0} {1}))", a, b,
                         literal(0, width));
    else
        text = formatted("(bvsmod {} {})", a, b);
    return resized(text, width, width_of(node));
}

std::string expression_for(Term node) {
    const int width = width_of(node);
    switch (node->kind) {
    case Kind::sum: return sum_text(node, width);
    case Kind::product: return applied("bvmul", node->operands, width);
    case Kind::quotient:
    case Kind::modulo: return division_text(node);
    case Kind::minimum:
        return formatted("(ite {} {} {})",
                         applied("bvsle", node->operands, std::max(width_of(node[0]), width_of(node[1]))),
                         at_width(node[0], width), at_width(node[1], width));
    case Kind::bit_and: return applied("bvand", node->operands, width);
    case Kind::bit_or: return applied("bvor", node->operands, width);
    case Kind::bit_xor: return applied("bvxor", node->operands, width);
    case Kind::choice:
        return formatted("(ite {} {} {})", name_of(node[0]), at_width(node[1], width),
                         at_width(node[2], width));
    case Kind::truth: return node.is_true() ? "true" : "false";
    case Kind::at_most_zero:
        return formatted("(bvsle {} {})", name_of(node[0]), literal(0, width_of(node[0])));
    case Kind::is_zero: return formatted("(= {} {})", name_of(node[0]), literal(0, width_of(node[0])));
    case Kind::negation: return formatted("(not {})", name_of(node[0]));
    case Kind::conjunction: return formatted("(and {})", joined(node->operands, " ", name_of));
    case Kind::unknown: break;
    }
    return name_of(node);
}

} // namespace

std::optional<Encoding> as_bit_vectors(Term formula) {
    Encoding result;
    std::string bindings;
    std::size_t count = 0;
    for (const Term node : nodes_of({&formula, 1})) {
        const int width = width_of(node);
        if (width > most_bits) return std::nullopt;
        if (node.is(Kind::unknown)) {
            result.unknowns.push_back(node);
            result.text += formatted(
                "(declare-const {0} (_ BitVec {1}))(assert (and (bvsle {2} {0}) (bvsle {0} {3})))\n",
                name_of(node), width, literal(node->range.lowest, width),
                literal(node->range.highest, width));
        } else if (!node.is_constant()) {
            bindings += formatted("(let (({} {}))\n", name_of(node), expression_for(node));
            ++count;
        }
    }
    result.text += formatted("(assert {}{}{})\n", bindings, name_of(formula), std::string(count, ')'));
    return result;
}

} // namespace dslc::prover
