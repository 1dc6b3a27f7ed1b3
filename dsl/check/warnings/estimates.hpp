// Estimates the ranges of a kernel's integers from its source, so that warnings can keep quiet about small
// ones. These are likely values and no proof: a loop is taken to count towards its limit, and a launch to
// have the grid that the kernel declares. Nothing that generates code may use them.
#pragma once

#include "dsl/check/context.hpp"
#include "dsl/ir/range.hpp"

#include <optional>
#include <unordered_map>
#include <vector>

namespace dslc::check {

class Estimates {
public:
    /// Reads the kernel and the functions that it calls.
    Estimates(Context& context, const Kernel& kernel);

    /// Those functions, the kernel first.
    const std::vector<const Function*>& functions() const { return functions_; }

    /// The range of an integer, as its register holds it.
    ir::Range of(const Expr& expr);

private:
    /// Where a variable or a function's result gets its values from.
    struct Origins {
        std::vector<const Expr*> values; ///< Null stands for zero.
        std::vector<const Stmt*> loops;  ///< Those that both test the variable and change it.
        const Stmt* tested_by = nullptr; ///< The latest loop to test it, and of nested ones the outermost.
        const Expr* latest_update = nullptr; ///< In that loop's body, if no read has followed it yet.
        std::vector<const Expr*> untested; ///< Values that a loop's body reads before its test has seen them.
        bool is_unknown = false;
        std::optional<ir::Range> range; ///< Once it is worked out.
    };

    void read(const Function& function);
    void note_statement(const Function& function, const Stmt& stmt);
    void note_change(const Expr& use, const Expr* user);
    void note_read(const Expr& use);
    void note_requirement(const contract::Expr& holds);

    ir::Range by_kind(const Expr& expr);
    ir::Range of_origins(Origins& origins, const Expr& use);
    std::optional<ir::Range> of_counter(const Variable* counter, ir::Range start, const Expr& holds);
    ir::Range of_special(const Expr& expr) const;
    ir::Range of_conversion(const Expr& expr);
    ir::Range of_operation(const Expr& expr);

    Context& context_;
    const Kernel& kernel_;
    ir::Context launch_;
    std::vector<const Function*> functions_;
    std::unordered_map<const Variable*, Origins> variables_;
    std::unordered_map<const Function*, Origins> results_;
    std::unordered_map<const Variable*, ir::Range> required_;
    std::optional<ir::Range> target_; ///< What the update being estimated starts from, if that is known.
    int depth_ = 0;
};

} // namespace dslc::check
