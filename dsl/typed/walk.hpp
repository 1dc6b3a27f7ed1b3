// Visits the statements and expressions of a checked function.
#pragma once

#include "dsl/typed/program.hpp"

#include <algorithm>

namespace dslc::check {

inline bool makes_pointer_to_const(const Expr* expr) {
    return expr != nullptr && expr->is(ExprKind::convert) && expr->type->points_to_const;
}

/// Calls `visit(expr, user)` for an expression and all under it. `user` has it as an operand, or is null.
/// The user of a place whose address just becomes a pointer to const is that conversion.
template <class Visit>
void walk_expressions(const Expr* expr, const Expr* user, const Visit& visit) {
    if (expr == nullptr) return;
    visit(*expr, user);
    const Expr* next_user = expr->is(ExprKind::address) && makes_pointer_to_const(user) ? user : expr;
    for (const Expr* operand : expr->operands) walk_expressions(operand, next_user, visit);
}

/// Calls `visit(stmt)` for a statement, then the other for its expressions, then both for the statements in
/// it.
template <class VisitStmt, class VisitExpr>
void walk(const Stmt& stmt, const VisitStmt& visit, const VisitExpr& visit_expr) {
    visit(stmt);
    walk_expressions(stmt.value, nullptr, visit_expr);
    walk_expressions(stmt.step, nullptr, visit_expr);
    for (const Stmt* inner : stmt.body) walk(*inner, visit, visit_expr);
    for (const Arm& arm : stmt.arms) {
        walk_expressions(arm.test, nullptr, visit_expr);
        walk(*arm.body, visit, visit_expr);
    }
}

/// Whether this use of a variable assigns to it, or lets a pointer or a reference do so.
inline bool may_change(const Expr& use, const Expr* user) {
    if (!use.is(ExprKind::variable) || use.is_const || makes_pointer_to_const(user)) return false;
    if (user == nullptr || !user->is(ExprKind::call)) return user == nullptr || !user->is(ExprKind::load);
    const auto number = std::ranges::find(user->operands, &use) - user->operands.begin();
    return !user->callee->parameters[static_cast<std::size_t>(number)]->is_const;
}

} // namespace dslc::check
