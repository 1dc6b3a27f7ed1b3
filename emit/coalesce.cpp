#include "emit/coalesce.hpp"

namespace dslc::emit {
namespace {

using ir::Op;
using ir::Value;

/// For each argument, the last place that needs it. An inner loop that uses it needs it to its end.
ir::Values last_uses(const ir::Function& function, const ir::LiveCode& live) {
    ir::Values last(function.size());
    ir::Values loops;
    for (Value user = ir::Function::first(); user != function.last(); ++user) {
        if (!live[user]) continue;
        const std::span<const Value> operands = function.operands(user);
        for (std::size_t number = 0; number < operands.size(); ++number) {
            const ir::Inst& used = function[operands[number]];
            if (used.op != Op::argument || !live.uses(user, number)) continue;
            const auto inner = std::ranges::upper_bound(loops, used.link);
            Value& until = last[index(operands[number])];
            until = std::max(until, inner == loops.end() ? user : function.end_of(*inner));
        }
        if (function[user].op == Op::loop) loops.push_back(user);
        if (function[user].op == Op::end && !loops.empty() && function[user].link == loops.back())
            loops.pop_back();
    }
    return last;
}

/// The argument of an inner loop that starts as `argument` and is the only one to, or none.
Value continuation_in(const ir::Function& function, Value inner, Value argument) {
    const std::span<const Value> first = function.operands(inner);
    if (std::ranges::count(first, argument) != 1) return Value::none;
    return ir::Function::argument(
        inner, static_cast<std::size_t>(std::ranges::find(first, argument) - first.begin()));
}

} // namespace

ir::Values find_shared_registers(const ir::Function& function, const ir::LiveCode& live) {
    const ir::Values last = last_uses(function, live);
    ir::Values shared(function.size());
    for (Value argument = ir::Function::first(); argument != function.last(); ++argument) {
        const Value loop = function[argument].link;
        if (function[argument].op != Op::argument || !live[argument] ||
            function.repeat_of(loop) == Value::none)
            continue;
        const Value next = function.next_argument(loop, static_cast<std::size_t>(function[argument].imm));
        const ir::Inst& inst = function[next];
        if (live.parent(next) != loop) continue;

        Value heir = ir::is_pure(inst.op) && last[index(argument)] <= next ? next : Value::none;
        if (inst.op == Op::result && function[inst.link].op == Op::mma && last[index(argument)] <= inst.link)
            heir = next;
        // A sum that an inner loop carries on with stays in its register there too.
        if (inst.op == Op::result && function[inst.link].op == Op::loop && last[index(argument)] == inst.link)
            heir = continuation_in(function, inst.link, argument);
        if (heir != Value::none && shared[index(heir)] == Value::none) shared[index(heir)] = argument;
    }
    return shared;
}

} // namespace dslc::emit
