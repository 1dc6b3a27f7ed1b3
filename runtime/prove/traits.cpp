#include "runtime/prove/traits.hpp"

#include <bit>
#include <cmath>
#include <set>

namespace dslc::search {
namespace {

class TraitFinder {
public:
    void read(const ir::Inst& inst) {
        if (ir::is_in(inst.op, ir::family::matrix)) traits_.uses_matrices = true;
        if (inst.op == ir::Op::constant) read(inst.as<ir::view::Constant>());
    }

    void read(const std::vector<contract::SourceExpr>& sources) {
        for (const contract::SourceExpr& source : sources) read(source.expr);
    }

    Traits found() && {
        traits_.integers.assign(integers_.begin(), integers_.end());
        traits_.reals.assign(reals_.begin(), reals_.end());
        return std::move(traits_);
    }

private:
    void read(const ir::view::Constant& constant) {
        if (ir::is_integer(constant.type)) add(constant.bits);
        if (!ir::is_float(constant.type)) return;
        const double real = constant.type == ir::Type::f64
                                ? std::bit_cast<double>(constant.bits)
                                : std::bit_cast<float>(static_cast<std::uint32_t>(constant.bits));
        if (std::isfinite(real)) reals_.insert(real);
    }

    void read(const contract::Expr& expr) {
        if (expr.op == contract::ExprOp::constant) add(expr.value);
        for (const contract::Expr& operand : expr.operands) read(operand);
    }

    void add(std::int64_t integer) {
        constexpr std::int64_t largest = std::int64_t{1} << 40;
        if (integer != 0 && integer >= -largest && integer <= largest) integers_.insert(std::abs(integer));
    }

    Traits traits_;
    std::set<std::int64_t> integers_{1, 32};
    std::set<double> reals_;
};

} // namespace

Traits traits_of(const opt::Subject& code, const contract::Contract& contract) {
    TraitFinder finder;
    const ir::Function& function = code.function();
    for (ir::Value value = ir::Function::first(); value != function.last(); ++value)
        if (code.live()[value]) finder.read(function[value]);
    for (const auto* clause : {&contract.block, &contract.grid, &contract.requirements}) finder.read(*clause);
    for (const auto& extents : contract.extents) finder.read(extents);
    for (const contract::PlacedArray& placed : contract.shared.arrays) finder.read(placed.array.extents);
    Traits traits = std::move(finder).found();
    traits.axes = prover::axes_read(code, contract);
    return traits;
}

} // namespace dslc::search
