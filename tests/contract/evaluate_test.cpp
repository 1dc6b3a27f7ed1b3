// Launch expressions follow the language's arithmetic.
#include "builders.hpp"
#include "dsl/contract/launch/evaluate.hpp"

#include <gtest/gtest.h>

namespace dslc::contract::build {
namespace {

using enum ScalarType;

std::string outcome(const Expr& expr, const Bindings& bindings = {}) {
    constexpr std::array failures{"", "unknown", "overflow", "divide-by-zero", "bad shift"};
    const Evaluation result = evaluate(expr, bindings);
    return result.ok() ? decimal(result.value) : failures.at(static_cast<std::size_t>(result.status));
}

TEST(Evaluate, BinaryOperationsFollowTheLanguage) {
    struct Row {
        ExprOp op;
        ScalarType type;
        std::int64_t a, b;
        const char* expected;
    };
    const std::vector<Row> rows{
        {ExprOp::add, i32, INT32_MAX - 1, 1, "2147483647"},
        {ExprOp::add, i32, INT32_MAX, 1, "overflow"},
        {ExprOp::add, u32, UINT32_MAX, 2, "1"},
        {ExprOp::subtract, i64, INT64_MIN, 1, "overflow"},
        {ExprOp::subtract, u64, 0, 1, "18446744073709551615"},
        {ExprOp::multiply, i32, 239674, 8961, "overflow"},
        {ExprOp::multiply, i64, 239674, -8961, "-2147718714"},
        {ExprOp::multiply, u64, -1, -1, "1"},
        {ExprOp::divide, i32, -7, 2, "-3"},
        {ExprOp::divide, i32, INT32_MIN, -1, "overflow"},
        {ExprOp::divide, u32, 1, 0, "divide-by-zero"},
        {ExprOp::remainder, i32, -7, 2, "-1"},
        {ExprOp::remainder, i32, 7, 0, "divide-by-zero"},
        {ExprOp::ceil_div, i32, 7, 2, "4"},
        {ExprOp::ceil_div, i32, -7, 2, "-3"},
        {ExprOp::ceil_div, i32, -7, -2, "4"},
        {ExprOp::ceil_div, i32, 0, 256, "0"},
        {ExprOp::ceil_div, i32, INT32_MAX, 256, "8388608"},
        {ExprOp::shift_left, i32, 3, 31, "-2147483648"},
        {ExprOp::shift_left, u64, -1, 63, "9223372036854775808"},
        {ExprOp::shift_left, i32, 1, 32, "bad shift"},
        {ExprOp::shift_right, i32, -8, 1, "-4"},
        {ExprOp::shift_right, u32, -8, 1, "2147483644"},
        {ExprOp::shift_right, i64, 8, -1, "bad shift"},
        {ExprOp::bit_and, i32, -4, 7, "4"},
        {ExprOp::bit_or, i32, -4, 1, "-3"},
        {ExprOp::bit_xor, u32, -1, 1, "4294967294"},
        {ExprOp::min, i32, -1, 1, "-1"},
        {ExprOp::max, u64, -1, 1, "18446744073709551615"},
        {ExprOp::less, u64, -1, 1, "0"},
        {ExprOp::less_equal, i32, 1, 1, "1"},
        {ExprOp::equal, i32, 1, 2, "0"},
        {ExprOp::not_equal, i32, 1, 2, "1"},
    };
    for (const Row& row : rows)
        EXPECT_EQ(outcome(apply(row.op, {number(row.a, row.type), number(row.b, row.type)})), row.expected)
            << "row " << &row - rows.data();
}

TEST(Evaluate, UnaryOperationsFollowTheLanguage) {
    EXPECT_EQ(outcome(apply(ExprOp::negate, {number(INT32_MIN)})), "overflow");
    EXPECT_EQ(outcome(apply(ExprOp::negate, {number(1, u32)})), "4294967295");
    EXPECT_EQ(outcome(apply(ExprOp::abs, {number(-5)})), "5");
    EXPECT_EQ(outcome(apply(ExprOp::abs, {number(INT64_MIN, i64)})), "overflow");
    EXPECT_EQ(outcome(apply(ExprOp::bit_not, {number(0, u32)})), "4294967295");
    EXPECT_EQ(outcome(apply(ExprOp::bit_not, {number(1, boolean)})), "0");
    EXPECT_EQ(outcome({ExprOp::convert, i8, 0, {number(200)}}), "-56");
    EXPECT_EQ(outcome({ExprOp::convert, boolean, 0, {number(256)}}), "1");
}

TEST(Evaluate, SelectSkipsTheOtherBranch) {
    const Expr fails = apply(ExprOp::divide, {number(1), number(0)});
    EXPECT_EQ(outcome(apply(ExprOp::select, {number(1, boolean), number(5), fails})), "5");
    EXPECT_EQ(outcome(apply(ExprOp::select, {number(0, boolean), number(5), fails})), "divide-by-zero");
}

TEST(Evaluate, NamesComeFromTheBindings) {
    const std::array<std::optional<Int128>, 1> values{7};
    const Bindings all{.parameters = values, .block = Dim3{32, 8}, .grid = Dim3{1, 2, 3}, .sm_count = 132};
    const std::vector<std::pair<Expr, std::string>> names{{n().expr, "7"},
                                                          {{ExprOp::block_dim, i32, 1}, "8"},
                                                          {{ExprOp::grid_dim, i32, 2}, "3"},
                                                          {{ExprOp::sm_count}, "132"}};
    for (const auto& [name, value] : names) {
        EXPECT_EQ(outcome(name, all), value);
        EXPECT_EQ(outcome(apply(ExprOp::add, {number(1), name})), "unknown");
    }
}

} // namespace
} // namespace dslc::contract::build
