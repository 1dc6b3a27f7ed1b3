// cvt, between every pair of integer and float types.
#include "runtime/sim/instructions/lanewise.hpp"

#include <cmath>
#include <limits>

namespace dslc::sim {
namespace {
namespace conversion {

enum class Toward : u8 { nearest, zero, down, up };

template <Toward toward, class T>
T whole(T value) {
    switch (toward) {
    case Toward::nearest: return std::nearbyint(value);
    case Toward::zero: return std::trunc(value);
    case Toward::down: return std::floor(value);
    case Toward::up: return std::ceil(value);
    }
    return value;
}

/// Integers wrap, and a float result is rounded in the current direction.
template <class To, class From>
To cast(From value) {
    return static_cast<To>(value); // NOLINT(bugprone-signed-char-misuse): s8 is a number.
}

template <class To, class From>
To clamp(From value) {
    using Limits = std::numeric_limits<To>;
    if (std::cmp_less(value, Limits::min())) return Limits::min();
    return std::cmp_greater(value, Limits::max()) ? Limits::max() : cast<To>(value);
}

/// Saturates. A NaN gives 0, or only the top bit if either type has 64 bits.
template <class To, class From>
To to_integer(From whole_value) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(whole_value))
        return sizeof(From) == 8 || sizeof(To) == 8 ? static_cast<To>(u64{1} << (width_of<To> - 1)) : To{0};
    if (whole_value <= static_cast<From>(Limits::min())) return Limits::min();
    return whole_value >= static_cast<From>(Limits::max()) ? Limits::max() : static_cast<To>(whole_value);
}

template <Toward toward, class To, class From>
To rounded(From value) {
    if constexpr (std::integral<To>)
        return to_integer<To>(whole<toward>(value));
    else
        return whole<toward>(value);
}

/// Rounds an f32's bits to the ten of tf32's fraction, ties away from zero.
u32 to_tf32(u32 bits) {
    constexpr u32 dropped = 0x1fff;
    return (std::isfinite(std::bit_cast<f32>(bits)) ? bits + dropped / 2 + 1 : bits) & ~dropped;
}

template <class To, class From>
void add_pair(InstructionTable& table) {
    const std::string types = name_of<To>() + '.' + name_of<From>();
    [[maybe_unused]] constexpr bool is_common = sizeof(To) >= 4 && sizeof(From) >= 4 && std::integral<From> &&
                                                (std::integral<To> || sizeof(To) + sizeof(From) == 8);
    if constexpr (std::integral<From> || std::floating_point<To>)
        table.add("cvt", types, common_row<cast<To, From>, is_common>());
    if constexpr (std::integral<From> && std::integral<To>)
        table.add("cvt.sat", types, row_of<clamp<To, From>>);
    if constexpr (std::floating_point<From> && (std::integral<To> || std::same_as<To, From>)) {
        table.add("cvt.rni", types, row_of<rounded<Toward::nearest, To, From>>);
        table.add("cvt.rzi", types, row_of<rounded<Toward::zero, To, From>>);
        table.add("cvt.rmi", types, row_of<rounded<Toward::down, To, From>>);
        table.add("cvt.rpi", types, row_of<rounded<Toward::up, To, From>>);
    }
}

template <class To, class... From>
void add_pairs_to(InstructionTable& table) {
    (add_pair<To, From>(table), ...);
}

template <class... Types>
void add_all_pairs(InstructionTable& table) {
    (add_pairs_to<Types, Types...>(table), ...);
}

} // namespace conversion
} // namespace

void add_conversion_rows(InstructionTable& table) {
    conversion::add_all_pairs<s8, s16, s32, s64, u8, u16, u32, u64, f32, f64>(table);
    table.add("cvt.rna", "tf32.f32", row_of<conversion::to_tf32>);
}

} // namespace dslc::sim
