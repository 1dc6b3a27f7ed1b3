// Making values: folding, canonical forms and numbering. builder_control.cpp has the control flow.
#include "dsl/ir/builder.hpp"

#include <utility>

namespace dslc::ir {
namespace {

bool sign_matters(Op op) {
    switch (op) {
    case Op::multiply_high:
    case Op::multiply_wide:
    case Op::divide:
    case Op::remainder:
    case Op::ceil_divide:
    case Op::min:
    case Op::max:
    case Op::shift_right:
    case Op::less:
    case Op::less_equal:
    case Op::extend:
    case Op::int_to_float: return true;
    default: return false;
    }
}

/// Gives one computation one spelling, and records what the operands' ranges prove.
void normalize_flags(Inst& inst, Type from, std::span<const Range> ranges) {
    if (inst.op == Op::float_to_int) return;
    const bool is_unsigned = inst.has(flag::is_unsigned) && is_integer(from) && sign_matters(inst.op) &&
                             !std::ranges::all_of(ranges, &Range::is_non_negative);
    const bool is_exact = inst.op >= Op::add && inst.op <= Op::multiply && is_integer(from) &&
                          (inst.has(flag::no_overflow) || never_overflows(inst, ranges[0], ranges[1]));
    inst.flags = (is_unsigned ? flag::is_unsigned : 0) | (is_exact ? flag::no_overflow : 0);
}

} // namespace

Builder::Builder(const Context& context, std::size_t expected_size)
    : function_(context), constants_(expected_size / 8), numbered_(expected_size / 2) {
    function_.reserve(expected_size + expected_size / 2);
}

// All instructions come through here and `numbered`, and the compiler would not inline what they call.
[[gnu::flatten]] Value Builder::append(const Inst& inst, std::span<const Value> operands, Range range) {
    const Value value = function_.append(inst, operands, range);
    function_[value].origin = origin_;
    return value;
}

Value Builder::constant(Type type, Bits bits) {
    bits = canonical(type, static_cast<std::uint64_t>(bits));
    // Unrolling asks for the same few counters and offsets over and over.
    Value& recent = recent_constants_[(static_cast<std::size_t>(bits) * 3 + static_cast<std::size_t>(type)) %
                                      recent_constants_.size()];
    if (function_[recent].imm == bits && function_[recent].type == type) return recent;
    const Inst inst{.op = Op::constant, .type = type, .imm = bits};
    recent = constants_.find_or_note(function_, inst, {});
    if (recent == function_.last()) append(inst, {}, {bits, bits});
    return recent;
}

[[gnu::flatten]] Value Builder::numbered(const Inst& inst, std::span<const Value> operands, Range range) {
    const Value value = numbered_.find_or_note(function_, inst, operands);
    if (value == function_.last()) return append(inst, operands, range);
    return inst.type == Type::pred ? decided(value) : value;
}

Value Builder::make(Inst inst, std::span<const Value> operands) {
    if (!reachable_) return inst.type == Type::none ? Value::none : constant(inst.type, 0);
    inst.link = Value::none;
    if (is_pure(inst.op)) return make_pure(inst, operands);
    if (has_effect(inst.op, effect::ordered)) note_write(Space::generic);
    if (is_access(inst.op)) return make_access(inst, operands);
    if (inst.op == Op::check) return make_check(inst, operands);
    return append(inst, operands, everything(inst.type));
}

void Builder::put_in_order(Op op, std::span<Value> operands) const {
    if (info(op).trait != Trait::commutes) return;
    const auto rank = [&](Value value) { return std::pair(function_[value].op == Op::constant, value); };
    if (rank(operands[1]) < rank(operands[0])) std::swap(operands[0], operands[1]);
}

[[gnu::flatten]] Value Builder::make_as_is(const Inst& inst, std::span<Value> operands, Range range) {
    if (!reachable_) return constant(inst.type, 0);
    put_in_order(inst.op, operands);
    return numbered(inst, operands, range);
}

Value Builder::make_pure(Inst inst, std::span<const Value> operands) {
    std::array<Value, 3> values{};
    std::array<Range, 3> ranges{};
    const std::size_t count = operands.size();
    for (std::size_t number = 0; number < values.size(); ++number)
        if (number < count) values[number] = operands[number];
    put_in_order(inst.op, values);
    for (std::size_t number = 0; number < count; ++number) ranges[number] = range(values[number]);

    const Type from = type_of(values[0]);
    // The bulk of an unrolled kernel, and nothing simplifies it.
    if (inst.op == Op::fma && !ranges[0].is_single())
        return numbered({inst.op, inst.type}, {values.data(), count}, {});
    // The counters of unrolled loops come next.
    if (count == 2 && is_integer(from) && ranges[0].is_single() && ranges[1].is_single())
        if (const std::optional<Bits> folded =
                fold(inst, from, std::array{ranges[0].lowest, ranges[1].lowest}))
            return constant(inst.type, *folded);
    normalize_flags(inst, from, {ranges.data(), count});
    const Range result = range_of(function_.context(), inst, from, {ranges.data(), count});
    if (result.is_single()) return constant(inst.type, result.lowest);
    const Value simpler = count > 0 ? simplify(*this, inst, {values.data(), count}) : Value::none;
    return simpler != Value::none ? simpler : numbered(inst, {values.data(), count}, result);
}

std::optional<Bits> Builder::read_table(const Inst& load, Value address) const {
    if (load.space != Space::constant || function_[address].op != Op::symbol) return std::nullopt;
    const auto& bytes = function_.context().tables[static_cast<std::size_t>(function_[address].imm)].bytes;
    if (load.imm < 0 || static_cast<std::size_t>(load.imm) + size_of(load.scalar) > bytes.size())
        return std::nullopt;
    return read_scalar(load.scalar, &bytes[static_cast<std::size_t>(load.imm)]);
}

Value Builder::make_access(Inst inst, std::span<const Value> operands) {
    std::array<Value, 5> values{};
    std::ranges::copy(operands, values.begin());
    Value& address = values[0];
    // PTX has no atomics on local or constant memory; a generic address at least assembles.
    const Space known = function_[address].space;
    if (inst.space == Space::generic && function_[address].op == Op::to_generic &&
        (known <= Space::shared || inst.op == Op::load || (inst.op == Op::store && known == Space::local))) {
        inst.space = known;
        address = operand(address, 0);
    }
    if (function_[address].op == Op::add || function_[address].op == Op::pointer_add) {
        constexpr Range near{-(Bits{1} << 30), Bits{1} << 30};
        const std::optional<Bits> step = constant_value(operand(address, 1));
        if (step && Range{*step, *step}.lies_within(near) && Range{inst.imm, inst.imm}.lies_within(near) &&
            inst.imm + *step <= everything(Type::i32).highest) {
            inst.imm += *step;
            address = operand(address, 0);
        }
    }

    const std::span<const Value> all(values.data(), operands.size());
    if (inst.op == Op::store) memory_.note_store(inst, function_.last());
    if (inst.op != Op::load || inst.kind > 1 || inst.has(flag::kept))
        return append(inst, all, range_of(inst.scalar));
    if (const std::optional<Bits> entry = read_table(inst, address)) return constant(inst.type, *entry);
    if (const Value stored = memory_.forwarded(function_, inst, address); stored != Value::none)
        return stored;
    if (!inst.has(flag::read_only)) inst.link = memory_.version(inst);
    return numbered(inst, all, range_of(inst.scalar));
}

void Builder::load(Inst inst, Value address, Values& lanes) {
    const Type type = register_type(inst.scalar);
    inst.op = Op::load;
    inst.type = inst.kind == 1 ? type : Type::none;
    const Value access = make(inst, {address});
    if (inst.kind == 1) return lanes.push_back(access);
    for (std::size_t number = 0; number < inst.kind; ++number)
        lanes.push_back(result_of(access, number, type, range_of(inst.scalar)));
}

Value Builder::result_of(Value several, std::size_t number, Type type, Range range) {
    if (!reachable_) return constant(type, 0);
    return append({.op = Op::result, .type = type, .imm = static_cast<Bits>(number), .link = several}, {},
                  range);
}

Values Builder::make_several(const Inst& inst, std::span<const Value> operands, std::span<const Type> types) {
    const Value several = make(inst, operands);
    Values results;
    for (const Type type : types)
        results.push_back(result_of(several, results.size(), type, everything(type)));
    return results;
}

Value Builder::with_lane(Value word, ScalarType type, Bits byte, Value scalar) {
    if (size_of(type) == 2) {
        const Value other = lane(word, ScalarType::u16, 2 - byte);
        return byte == 0 ? binary(Op::pack, scalar, other) : binary(Op::pack, other, scalar);
    }
    // Each digit of the selector names the byte that goes there, and the scalar's first is number 4.
    return make({Op::permute_bytes, Type::i32}, {word, scalar, i32(0x3210 + ((4 - byte) << (4 * byte)))});
}

Value Builder::make_check(const Inst& inst, std::span<const Value> operands) {
    const Range holds = range(operands[0]);
    if (holds.lowest == 1) return Value::none;
    const Value check = append(inst, operands, {});
    assume(operands[0], true);
    return check;
}

Value Builder::resize(Value a, Type to, Flags flags) {
    return type_of(a) == to ? a : convert(to == Type::i64 ? Op::extend : Op::truncate, to, a, flags);
}

Value Builder::to_generic(Space space, Value address) {
    return space == Space::generic
               ? address
               : make({.op = Op::to_generic, .type = Type::i64, .space = space}, {address});
}

Value Builder::from_generic(Space space, Value pointer) {
    return space == Space::generic
               ? pointer
               : make({.op = Op::from_generic, .type = address_type(space), .space = space}, {pointer});
}

} // namespace dslc::ir
