// The host evaluates an extent before the launch, so it misses what the kernel does to its parameters.
#include "dsl/check/declarations/declarations.hpp"
#include "dsl/support/format.hpp"
#include "dsl/typed/walk.hpp"

#include <map>

namespace dslc::check {
namespace {

class StaleReads {
public:
    explicit StaleReads(const Function& kernel) {
        const Expr* const_binding = nullptr;
        const auto note_statement = [&](const Stmt& stmt) {
            if (stmt.kind == StmtKind::loop && (loops_.empty() || loops_.back().end <= stmt.span.begin))
                loops_.push_back(stmt.span);
            if (stmt.kind != StmtKind::declare || !stmt.variable->is_const) return;
            const_binding = stmt.value;
            if (stmt.variable->launch_value) initializers_.emplace(stmt.variable, stmt.value);
        };
        walk(*kernel.body, note_statement, [&](const Expr& expr, const Expr* user) {
            if (may_change(expr, user) && expr.variable->launch_value && &expr != const_binding)
                first_changes_.try_emplace(expr.variable, &expr);
        });
    }

    /// The change that may come before an extent reads a parameter, itself or through `const` locals. Or
    /// null.
    const Expr* change_before(const Expr& extent) const {
        if (first_changes_.empty()) return nullptr;
        if (const auto local = initializers_.find(extent.variable); local != initializers_.end())
            return change_before(*local->second);
        if (const auto first = first_changes_.find(extent.variable); first != first_changes_.end())
            return first->second->span.begin < horizon_of(extent.span) ? first->second : nullptr;
        for (const Expr* operand : extent.operands)
            if (const Expr* change = change_before(*operand)) return change;
        return nullptr;
    }

private:
    /// Where the code ends that may run before this: a loop's whole body comes before its next trip.
    std::uint32_t horizon_of(Span span) const {
        const auto loop = std::ranges::upper_bound(loops_, span.begin, {}, &Span::end);
        return loop != loops_.end() && loop->begin <= span.begin ? loop->end : span.begin;
    }

    std::vector<Span> loops_; ///< The outermost ones, in order.
    std::map<const Variable*, const Expr*> initializers_;
    std::map<const Variable*, const Expr*> first_changes_;
};

} // namespace

void warn_of_stale_extents(Scope& kernel) {
    if (kernel.dynamic_extents.empty()) return;
    const StaleReads reads(*kernel.function);
    for (const auto& [array, extent] : kernel.dynamic_extents) {
        const Expr* change = reads.change_before(*extent);
        if (change == nullptr) continue;
        const std::string_view name = change->variable->name;
        kernel.context.diagnostics.warning(
            Code::type, extent->span,
            formatted("the extent of '{}' uses '{}' as the launch gave it, not as the kernel has changed it",
                      array->name, name),
            {{change->span, formatted("'{}' is changed here; keep the new value in a 'const' local", name)}});
    }
}

} // namespace dslc::check
