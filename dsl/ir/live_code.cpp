#include "dsl/ir/live_code.hpp"

namespace dslc::ir {
namespace {

bool is_root(const Inst& inst) {
    constexpr Effects lasting = effect::writes | effect::ordered | effect::faults | effect::convergent;
    // A loop that does nothing may still never end, and the simulator must be able to say so.
    return has_effect(inst.op, lasting) || inst.has(flag::kept) || inst.op == Op::ret || inst.op == Op::loop;
}

} // namespace

[[gnu::flatten]] LiveCode::LiveCode(const Function& function)
    : function_(function), live_(function.size()), parent_(function.size()), next_exit_(function.size()) {
    live_[index(Value::none)] = State::live;
    find_structure();
    // Users stand after what they need, so one sweep finds all but what comes around a loop.
    for (std::size_t at = function.size() - 1; at > 0; --at) {
        if (live_[at] == State::dead) continue;
        const auto here = static_cast<Value>(at);
        if (function[here].op < Op::if_then) {
            live_[index(parent_[at])] = State::live;
            for (const Value operand : function.operands(here)) live_[index(operand)] = State::live;
            continue;
        }
        swept_ = here;
        mark_needs_of(here);
        while (!pending_.empty()) {
            const Value value = pending_.back();
            pending_.pop_back();
            mark_needs_of(value);
        }
    }
}

void LiveCode::find_structure() {
    Value open = Value::none;
    for (Value value = Function::first(), last = function_.last(); value != last; ++value) {
        const Inst& inst = function_[value];
        if (inst.op == Op::nop || inst.op == Op::constant) {
            parent_[index(value)] = inst.op == Op::nop ? open : Value::none;
            continue;
        }
        parent_[index(value)] = open;
        live_[index(value)] = is_root(inst) ? State::live : State::dead;
        if (inst.op < Op::if_then) continue;
        if (is_header(inst.op)) open = value;
        if (inst.op == Op::end) open = parent_[index(open)];
        if (inst.op == Op::exit) {
            next_exit_[index(value)] = next_exit_[index(inst.link)];
            next_exit_[index(inst.link)] = value;
        }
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
    if (inst.op < Op::if_then) {
        for (const Value operand : function_.operands(value)) mark(operand);
        return;
    }
    if (inst.op == Op::if_then || inst.op == Op::repeat) mark(function_.operand(value, 0));
    if (is_header(inst.op)) {
        mark(function_.end_of(value));
        if (inst.op == Op::if_then) mark(function_.else_of(value));
        if (inst.op == Op::loop) mark(function_.repeat_of(value));
        for (Value exit = next_exit_[index(value)]; exit != Value::none; exit = next_exit_[index(exit)])
            mark(exit);
    }
    if (inst.op == Op::result) mark(inst.link);
    if (is_merge(function_, value)) for_each_source(value, [&](Value source) { mark(source); });
}

bool LiveCode::uses(Value user, std::size_t operand) const {
    const Inst& inst = function_[user];
    switch (inst.op) {
    case Op::loop: return (*this)[Function::argument(user, operand)];
    case Op::exit: return (*this)[function_.result(inst.link, operand)];
    case Op::repeat: {
        const std::size_t arguments = function_.argument_count(inst.link);
        return operand == 0 ||
               (*this)[operand <= arguments ? Function::argument(inst.link, operand - 1)
                                            : function_.result(inst.link, operand - 1 - arguments)];
    }
    default: return true;
    }
}

} // namespace dslc::ir
