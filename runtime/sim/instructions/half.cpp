// f16 and bf16, alone and in pairs. An operation widens its halves to f32, runs the f32 row, and narrows the
// result. That rounds a sum or a product twice, which is harmless: f32 has more than twice a half's digits.
#include "runtime/sim/instructions/half.hpp"

#include "runtime/sim/code/decoder.hpp"
#include "runtime/sim/instructions/lanewise.hpp"

#include <algorithm>

namespace dslc::sim {
namespace {
namespace halves {

constexpr u16 sign_bit = 0x8000;

enum class Direction : u8 { nearest, zero, down, up };

constexpr u32 f16_bias_gap = (127 - 15) << 23; ///< Between the exponent of an f32 and that of an f16.

f32 widen(u16 bits, ScalarType format) {
    if (format == ScalarType::bf16) return std::bit_cast<f32>(u32{bits} << 16);
    const u32 magnitude = bits & 0x7fffU;
    const f32 size =
        magnitude < 0x400
            ? static_cast<f32>(magnitude) * 0x1p-24F
            : std::bit_cast<f32>((magnitude << 13) + (magnitude < 0x7c00 ? 1 : 2) * f16_bias_gap);
    return (bits & sign_bit) != 0 ? -size : size;
}

/// The nearest half, by rounding the bits. Nothing for a NaN, or outside the normal numbers of an f16.
std::optional<u16> quick_nearest(f32 value, ScalarType format) {
    const u32 bits = std::bit_cast<u32>(value);
    const auto without_last = [](u32 number, u32 count) {
        return (number + lanes_below(count - 1) + (number >> count & 1)) >> count;
    };
    if (format == ScalarType::bf16 && !std::isnan(value)) return static_cast<u16>(without_last(bits, 16));
    if (std::abs(value) >= 0x1p-14F && std::abs(value) < 0x1p16F)
        return static_cast<u16>(without_last((bits & 0x7fffffff) - f16_bias_gap, 13) |
                                (bits >> 16 & sign_bit));
    return std::nullopt;
}

/// A long double holds every value of every source type, so this rounds once.
template <class From>
u16 narrow(From source, ScalarType format, Direction direction) {
    if constexpr (std::same_as<From, f32>)
        if (const auto quick = quick_nearest(source, format); quick && direction == Direction::nearest)
            return *quick;
    const auto value = static_cast<long double>(source);
    const u16 nearest = half_bits(format, value);
    if (direction == Direction::nearest) return nearest;
    const long double excess = std::abs(half_value(format, nearest)) - std::abs(value);
    const bool grows = direction == (value < 0 ? Direction::down : Direction::up);
    return static_cast<u16>(grows && excess < 0 ? nearest + 1 : !grows && excess > 0 ? nearest - 1 : nearest);
}

/// An inexact sum gets an odd last bit, so that it is never taken for a tie when it is narrowed.
f64 fused_to_odd(f32 a, f32 b, f32 c) {
    const f64 product = f64{a} * b;
    const f64 sum = product + c;
    const f64 part_of_c = sum - product;
    const f64 lost = (product - (sum - part_of_c)) + (c - part_of_c);
    if (!std::isfinite(sum) || lost == 0 || std::bit_cast<u64>(sum) % 2 == 1) return sum;
    return std::nextafter(sum, std::copysign(HUGE_VAL, lost));
}

u16 flush(u16 bits, ScalarType format) {
    const u16 exponent_bits = format == ScalarType::f16 ? 0x7c00 : 0x7f80;
    return (bits & exponent_bits) == 0 ? bits & sign_bit : bits;
}

u16 saturate(u16 bits, ScalarType format) {
    const f32 value = widen(bits, format);
    return value > 1 ? half_bits(format, 1) : value > 0 ? bits : 0;
}

u16 rectify(u16 bits, ScalarType) { return (bits & sign_bit) != 0 ? 0 : bits; }

u16 keep_finite(u16 bits, ScalarType format) { return std::isinf(widen(bits, format)) ? bits - 1 : bits; }

u32 pair_up(u16 low, u16 high) { return u32{high} << 16 | low; }

struct HalfType {
    ScalarType format = ScalarType::f16;
    std::size_t count = 1;
};

std::optional<HalfType> half_type_named(std::string_view name) {
    const bool is_pair = name.ends_with("x2");
    if (is_pair) name.remove_suffix(2);
    if (name != "f16" && name != "bf16") return std::nullopt;
    return HalfType{name == "f16" ? ScalarType::f16 : ScalarType::bf16, is_pair ? 2U : 1U};
}

/// Decodes one statement into steps, each of which leaves its result in a register of its own.
class Steps {
public:
    explicit Steps(Decoder& decoder)
        : decoder_(decoder), direction_(take_direction()), flushes_(decoder.take("ftz")),
          keeps_finite_(decoder.take("satfinite")), clamp_(decoder.take_one_of({"sat", "relu"})) {}

    /// `cvt.rn.f16x2.f32 d, high, low`, and `cvt` between one half and any scalar.
    void conversion() {
        const std::string_view to_whole = decoder_.take_one_of({"rni", "rzi", "rmi", "rpi"});
        const std::string_view to = decoder_.take_next(), from = decoder_.take_next();
        const std::optional<HalfType> narrow_type = half_type_named(to);
        const std::size_t count = narrow_type ? narrow_type->count : 1;
        decoder_.expect_operands(1 + count);

        const std::string wide(half_type_named(from) ? "f32" : from);
        std::vector<Register> results;
        for (std::size_t at = count; at > 0; --at) {
            Register value = converted_source(at, from);
            if (!to_whole.empty()) {
                const std::string whole(narrow_type ? "f32" : to);
                value = step("cvt." + std::string(to_whole) + '.' + whole + ".f32", {value});
            } else if (!narrow_type) {
                value = step("cvt." + std::string(to) + ".f32", {value});
            }
            results.push_back(narrow_type ? narrowed(value, wide, narrow_type->format) : value);
        }
        if (!narrow_type && !clamp_.empty() && to.starts_with('f'))
            results[0] = step("saturate." + std::string(to), {results[0]});
        finish(results);
    }

    void arithmetic() {
        const HalfType type = take_half_type();
        const bool fuses = decoder_.name() == "fma";
        const LanewiseRow& row = row_named(std::string(fuses ? "fma.odd" : decoder_.name()) + rest_for_f32());
        if (row.types[0].kind != ptx::Type::Kind::floating) decoder_.reject();
        decoder_.expect_operands(row.types.size());

        std::vector<Register> results;
        for (std::size_t part = 0; part < type.count; ++part) {
            const Register half = narrowed(apply(row, type, part), fuses ? "f64" : "f32", type.format);
            results.push_back(flushes_ ? on_half<flush>(half, type.format) : half);
        }
        finish(results);
    }

    /// `setp.lt.and.f16x2 p|q, a, b, c` gives p for the low halves, and q for the high ones.
    void comparison() {
        const HalfType type = take_half_type();
        const std::string logic(decoder_.take_one_of({"and", "or", "xor"}));
        const LanewiseRow& row = row_named("setp" + rest_for_f32());
        decoder_.expect_operands(logic.empty() ? 3 : 4);
        const auto results = Decoder::elements_of(decoder_.operand(0));
        if (results.size() != type.count) decoder_.reject("it gives one predicate for each half");

        std::vector<Register> tests;
        for (std::size_t part = 0; part < type.count; ++part) {
            const Register test = apply(row, type, part);
            tests.push_back(
                logic.empty() ? test : step(logic + ".pred", {test, decoder_.source(3, predicate_type)}));
        }
        for (std::size_t part = 0; part < type.count; ++part)
            decoder_.emit_row("copy.b64", {decoder_.destination(results[part]), tests[part]});
    }

private:
    Direction take_direction() {
        const std::string_view name = decoder_.take_one_of({"rn", "rz", "rm", "rp"});
        return name == "rz"   ? Direction::zero
               : name == "rm" ? Direction::down
               : name == "rp" ? Direction::up
                              : Direction::nearest;
    }

    HalfType take_half_type() {
        const auto type = half_type_named(decoder_.take_one_of({"f16", "f16x2", "bf16", "bf16x2"}));
        if (!type) decoder_.reject();
        return *type;
    }

    std::string rest_for_f32() { return decoder_.take_rest() + ".f32"; }

    const LanewiseRow& row_named(const std::string& opcode) const {
        const LanewiseRow* row = instruction_table().find_lanewise(opcode);
        if (row == nullptr) decoder_.reject();
        return *row;
    }

    Register step(const LanewiseRow& row, std::vector<Register> operands) {
        operands.insert(operands.begin(), decoder_.scratch());
        decoder_.compute(row.run, operands);
        return operands[0];
    }
    Register step(const std::string& opcode, std::vector<Register> operands) {
        return step(row_named(opcode), std::move(operands));
    }

    template <auto function>
    Register on_half(Register half, ScalarType format) {
        return step(row_of<function>, {half, decoder_.constant(to_bits(format))});
    }

    /// Runs an f32 row on the low or the high halves of the statement's operands.
    Register apply(const LanewiseRow& row, HalfType type, std::size_t part) {
        std::vector<Register> operands;
        for (std::size_t at = 1; at < row.types.size(); ++at) {
            Register half = decoder_.source(at, word_type);
            if (part == 1) half = step("shr.b32", {half, decoder_.constant(16)});
            if (flushes_) half = on_half<flush>(half, type.format);
            operands.push_back(on_half<widen>(half, type.format));
        }
        return step(row, operands);
    }

    /// In a conversion, `.ftz` applies to f32 values alone.
    Register converted_source(std::size_t at, std::string_view type_name) {
        const std::optional<ptx::Type> type = ptx::type_named(type_name);
        const std::optional<HalfType> half = half_type_named(type_name);
        if (!type || (half && half->count > 1)) decoder_.reject();
        Register value = decoder_.source(at, *type);
        if (half) value = on_half<widen>(value, half->format);
        return flushes_ && (half || type_name == "f32") ? step("flush.f32", {value}) : value;
    }

    Register narrowed(Register value, const std::string& type, ScalarType format) {
        Register half = step("narrow." + type, {value, decoder_.constant(to_bits(format)),
                                                decoder_.constant(to_bits(direction_))});
        if (keeps_finite_) half = on_half<keep_finite>(half, format);
        if (clamp_.empty()) return half;
        return clamp_ == "sat" ? on_half<saturate>(half, format) : on_half<rectify>(half, format);
    }

    /// The destination is written last, since it may be a source too.
    void finish(const std::vector<Register>& parts) {
        const Register result = parts.size() == 1 ? parts[0] : step(row_of<pair_up>, parts);
        decoder_.emit_row("copy.b64", {decoder_.destination(0), result});
    }

    Decoder& decoder_;
    Direction direction_;
    bool flushes_, keeps_finite_;
    std::string_view clamp_;
};

template <class... From>
void add_narrowing_rows(InstructionTable& table) {
    (table.add("narrow", name_of<From>(), row_of<narrow<From>>), ...);
}

} // namespace halves
} // namespace

bool names_half_type(const Decoder& decoder) {
    return std::ranges::any_of(
        decoder.modifiers(), [](std::string_view name) { return halves::half_type_named(name).has_value(); });
}

void decode_half_operation(Decoder& decoder) {
    halves::Steps steps(decoder);
    if (decoder.name() == "cvt") return steps.conversion();
    if (decoder.name() == "setp") return steps.comparison();
    steps.arithmetic();
}

void add_half_rows(InstructionTable& table) {
    // Steps of other instructions.
    halves::add_narrowing_rows<s8, s16, s32, s64, u8, u16, u32, u64, f32, f64>(table);
    table.add("fma.odd", "f32", row_of<halves::fused_to_odd>);
}

} // namespace dslc::sim
