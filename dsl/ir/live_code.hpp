// Finds dead code. No pass removes it: whatever reads a function skips what is not live.
#pragma once

#include "dsl/ir/views.hpp"

namespace dslc::ir {

/// An instruction is live if it has an effect or a live one needs it. This sees through arguments and
/// results, so a variable that only feeds itself around a loop is dead, and so is an `if` with nothing in it.
class LiveCode {
public:
    explicit LiveCode(const Function& function);
    /// For a copy of the function that `other` is about.
    LiveCode(const Function& copy, const LiveCode& other);

    bool operator[](Value value) const { return live_[index(value)] == State::live; }
    /// Whether a live instruction needs this operand: one that feeds a dead argument or result it does not.
    bool uses(Value user, std::size_t operand) const;

    /// The header of the construct that holds an instruction, or none. A result stands outside its construct.
    Value parent(Value value) const { return links_[index(value)].parent; }

    std::size_t exit_count(Value header) const {
        std::size_t count = 0;
        for (Value exit = links_[index(header)].next_exit; exit != Value::none;
             exit = links_[index(exit)].next_exit)
            ++count;
        return count;
    }

    /// Calls `visit` with each value that flows into an argument, or into a result of a construct.
    template <class Visit>
    void for_each_source(Value merge, Visit visit) const;

private:
    /// A store of this type can't alias a pointer, as one of a plain byte may, so pointers stay in registers.
    enum class State : std::uint8_t { dead, live };

    struct Links {
        Value parent;
        Value next_exit; ///< Links a header to its exits, as a list.
    };

    Value sweep_control(Value value, Value open);
    void mark_all_needs_of(Value value);
    void mark(Value value);
    void mark_needs_of(Value value);

    const Function& function_;
    RawArray<State> live_;
    RawArray<Links> links_;
    Value swept_ = Value::none;
    SmallVector<Value, 32> pending_; ///< Found live after the sweep had passed them.
};

template <class Visit>
void LiveCode::for_each_source(Value merge, Visit visit) const {
    const auto [header, number] = function_[merge].as<view::Phi>();
    if (function_[merge].op == Op::argument) {
        visit(function_.operand(header, number));
        if (function_.repeat_of(header) != Value::none) visit(function_.next_argument(header, number));
    } else if (function_[header].op == Op::loop) {
        visit(function_.loop_output(header, number));
    } else {
        for (Value exit = links_[index(header)].next_exit; exit != Value::none;
             exit = links_[index(exit)].next_exit)
            visit(function_.operand(exit, number));
    }
}

/// Whether a value merges others: a loop's argument, or a construct's result.
inline bool is_merge(const Function& function, Value value) {
    const Inst& inst = function[value];
    return inst.op == Op::argument ||
           (inst.op == Op::result && is_header(function[inst.as<view::Phi>().owner].op));
}

} // namespace dslc::ir
