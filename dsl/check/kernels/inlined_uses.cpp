// Some built-ins can be judged only with the kernel in hand: by its clauses, or by the memory and the
// strides that a reference parameter names in one call. This follows the kernel through its calls, in the
// order in which it runs, and leaves out the code that a constant condition or a jump keeps from running.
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

/// What a view names.
struct Viewed {
    Space space;
    std::size_t strided_dimensions = 0;

    auto operator<=>(const Viewed&) const = default; // NOLINT(modernize-use-nullptr): there is no 0.
};

class InlinedUses {
public:
    explicit InlinedUses(Scope& scope) : scope_(scope), kernel_(*scope.kernel) {
        for (std::size_t number = 0; const Variable* parameter : kernel_.function.parameters)
            views_[parameter] = {kernel_.contract.parameters[number++].is_constant ? Space::constant
                                                                                   : Space::global,
                                 parameter->strided_dimensions};
    }

    void visit(const Stmt& stmt) {
        const DepthGuard guard(depth_, max_walked_depth, scope_.context.diagnostics, stmt.span);
        if (stmt.value != nullptr) visit(*stmt.value);
        if (stmt.kind == StmtKind::declare && stmt.variable->storage == Storage::view)
            views_[stmt.variable] = viewed_by(*stmt.value);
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
        if (expr.is(ExprKind::referent)) referents_[&expr] = viewed_by(expr.callee->returned_place());
        if (expr.is(ExprKind::address)) require_space(Space::generic, expr[0], expr.span);
        if (expr.is(ExprKind::address)) check_pointer_to(expr[0]);
        if (expr.is(ExprKind::vectors) && expr.number == 0) check_vectors_in(expr[0]);
        if (expr.is(ExprKind::peer)) require_space(Space::shared, expr[0], expr[0].span);
        if (expr.is(ExprKind::intrinsic)) check_intrinsic(expr);
    }

    /// A second call whose references name the same kinds of places would find nothing new.
    void visit_call(const Expr& call) {
        const std::vector<const Variable*>& parameters = call.callee->parameters;
        std::vector<Viewed> viewed;
        for (std::size_t number = 0; number < parameters.size(); ++number)
            if (parameters[number]->storage == Storage::view)
                viewed.push_back(views_[parameters[number]] = viewed_by(call[number]));
        const bool gives_place = call.callee->reference == Function::Reference::place;
        if (!calls_seen_.emplace(call.callee, std::move(viewed)).second && !gives_place) return;
        // Its lambdas name its references, which may be in other spaces than they were.
        if (!call.callee->lambdas.empty() && !lenders_seen_.insert(call.callee).second) calls_seen_.clear();
        if (!call.callee->is_library) return visit(*call.callee->body);
        // What is wrong in the library is told at the program's call.
        std::vector<Remark>& calls = scope_.context.diagnostics.context();
        calls.push_back({call.span, "in this call of the standard library"});
        visit(*call.callee->body);
        calls.pop_back();
    }

    Viewed viewed_by(const Expr& place) const { return {space_of(place), strided_dimensions_of(place)}; }

    std::size_t strided_dimensions_of(const Expr& place) const {
        if (place.is(ExprKind::slice) || place.is(ExprKind::vectors)) return strided_dimensions_of(place[0]);
        if (place.is(ExprKind::element)) return std::max<std::size_t>(strided_dimensions_of(place[0]), 1) - 1;
        if (place.is(ExprKind::referent)) return referents_.at(&place).strided_dimensions;
        const bool is_view = place.is(ExprKind::variable) && place.variable->storage == Storage::view;
        return is_view ? views_.at(place.variable).strided_dimensions : 0;
    }

    /// Whoever is given the pointer would take the elements to follow one another.
    void check_pointer_to(const Expr& place) {
        if (strided_dimensions_of(place) == 0) return;
        std::string first = scope_.quote(place.span);
        for (int dimension = 0; dimension < place.type->rank(); ++dimension) first += "[0]";
        scope_.fail(
            place.span,
            formatted("'{}' is strided, so it does not convert to a pointer", scope_.quote(place.span)),
            {{{}, formatted("pass it as an array, or step from '&{}' by its 'stride'", first)}});
    }

    void check_vectors_in(const Expr& array) {
        if (array.type->rank() > 0 && std::cmp_equal(strided_dimensions_of(array), array.type->rank()))
            scope_.fail(array.span,
                        formatted("the last dimension of '{}' is strided, so its elements form no vectors",
                                  scope_.quote(array.span)));
    }

    Space space_of(const Expr& place) const {
        if (place.is(ExprKind::dereference) || place.is(ExprKind::peer)) return Space::generic;
        if (place.is(ExprKind::referent)) return referents_.at(&place).space;
        if (is_part_of_place(place.kind)) return space_of(place[0]);
        if (place.variable == nullptr) return space_of_local(place.type);
        switch (place.variable->storage) {
        case Storage::local: break;
        case Storage::view: return views_.at(place.variable).space;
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
        case Op::barrier: return check_cooperative(expr);
        case Op::await_launch:
            (static_cast<ir::LaunchWait>(expr.number) == ir::LaunchWait::starts_next
                 ? kernel_.starts_next
                 : kernel_.awaits_launch) = true;
            return;
        default: return;
        }
    }

    void check_cooperative(const Expr& barrier) {
        if (static_cast<ir::Barrier>(barrier.number) == ir::Barrier::grid && !kernel_.contract.is_cooperative)
            scope_.fail(
                barrier.span,
                formatted("'sync_grid' needs all blocks to run at once, so kernel '{}' needs the clause "
                          "'cooperative'",
                          kernel_.function.name),
                {{kernel_.function.span, "write it after the parameters, beside 'block' and 'grid'"}});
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
    Kernel& kernel_;
    std::unordered_map<const Variable*, Viewed> views_;
    std::set<std::pair<const Function*, std::vector<Viewed>>> calls_seen_;
    std::set<const Function*> lenders_seen_;
    std::unordered_map<const Expr*, Viewed> referents_;
    /// The fewest and the most that a thread may have had so far; zeros until it first asks.
    int least_registers_ = 0;
    int most_registers_ = 0;
    int depth_ = 0;
};

} // namespace

void check_inlined_uses(Scope& kernel) {
    // The built-ins that are not named here need a particular target.
    const auto is_strided = [](const Variable* parameter) { return parameter->strided_dimensions > 0; };
    if (kernel.kernel->need.feature != Feature::everywhere || kernel.context.has_accumulators ||
        kernel.context.has_grid_operations || std::ranges::any_of(kernel.function->parameters, is_strided))
        InlinedUses(kernel).visit(*kernel.function->body);
}

} // namespace dslc::check
