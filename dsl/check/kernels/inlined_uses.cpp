// Some built-ins can be judged only with the kernel in hand: by its clauses, or by the memory that a
// reference parameter names in one call. This follows the kernel through its calls, in the order in which it
// runs, and leaves out the code that a constant condition or a jump keeps from running.
#include "dsl/check/declarations/declarations.hpp"
#include "dsl/support/format.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

namespace dslc::check {
namespace {

using ir::Op;
using ir::Space;

/// More than lowering allows, so that this limit refuses no kernel that would compile.
constexpr int max_walked_depth = 2 * Context::max_depth;

/// Whether a condition is the constant `value`.
bool is_always(const Expr* condition, bool value) {
    return condition != nullptr && condition->is(ExprKind::constant) && (condition->number != 0) == value;
}

Space space_of_local(const Type* type) {
    return type->innermost()->is(Role::accumulator) ? Space::registers : Space::local;
}

class InlinedUses {
public:
    explicit InlinedUses(Scope& scope) : scope_(scope), kernel_(*scope.kernel) {
        for (const Variable* parameter : kernel_.function.parameters) views_[parameter] = Space::global;
    }

    void visit(const Stmt& stmt) {
        const DepthGuard guard(depth_, max_walked_depth, scope_.context.diagnostics, stmt.span);
        if (stmt.value != nullptr) visit(*stmt.value);
        if (stmt.kind == StmtKind::declare && stmt.variable->storage == Storage::view)
            views_[stmt.variable] = space_of(*stmt.value);
        if (stmt.kind == StmtKind::loop && stmt.tests_first && is_always(stmt.value, false)) return;
        for (const Stmt* inner : stmt.body) {
            visit(*inner);
            if (!inner->completes) break;
        }
        if (stmt.step != nullptr) visit(*stmt.step);
        const bool is_if = stmt.kind == StmtKind::if_chain;
        for (const Arm& arm : stmt.arms) {
            if (arm.test != nullptr) visit(*arm.test);
            if (!is_if || !is_always(arm.test, false)) visit(*arm.body);
            if (is_if && is_always(arm.test, true)) break;
        }
    }

private:
    void visit(const Expr& expr) {
        const DepthGuard guard(depth_, max_walked_depth, scope_.context.diagnostics, expr.span);
        scope_.context.spend(1, expr.span);
        for (const Expr* operand : expr.operands) visit(*operand);
        if (expr.is(ExprKind::call)) visit_call(expr);
        if (expr.is(ExprKind::address)) require_space(Space::generic, expr[0], expr.span);
        if (expr.is(ExprKind::peer)) require_space(Space::shared, expr[0], expr[0].span);
        if (expr.is(ExprKind::intrinsic)) check_intrinsic(expr);
    }

    /// A second call with its references in the same spaces would find nothing new.
    void visit_call(const Expr& call) {
        const std::vector<const Variable*>& parameters = call.callee->parameters;
        std::vector<Space> spaces;
        for (std::size_t number = 0; number < parameters.size(); ++number)
            if (parameters[number]->storage == Storage::view)
                spaces.push_back(views_[parameters[number]] = space_of(call[number]));
        if (calls_seen_.emplace(call.callee, std::move(spaces)).second) visit(*call.callee->body);
    }

    Space space_of(const Expr& place) const {
        if (place.is(ExprKind::dereference) || place.is(ExprKind::peer)) return Space::generic;
        if (is_part_of_place(place.kind)) return space_of(place[0]);
        if (place.variable == nullptr) return space_of_local(place.type);
        switch (place.variable->storage) {
        case Storage::local: break;
        case Storage::view: return views_.at(place.variable);
        case Storage::shared: return Space::shared;
        case Storage::table: return Space::constant;
        case Storage::text: return Space::global;
        }
        return space_of_local(place.type);
    }

    /// A pointer's type has no space, so what one points to passes.
    void require_space(Space wanted, const Expr& place, Span span) {
        const Space found = space_of(place);
        if (found == Space::registers)
            scope_.fail(span, "an accumulator lives in registers, which have no address");
        else if (found != wanted && found != Space::generic && wanted != Space::generic)
            scope_.fail(span, formatted("'{}' must be in {} memory, and is in {} memory", scope_.quote(span),
                                        to_string(wanted), to_string(found)));
    }

    void check_intrinsic(const Expr& expr) {
        switch (expr.op) {
        case Op::atomic: return require_space(Space::generic, expr[0], expr[0].span);
        case Op::copy_async:
            require_space(Space::global, expr[1], expr[1].span);
            return require_space(Space::shared, expr[0], expr[0].span);
        case Op::tma_load: return check_multicast(expr);
        case Op::wgmma: return check_warpgroup(expr);
        case Op::set_registers: return check_register_count(expr);
        default: return;
        }
    }

    void check_multicast(const Expr& load) {
        const int blocks = load.number != 0 ? volume(kernel_.contract.cluster) : 1;
        const std::int64_t rows = load[0].type->matrix.rows;
        const std::int64_t box_rows = load[1].type->innermost()->matrix.rows;
        if (rows != blocks * box_rows)
            scope_.fail(load[0].span, formatted("the cluster's {} bring {} rows each, and '{}' has {}",
                                                counted(static_cast<std::uint64_t>(blocks), "block"),
                                                box_rows, scope_.quote(load[0].span), rows));
    }

    void check_warpgroup(const Expr& product) {
        if (const int threads = volume(kernel_.block); threads > 0 && threads < threads_in_warpgroup)
            scope_.fail(product.span,
                        formatted("'wgmma' takes a warpgroup of {} threads, and a block of '{}' has {}",
                                  threads_in_warpgroup, kernel_.function.name, threads));
    }

    /// A request that the block's registers can never meet would hang the GPU.
    void check_register_count(const Expr& request) {
        constexpr int registers_in_sm = 65'536, most_at_start = 248, granule = 8;
        const int threads = volume(kernel_.block);
        if (threads == 0 || threads % threads_in_warpgroup != 0) {
            scope_.fail(request.span, formatted("registers move between warpgroups, so '{}' needs a constant "
                                                "block of a multiple of {} threads",
                                                kernel_.function.name, threads_in_warpgroup));
            return;
        }
        const int share = registers_in_sm / (threads * kernel_.contract.min_blocks.value_or(1));
        const int at_start =
            std::min({share, most_at_start, kernel_.contract.max_registers.value_or(share)}) / granule *
            granule;
        if (most_registers_ == 0) least_registers_ = most_registers_ = at_start;
        const auto wanted = static_cast<int>(request[0].number);
        const bool grows = request.number != 0;
        if (grows ? wanted < least_registers_ : wanted > most_registers_)
            scope_.fail(request.span,
                        formatted("a thread of '{}' starts with {} registers, and can't {} to {}",
                                  kernel_.function.name, at_start, grows ? "grow" : "shrink", wanted));
        least_registers_ = std::min(least_registers_, wanted);
        most_registers_ = std::max(most_registers_, wanted);
    }

    Scope& scope_;
    const Kernel& kernel_;
    std::unordered_map<const Variable*, Space> views_;
    std::set<std::pair<const Function*, std::vector<Space>>> calls_seen_;
    /// The fewest and the most that a thread may have had so far; zeros until it first asks.
    int least_registers_ = 0;
    int most_registers_ = 0;
    int depth_ = 0;
};

} // namespace

void check_inlined_uses(Scope& kernel) {
    // Each of these built-ins needs a particular target. Without them, only an accumulator can be misplaced.
    if (kernel.kernel->need.feature != Feature::everywhere || kernel.context.has_accumulators)
        InlinedUses(kernel).visit(*kernel.function->body);
}

} // namespace dslc::check
