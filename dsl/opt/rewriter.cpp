#include "dsl/opt/rewriter.hpp"

namespace dslc::opt {

Rewriter::Rewriter(const ir::Function& source, const ir::LiveCode& live, ir::Families visited,
                   std::size_t growth)
    : source_(source), live_(live), b_(source.context(), source.size() + growth), visited_(visited),
      images_(RawArray<Image>::zeroed(source.size())) {}

ir::Function Rewriter::run() {
    copy_range(ir::Function::first(), source_.last());
    return std::move(b_).finish();
}

[[gnu::noinline]] Value Rewriter::make_image(Value value) {
    Image& image = images_[index(value)];
    const ir::Inst& inst = source_[value];
    if (image.traits == trait::displaced)
        return b_.binary(Op::add, image.value, image.displacement, inst.flags);
    if (inst.op == Op::constant)
        image = {b_.constant(inst.type, ir::bits_of(inst)), 0,
                 trait::ready | trait::similar | trait::alike | trait::constant};
    return image.value;
}

Rewriter::Traits Rewriter::traits_of(Value old, Value value) const {
    constexpr Traits unchanged = trait::ready | trait::similar | trait::alike;
    const ir::Inst& before = source_[old];
    const ir::Inst& after = b_[value];
    if (after.op == Op::constant) return trait::ready | trait::constant;
    // A float has no range, and of the operations that give one, the rules look for only these two.
    if (ir::is_float(before.type))
        return after.op == before.op || (after.op != Op::negate && after.op != Op::bit_cast) ? unchanged
                                                                                             : trait::ready;
    if (b_.range(value) != source_.range(old)) return trait::ready;
    // What is known of a predicate depends on the branch that uses it.
    const Traits most = before.type == ir::Type::pred ? trait::ready | trait::similar : unchanged;
    // No rule looks into a load or a phi.
    if (!ir::is_pure(after.op)) return most;
    return ir::is_same_operation(before, after) ? trait::ready | trait::similar : trait::ready;
}

[[gnu::flatten]] void Rewriter::bind(Value old, Value value) {
    images_[index(old)] = {value, 0, traits_of(old, value)};
}

void Rewriter::visit(Value value) {
    if (ir::is_pure(source_[value].op))
        copy_pure(value);
    else
        copy(value, source_[value]);
}

void Rewriter::copy_ahead(Value value) {
    copy_pure(value);
    images_[index(value)].is_copied_ahead = true;
}

template <std::size_t Count>
void Rewriter::copy_pure(Value value, const ir::Inst& inst) {
    std::array<Value, Count> operands{};
    Traits shared = trait::alike | (Count == 2 ? trait::constant : 0);
    for (std::size_t number = 0; number != Count; ++number) {
        const Value old = source_.operand(value, number);
        const Image& image = images_[index(old)];
        if (image.traits == 0) make_image(old);
        operands[number] = image.value;
        shared &= image.traits;
    }
    if constexpr (Count == 2) {
        if ((shared & trait::constant) != 0) {
            const ir::Inst& left = b_[operands[0]];
            const std::optional<ir::Bits> bits =
                ir::fold_indices(inst.op, left.type, ir::bits_of(left), ir::bits_of(b_[operands[1]]));
            if (!bits) return copy_changed<Count>(value, inst);
            images_[index(value)] = {b_.constant(inst.type, *bits), 0, trait::ready | trait::constant};
            return;
        }
    }
    bool is_unchanged = (shared & trait::alike) != 0;
    // Some rules apply where the last two operands have become one value.
    if constexpr (Count >= 2) is_unchanged = is_unchanged && operands[Count - 2] != operands[Count - 1];
    if (!is_unchanged) return copy_changed<Count>(value, inst);
    if (inst.type == ir::Type::pred)
        return bind(value, b_.make_as_is(inst, operands, ir::everything(ir::Type::pred)));
    images_[index(value)] = {b_.make_as_is(inst, operands, source_.range(value)), 0,
                             trait::ready | trait::similar | trait::alike};
}

template <std::size_t Count>
void Rewriter::copy_changed(Value value, const ir::Inst& inst) {
    const auto image = [&](std::size_t number) -> const Image& {
        return images_[index(source_.operand(value, number))];
    };
    if (Count == 2 && inst.op == Op::add && inst.type == ir::Type::i32 &&
        (displace(value, image(0), image(1)) || displace(value, image(1), image(0))))
        return;
    std::array<Value, Count> operands{};
    Traits shared = trait::similar;
    for (std::size_t number = 0; number != Count; ++number) {
        operands[number] = map(source_.operand(value, number));
        shared &= image(number).traits;
    }
    const Value copied = b_.make_pure(inst, operands);
    Traits traits = traits_of(value, copied);
    const auto is_given = [&](Value operand) {
        return std::ranges::any_of(operands, [&](Value given) { return given == operand; });
    };
    if ((traits & shared) != 0 && inst.type != ir::Type::pred && ir::is_pure(b_[copied].op) &&
        std::ranges::all_of(b_.function().operands(copied), is_given))
        traits |= trait::alike;
    images_[index(value)] = {copied, 0, traits};
}

/// Notes a sum as displaced, if it is a local plus a small constant.
bool Rewriter::displace(Value sum, const Image& base, const Image& step) {
    if ((step.traits & trait::constant) == 0 || b_[base.value].op != Op::local) return false;
    const ir::Bits bytes = base.displacement + ir::bits_of(b_[step.value]);
    if (bytes < 0 || bytes > std::numeric_limits<std::uint16_t>::max()) return false;
    images_[index(sum)] = {base.value, static_cast<std::uint16_t>(bytes),
                           bytes == 0 ? trait::ready : trait::displaced};
    return true;
}

[[gnu::flatten]] void Rewriter::copy_pure(Value value) {
    const ir::Inst& inst = source_[value];
    b_.set_origin(inst.origin);
    switch (inst.operand_count) {
    case 2: return copy_pure<2>(value, inst);
    case 1: return copy_pure<1>(value, inst);
    case 3: return copy_pure<3>(value, inst);
    default: return copy_pure<0>(value, inst);
    }
}

Value Rewriter::local_base(Value access, ir::Inst& inst) const {
    const Image& image = images_[index(source_.as<ir::view::Access>(access).address)];
    const ir::Bits offset = inst.as<ir::view::Access>().offset + image.displacement;
    if (b_[image.value].op != Op::local || offset > ir::everything(ir::Type::i32).highest) return Value::none;
    ir::view::set_offset(inst, offset);
    return image.value;
}

void Rewriter::copy(Value value, const ir::Inst& inst, Value address) {
    b_.set_origin(inst.origin);
    // Most are loads of one scalar.
    if (inst.op == Op::load && inst.space != ir::Space::local && source_.lanes(value) == 1) {
        if (address == Value::none) address = map(source_.as<ir::view::Load>(value).address);
        return bind(value, b_.make(inst, {address}));
    }
    ir::Inst copied = inst;
    const std::span<const Value> old = source_.operands(value);
    if (address == Value::none && inst.space == ir::Space::local && ir::is_access(inst.op))
        address = local_base(value, copied);
    SmallVector<Value, 8> operands;
    if (address != Value::none) operands.push_back(address);
    for (const Value operand : old.subspan(operands.size())) operands.push_back(map(operand));

    if (ir::has_results(inst.op)) {
        SmallVector<ir::Type, 8> types;
        for (std::size_t number = 1; number <= inst.as<ir::view::Several>().result_count; ++number)
            types.push_back(source_[value + number].type);
        for (const Value result : b_.make_several(copied, operands, types)) bind(++value, result);
    } else if (inst.op == Op::load && source_.lanes(value) > 1) {
        Values lanes;
        b_.load(copied, operands[0], lanes);
        for (const Value lane : lanes) bind(++value, lane);
    } else if (const Value result = b_.make(copied, operands); inst.type != ir::Type::none) {
        bind(value, result);
    }
}

[[gnu::flatten]] void Rewriter::copy_range(Value first, Value last) {
    if (!b_.is_reachable()) return;
    const ir::Inst* const code = &source_[Value::none];
    for (Value value = first; value < last; ++value) {
        if (!live_[value]) continue;
        const ir::Inst& inst = code[index(value)];
        if (inst.op == Op::constant) continue;
        if (ir::is_pure(inst.op) && !ir::is_in(inst.op, visited_)) {
            if (!images_[index(value)].is_copied_ahead) copy_pure(value);
        } else if (!ir::is_control(inst.op)) {
            b_.set_origin(inst.origin);
            visit(value);
            if (!b_.is_reachable()) return;
        } else if (inst.op != Op::result) {
            value = copy_control(value);
            if (!b_.is_reachable()) return;
        }
    }
}

/// Copies a terminator or a whole construct, and returns the last instruction of that.
[[gnu::noinline]] Value Rewriter::copy_control(Value value) {
    const ir::Inst& inst = source_[value];
    if (ir::is_header(inst.op)) before_construct(value);
    b_.set_origin(inst.origin);
    if (inst.op == Op::ret) {
        b_.ret();
        return value;
    }
    if (inst.op == Op::exit) {
        const Value target = inst.as<ir::view::Exit>().target;
        b_.exit(static_cast<ir::Builder::Label>(images_[index(target)].value),
                flowing_into(source_.result(target, 0), inst.operand_count, value, 0, target));
        return value;
    }
    if (inst.op == Op::loop)
        visit_loop(value);
    else
        copy_construct(value);
    return source_.end_of(value) + source_.result_count(value);
}

void Rewriter::copy_construct(Value header) {
    Value first = header + 1;
    if (source_[header].op == Op::block) {
        images_[index(header)].value = static_cast<Value>(b_.begin_block());
    } else {
        Values before;
        append_carried(header, before);
        images_[index(header)].value =
            static_cast<Value>(b_.begin_if(map(source_.as<ir::view::If>(header).condition)));
        copy_range(first, source_.else_of(header));
        b_.begin_else();
        take_carried(header, before);
        first = source_.else_of(header) + 1;
    }
    copy_range(first, source_.end_of(header));
    b_.set_origin(source_[header].origin);
    bind_results(header, b_.end());
}

Values Rewriter::flowing_into(Value first_merge, std::size_t count, Value user, std::size_t first_operand,
                              Value header) {
    Values values;
    if (!b_.is_reachable()) return values;
    values.reserve(count);
    for (std::size_t number = 0; number < count; ++number)
        if (live_[first_merge + number])
            values.push_back(into_merge(first_merge + number, source_.operand(user, first_operand + number)));
    append_carried(header, values);
    return values;
}

void Rewriter::bind_merges(Value first_merge, std::size_t count, const Values& values, Value header) {
    if (!b_.is_reachable()) return;
    std::size_t used = 0;
    for (std::size_t number = 0; number < count; ++number)
        if (live_[first_merge + number])
            bind(first_merge + number, out_of_merge(first_merge + number, values[used++]));
    take_carried(header, std::span(values).subspan(used));
}

void Rewriter::bind_results(Value header, const Values& results) {
    bind_merges(source_.result(header, 0), source_.result_count(header), results, header);
}

Values Rewriter::first_arguments(Value loop) {
    return flowing_into(ir::Function::argument(loop, 0), source_.argument_count(loop), loop, 0, loop);
}

Values Rewriter::next_arguments(Value loop) {
    return flowing_into(ir::Function::argument(loop, 0), source_.argument_count(loop),
                        source_.repeat_of(loop), 1, loop);
}

Values Rewriter::outputs(Value loop) {
    return flowing_into(source_.result(loop, 0), source_.result_count(loop), source_.repeat_of(loop),
                        1 + source_.argument_count(loop), loop);
}

Value Rewriter::condition(Value loop) {
    return b_.is_reachable() ? map(source_.as<ir::view::Repeat>(source_.repeat_of(loop)).condition)
                             : b_.boolean(false);
}

void Rewriter::copy_body(Value loop, const Values& arguments) {
    const std::size_t count = source_.argument_count(loop);
    const Value repeat = source_.repeat_of(loop);
    bind_merges(ir::Function::argument(loop, 0), count, arguments, loop);
    copy_range(ir::Function::argument(loop, count), repeat != Value::none ? repeat : source_.end_of(loop));
    b_.set_origin(source_[loop].origin);
}

/// A counter that only grows stays above its first value, and one that the condition bounds stays below that.
ir::Range Rewriter::argument_range(Value loop, std::size_t number, Value first) {
    ir::Range range = ir::everything(b_.type_of(first));
    const Value argument = ir::Function::argument(loop, number);
    if (!ir::is_integer(source_[argument].type) || source_[argument].type != b_.type_of(first) ||
        source_.repeat_of(loop) == Value::none)
        return range;
    const Value next = source_.next_argument(loop, number);
    const ir::Range start = b_.range(first);
    const auto other_operand = [&](Value user, Value known) -> std::optional<ir::Range> {
        const Value other = source_.operand(user, source_.operand(user, 0) == known ? 1 : 0);
        const bool uses_known = source_.operand(user, 0) == known || source_.operand(user, 1) == known;
        return uses_known && is_outside(other, loop) ? std::optional(b_.range(map(other))) : std::nullopt;
    };

    if (source_[next].op == Op::add && source_[next].has(ir::flag::no_overflow)) {
        const std::optional<ir::Range> step = other_operand(next, argument);
        if (step && step->lowest >= 0) range.lowest = start.lowest;
        if (step && step->highest <= 0) range.highest = start.highest;
    }
    const Value test = source_.as<ir::view::Repeat>(source_.repeat_of(loop)).condition;
    const bool is_strict = source_[test].op == Op::less;
    if ((!is_strict && source_[test].op != Op::less_equal) || source_[test].has(ir::flag::is_unsigned))
        return range;
    const std::optional<ir::Range> bound = other_operand(test, next);
    if (!bound) return range;
    if (source_.operand(test, 0) == next)
        range.highest =
            std::min(range.highest,
                     bound->highest > start.highest ? bound->highest - (is_strict ? 1 : 0) : start.highest);
    else
        range.lowest = std::max(
            range.lowest, bound->lowest < start.lowest ? bound->lowest + (is_strict ? 1 : 0) : start.lowest);
    return range;
}

Rewriter::Ranges Rewriter::argument_ranges(Value loop, const Values& first) {
    Ranges ranges;
    for (std::size_t number = 0; number < source_.argument_count(loop) && b_.is_reachable(); ++number)
        if (live_[ir::Function::argument(loop, number)])
            ranges.push_back(argument_range(loop, number, first[ranges.size()]));
    return ranges;
}

Values Rewriter::copy_loop(Value loop, const Values& first, std::uint8_t unrolling) {
    const Value repeat = source_.repeat_of(loop);
    const ir::Inst& test =
        source_[repeat != Value::none ? source_.as<ir::view::Repeat>(repeat).condition : Value::none];
    if (repeat == Value::none || (test.op == Op::constant && ir::bits_of(test) == 0)) {
        copy_body(loop, first);
        return outputs(loop);
    }
    copy_body(loop, b_.begin_loop(first, unrolling, argument_ranges(loop, first)));
    const Values next = next_arguments(loop);
    const Values results = outputs(loop);
    b_.repeat(condition(loop), next, results);
    return b_.end();
}

} // namespace dslc::opt
