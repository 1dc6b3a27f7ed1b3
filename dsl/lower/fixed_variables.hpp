// Most scalar variables get one value and are then only read. Those need no place: lowering remembers the
// value, which spares every later step their stores and loads.
#pragma once

#include "dsl/typed/program.hpp"

#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

namespace dslc::lower {

class FixedVariables {
public:
    explicit FixedVariables(std::pmr::memory_resource* memory) : uses_(64, memory), surveyed_(memory) {}

    /// Finds those of a function, unless it has been seen before.
    void survey(const check::Function& function);

    /// Where the variable's value is kept, or null if it needs a place.
    ir::Value* value_of(const check::Variable* variable) {
        const auto found = uses_.find(variable);
        return found != uses_.end() && !found->second.needs_place ? &found->second.value : nullptr;
    }

private:
    struct Use {
        bool needs_place = false;
        ir::Value value = ir::Value::none;
    };

    void note_uses(const check::Expr& expr);

    std::pmr::unordered_map<const check::Variable*, Use> uses_;
    std::pmr::unordered_set<const check::Function*> surveyed_;
    // Lists rather than recursion, since lowering may already be deep in the stack.
    SmallVector<const check::Stmt*, 32> statements_;
    SmallVector<const check::Expr*, 64> expressions_;
};

} // namespace dslc::lower
