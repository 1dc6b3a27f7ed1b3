// Most scalar variables get one value and are then only read. Those need no place: lowering remembers the
// value, which spares every later step their stores and loads.
#pragma once

#include "dsl/typed/program.hpp"

#include <unordered_map>
#include <unordered_set>

namespace dslc::lower {

class FixedVariables {
public:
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

    std::unordered_map<const check::Variable*, Use> uses_;
    std::unordered_set<const check::Function*> surveyed_;
    // Lists rather than recursion, since lowering may already be deep in the stack.
    std::vector<const check::Stmt*> statements_;
    std::vector<const check::Expr*> expressions_;
};

} // namespace dslc::lower
