// The table of scalar types, and the rules of integer faults that every part of the compiler shares.
#include "dsl/support/integer_faults.hpp"

#include <gtest/gtest.h>

namespace dslc {
namespace {

TEST(ScalarTable, KeepsThePublicValuesAndFindsEachByName) {
    constexpr std::array released{"bool", "i8",  "i16", "i32", "i64", "u8",  "u16",
                                  "u32",  "u64", "f32", "f64", "f16", "bf16"};
    for (std::size_t value = 0; value < released.size(); ++value)
        EXPECT_EQ(scalar_named(released.at(value)), static_cast<ScalarType>(value)) << released.at(value);
    EXPECT_EQ(scalar_named("float"), std::nullopt);
}

TEST(ScalarTable, AFloatsFieldsFillItsBytes) {
    for (const ScalarInfo& row : scalar_table)
        EXPECT_EQ(row.exponent_bits + row.fraction_bits, is_any_float(row.type) ? 8 * row.size - 1 : 0)
            << row.name;
}

TEST(IntegerFaults, FollowTheLanguage) {
    struct Case {
        Hazard hazard;
        ScalarType type;
        Int128 a, b;
        IntegerFault expected;
    };
    const std::vector<Case> cases{
        {Hazard::sum, ScalarType::i32, INT32_MAX, 0, IntegerFault::none},
        {Hazard::sum, ScalarType::i32, INT32_MAX, 1, IntegerFault::overflow},
        {Hazard::sum, ScalarType::u32, UINT32_MAX, 1, IntegerFault::none},
        {Hazard::sum, ScalarType::i8, 127, 1, IntegerFault::none},
        {Hazard::difference, ScalarType::i64, INT64_MIN, 1, IntegerFault::overflow},
        {Hazard::product, ScalarType::i64, INT64_MIN, INT64_MIN, IntegerFault::overflow},
        {Hazard::product, ScalarType::u64, UINT64_MAX, UINT64_MAX, IntegerFault::none},
        {Hazard::negation, ScalarType::i32, INT32_MIN, 0, IntegerFault::overflow},
        {Hazard::negation, ScalarType::u32, 0, 0, IntegerFault::none},
        {Hazard::division, ScalarType::u32, 1, 0, IntegerFault::divide_by_zero},
        {Hazard::division, ScalarType::i32, INT32_MIN, -1, IntegerFault::overflow},
        {Hazard::division, ScalarType::i64, INT32_MIN, -1, IntegerFault::none},
        {Hazard::division, ScalarType::f32, 1, 0, IntegerFault::none},
        {Hazard::shift, ScalarType::i32, -1, 31, IntegerFault::none},
        {Hazard::shift, ScalarType::u32, 1, 32, IntegerFault::bad_shift},
        {Hazard::shift, ScalarType::i64, 1, -1, IntegerFault::bad_shift},
    };
    for (const Case& one : cases)
        EXPECT_EQ(integer_fault(one.hazard, one.type, one.a, one.b), one.expected)
            << "case " << &one - cases.data();
}

} // namespace
} // namespace dslc
