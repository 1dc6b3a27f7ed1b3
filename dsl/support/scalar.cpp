#include "dsl/support/scalar.hpp"

#include <array>

namespace dslc {
namespace {

struct ScalarRow {
    std::string_view name;
    std::size_t size;
};

constexpr std::array<ScalarRow, 13> scalar_rows{{
    {"bool", 1},
    {"i8", 1},
    {"i16", 2},
    {"i32", 4},
    {"i64", 8},
    {"u8", 1},
    {"u16", 2},
    {"u32", 4},
    {"u64", 8},
    {"f32", 4},
    {"f64", 8},
    {"f16", 2},
    {"bf16", 2},
}};

} // namespace

std::string_view to_string(ScalarType type) { return scalar_rows.at(static_cast<std::size_t>(type)).name; }

std::size_t size_of(ScalarType type) { return scalar_rows.at(static_cast<std::size_t>(type)).size; }

Int128 lowest_of(ScalarType type) { return is_signed(type) ? -highest_of(type) - 1 : 0; }

Int128 highest_of(ScalarType type) {
    if (type == ScalarType::boolean) return 1;
    return UINT64_MAX >> (64 - 8 * size_of(type) + (is_signed(type) ? 1 : 0));
}

Int128 wrap_to(Int128 value, ScalarType type) {
    if (type == ScalarType::boolean) return value != 0 ? 1 : 0;
    const std::size_t spare_bits = 64 - 8 * size_of(type);
    const std::uint64_t high = static_cast<std::uint64_t>(value) << spare_bits;
    return is_signed(type) ? Int128{static_cast<std::int64_t>(high) >> spare_bits}
                           : Int128{high >> spare_bits};
}

std::string decimal(Int128 value) {
    std::string digits;
    for (Int128 rest = value; rest != 0 || digits.empty(); rest /= 10) {
        const auto digit = static_cast<int>(rest % 10);
        digits.insert(0, 1, static_cast<char>('0' + (digit < 0 ? -digit : digit)));
    }
    return value < 0 ? "-" + digits : digits;
}

} // namespace dslc
