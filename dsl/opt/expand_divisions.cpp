// A GPU has no instruction that divides integers, and ptxas spends some twenty on it even for a constant.
// This is the method of Granlund and Montgomery: multiply by the reciprocal, scaled up and rounded up.
// It comes late, since ranges and trip counts understand a division better than what replaces it.
#include "dsl/opt/passes.hpp"
#include "dsl/opt/rewriter.hpp"

#include <bit>

namespace dslc::opt {
namespace {

__extension__ using Uint128 = unsigned __int128;
using ir::flag::is_unsigned;

bool divides_by_constant(const ir::Function& function, Value value) {
    const ir::Inst& inst = function[value];
    if ((inst.op != Op::divide && inst.op != Op::remainder) || !ir::is_integer(inst.type)) return false;
    const ir::Inst& right = function[function.as<ir::view::Binary>(value).right];
    if (right.op != Op::constant) return false;
    const ir::Bits divisor = ir::bits_of(right);
    return divisor > 1 ||
           (!inst.has(is_unsigned) && divisor < -1 && divisor != ir::everything(inst.type).lowest);
}

class DivisionExpander : public Rewriter {
public:
    DivisionExpander(const ir::Function& function, const ir::LiveCode& live)
        : Rewriter(function, live, ir::family::arithmetic) {}

private:
    void visit(Value value) override {
        if (!divides_by_constant(source_, value)) return Rewriter::visit(value);
        const auto division = source_.as<ir::view::Binary>(value);
        const Value x = map(division.left);
        const ir::Bits divisor = ir::bits_of(source_[division.right]);
        const ir::Bits size = std::abs(divisor);
        const Value quotient = divided(x, static_cast<std::uint64_t>(size), source_[value].has(is_unsigned));
        if (source_[value].op == Op::remainder)
            bind(value, b_.binary(Op::subtract, x, b_.binary(Op::multiply, quotient, size)));
        else
            bind(value, divisor < 0 ? b_.unary(Op::negate, quotient) : quotient);
    }

    Value divided(Value x, std::uint64_t divisor, bool as_unsigned) {
        const int width = ir::bits_in(b_.type_of(x));
        const auto log = static_cast<int>(std::bit_width(divisor - 1));
        const auto scaled = [&](Uint128 numerator) { return static_cast<ir::Bits>(numerator / divisor + 1); };
        const bool may_be_large = !b_.range(x).is_non_negative();
        if (as_unsigned && may_be_large) {
            // The reciprocal needs one bit more than there is, so x itself is added, in a way that can't
            // overflow.
            const Value high = b_.binary(Op::multiply_high, x,
                                         scaled(((Uint128{1} << log) - divisor) << width), is_unsigned);
            const Value half_rest =
                b_.binary(Op::shift_right, b_.binary(Op::subtract, x, high), 1, is_unsigned);
            return b_.binary(Op::shift_right, b_.binary(Op::add, high, half_rest), log - 1, is_unsigned);
        }
        const ir::Bits reciprocal = scaled(Uint128{1} << (width - 1 + log));
        if (!may_be_large)
            return b_.binary(Op::shift_right, b_.binary(Op::multiply_high, x, reciprocal, is_unsigned),
                             log - 1, is_unsigned);

        // Shifting rounds down, and a negative quotient must round up.
        const Value sign = b_.binary(Op::shift_right, x, width - 1);
        if (std::has_single_bit(divisor))
            return b_.binary(
                Op::shift_right,
                b_.binary(Op::add, x, b_.binary(Op::shift_right, sign, width - log, is_unsigned)), log);
        const Value high = b_.binary(Op::add, x, b_.binary(Op::multiply_high, x, reciprocal));
        return b_.binary(Op::subtract, b_.binary(Op::shift_right, high, log - 1), sign);
    }
};

} // namespace

void expand_divisions(Subject& subject) {
    const ir::Function& function = subject.function();
    if (!function.contains(Op::divide) && !function.contains(Op::remainder)) return;
    Value value = ir::Function::first();
    while (value != function.last() && !divides_by_constant(function, value)) ++value;
    if (value != function.last()) subject.replace(DivisionExpander(function, subject.live()).run());
}

} // namespace dslc::opt
