// ptxas turns a short branch into predicated instructions, so its arithmetic runs on both paths anyway. In
// front of the branch it can be shared: eight guarded loads from one row then compute one address, not eight.
#include "dsl/opt/passes.hpp"
#include "dsl/opt/rewriter.hpp"

namespace dslc::opt {
namespace {

constexpr std::size_t longest_branch = 32;

class Speculator : public Rewriter {
public:
    Speculator(const ir::Function& function, const ir::Liveness& live)
        : Rewriter(function, live), is_moved_(function.size()) {}

private:
    bool is_short(Value header) const {
        std::size_t size = 0;
        for (Value value = header + 1; value != source_.end_of(header); ++value) {
            if (!live_[value] || source_[value].op == Op::constant) continue;
            if (ir::is_header(source_[value].op) || ++size > longest_branch) return false;
        }
        return true;
    }

    void before_branch(Value header) override {
        if (!is_short(header)) return;
        const auto is_ready = [&](Value operand) {
            return is_outside(operand, header) || is_moved_[index(operand)];
        };
        for (Value value = header + 1; value != source_.end_of(header); ++value) {
            const Op op = source_[value].op;
            const bool is_cheap =
                ir::is_pure(op) && op != Op::constant && ir::info(op).trait != ir::Trait::costly;
            if (!live_[value] || !is_cheap || !std::ranges::all_of(source_.operands(value), is_ready))
                continue;
            Rewriter::visit(value);
            is_moved_[index(value)] = true;
        }
    }

    void visit(Value value) override {
        if (!is_moved_[index(value)]) Rewriter::visit(value);
    }

    std::vector<bool> is_moved_;
};

} // namespace

void speculate_branches(ir::Function& function) {
    if (!function.contains(Op::if_then)) return;
    const ir::Liveness live(function);
    function = Speculator(function, live).run();
}

} // namespace dslc::opt
