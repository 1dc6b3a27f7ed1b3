#include "emit/miscounted_loops.hpp"

namespace dslc::emit {

using ir::Op;
using ir::Value;

bool may_be_miscounted(const ir::Function& function, Value loop) {
    for (Value test = loop + 1; test != function.end_of(loop); ++test) {
        const ir::Inst& inst = function[test];
        if (inst.op != Op::less && inst.op != Op::less_equal) continue;
        // The difference of two numbers can wrap only if one of them is this far out.
        const auto is_far = [&](Value value) {
            constexpr std::int64_t far = std::int64_t{1} << 62;
            const ir::Inst& end = function[value];
            return end.op == Op::constant && ir::is_integer(end.type) &&
                   (inst.has(ir::flag::is_unsigned) ? end.imm < 0 : end.imm >= far || end.imm <= -far);
        };
        for (const std::size_t side : {0U, 1U}) {
            const Value tested = function.operand(test, side);
            const ir::Inst& counter =
                function[function[tested].op == Op::add ? function.operand(tested, 0) : tested];
            if (counter.op == Op::argument && counter.link == loop &&
                (is_far(function.operand(loop, static_cast<std::size_t>(counter.imm))) ||
                 is_far(function.operand(test, 1 - side))))
                return true;
        }
    }
    return false;
}

} // namespace dslc::emit
