// Structured control flow as labels and branches, and merged values as moves.
//
// The moves of a conditional jump stand ahead of its branch, which so needs no block of its own.
// lifetimes.hpp sees to it that they overwrite nothing that the other path reads.
#include "emit/body.hpp"
#include "emit/miscounted_loops.hpp"

#include "dsl/support/format.hpp"
#include "emit/cluster_order.hpp"
#include "emit/lifetimes.hpp"
#include "emit/registers.hpp"

#include <algorithm>
#include <charconv>

namespace dslc::emit {

using ir::Op;
using ir::Value;

BodyEmitter::BodyEmitter(const Entry& entry, const Sources& sources, BodySettings settings)
    : contract_(*entry.contract), function_(*entry.function), sources_(sources),
      settings_(std::move(settings)), live_(*entry.live), coalescing_(coalesce(function_, live_)),
      shared_registers_(coalescing_.count), operands_(function_.size()),
      wind_down_(function_, live_, !settings_.target.simulated, contract_.cluster != std::array{1, 1, 1},
                 out_),
      tables_overflow_(!settings_.tables->has_room_for(function_.context())) {
    if (contract_.cluster != std::array{1, 1, 1})
        cluster_mbarriers_ = find_cluster_mbarriers(function_, live_, contract_.parameters);
}

Body BodyEmitter::run() && {
    emit_entry();
    emit_range(ir::Function::first(), function_.last(), Value::none);
    emit_fault_handlers();
    body_.registers = out_.register_declarations();
    body_.listing = out_.take();
    return std::move(body_);
}

void BodyEmitter::emit_entry() {
    Operand words;
    if (wind_down_.needs_shared_memory()) {
        const contract::PlacedArray placed =
            contract::add_shared_bytes(body_.shared.emplace(contract_.shared), "(checked build)",
                                       WindDown::shared_bytes, contract_.location);
        words = shared_region(placed.region, out_.new_register(ir::Type::i32));
        out_.op("add.s32", words, words, Operand::i32(placed.offset.value));
        if (placed.region == contract::SharedRegion::window) window_shift_ = placed.bytes.value;
    }
    wind_down_.enter(words, register_bound(contract_, function_, settings_.target.limits));
}

void BodyEmitter::emit_return(std::optional<Guard> guard) {
    if (contract_.is_overlapped) emit_last_launch_wait(guard);
    if (guard && !wind_down_.keeps_block()) return out_.op(*guard, "ret");
    const std::string stays = guard ? formatted("$stay_{}", ++label_count_) : "";
    if (guard) out_.op(Guard{guard->predicate, !guard->when}, "bra", stays);
    wind_down_.before_return();
    out_.op("ret");
    if (guard) out_.label(stays);
}

void BodyEmitter::place_label(std::string_view name) {
    out_.label(name);
    wind_down_.forget_presence();
}

Operand BodyEmitter::in_register(Operand held) {
    if (!held.is_constant) return held;
    const Operand copy = out_.new_register(held.type);
    out_.move(copy, held);
    return copy;
}

std::vector<Operand> BodyEmitter::in_registers(std::span<const Value> values) {
    std::vector<Operand> held;
    for (const Value value : values) held.push_back(in_register(value));
    return held;
}

std::vector<Operand> BodyEmitter::define_results(Value value) {
    std::vector<Operand> results(function_.as<view::Several>(value).result_count);
    for (Operand& result : results) result = define(++value);
    return results;
}

void BodyEmitter::locate(Value value) {
    const std::uint32_t origin = function_[value].origin;
    out_.set_origin(origin);
    if (settings_.located_files == nullptr) return;
    const Span span = function_.context().origins[origin].span;
    if (span.begin == 0 || span.begin == located_.begin) return;
    located_ = span;
    const Position position = sources_.position(span);
    std::vector<std::size_t>& files = *settings_.located_files;
    const auto number = std::ranges::find(files, position.file) - files.begin();
    if (number == std::ssize(files)) files.push_back(position.file);
    out_.directive(formatted(".loc {} {} {}", number + 1, position.line, position.column));
}

BodyEmitter::Label BodyEmitter::new_label(Value value, std::string_view what) {
    constexpr std::size_t longest_number = 11, longest_word = 16;
    const Span span = function_.context().origins[function_[value].origin].span;
    Label label{};
    char* end = std::ranges::copy(std::string_view("$line"), label.letters.data()).out;
    end = std::to_chars(end, end + longest_number, sources_.line(span)).ptr;
    *end++ = '_';
    end = std::ranges::copy(what.substr(0, longest_word), end).out;
    *end++ = '_';
    end = std::to_chars(end, end + longest_number, ++label_count_).ptr;
    label.size = static_cast<std::uint8_t>(end - label.letters.data());
    return label;
}

/// `falls_to` is the construct whose end follows the range directly, so that leaving it takes no branch.
void BodyEmitter::emit_range(Value first, Value last, Value falls_to) {
    for (Value value = first; value < last; ++value) {
        const Op op = function_[value].op;
        if (!ir::is_control(op)) {
            if (!live_[value] || op == Op::constant) continue;
            locate(value);
            emit_instruction(value);
            continue;
        }
        if (live_[value] && op != Op::result) {
            locate(value);
            switch (op) {
            case Op::if_then: wind_down_.around_construct([&] { emit_if(value); }); break;
            case Op::loop: wind_down_.around_construct([&] { emit_loop(value); }); break;
            case Op::block: wind_down_.around_construct([&] { emit_block(value); }); break;
            case Op::exit:
            case Op::ret: emit_jump(value, std::nullopt, falls_to); break;
            default: throw InternalError(formatted("'{}' stands outside its construct", ir::info(op).name));
            }
        }
        if (ir::is_header(op)) value = function_.end_of(value);
    }
}

void BodyEmitter::begin_construct(Value header) {
    end_labels_.emplace_back().header = header;
    for (Value result = function_.result(header, 0); result != function_.after(header); ++result)
        if (live_[result]) define(result);
}

void BodyEmitter::end_construct() {
    if (end_labels_.back().label.size > 0) place_label(end_labels_.back().label);
    end_labels_.pop_back();
}

void BodyEmitter::emit_jump(Value jump, std::optional<Guard> guard, Value falls_to) {
    if (function_[jump].op == Op::ret) return emit_return(guard);
    const auto [target, results] = function_.as<view::Exit>(jump);
    Value result = function_.result(target, 0);
    for (const Value source : results) {
        if (live_[result]) out_.move(use(result), use(source));
        ++result;
    }
    if (target == falls_to) return;
    Label& label = std::ranges::lower_bound(end_labels_, target, {}, &EndLabel::header)->label;
    if (label.size == 0) label = new_label(target, "end");
    if (guard)
        out_.op(*guard, "bra", label);
    else
        out_.op("bra", label);
}

void BodyEmitter::emit_block(Value header) {
    begin_construct(header);
    emit_range(header + 1, function_.end_of(header), header);
    end_construct();
}

void BodyEmitter::emit_if(Value header) {
    const Operand condition = in_register(function_.as<view::If>(header).condition);
    const Value middle = function_.else_of(header);
    const Value end = function_.end_of(header);
    begin_construct(header);
    wind_down_.forget_presence();
    if (const Value taken = lone_jump(function_, live_, header + 1, middle); taken != Value::none) {
        emit_jump(taken, Guard{condition, true}, Value::none);
        emit_range(middle + 1, end, header);
    } else if (const Value skipped = lone_jump(function_, live_, middle + 1, end); skipped != Value::none) {
        emit_jump(skipped, Guard{condition, false}, Value::none);
        emit_range(header + 1, middle, header);
    } else {
        const Label otherwise = new_label(header, "else");
        out_.op(Guard{condition, false}, "bra", otherwise);
        emit_range(header + 1, middle, Value::none);
        place_label(otherwise);
        emit_range(middle + 1, end, header);
    }
    end_construct();
}

void BodyEmitter::emit_loop(Value header) {
    const std::size_t count = function_.argument_count(header);
    for (std::size_t number = 0; number < count; ++number) {
        if (!live_.uses(header, number)) continue;
        const Operand argument = define(ir::Function::argument(header, number));
        out_.move(argument, operand(header, number));
        if (may_lose_a_sign(function_, header, number)) disguise(argument);
    }
    const Label top = new_label(header, "loop");
    place_label(top);
    if (function_.as<view::Loop>(header).unrolling == ir::unroll::never ||
        may_be_miscounted(function_, header))
        out_.directive(".pragma \"nounroll\";");

    const Value repeat = function_.repeat_of(header);
    emit_range(ir::Function::argument(header, count),
               repeat != Value::none ? repeat : function_.end_of(header), Value::none);
    if (repeat == Value::none) return;
    locate(repeat);
    const Operand again = emit_back_edge(header);
    if (!again.is_constant)
        out_.op(Guard{again}, "bra", top);
    else if (again.value != 0)
        out_.op("bra", top);
}

/// Moves the next values into the arguments' registers, all at once, and returns the condition.
Operand BodyEmitter::emit_back_edge(Value header) {
    const Value repeat = function_.repeat_of(header);
    const std::size_t count = function_.argument_count(header);
    std::vector<std::pair<ir::Type, ir::Bits>> overwritten;
    for (std::size_t number = 0; number < count; ++number) {
        const Operand argument = use(ir::Function::argument(header, number));
        if (live_[ir::Function::argument(header, number)] && argument != operand(repeat, 1 + number))
            overwritten.emplace_back(argument.type, argument.value);
    }
    std::sort(overwritten.begin(), overwritten.end());
    // Whatever reads a register that is about to change gets a copy, as in `t = a; a = b; b = t;`.
    std::vector<Operand> sources(function_[repeat].operand_count);
    for (std::size_t number = 0; number < sources.size(); ++number) {
        if (!live_.uses(repeat, number)) continue;
        const Operand source = operand(repeat, number);
        const bool is_at_risk =
            !source.is_constant &&
            std::binary_search(overwritten.begin(), overwritten.end(), std::pair(source.type, source.value));
        sources[number] = is_at_risk ? out_.new_register(source.type) : source;
        out_.move(sources[number], source);
    }
    for (std::size_t number = 0; number < count; ++number)
        if (const Value argument = ir::Function::argument(header, number); live_[argument])
            out_.move(use(argument), sources[1 + number]);
    for (std::size_t number = 0; number < function_.result_count(header); ++number)
        if (const Value result = function_.result(header, number); live_[result])
            out_.move(define(result), sources[1 + count + number]);
    return sources[0];
}

} // namespace dslc::emit
