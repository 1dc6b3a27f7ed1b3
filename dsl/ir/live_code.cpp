// Users stand after their operands, so one backward sweep finds nearly all that is live. The exceptions are
// what comes around a loop, and the exits of a construct that proves live at its header. Those go on a
// worklist.
#include "dsl/ir/live_code.hpp"

#include <utility>

namespace dslc::ir {

[[gnu::flatten]] LiveCode::LiveCode(const Function& function)
    : function_(function), live_(RawArray<State>::zeroed(function.size())),
      links_(RawArray<Links>::zeroed(function.size())) {
    constexpr Effects lasting = effect::writes | effect::ordered | effect::faults | effect::convergent;
    static constexpr Value no_operand = Value::none;
    State* const live = live_.data();
    Links* const links = links_.data();
    live[index(Value::none)] = State::live;
    Value open = Value::none;
    const Inst* inst = &function[Value::none] + function.size();
    for (std::size_t at = function.size() - 1; at > 0; --at) {
        const Op op = (--inst)->op;
        if (is_control(op)) {
            open = sweep_control(static_cast<Value>(at), open);
            continue;
        }
        // Constants stand anywhere, and most instructions have one or two operands. Branches on either would
        // often be mispredicted.
        const Value parent = op == Op::constant ? Value::none : open;
        links[at].parent = parent;
        if (live[at] == State::dead) {
            if (!has_effect(op, lasting) && !inst->has(flag::kept)) continue;
            live[at] = State::live;
        }
        live[index(parent)] = State::live;
        const std::span<const Value> operands = function.operands(static_cast<Value>(at));
        const Value* const first = operands.empty() ? &no_operand : operands.data();
        live[index(first[0])] = State::live;
        live[index(first[operands.size() > 1 ? 1 : 0])] = State::live;
        for (std::size_t number = 2; number < operands.size(); ++number)
            live[index(first[number])] = State::live;
    }
}

LiveCode::LiveCode(const Function& copy, const LiveCode& other) : function_(copy) {
    live_.reserve(copy.size(), 0);
    links_.reserve(copy.size(), 0);
    std::copy_n(other.live_.data(), copy.size(), live_.data());
    std::copy_n(other.links_.data(), copy.size(), links_.data());
}

/// `open` is the innermost construct that the sweep is in. Returns that for the instruction before `value`.
Value LiveCode::sweep_control(Value value, Value open) {
    const Inst& inst = function_[value];
    // A header has got its parent from its `end`.
    if (is_header(inst.op)) open = parent(value);
    links_[index(value)].parent = open;
    const auto set_live = [&](Value earlier) { live_[index(earlier)] = State::live; };
    const auto pass_results = [&](Value header, std::span<const Value> values) {
        for (std::size_t number = 0; number < values.size(); ++number)
            if ((*this)[function_.result(header, number)]) set_live(values[number]);
    };
    switch (inst.op) {
    case Op::end:
        links_[index(function_.header_of(value))].parent = open;
        return links_[index(value)].parent = function_.header_of(value);
    case Op::if_else: return open;
    case Op::result:
        if (!(*this)[value]) return open;
        set_live(open);
        set_live(inst.as<view::Phi>().owner);
        return open;
    case Op::exit: {
        const auto exit = function_.as<view::Exit>(value);
        links_[index(value)].next_exit = std::exchange(links_[index(exit.target)].next_exit, value);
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

[[gnu::noinline, gnu::flatten]] void LiveCode::mark_all_needs_of(Value value) {
    swept_ = value;
    for (Value next = value;; pending_.pop_back()) {
        mark_needs_of(next);
        if (pending_.empty()) return;
        next = pending_.back();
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
        for (Value exit = links_[index(value)].next_exit; exit != Value::none;
             exit = links_[index(exit)].next_exit) {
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
