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

/// Adds the values that a term can have, and says whether they are few.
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
    const Interval range = term->range;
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
        if (common.empty()) return;
        std::ranges::set_difference(a->operands, common, std::back_inserter(only_a), Term::Order());
        std::ranges::set_difference(b->operands, common, std::back_inserter(only_b), Term::Order());
        Terms& terms = a.terms();
        const Term stride = product_of(terms, common);
        const Term x = product_of(terms, only_a);
        state_order(stride, x, product_of(terms, only_b), a, b);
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
    TermList remainders_; ///< By constants.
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
