// Arithmetic and conversions on single scalars, with the language's rules for each type.
#include "dsl/lower/lowering.hpp"

namespace dslc::lower {
namespace {

using ir::Type;

bool is_narrow(ScalarType type) { return is_integer(type) && size_of(type) < 4; }

Value narrowed(ir::Builder& builder, Value value, ScalarType type) {
    return is_narrow(type) ? builder.make({.op = Op::narrow, .type = Type::i32, .scalar = type}, {value})
                           : value;
}

} // namespace

Value Lowering::arithmetic(Op op, std::span<const Typed> operands) {
    const ScalarType type = operands[0].type;
    std::array<Value, 3> scalars{};
    std::ranges::transform(operands, scalars.begin(), &Typed::value);
    if (op == Op::shift_left || op == Op::shift_right) scalars[1] = b_.resize(scalars[1], Type::i32);

    const bool counts = op == Op::count_ones || op == Op::leading_zeros;
    const Type result = ir::is_comparison(op) ? Type::pred : counts ? Type::i32 : ir::register_type(type);
    const Value exact = b_.make({op, result, is_signed(type) ? ir::flag::no_overflow : sign_flag(type)},
                                std::span(scalars).first(operands.size()));
    // Only vectors compute in narrow types.
    return result == Type::i32 ? narrowed(b_, exact, type) : exact;
}

Value Lowering::widen(Typed integer, Type to) {
    return b_.resize(integer.value, to, sign_flag(integer.type));
}

Value Lowering::convert(Typed from, ScalarType to) {
    const Type source = ir::register_type(from.type);
    const Type target = ir::register_type(to);
    if (from.type == to) return from.value;
    if (target == Type::pred) return b_.binary(Op::not_equal, from.value, 0);
    if (source == Type::pred)
        return b_.select(from.value, is_float(to) ? b_.real(target, 1) : b_.constant(target, 1),
                         b_.constant(target, 0));
    if (is_float(to))
        return b_.convert(is_float(from.type) ? Op::resize_float : Op::int_to_float, target, from.value,
                          sign_flag(from.type));
    if (!is_float(from.type)) return narrowed(b_, widen(from, target), to);

    Value whole =
        b_.convert(Op::float_to_int, target, from.value, is_narrow(to) ? ir::Flags{} : sign_flag(to));
    // The hardware turns NaN into 0 only from f32 to 32 bits.
    if (source == Type::f64 || target == Type::i64)
        whole = b_.select(b_.binary(Op::equal, from.value, from.value), whole, b_.constant(target, 0));
    if (!is_narrow(to)) return whole;
    const ir::Range range = ir::range_of(to);
    return b_.binary(Op::min, b_.binary(Op::max, whole, range.lowest), range.highest);
}

/// The bytes of some scalars, little-endian, in 32-bit words.
Values Lowering::to_words(std::span<const Value> lanes, ScalarType type) {
    const auto bits = static_cast<ir::Bits>(8 * size_of(type));
    Values words;
    ir::Bits position = 0;
    for (Value lane : lanes) {
        if (type == ScalarType::boolean) lane = convert({lane, type}, ScalarType::u8);
        if (is_float(type)) lane = b_.convert(Op::bit_cast, bits == 64 ? Type::i64 : Type::i32, lane);
        if (bits < 32)
            lane = b_.binary(Op::shift_left, b_.binary(Op::bit_and, lane, (ir::Bits{1} << bits) - 1),
                             position % 32);
        if (position % 32 == 0)
            words.push_back(b_.resize(lane, Type::i32));
        else
            words.back() = b_.binary(Op::bit_or, words.back(), lane);
        if (bits == 64)
            words.push_back(
                b_.resize(b_.binary(Op::shift_right, lane, 32, ir::flag::is_unsigned), Type::i32));
        position += bits;
    }
    return words;
}

Values Lowering::from_words(std::span<const Value> words, ScalarType type, std::size_t count) {
    const std::size_t bits = 8 * size_of(type);
    const auto word = [&](std::size_t number) {
        return b_.resize(words[number], bits == 64 ? Type::i64 : Type::i32, ir::flag::is_unsigned);
    };
    Values lanes;
    for (std::size_t position = 0; lanes.size() < count; position += bits) {
        Value lane = b_.binary(Op::shift_right, word(position / 32), static_cast<ir::Bits>(position % 32),
                               ir::flag::is_unsigned);
        if (bits == 64)
            lane = b_.binary(Op::bit_or, lane, b_.binary(Op::shift_left, word(position / 32 + 1), 32));
        if (is_float(type)) lane = b_.convert(Op::bit_cast, ir::register_type(type), lane);
        lanes.push_back(type == ScalarType::boolean ? b_.binary(Op::not_equal, lane, 0)
                                                    : narrowed(b_, lane, type));
    }
    return lanes;
}

} // namespace dslc::lower
