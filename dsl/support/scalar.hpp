// Facts about scalar types, and small integer helpers.
#pragma once

#include <dslc/types.hpp>

#include <cstdint>

namespace dslc {

/// Wide enough for the exact sum or difference of any two integers of the language.
__extension__ using Int128 = __int128;

constexpr bool is_half(ScalarType type) { return type == ScalarType::f16 || type == ScalarType::bf16; }
/// f32 or f64, which the host and the registers have types for. A half travels as its bits.
constexpr bool is_float(ScalarType type) { return type == ScalarType::f32 || type == ScalarType::f64; }
constexpr bool is_signed(ScalarType type) { return type >= ScalarType::i8 && type <= ScalarType::i64; }
constexpr bool is_unsigned(ScalarType type) { return type >= ScalarType::u8 && type <= ScalarType::u64; }
constexpr bool is_integer(ScalarType type) { return is_signed(type) || is_unsigned(type); }

/// The range of an integer type or of bool.
Int128 lowest_of(ScalarType type);
Int128 highest_of(ScalarType type);
inline bool fits(Int128 value, ScalarType type) {
    return value >= lowest_of(type) && value <= highest_of(type);
}

/// What converting to an integer type or bool gives: integers wrap, and bool asks for non-zero.
Int128 wrap_to(Int128 value, ScalarType type);

std::string decimal(Int128 value);

template <class T>
constexpr T align_up(T value, T alignment) {
    return (value + alignment - 1) / alignment * alignment;
}

} // namespace dslc
