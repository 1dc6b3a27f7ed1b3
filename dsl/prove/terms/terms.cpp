// The store of nodes, and sums.
#include "dsl/prove/terms/terms.hpp"

#include "dsl/support/format.hpp"

#include <utility>

namespace dslc::prover {
namespace {

constexpr std::size_t most_nodes = 3'000'000;
/// Walks over terms recurse.
constexpr std::uint32_t deepest_term = 1500;

Int128 checked(Int128 value, bool has_overflowed) {
    if (has_overflowed || magnitude(value) >= infinity / 2)
        throw OutOfReach("its arithmetic makes numbers of more than 120 bits");
    return value;
}

Int128 exact_product(Int128 a, Int128 b) {
    Int128 product = 0;
    const bool has_overflowed = __builtin_mul_overflow(a, b, &product);
    return checked(product, has_overflowed);
}

Int128 exact_sum(Int128 a, Int128 b) { return checked(a + b, false); }

void collect_like_parts(std::vector<Linear::Part>& parts) {
    std::ranges::sort(parts, Term::Order(), &Linear::Part::atom);
    std::size_t kept = 0;
    for (const Linear::Part& part : parts) {
        if (kept > 0 && parts[kept - 1].atom == part.atom)
            parts[kept - 1].coefficient = exact_sum(parts[kept - 1].coefficient, part.coefficient);
        else
            parts[kept++] = part;
    }
    parts.resize(kept);
    std::erase_if(parts, [](const Linear::Part& part) { return part.coefficient == 0; });
}

/// Turns `x % d + d * (x / d)` back into x, and says whether it found such a pair.
bool join_digits(Linear& sum) {
    for (Linear::Part& low : sum.parts) {
        if (!low.atom.is(Kind::modulo) || !low.atom[1].is_constant()) continue;
        for (Linear::Part& high : sum.parts) {
            if (!high.atom.is(Kind::quotient) || high.atom->operands != low.atom->operands ||
                high.coefficient % low.coefficient != 0 ||
                high.coefficient / low.coefficient != low.atom[1]->number)
                continue;
            const Linear::Part whole{low.atom[0], low.coefficient};
            low.coefficient = high.coefficient = 0;
            sum.add(whole.atom, whole.coefficient);
            return true;
        }
    }
    return false;
}

/// Turns `x / d + (x % d > 0)` into `(x - 1) / d + 1`, so that a quotient that is rounded up has one form.
bool join_rounding(Linear& sum) {
    for (Linear::Part& carry : sum.parts) {
        const Term atom = carry.atom;
        if (!atom.is(Kind::choice) || !atom[1].is_constant() || atom[1]->number != 0 ||
            !atom[2].is_constant() || atom[2]->number != 1 ||
            !(atom[0].is(Kind::at_most_zero) || atom[0].is(Kind::is_zero)) || !atom[0][0].is(Kind::modulo))
            continue;
        const Term rest = atom[0][0];
        for (Linear::Part& whole : sum.parts) {
            if (!whole.atom.is(Kind::quotient) || whole.atom->operands != rest->operands ||
                whole.coefficient != carry.coefficient)
                continue;
            const Int128 scale = std::exchange(carry.coefficient, 0);
            whole.coefficient = 0;
            sum.add(quotient(rest[0] - 1, rest[1]) + 1, scale);
            return true;
        }
    }
    return false;
}

} // namespace

std::size_t Terms::ByContent::operator()(const Node* node) const {
    auto hash = static_cast<std::size_t>(node->kind) + std::hash<const Symbol*>()(node->symbol);
    const auto mix = [&](Int128 part) {
        hash = (hash ^ static_cast<std::size_t>(part) ^ static_cast<std::size_t>(part >> 61)) *
               0x9e3779b97f4a7c15U;
        hash ^= hash >> 29;
    };
    mix(node->number);
    for (const Term operand : node->operands) mix(operand->id);
    for (const Int128 coefficient : node->coefficients) mix(coefficient);
    return hash;
}

bool Terms::ByContent::operator()(const Node* a, const Node* b) const {
    return a->kind == b->kind && a->number == b->number && a->symbol == b->symbol &&
           a->operands == b->operands && a->coefficients == b->coefficients;
}

Term Terms::intern(Node node) {
    if (node.range.is_single() && !node.is_boolean() && !(node.kind == Kind::sum && node.operands.empty()))
        return constant(node.range.lowest);
    if (const auto found = known_.find(&node); found != known_.end()) return Term(*found);
    node.variance = node.symbol != nullptr ? node.symbol->variance : 0;
    for (const Term operand : node.operands) {
        node.variance |= operand->variance;
        node.depth = std::max(node.depth, operand->depth + 1);
    }
    if (nodes_.size() >= most_nodes || node.depth > deepest_term)
        throw OutOfReach("it is too large for a proof");
    node.id = static_cast<std::uint32_t>(nodes_.size());
    node.owner = this;
    return Term(*known_.insert(&nodes_.emplace_back(std::move(node))).first);
}

Term Terms::constant(Int128 value) {
    return intern({.number = checked(value, false), .range = {value, value}});
}

Term Terms::truth(bool value) { return intern({.kind = Kind::truth, .number = value ? 1 : 0}); }

const Symbol* Terms::symbol(Interval range, Variance variance) {
    return &symbols_.emplace_back(Symbol{range, variance});
}

Term Terms::apply(const Symbol* symbol, TermList arguments) {
    return intern(
        {.kind = Kind::unknown, .symbol = symbol, .operands = std::move(arguments), .range = symbol->range});
}

Linear Linear::of(Term term) {
    Linear sum;
    sum.add(term);
    return sum;
}

void Linear::add(Term term, Int128 factor) {
    if (!term.is(Kind::sum)) return parts.push_back({term, factor});
    constant = exact_sum(constant, exact_product(term->number, factor));
    for (std::size_t number = 0; number < term->operands.size(); ++number)
        parts.push_back({term[number], exact_product(term->coefficients[number], factor)});
}

Int128 Linear::divisor() const {
    Int128 common = 0;
    for (const Part& part : parts) common = common_divisor(common, part.coefficient);
    return common;
}

Term Linear::finish(Terms& terms) && {
    do collect_like_parts(parts);
    while (join_digits(*this) || join_rounding(*this));
    if (constant == 0 && parts.size() == 1 && parts[0].coefficient == 1) return parts[0].atom;
    Node node{.number = constant, .range = {constant, constant}};
    node.operands.reserve(parts.size());
    node.coefficients.reserve(parts.size());
    for (const Part& part : parts) {
        node.operands.push_back(part.atom);
        node.coefficients.push_back(part.coefficient);
        node.range = node.range + part.atom->range * Interval{part.coefficient, part.coefficient};
    }
    return terms.intern(std::move(node));
}

Term operator+(Term a, Term b) {
    Linear sum = Linear::of(a);
    sum.add(b);
    return std::move(sum).finish(a.terms());
}

Term operator-(Term a, Term b) {
    Linear sum = Linear::of(a);
    sum.add(b, -1);
    return std::move(sum).finish(a.terms());
}

Term operator+(Term a, Int128 b) { return b == 0 ? a : a + a.terms().constant(b); }

Term operator*(Term a, Int128 b) {
    if (b == 1) return a;
    Linear sum;
    sum.add(a, b);
    return std::move(sum).finish(a.terms());
}

std::string to_string(Term term) {
    const auto call = [&](std::string_view name) {
        return formatted("{}({})", name,
                         joined(term->operands, ", ", [](Term one) { return to_string(one); }));
    };
    switch (term->kind) {
    case Kind::sum: {
        std::string text = term->number != 0 || term.is_constant() ? decimal(term->number) : "";
        for (std::size_t number = 0; number < term->operands.size(); ++number)
            text += formatted("{}{}*{}", text.empty() ? "" : " + ", decimal(term->coefficients[number]),
                              to_string(term[number]));
        return text;
    }
    case Kind::unknown:
        return term->operands.empty() ? formatted("v{}", term->id) : formatted("f{}", term->id);
    case Kind::product: return call("product");
    case Kind::quotient: return call("div");
    case Kind::modulo: return call("mod");
    case Kind::minimum: return call("min");
    case Kind::bit_and: return call("bit_and");
    case Kind::bit_or: return call("bit_or");
    case Kind::bit_xor: return call("bit_xor");
    case Kind::choice: return call("if");
    case Kind::truth: return term.is_true() ? "true" : "false";
    case Kind::at_most_zero: return formatted("({} <= 0)", to_string(term[0]));
    case Kind::is_zero: return formatted("({} == 0)", to_string(term[0]));
    case Kind::negation: return "!" + to_string(term[0]);
    case Kind::conjunction: break;
    }
    return call("and");
}

} // namespace dslc::prover
