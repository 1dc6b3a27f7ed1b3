// The encoding in integer arithmetic.
#include "dsl/prove/solver/encoding.hpp"

#include "dsl/support/format.hpp"

namespace dslc::prover {
namespace {

/// A bitwise operation on numbers of at most this many bits is spelled out.
constexpr int most_spelled_bits = 10;

std::string numeral(Int128 value) { return value < 0 ? "(- " + decimal(-value) + ")" : decimal(value); }

class IntegerEncoder {
public:
    IntegerEncoder(Term formula, Detail detail) : terms_(formula.terms()), detail_(detail), roots_{formula} {}

    Encoding run() && {
        // The definitions hold more divisions, and those more products.
        TermSet defined;
        TermList nodes;
        for (std::size_t known = 0; known != roots_.size();) {
            known = roots_.size();
            nodes = nodes_of(roots_);
            for (const Term node : nodes)
                if (defined.insert(node).second) define(node);
        }
        const TermList lemmas = product_lemmas(nodes);
        roots_.insert(roots_.end(), lemmas.begin(), lemmas.end());
        for (const Term node : nodes_of(roots_)) write(node);
        std::erase_if(roots_, [](Term root) { return !root->is_boolean(); });
        result_.text += formatted("(assert {}(and true {}{}){})\n", bindings_, facts_,
                                  joined(roots_, " ", [](Term root) { return name_of(root); }),
                                  std::string(binding_count_, ')'));
        return std::move(result_);
    }

private:
    void define(Term node) {
        if (node.is(Kind::quotient) || node.is(Kind::modulo)) define_division(node);
        if (is_bitwise(node)) define_bitwise(node);
    }

    /// The solver gets a variable for each quotient, and a remainder is what that leaves.
    void define_division(Term node) {
        const Term divisor = node[1];
        const Term whole = node.is(Kind::quotient) ? node : quotient(node[0], divisor);
        const Term multiple = whole * divisor;
        const Term rest = node[0] - multiple;
        const Term is_positive = divisor >= 1;
        if (node.is(Kind::modulo)) remainders_.emplace(node, choice(is_positive, rest, terms_.constant(0)));
        roots_.insert(roots_.end(), {rest, node.is(Kind::modulo) ? remainders_.at(node) : node});
        // As terms, these bounds might seem to follow from the intervals that they are to establish.
        const std::string bounds = formatted("(and (<= 0 {0}) (< {0} {1}))", text_of(rest), text_of(divisor));
        facts_ += is_positive.is_true() ? bounds
                                        : formatted("(ite (<= 1 {}) {} (= {} {}))", text_of(divisor), bounds,
                                                    text_of(whole), text_of(node[0]));
        roots_.push_back(whole);
        if (!divisor.is_constant() && node.is(Kind::quotient)) relate_quotients(node);
    }

    /// x / (a * b) is x / a / b, which is how a flat index is taken apart.
    void relate_quotients(Term node) {
        for (const Term earlier : quotients_)
            for (const auto& [small, large] : {std::pair(earlier, node), std::pair(node, earlier)}) {
                if (small[0] != large[0] || !large[1].is(Kind::product)) continue;
                TermList factors = large[1]->operands;
                const auto found = std::ranges::find(factors, small[1]);
                if (found == factors.end()) continue;
                factors.erase(found);
                Term rest = terms_.constant(1);
                for (const Term factor : factors) rest = rest * factor;
                roots_.push_back(implies(small[1] >= 1 && rest >= 1, equal(large, quotient(small, rest))));
            }
        quotients_.push_back(node);
    }

    void define_bitwise(Term node) {
        const Term a = node[0];
        const Term b = node[1];
        const Interval both = either(a->range, b->range);
        if (detail_ != Detail::coarse && both.lowest >= 0 && both.bits() <= most_spelled_bits) {
            Term sum = terms_.constant(0);
            for (int bit = 0; bit < both.bits(); ++bit) {
                const Term in_a = modulo(quotient(a, two_to(bit)), 2) >= 1;
                const Term in_b = modulo(quotient(b, two_to(bit)), 2) >= 1;
                const Term is_set = node.is(Kind::bit_and)  ? in_a && in_b
                                    : node.is(Kind::bit_or) ? in_a || in_b
                                                            : !equal(in_a, in_b);
                sum = sum + as_number(is_set) * two_to(bit);
            }
            return roots_.push_back(equal(node, sum));
        }
        result_.is_exact = false;
        if (node.is(Kind::bit_and)) {
            for (const Term one : {a, b}) roots_.push_back(implies(one >= 0, node >= 0 && node <= one));
            return;
        }
        const Term least = node.is(Kind::bit_or) ? maximum(a, b) : absolute(a - b);
        roots_.push_back(implies(a >= 0 && b >= 0, least <= node && node <= a + b));
    }

    static std::string text_of(Term term) {
        return term.is_constant() ? numeral(term->number) : name_of(term);
    }

    void declare(Term node) {
        result_.text += formatted("(declare-const {} Int)", name_of(node));
        if (node->range.lowest > -infinity)
            facts_ += formatted("(<= {} {}) ", numeral(node->range.lowest), name_of(node));
        if (node->range.highest < infinity)
            facts_ += formatted("(<= {} {}) ", name_of(node), numeral(node->range.highest));
    }

    void bind(Term node, const std::string& expression) {
        bindings_ += formatted("(let (({} {}))\n", name_of(node), expression);
        ++binding_count_;
    }

    void write(Term node) {
        const auto call = [&](std::string_view name) {
            return formatted("({} {})", name, joined(node->operands, " ", text_of));
        };
        switch (node->kind) {
        case Kind::sum: {
            if (node.is_constant()) return;
            std::string sum = "(+ " + numeral(node->number);
            for (std::size_t number = 0; number < node->operands.size(); ++number)
                sum += formatted(" (* {} {})", numeral(node->coefficients[number]), name_of(node[number]));
            return bind(node, sum + ")");
        }
        case Kind::unknown: result_.unknowns.push_back(node); return declare(node);
        case Kind::product:
            if (detail_ == Detail::products)
                facts_ += formatted("(= {} {}) ", name_of(node), call("*"));
            else
                result_.is_exact = false;
            return declare(node);
        case Kind::modulo:
            if (const auto rest = remainders_.find(node); rest != remainders_.end())
                facts_ += formatted("(= {} {}) ", name_of(node), text_of(rest->second));
            return declare(node);
        case Kind::quotient:
        case Kind::bit_and:
        case Kind::bit_or:
        case Kind::bit_xor: return declare(node);
        case Kind::minimum:
            return bind(node, formatted("(ite {} {} {})", call("<="), text_of(node[0]), text_of(node[1])));
        case Kind::choice: return bind(node, call("ite"));
        case Kind::truth: return bind(node, node.is_true() ? "true" : "false");
        case Kind::at_most_zero: return bind(node, formatted("(<= {} 0)", text_of(node[0])));
        case Kind::is_zero: return bind(node, formatted("(= {} 0)", text_of(node[0])));
        case Kind::negation: return bind(node, call("not"));
        case Kind::conjunction: return bind(node, call("and"));
        }
    }

    Terms& terms_;
    Detail detail_;
    TermList roots_; ///< What is asserted, and the integers that `facts_` names.
    std::unordered_map<Term, Term, Term::Hash> remainders_;
    TermList quotients_; ///< By variables.
    std::string bindings_;
    std::size_t binding_count_ = 0;
    std::string facts_;
    Encoding result_;
};

} // namespace

std::string name_of(Term term) { return formatted("t{}", term->id); }

Encoding as_integers(Term formula, Detail detail) { return IntegerEncoder(formula, detail).run(); }

} // namespace dslc::prover
