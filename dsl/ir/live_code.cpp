// Users stand after their operands, so one backward sweep finds nearly all that is live. The exceptions are
// what comes around a loop, and the exits of a construct that proves live at its header. Those go on a
// worklist.
#include "dsl/ir/live_code.hpp"

#include <utility>

namespace dslc::ir {

LiveCode::LiveCode(const Function& function)
    : function_(function), live_(function.size()), parent_(function.size()), next_exit_(function.size()) {
    constexpr Effects lasting = effect::writes | effect::ordered | effect::faults | effect::convergent;
    State* const live = live_.data();
    Value* const parents = parent_.data();
    live[index(Value::none)] = State::live;
    Value open = Value::none;
    const Inst* inst = &function[Value::none] + function.size();
    for (std::size_t at = function.size() - 1; at > 0; --at) {
        const Op op = (--inst)->op;
        if (op == Op::constant) continue;
        if (is_control(op)) {
            open = sweep_control(static_cast<Value>(at), open);
            continue;
        }
        parents[at] = open;
        if (live[at] == State::dead) {
            if (!has_effect(op, lasting) && !inst->has(flag::kept)) continue;
            live[at] = State::live;
        }
        live[index(open)] = State::live;
        for (const Value operand : function.operands(static_cast<Value>(at)))
            live[index(operand)] = State::live;
    }
}

/// `open` is the innermost construct that the sweep is in. Returns that for the instruction before `value`.
Value LiveCode::sweep_control(Value value, Value open) {
    const Inst& inst = function_[value];
    // A header has got its parent from its `end`.
    if (is_header(inst.op)) open = parent(value);
    parent_[index(value)] = open;
    const auto set_live = [&](Value earlier) { live_[index(earlier)] = State::live; };
    const auto pass_results = [&](Value header, std::span<const Value> values) {
        for (std::size_t number = 0; number < values.size(); ++number)
            if ((*this)[function_.result(header, number)]) set_live(values[number]);
    };
    switch (inst.op) {
    case Op::end:
        parent_[index(function_.header_of(value))] = open;
        return parent_[index(value)] = function_.header_of(value);
    case Op::if_else: return open;
    case Op::result:
        if (!(*this)[value]) return open;
        set_live(open);
        set_live(inst.as<view::Phi>().owner);
        return open;
    case Op::exit: {
        const auto exit = function_.as<view::Exit>(value);
        next_exit_[index(value)] = std::exchange(next_exit_[index(exit.target)], value);
        pass_results(exit.target, exit.results);
        if (!(*this)[exit.target]) return open;
        set_live(value);
        set_live(open);
        return open;
    }
    case Op::repeat: {
        const auto repeat = function_.as<view::Repeat>(value);
        set_live(value);
        set_live(repeat.condition);
        pass_results(repeat.loop, repeat.values.subspan(function_.argument_count(repeat.loop)));
        return open;
    }
    case Op::ret:
        set_live(value);
        set_live(open);
        return open;
    case Op::loop:
        // A loop that does nothing may still never end, and the simulator must be able to say so.
        set_live(value);
        break;
    default: break;
    }
    if ((*this)[value]) mark_all_needs_of(value);
    return open;
}

void LiveCode::mark_all_needs_of(Value value) {
    swept_ = value;
    mark_needs_of(value);
    while (!pending_.empty()) {
        const Value next = pending_.back();
        pending_.pop_back();
        mark_needs_of(next);
    }
}

void LiveCode::mark(Value value) {
    if ((*this)[value]) return;
    live_[index(value)] = State::live;
    if (value > swept_) pending_.push_back(value);
}

void LiveCode::mark_needs_of(Value value) {
    const Inst& inst = function_[value];
    mark(parent(value));
    if (!is_control(inst.op)) {
        for (const Value operand : function_.operands(value)) mark(operand);
    } else if (is_header(inst.op)) {
        live_[index(function_.end_of(value))] = State::live;
        if (inst.op == Op::if_then) {
            live_[index(function_.else_of(value))] = State::live;
            mark(function_.as<view::If>(value).condition);
        }
        for (Value exit = next_exit_[index(value)]; exit != Value::none; exit = next_exit_[index(exit)]) {
            live_[index(exit)] = State::live;
            mark(parent(exit));
        }
    } else if (is_phi(inst.op)) {
        mark(inst.as<view::Phi>().owner);
        if (is_merge(function_, value)) for_each_source(value, [&](Value source) { mark(source); });
    }
}

bool LiveCode::uses(Value user, std::size_t operand) const {
    const Inst& inst = function_[user];
    switch (inst.op) {
    case Op::loop: return (*this)[Function::argument(user, operand)];
    case Op::exit: return (*this)[function_.result(inst.as<view::Exit>().target, operand)];
    case Op::repeat: {
        const Value loop = inst.as<view::Repeat>().loop;
        const std::size_t arguments = function_.argument_count(loop);
        return operand == 0 ||
               (*this)[operand <= arguments ? Function::argument(loop, operand - 1)
                                            : function_.result(loop, operand - 1 - arguments)];
    }
    default: return true;
    }
}

} // namespace dslc::ir
