// Pure operations can't fault on a GPU, so they may be computed sooner than the source asks.
//
// What a loop doesn't change moves in front of it, even from a branch inside it. And ptxas turns a short
// branch into predicated instructions, so its arithmetic runs on both paths anyway; in front of the branch it
// can be shared, and eight guarded loads from one row compute one address rather than eight.
#include "dsl/opt/levels.hpp"
#include "dsl/opt/passes.hpp"
#include "dsl/opt/rewriter.hpp"

namespace dslc::opt {
namespace {

constexpr std::size_t longest_branch = 32;

class Hoister : public Rewriter {
public:
    Hoister(const ir::Function& function, const ir::LiveCode& live)
        : Rewriter(function, live), next_moved_(function.size()), last_moved_(function.size()) {
        Levels levels;
        if (function.contains(Op::loop)) levels.update(function);
        Values loops;
        Value branch = Value::none; // The short `if` that we are in.
        for (Value value = ir::Function::first(), last = function.last(); value != last; ++value) {
            const ir::Inst& inst = function[value];
            if (!live[value] || inst.op == Op::constant) continue;
            if (inst.op == Op::loop) loops.push_back(value);
            if (inst.op == Op::end && !loops.empty() && inst.link == loops.back()) loops.pop_back();
            if (inst.op == Op::if_then || inst.op == Op::end)
                branch = inst.op == Op::if_then && is_short(value) ? value : Value::none;
            if (!ir::is_pure(inst.op)) continue;
            if (!loops.empty() && levels[value] < std::ssize(loops))
                move(value, loops[static_cast<std::size_t>(levels[value])]);
            else if (branch != Value::none && can_leave(value, branch))
                move(value, branch);
        }
    }

    bool has_work() const { return has_work_; }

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
            return is_outside(operand, branch) || is_hoisted(operand);
        };
        return ir::info(source_[value].op).trait != ir::Trait::costly &&
               std::ranges::all_of(source_.operands(value), is_ready);
    }

    bool is_hoisted(Value value) const { return last_moved_[index(value)] != Value::none; }

    void move(Value value, Value header) {
        Value& last = last_moved_[index(header)];
        next_moved_[index(last != Value::none ? last : header)] = value;
        last = last_moved_[index(value)] = value;
        has_work_ = true;
    }

    void before_construct(Value header) override {
        for (Value value = next_moved_[index(header)]; value != Value::none;
             value = next_moved_[index(value)])
            Rewriter::visit(value);
    }

    void visit(Value value) override {
        if (!is_hoisted(value)) Rewriter::visit(value);
    }

    Values next_moved_; ///< Links a header to what moves in front of it, as a list.
    Values last_moved_; ///< For a header, the end of its list; for what moves, itself.
    bool has_work_ = false;
};

} // namespace

void hoist_invariants(Subject& subject) {
    Hoister hoister(subject.function(), subject.live());
    if (hoister.has_work()) subject.replace(hoister.run());
}

} // namespace dslc::opt
