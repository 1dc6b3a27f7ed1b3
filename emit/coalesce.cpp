#include "emit/coalesce.hpp"

#include "dsl/ir/views.hpp"

namespace dslc::emit {
namespace {

using ir::Op;
using ir::Value;

struct ArgumentUses {
    ir::Values arguments; ///< The live ones, in order.
    /// For each argument, the last place that needs it. An inner loop that uses it needs it to its end.
    ir::Values last;
    /// For each argument, the argument of the last inner loop that starts as it. Where several of that loop's
    /// do, the loop itself.
    ir::Values continuation;
};

ArgumentUses find_argument_uses(const ir::Function& function, const ir::LiveCode& live) {
    ArgumentUses uses;
    ir::Values loops;
    Value last_argument = Value::none; // No argument in scope comes after it.
    for (Value user = ir::Function::first(), end = function.last(); user != end; ++user) {
        const Op op = function[user].op;
        if ((loops.empty() && op != Op::loop) || !live[user]) continue;
        const std::span<const Value> operands = function.operands(user);
        for (std::size_t number = 0; number < operands.size(); ++number) {
            const Value operand = operands[number];
            if (operand > last_argument || function[operand].op != Op::argument || !live.uses(user, number))
                continue;
            if (op == Op::loop) {
                Value& continuation = uses.continuation[index(operand)];
                continuation = continuation >= user ? user : ir::Function::argument(user, number);
            }
            const auto inner = std::ranges::upper_bound(loops, function.as<ir::view::Phi>(operand).owner);
            Value& until = uses.last[index(operand)];
            until = std::max(until, inner == loops.end() ? user : function.end_of(*inner));
        }
        if (!ir::is_control(op)) continue;
        if (op == Op::loop) {
            loops.push_back(user);
            uses.last.resize(function.size());
            uses.continuation.resize(function.size());
        } else if (op == Op::argument) {
            uses.arguments.push_back(last_argument = user);
        } else if (user == function.end_of(loops.back())) {
            loops.pop_back();
        }
    }
    return uses;
}

} // namespace

ir::Values coalesce_loop_arguments(const ir::Function& function, const ir::LiveCode& live) {
    ir::Values coalesced(function.size());
    if (!function.contains(Op::argument)) return coalesced;
    const ArgumentUses uses = find_argument_uses(function, live);
    for (const Value argument : uses.arguments) {
        const auto [loop, number] = function.as<ir::view::Phi>(argument);
        if (function.repeat_of(loop) == Value::none) continue;
        const Value next = function.next_argument(loop, number);
        if (live.parent(next) != loop) continue;

        const Value last_use = uses.last[index(argument)];
        Value heir = ir::is_pure(function[next].op) && last_use <= next ? next : Value::none;
        if (function[next].op == Op::result) {
            const Value owner = function.as<ir::view::Phi>(next).owner;
            if (function[owner].op == Op::mma && last_use <= owner) heir = next;
            // A sum that an inner loop carries on with stays in its register there too.
            const Value continuation = uses.continuation[index(argument)];
            if (function[owner].op == Op::loop && last_use == owner && continuation > owner)
                heir = continuation;
        }
        if (heir != Value::none && coalesced[index(heir)] == Value::none) coalesced[index(heir)] = argument;
    }
    return coalesced;
}

} // namespace dslc::emit
