// Pure operations can't fault on a GPU, so they may also leave a branch inside the loop. What that costs when
// the branch is never taken is one evaluation.
#include "dsl/opt/levels.hpp"
#include "dsl/opt/passes.hpp"
#include "dsl/opt/rewriter.hpp"

#include <map>

namespace dslc::opt {
namespace {

class Hoister : public Rewriter {
public:
    Hoister(const ir::Function& function, const ir::Liveness& live)
        : Rewriter(function, live), is_hoisted_(function.size()) {
        Levels levels;
        levels.update(function);
        Values loops;
        for (Value value = ir::Function::first(); value != function.last(); ++value) {
            const ir::Inst& inst = function[value];
            if (inst.op == Op::loop) loops.push_back(value);
            if (inst.op == Op::end && !loops.empty() && inst.link == loops.back()) loops.pop_back();
            const auto level = static_cast<std::size_t>(levels[value]);
            if (!live[value] || !ir::is_pure(inst.op) || inst.op == Op::constant || level >= loops.size())
                continue;
            before_[loops[level]].push_back(value);
            is_hoisted_[index(value)] = true;
        }
    }

    bool has_work() const { return !before_.empty(); }

private:
    void visit(Value value) override {
        if (!is_hoisted_[index(value)]) Rewriter::visit(value);
    }

    void visit_loop(Value loop) override {
        for (const Value value : before_[loop]) Rewriter::visit(value);
        b_.set_origin(source_[loop].origin);
        Rewriter::visit_loop(loop);
    }

    std::map<Value, Values> before_; ///< For a loop, what moves in front of it.
    std::vector<bool> is_hoisted_;
};

} // namespace

void hoist_invariants(ir::Function& function) {
    if (!function.contains(Op::loop)) return;
    const ir::Liveness live(function);
    Hoister hoister(function, live);
    if (hoister.has_work()) function = hoister.run();
}

} // namespace dslc::opt
