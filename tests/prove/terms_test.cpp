// The prover's terms and their encodings, against plain arithmetic on random expressions.
#include "dsl/prove/solver/solver.hpp"

#include <gtest/gtest.h>

#include <random>

namespace dslc::prover {
namespace {

/// A term, and what it should be for the chosen values of its variables.
struct Sample {
    Term term;
    Int128 value;
};

class Sampler {
public:
    explicit Sampler(unsigned seed) : random_(seed) {
        constexpr std::array<Interval, 7> ranges{
            {{0, 1}, {0, 31}, {0, 255}, {1, 40}, {-9, 9}, {-300, -2}, {0, 1'000'000}}};
        for (int count = 0; count < 3; ++count) {
            const Interval range = ranges.at(below(ranges.size()));
            const Int128 inside =
                range.lowest + below(static_cast<std::size_t>(range.highest - range.lowest + 1));
            const std::array values{range.lowest, range.highest, inside, inside};
            variables.push_back({terms.variable(range, Variance{1} << count), values.at(below(4))});
            model[variables.back().term] = variables.back().value;
        }
        numbers = variables;
    }

    /// Earlier results are used again, so that the rules for digits of one number come into play.
    Sample number() {
        const Sample made = combine(operand(), operand());
        if (made.term->range.bits() < 40) numbers.push_back(made);
        return made;
    }

    Sample condition(int depth = 2) {
        if (depth == 0) {
            const Sample a = operand();
            const Sample b = operand();
            const Sample made = below(3) == 0 ? Sample{equal(a.term, b.term), a.value == b.value}
                                              : Sample{a.term <= b.term, a.value <= b.value};
            if (conditions_.size() < 4) conditions_.push_back(made);
            return conditions_[below(conditions_.size())];
        }
        const Sample a = condition(depth - 1);
        const Sample b = condition(static_cast<int>(below(static_cast<std::size_t>(depth))));
        switch (below(4)) {
        case 0: return {a.term && b.term, a.value & b.value};
        case 1: return {a.term || b.term, a.value | b.value};
        case 2: return b.value != 0 ? Sample{relative_to(a.term, b.term), a.value} : a;
        default: return {!a.term, 1 - a.value};
        }
    }

    Terms terms;
    std::vector<Sample> variables;
    std::vector<Sample> numbers;
    Model model;

private:
    std::size_t below(std::size_t count) { return random_() % count; }

    Sample operand() {
        constexpr std::array constants{0, 1, 2, 3, 4, 6, 7, 8, 16, 31, 32, 48, 96, 128, 0x155, -1, -4, -33};
        if (below(3) != 0) return numbers[below(numbers.size())];
        const Int128 value = constants.at(below(constants.size()));
        return {terms.constant(value), value};
    }

    Sample combine(Sample a, Sample b) {
        const Int128 divisor = std::max<Int128>(b.value, 1);
        switch (below(18)) {
        case 0: return {a.term - b.term, a.value - b.value};
        case 1:
        case 2: return {a.term * b.term, a.value * b.value};
        case 3: return {quotient(a.term, b.term), floor_divide(a.value, divisor)};
        case 4: return {modulo(a.term, b.term), floor_modulo(a.value, divisor)};
        case 5: return b.value == 0 ? a : Sample{truncated_quotient(a.term, b.term), a.value / b.value};
        case 6: return b.value == 0 ? a : Sample{truncated_remainder(a.term, b.term), a.value % b.value};
        case 7: return {minimum(a.term, b.term), std::min(a.value, b.value)};
        case 8: return {absolute(a.term), magnitude(a.value)};
        case 9: return {bitwise(Kind::bit_and, a.term, b.term), a.value & b.value};
        case 10: return {bitwise(Kind::bit_or, a.term, b.term), a.value | b.value};
        case 11: return {bitwise(Kind::bit_xor, a.term, b.term), a.value ^ b.value};
        case 12: return {wrapped(a.term, Interval::of_signed(8)), wrap_to(a.value, ScalarType::i8)};
        case 13:
            return {power_of_two(a.term, 6), two_to(static_cast<int>(std::clamp<Int128>(a.value, 0, 6)))};
        case 15:
            return {quotient(a.term, b.term) + as_number(modulo(a.term, b.term) >= 1),
                    -floor_divide(-a.value, divisor)};
        case 14: {
            const Sample test = condition();
            return {choice(test.term, a.term, b.term), test.value != 0 ? a.value : b.value};
        }
        default: return {a.term + b.term, a.value + b.value};
        }
    }

    std::mt19937 random_;
    std::vector<Sample> conditions_;
};

TEST(Terms, KeepTheirValuesAndIntervalsThroughEverySimplification) {
    for (unsigned seed = 0; seed < 1500; ++seed) {
        Sampler sampler(seed);
        Substitution to_values;
        for (const Sample& variable : sampler.variables)
            to_values.set(variable.term, sampler.terms.constant(variable.value));
        for (int step = 0; step < 14; ++step) {
            const Sample sample = step % 5 == 4 ? sampler.condition(3) : sampler.number();
            const bool is_right = value_in(sampler.model, sample.term) == sample.value &&
                                  Interval{sample.value, sample.value}.lies_within(sample.term->range) &&
                                  to_values(sample.term)->number == sample.value;
            ASSERT_TRUE(is_right) << "seed " << seed << ": " << to_string(sample.term) << " should be "
                                  << decimal(sample.value);
        }
    }
}

TEST(Terms, JoinTheDigitsOfOneNumber) {
    Terms terms;
    const Term thread = terms.variable({0, 255});
    EXPECT_EQ(quotient(thread, 32) * 32 + modulo(thread, 32), thread);
    EXPECT_EQ(quotient(quotient(thread, 32) * 32 + modulo(thread + 1, 32), 32), quotient(thread, 32));
    EXPECT_TRUE((bitwise(Kind::bit_xor, modulo(thread, 32), terms.constant(16)) < 32).is_true());
}

TEST(Terms, GiveUpOnNumbersThatTheyCannotHold) {
    Terms terms;
    EXPECT_THROW(terms.variable({0, 9}) * two_to(70) * two_to(70), OutOfReach);
}

/// Every encoding must keep every model: one that lost any could prove what is false.
TEST(Encodings, HaveTheModelsOfTheirFormulas) {
    Z3Process z3("", [] { return true; });
    ASSERT_EQ(z3.problem(), "");
    for (unsigned seed = 0; seed < 150; ++seed) {
        Sampler sampler(seed);
        TermList truths;
        for (int step = 0; step < 10; ++step) {
            const Sample sample = sampler.number();
            truths.push_back(equal(sample.term, sample.value));
        }
        for (const Sample& variable : sampler.variables)
            truths.push_back(equal(variable.term, variable.value));
        const Term formula = all_of(sampler.terms, truths);
        for (const std::optional<Encoding>& encoding :
             {std::optional(as_integers(formula, Detail::coarse)),
              std::optional(as_integers(formula, Detail::bits)), as_bit_vectors(formula)}) {
            if (!encoding) continue;
            EXPECT_EQ(z3.run("(push)" + encoding->text + "(check-sat)(pop)", std::chrono::minutes(1),
                             [] { return true; }),
                      "sat\n")
                << "seed " << seed << ": " << to_string(formula);
        }
    }
}

TEST(Solver, TellsRowsOfAnyLengthApart) {
    Terms terms;
    Solver solver("", [] { return true; });
    const auto size = [&] { return terms.variable(Interval::of_unsigned(31)); };
    const Term n = size(), row = size(), column = size(), other_row = size(), other_column = size();
    const Term collide = equal(row * n + column, other_row * n + other_column) && !equal(row, other_row);
    EXPECT_TRUE(solver.decide(column < n && other_column < n, collide, 3).is_impossible());

    const Answer answer = solver.decide(column <= n && other_column < n, collide, 3);
    ASSERT_TRUE(answer.is_possible());
    EXPECT_TRUE(value_in(answer.model, equal(column, n)) == 1);
}

} // namespace
} // namespace dslc::prover
