#include "dsl/opt/rewriter.hpp"

namespace dslc::opt {

Rewriter::Rewriter(const ir::Function& source, const ir::LiveCode& live)
    : source_(source), live_(live), b_(source.context(), source.size()), images_(source.size()),
      labels_(source.size()) {}

ir::Function Rewriter::run() {
    copy_range(ir::Function::first(), source_.last());
    return std::move(b_).finish();
}

void Rewriter::bind(Value old, Value value) {
    // The rules look into integer arithmetic, but no further than a float's own operation.
    const ir::Inst& inst = source_[old];
    const bool is_opaque = !ir::is_pure(inst.op) || ir::is_float(inst.type);
    images_[index(old)] = {value,
                           is_opaque && b_[value].op == inst.op && b_.range(value) == source_.range(old)};
}

void Rewriter::visit(Value value) {
    if (ir::is_pure(source_[value].op))
        copy_pure(value);
    else
        copy(value, source_[value]);
}

/// Most of a function is none of a pass's business, and the builder has already made the most of that.
[[gnu::flatten]] void Rewriter::copy_pure(Value value) {
    const ir::Inst& inst = source_[value];
    std::array<Value, 3> all{};
    const std::span operands(all.data(), inst.operand_count);
    bool is_alike = true;
    for (std::size_t number = 0; number < operands.size(); ++number) {
        const Image& image = image_of(source_.operand(value, number));
        operands[number] = image.value;
        is_alike = is_alike && image.is_alike && (number == 0 || image.value != operands[number - 1]);
    }
    b_.set_origin(inst.origin);
    // What is known of a predicate depends on where one stands.
    if (!is_alike || b_.type_of(all[0]) == ir::Type::pred) return bind(value, b_.make(inst, operands));
    const ir::Range range = inst.type == ir::Type::pred ? ir::everything(inst.type) : source_.range(value);
    const Value copied = b_.make_as_is(inst, operands, range);
    images_[index(value)] = {copied, b_[copied].op == inst.op};
}

void Rewriter::copy(Value value, const ir::Inst& inst, Value address) {
    scratch_.resize(source_[value].operand_count);
    std::ranges::transform(source_.operands(value), scratch_.begin(), [&](Value old) { return map(old); });
    if (address != Value::none) scratch_[0] = address;
    b_.set_origin(inst.origin);
    if (ir::has_results(inst.op)) {
        std::vector<ir::Type> types;
        for (std::size_t number = 1; number <= inst.kind; ++number)
            types.push_back(source_[value + number].type);
        for (const Value result : b_.make_several(inst, scratch_, types)) bind(++value, result);
        return;
    }
    if (inst.op != Op::load) return bind(value, b_.make(inst, scratch_));
    b_.load(inst, scratch_[0], scratch_);
    for (std::size_t lane = 0; lane < source_.lanes(value); ++lane)
        bind(source_.lane(value, lane), scratch_[1 + lane]);
}

void Rewriter::copy_range(Value first, Value last) {
    for (Value value = first; value < last && b_.is_reachable();) {
        const ir::Inst& inst = source_[value];
        if (inst.op < Op::if_then) {
            if (live_[value] && inst.op != Op::constant) {
                b_.set_origin(inst.origin);
                visit(value);
            }
            ++value;
            continue;
        }
        const Value next = ir::is_header(inst.op) ? source_.after(value) : value + 1;
        if (live_[value] && inst.op != Op::result) {
            if (ir::is_header(inst.op)) before_construct(value);
            b_.set_origin(inst.origin);
            if (inst.op == Op::loop)
                visit_loop(value);
            else if (inst.op == Op::ret)
                b_.ret();
            else if (inst.op != Op::exit)
                copy_construct(value);
            else
                b_.exit(labels_[index(inst.link)],
                        flowing_into(source_.result(inst.link, 0), inst.operand_count, value, 0, inst.link));
        }
        value = next;
    }
}

void Rewriter::copy_construct(Value header) {
    Value first = header + 1;
    if (source_[header].op == Op::block) {
        labels_[index(header)] = b_.begin_block();
    } else {
        Values before;
        append_carried(header, before);
        labels_[index(header)] = b_.begin_if(map(source_.operand(header, 0)));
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
    return b_.is_reachable() ? map(source_.operand(source_.repeat_of(loop), 0)) : b_.boolean(false);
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
    const Value test = source_.operand(source_.repeat_of(loop), 0);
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

std::vector<ir::Range> Rewriter::argument_ranges(Value loop, const Values& first) {
    std::vector<ir::Range> ranges;
    for (std::size_t number = 0; number < source_.argument_count(loop) && b_.is_reachable(); ++number)
        if (live_[ir::Function::argument(loop, number)])
            ranges.push_back(argument_range(loop, number, first[ranges.size()]));
    return ranges;
}

Values Rewriter::copy_loop(Value loop, const Values& first, std::uint8_t unrolling) {
    const Value repeat = source_.repeat_of(loop);
    const ir::Inst& test = source_[repeat != Value::none ? source_.operand(repeat, 0) : Value::none];
    if (repeat == Value::none || (test.op == Op::constant && test.imm == 0)) {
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
