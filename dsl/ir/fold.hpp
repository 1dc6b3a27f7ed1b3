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

/// A shortcut to `fold` for the counters and indices of unrolled loops: integers from 0 to 2^31 - 1, for
/// which neither width nor sign matters. The result is not yet canonical. It is none for anything else.
constexpr std::optional<Bits> fold_indices(Op op, Type from, Bits a, Bits b) {
    if (!is_integer(from) || static_cast<std::uint64_t>(a | b) >> 31 != 0) return std::nullopt;
    const auto left = static_cast<std::uint32_t>(a);
    const auto right = static_cast<std::uint32_t>(b);
    switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide:
    case Op::remainder:
        if (b == 0) return std::nullopt;
        return op == Op::divide ? left / right : left % right;
    case Op::bit_and: return a & b;
    case Op::shift_right: return a >> std::min<Bits>(b, 31);
    case Op::equal: return a == b;
    case Op::less: return a < b;
    default: return std::nullopt;
    }
}

} // namespace dslc::ir
