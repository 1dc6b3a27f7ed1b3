// Pure operations can't fault on a GPU, so they may be computed sooner than the source asks.
//
// What a loop doesn't change moves in front of it, even from a branch inside it. And ptxas turns a short
// branch into predicated instructions, so its arithmetic runs on both paths anyway; in front of the branch it
// can be shared, and eight guarded loads from one row compute one address rather than eight.
#include "dsl/opt/levels.hpp"
#include "dsl/opt/passes.hpp"
#include "dsl/opt/rewriter.hpp"

#include <map>

namespace dslc::opt {
namespace {

constexpr std::size_t longest_branch = 32;

class Hoister : public Rewriter {
public:
    Hoister(const ir::Function& function, const ir::Liveness& live)
        : Rewriter(function, live), is_hoisted_(function.size()) {
        Levels levels;
        levels.update(function);
        Values loops;
        Value branch = Value::none; // The short `if` that we are in.
        for (Value value = ir::Function::first(); value != function.last(); ++value) {
            const ir::Inst& inst = function[value];
            if (!live[value] || inst.op == Op::constant) continue;
            if (inst.op == Op::loop) loops.push_back(value);
            if (inst.op == Op::end && !loops.empty() && inst.link == loops.back()) loops.pop_back();
            if (inst.op == Op::if_then || inst.op == Op::end)
                branch = inst.op == Op::if_then && is_short(value) ? value : Value::none;
            if (!ir::is_pure(inst.op)) continue;
            if (const auto level = static_cast<std::size_t>(levels[value]); level < loops.size())
                move(value, loops[level]);
            else if (branch != Value::none && can_leave(value, branch))
                move(value, branch);
        }
    }

    bool has_work() const { return !before_.empty(); }

private:
    bool is_short(Value header) const {
        std::size_t size = 0;
        for (Value value = header + 1; value != source_.end_of(header); ++value) {
            if (!live_[value] || source_[value].op == Op::constant) continue;
            if (ir::is_header(source_[value].op) || ++size > longest_branch) return false;
        }
        return true;
    }

    bool can_leave(Value value, Value branch) const {
        const auto is_ready = [&](Value operand) {
            return is_outside(operand, branch) || is_hoisted_[index(operand)];
        };
        return ir::info(source_[value].op).trait != ir::Trait::costly &&
               std::ranges::all_of(source_.operands(value), is_ready);
    }

    void move(Value value, Value header) {
        before_[header].push_back(value);
        is_hoisted_[index(value)] = true;
    }

    void before_construct(Value header) override {
        if (const auto moved = before_.find(header); moved != before_.end())
            for (const Value value : moved->second) Rewriter::visit(value);
    }

    void visit(Value value) override {
        if (!is_hoisted_[index(value)]) Rewriter::visit(value);
    }

    std::map<Value, Values> before_; ///< For a header, what moves in front of it.
    std::vector<bool> is_hoisted_;
};

} // namespace

void hoist(ir::Function& function) {
    const ir::Liveness live(function);
    Hoister hoister(function, live);
    if (hoister.has_work()) function = hoister.run();
}

} // namespace dslc::opt
