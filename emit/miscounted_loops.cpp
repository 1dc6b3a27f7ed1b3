#include "emit/miscounted_loops.hpp"

#include "dsl/ir/views.hpp"

#include <algorithm>

namespace dslc::emit {
namespace {

using ir::Op;
using ir::Value;

/// A value without the constants that are added to it.
struct Sum {
    Value base;
    std::uint64_t offset = 0;
};

Sum taken_apart(const ir::Function& function, Value value) {
    constexpr int max_terms = 8;
    Sum sum{value};
    for (int term = 0; term < max_terms; ++term, sum.base = function.operand(sum.base, 0)) {
        const Op op = function[sum.base].op;
        if (op == Op::to_generic) continue;
        if (op != Op::add && op != Op::pointer_add) break;
        const ir::Inst& added = function[function.operand(sum.base, 1)];
        if (added.op != Op::constant) break;
        sum.offset += static_cast<std::uint64_t>(ir::bits_of(added));
    }
    return sum;
}

/// ptxas counts trips by a difference that wraps, so it gives nine to `u32 i = -6; do ... while (++i < 3);`.
/// That takes a start or a bound that is this far out.
bool is_far(const ir::Inst& end, const ir::Inst& test) {
    constexpr std::int64_t far = std::int64_t{1} << 62;
    if (end.op != Op::constant) return false;
    const std::int64_t bits = ir::bits_of(end);
    return test.has(ir::flag::is_unsigned) ? bits < 0 : bits >= far || bits <= -far;
}

/// It may unroll `for (p = s; p < s + 8; p++)` by ten, and then run the unrolled part once all the same.
bool has_few_trips(Sum start, Sum bound, std::uint64_t step) {
    constexpr std::uint64_t few = 64;
    const auto size = [](std::uint64_t difference) { return std::min(difference, -difference); };
    return start.base == bound.base && step != 0 && size(bound.offset - start.offset) / size(step) <= few;
}

/// The value that this one is worked out from with the help of constants alone; or none.
Value sole_source(const ir::Function& function, Value value) {
    if (!ir::is_pure(function[value].op)) return Value::none;
    Value source = Value::none;
    for (const Value operand : function.operands(value)) {
        if (function[operand].op == Op::constant) continue;
        if (source != Value::none) return Value::none;
        source = operand;
    }
    return source;
}

/// Whether it is true of a value, or of one of the few before it in a chain of sole sources. ptxas may fold
/// such a chain.
bool any_source(const ir::Function& function, Value value, auto is_wanted) {
    constexpr int max_steps = 8;
    for (int step = 0; step < max_steps && value != Value::none; ++step, value = sole_source(function, value))
        if (is_wanted(value)) return true;
    return false;
}

bool changes_sign(const ir::Function& function, Value value) {
    const auto is_minus_one = [&](Value operand) {
        return function[operand].op == Op::constant && ir::bits_of(function[operand]) == -1;
    };
    switch (function[value].op) {
    case Op::negate:
    case Op::abs:
    case Op::bit_not: return true;
    case Op::subtract: return function[function.operand(value, 0)].op == Op::constant;
    case Op::multiply:
    case Op::bit_xor: return std::ranges::any_of(function.operands(value), is_minus_one);
    default: return false;
    }
}

bool compares_integers(const ir::Function& function, Value value) {
    return ir::is_comparison(function[value].op) && ir::is_integer(function[function.operand(value, 0)].type);
}

} // namespace

bool may_be_miscounted(const ir::Function& function, Value loop) {
    if (function.repeat_of(loop) == Value::none) return false;
    for (Value test = loop + 1, end = function.end_of(loop); test != end; ++test) {
        if (!compares_integers(function, test)) continue;
        for (const std::size_t side : {0U, 1U}) {
            const ir::Inst& counter = function[taken_apart(function, function.operand(test, side)).base];
            if (counter.op != Op::argument || counter.as<ir::view::Phi>().owner != loop) continue;
            const std::size_t number = counter.as<ir::view::Phi>().number;
            const Value start = function.operand(loop, number);
            const Value bound = function.operand(test, 1 - side);
            const std::uint64_t step = taken_apart(function, function.next_argument(loop, number)).offset;
            if (is_far(function[start], function[test]) || is_far(function[bound], function[test]) ||
                (function[start].op != Op::constant &&
                 has_few_trips(taken_apart(function, start), taken_apart(function, bound), step)))
                return true;
        }
    }
    return false;
}

bool may_lose_a_sign(const ir::Function& function, Value loop, std::size_t argument) {
    const Value start = function.operand(loop, argument);
    if (!ir::is_integer(function[start].type) || function[start].op == Op::constant ||
        function.repeat_of(loop) == Value::none)
        return false;
    const auto is_counter = [&](Value value) { return value == ir::Function::argument(loop, argument); };
    const auto signs_start = [&](Value value) { return changes_sign(function, value); };
    // In a bound of `n - x`, ptxas may know `n`.
    const auto signs_bound = [&](Value value) {
        return changes_sign(function, value) || (function[value].op == Op::subtract &&
                                                 function[function.operand(value, 1)].op != Op::constant);
    };
    if (!any_source(function, function.next_argument(loop, argument), is_counter)) return false;
    // The ends are not compared with each other: ptxas may find two values equal that differ here.
    for (Value test = loop + 1, end = function.end_of(loop); test != end; ++test) {
        if (!compares_integers(function, test)) continue;
        for (const std::size_t side : {0U, 1U}) {
            const Value bound = function.operand(test, 1 - side);
            if (function[bound].op != Op::constant &&
                any_source(function, function.operand(test, side), is_counter) &&
                (any_source(function, start, signs_start) || any_source(function, bound, signs_bound)))
                return true;
        }
    }
    return false;
}

} // namespace dslc::emit
