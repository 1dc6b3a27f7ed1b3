// What a solver must be told of functions and products that it sees only as variables.
#include "dsl/prove/solver/encoding.hpp"

#include <iterator>
#include <map>
#include <set>

namespace dslc::prover {
namespace {

constexpr std::size_t most_congruences = 2000;
constexpr std::size_t most_products = 48;
constexpr std::size_t most_cases = 40;
constexpr std::size_t most_ratios = 3;
constexpr Int128 most_gaps = 16;

/// Adds the values that a term is likely to have, and says whether they are few.
bool collect_values(Term term, std::set<Int128>& values) {
    const Linear sum = Linear::of(term);
    if (sum.parts.size() == 1 && sum.parts[0].atom.is(Kind::choice)) {
        std::set<Int128> inner;
        if (!collect_values(sum.parts[0].atom[1], inner) || !collect_values(sum.parts[0].atom[2], inner))
            return false;
        for (const Int128 value : inner) values.insert(value * sum.parts[0].coefficient + sum.constant);
        return values.size() <= most_cases;
    }
    const Int128 step = std::max<Int128>(sum.divisor(), 1);
    Interval range = term->range;
    if (term.is(Kind::minimum) && range.highest > 0)
        range.lowest = std::max<Int128>(range.lowest, 0); // A count.
    if (!range.is_bounded() || (range.highest - range.lowest) / step >= static_cast<Int128>(most_cases))
        return false;
    for (Int128 value = range.lowest; value <= range.highest; value += step) values.insert(value);
    return values.size() <= most_cases;
}

class ProductLemmas {
public:
    explicit ProductLemmas(const TermList& nodes) {
        for (const Term node : nodes) {
            note(node);
            for (std::size_t part = 0; part < node->coefficients.size(); ++part)
                if (node[part].is(Kind::product))
                    scales_[node[part]].insert(magnitude(node->coefficients[part]));
            if (node.is(Kind::modulo) && node[1].is_constant()) remainders_.push_back(node);
        }
    }

    TermList run() && {
        for (std::size_t next = 0; next < products_.size() && next < most_products; ++next) {
            const Term product = products_[next];
            state_bounds(product);
            for (std::size_t earlier = 0; earlier < next; ++earlier) compare(product, products_[earlier]);
        }
        return std::move(lemmas_);
    }

private:
    void note(Term term) {
        if (term.is(Kind::product) && seen_.insert(term).second) products_.push_back(term);
    }

    Term product_of(Terms& terms, const TermList& factors) {
        Term product = terms.constant(1);
        for (const Term factor : factors) product = product * factor;
        note(product);
        return product;
    }

    /// For each way to see the product as x * y: the signs, what divides it, McCormick's envelope, and the
    /// cases of a small x.
    void state_bounds(Term product) {
        bool has_cases = false;
        for (std::size_t number = 0; number < product->operands.size(); ++number) {
            TermList others = product->operands;
            others.erase(others.begin() + static_cast<std::ptrdiff_t>(number));
            const Term x = product[number];
            const Term y = product_of(product.terms(), others);
            state_order(y, x, x.terms().constant(0), product, x.terms().constant(0));
            state_order(y, x, x.terms().constant(1), product, y);
            for (const Term remainder : remainders_)
                if (remainder[0] == x)
                    lemmas_.push_back(implies(equal(remainder, 0),
                                              equal(product, quotient(x, remainder[1]) * y * remainder[1])));
            if (x->range.bits() + y->range.bits() > 100) continue;
            for (const Int128 a : {x->range.lowest, x->range.highest})
                for (const Int128 b : {y->range.lowest, y->range.highest}) {
                    const Term plane = y * a + x * b - a * b;
                    const bool is_below = (a == x->range.lowest) == (b == y->range.lowest);
                    lemmas_.push_back(is_below ? plane <= product : product <= plane);
                }
            if (std::set<Int128> values; !has_cases && collect_values(x, values)) {
                for (const Int128 value : values)
                    lemmas_.push_back(implies(equal(x, value), equal(product, y * value)));
                has_cases = true;
            }
        }
    }

    /// Two products that have factors in common are ordered as their other factors are.
    void compare(Term a, Term b) {
        TermList common, only_a, only_b;
        std::ranges::set_intersection(a->operands, b->operands, std::back_inserter(common), Term::Order());
        if (common.empty() && a->operands.size() == 2 && b->operands.size() == 2) {
            const auto are_alike = [&](std::size_t first) {
                return equal(a[0], b[first]) && equal(a[1], b[1 - first]);
            };
            lemmas_.push_back(implies(are_alike(0) || are_alike(1), equal(a, b)));
        }
        if (common.empty()) return;
        std::ranges::set_difference(a->operands, common, std::back_inserter(only_a), Term::Order());
        std::ranges::set_difference(b->operands, common, std::back_inserter(only_b), Term::Order());
        Terms& terms = a.terms();
        const Term stride = product_of(terms, common);
        const Term x = product_of(terms, only_a);
        const Term y = product_of(terms, only_b);
        state_order(stride, x, y, a, b);
        for (const auto& [of_a, of_b] : ratios(a, b)) {
            if (x.is(Kind::product)) scales_[x].insert(of_a);
            if (y.is(Kind::product)) scales_[y].insert(of_b);
            state_order(stride, x * of_a, y * of_b, a * of_a, b * of_b);
            // As where the last of some groups of rows is short.
            for (Int128 gap = -std::min(of_b, most_gaps); gap <= std::min(of_a, most_gaps); ++gap)
                lemmas_.push_back(
                    implies(equal(x * of_a + gap, y * of_b), equal(a * of_a + stride * gap, b * of_b)));
        }
    }

    /// The other proportions in which two products stand in sums.
    std::set<std::pair<Int128, Int128>> ratios(Term a, Term b) {
        std::set<std::pair<Int128, Int128>> found;
        for (const Term product : {a, b}) scales_[product].insert(1);
        for (const Int128 of_a : scales_[a])
            for (const Int128 of_b : scales_[b])
                if (const Int128 unit = common_divisor(of_a, of_b);
                    of_a != of_b && found.size() < most_ratios && bits_for(of_a | of_b) < 20)
                    found.emplace(of_a / unit, of_b / unit);
        return found;
    }

    /// `a` is `x * stride`, and `b` is `y * stride`.
    void state_order(Term stride, Term x, Term y, Term a, Term b) {
        if (const Term gap = x - y; gap.is_constant()) return lemmas_.push_back(equal(a - b, stride * gap));
        lemmas_.push_back(implies(equal(x, y), equal(a, b)));
        for (int side = 0; side < 2; ++side, std::swap(x, y), std::swap(a, b)) {
            lemmas_.push_back(implies(stride >= 0 && x < y, a + stride <= b));
            lemmas_.push_back(implies(stride <= 0 && x < y, b <= a + stride));
            lemmas_.push_back(implies(equal(x + 1, y), equal(a + stride, b)));
        }
    }

    TermList products_;
    TermList remainders_;                                           ///< By constants.
    std::unordered_map<Term, std::set<Int128>, Term::Hash> scales_; ///< The coefficients of each product.
    TermSet seen_;
    TermList lemmas_;
};

} // namespace

TermList product_lemmas(const TermList& nodes) { return ProductLemmas(nodes).run(); }

Term with_congruence(Term formula) {
    TermList parts{formula};
    TermSet seen;
    std::map<const Symbol*, TermList> applications;
    for (std::size_t next = 0; next < parts.size() && parts.size() < most_congruences; ++next) {
        for (const Term application : unknowns_in(parts[next])) {
            if (application->operands.empty() || !seen.insert(application).second) continue;
            TermList& earlier = applications[application->symbol];
            for (const Term other : earlier) {
                TermList same;
                for (std::size_t number = 0; number < other->operands.size(); ++number)
                    same.push_back(equal(application[number], other[number]));
                parts.push_back(implies(all_of(formula.terms(), std::move(same)), equal(application, other)));
            }
            earlier.push_back(application);
        }
    }
    return all_of(formula.terms(), std::move(parts));
}

} // namespace dslc::prover
