// Computes operations on constants, exactly as the GPU does. The checker and the builder both fold with this.
//
// A constant is held in 64 bits: a pred as 0 or 1, an i32 extended by its top bit, a float as its own bits.
#pragma once

#include "dsl/ir/function.hpp"

#include <optional>

namespace dslc::ir {

using Bits = std::int64_t;

/// Brings any 64 bits into the form above.
constexpr Bits canonical(Type type, std::uint64_t bits) {
    if (type == Type::pred) return static_cast<Bits>(bits & 1);
    if (type == Type::i32) return static_cast<std::int32_t>(bits);
    return static_cast<Bits>(type == Type::f32 ? bits & 0xffffffffU : bits);
}

constexpr std::uint64_t as_unsigned(Type type, Bits bits) {
    return type == Type::i32 ? static_cast<std::uint32_t>(bits) : static_cast<std::uint64_t>(bits);
}

double float_value(Type type, Bits bits);
Bits float_bits(Type type, double value);

/// The value that the little-endian bytes of a scalar have in a register.
Bits read_scalar(ScalarType scalar, const std::uint8_t* bytes);

/// The result of a pure instruction whose first operand has type `from`. There is none where the hardware's
/// answer is unspecified, as for a division by zero.
std::optional<Bits> fold(const Inst& inst, Type from, std::span<const Bits> operands);

} // namespace dslc::ir
