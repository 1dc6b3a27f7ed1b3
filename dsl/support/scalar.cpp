#include "dsl/support/scalar.hpp"

#include <algorithm>

namespace dslc {

static_assert(std::ranges::all_of(scalar_table,
                                  [](const ScalarInfo& row) { return &scalar_info(row.type) == &row; }),
              "each row must stand at the index of its type");

std::string_view to_string(ScalarType type) { return scalar_table.at(static_cast<std::size_t>(type)).name; }

std::size_t size_of(ScalarType type) { return scalar_table.at(static_cast<std::size_t>(type)).size; }

std::optional<ScalarType> scalar_named(std::string_view name) {
    for (const ScalarInfo& row : scalar_table)
        if (row.name == name) return row.type;
    return std::nullopt;
}

Int128 wrap_to(Int128 value, ScalarType type) {
    if (type == ScalarType::boolean) return value != 0 ? 1 : 0;
    const std::size_t spare_bits = 64 - 8 * std::size_t{scalar_info(type).size};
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
