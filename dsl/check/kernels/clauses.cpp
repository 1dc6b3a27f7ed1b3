// A kernel's clauses, which say how it is launched.
#include "dsl/check/declarations/declarations.hpp"
#include "dsl/source/spelling.hpp"
#include "dsl/support/format.hpp"

#include <set>

namespace dslc::check {
namespace {

using contract::ExprOp;

constexpr std::array<std::int64_t, 3> largest_block{1024, 1024, 64};
constexpr std::int64_t max_block_threads = 1024;
/// More takes an opt-in that not every GPU grants.
constexpr int max_cluster_blocks = 8;

bool mentions(const contract::Expr& expr, ExprOp op) {
    return expr.op == op || std::ranges::any_of(expr.operands, [&](const contract::Expr& operand) {
               return mentions(operand, op);
           });
}

/// The dimensions in `block(...)` or `grid(...)`.
std::vector<contract::SourceExpr> check_dimensions(Scope& scope, Node clause) {
    const std::string_view name = clause[0].text();
    std::vector<contract::SourceExpr> dimensions;
    for (const Node node : clause.from(1)) {
        const std::string role = formatted("the {}'s size", name);
        std::optional<contract::SourceExpr> size =
            require_launch_expr(scope, check_integer(scope, node, role), role);
        if (!size) return {};
        if (mentions(size->expr, ExprOp::grid_dim) ||
            (name == "block" && mentions(size->expr, ExprOp::block_dim)))
            scope.fail(node.span(),
                       formatted("'{}' can't use {}, which is not settled yet", name,
                                 mentions(size->expr, ExprOp::grid_dim) ? "gridDim" : "blockDim"));
        dimensions.push_back(std::move(*size));
    }
    return dimensions;
}

void check_block_clause(Scope& scope, Node clause) {
    Kernel& kernel = *scope.kernel;
    kernel.contract.block = check_dimensions(scope, clause);
    if (kernel.contract.block.empty()) return;
    std::array<int, 3> block{1, 1, 1};
    std::int64_t threads = 1;
    for (std::size_t axis = 0; axis < kernel.contract.block.size(); ++axis) {
        const bool is_constant = kernel.contract.block[axis].expr.op == ExprOp::constant;
        const std::string role = formatted("a block's {} dimension", "xyz"[axis]);
        block.at(axis) =
            is_constant
                ? static_cast<int>(
                      check_bounded(scope, clause[axis + 1], 1, largest_block.at(axis), role).value_or(1))
                : 0;
        threads *= std::max(block.at(axis), 1);
    }
    if (threads > max_block_threads)
        scope.fail(clause.span(),
                   formatted("a block has at most {} threads, and this one has {}",
                             with_commas(max_block_threads),
                             with_commas(static_cast<std::uint64_t>(threads))),
                   {}, Code::limit);
    kernel.block = block;
}

void check_cluster_clause(Scope& scope, Node clause) {
    scope.need({"cluster", clause.span(), Feature::sm_90});
    std::array<int, 3>& cluster = scope.kernel->contract.cluster;
    for (std::size_t axis = 0; axis + 1 < clause.size(); ++axis)
        cluster.at(axis) = static_cast<int>(
            check_bounded(scope, clause[axis + 1], 1, max_cluster_blocks, "a cluster's size").value_or(1));
    if (const int blocks = cluster[0] * cluster[1] * cluster[2]; blocks > max_cluster_blocks)
        scope.fail(
            clause.span(),
            formatted("a cluster has at most {} blocks, and this one has {}", max_cluster_blocks, blocks), {},
            Code::limit);
}

void check_requirement(Scope& scope, Node condition) {
    std::optional<contract::SourceExpr> requirement =
        require_launch_expr(scope, check_condition(scope, condition), "a requirement");
    if (!requirement) return;
    requirement->text = scope.quote(condition.span());
    scope.kernel->contract.requirements.push_back(std::move(*requirement));
}

std::optional<int> check_occupancy(Scope& scope, Node clause, int lowest, int highest) {
    const std::optional<std::int64_t> value =
        check_bounded(scope, clause[1], lowest, highest, formatted("'{}'", clause[0].text()));
    return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

void check_clause(Scope& scope, Node clause) {
    const std::vector<std::string_view> names{"block",       "grid",       "cluster",      "requires",
                                              "max_threads", "min_blocks", "max_registers"};
    contract::Contract& contract = scope.kernel->contract;
    const std::string_view name = clause[0].text();
    const std::size_t most = name == "block" || name == "grid" || name == "cluster" ? 3 : 1;
    if (std::ranges::find(names, name) == names.end())
        scope.fail(clause[0].span(), formatted("there is no clause '{}'", name),
                   {{{}, cuda_hint(name).value_or("the clauses are " + joined(names, ", "))}}, Code::name);
    else if (clause.size() - 1 > most)
        scope.fail(clause[most + 1].span(), formatted("'{}' takes at most {}", name, counted(most, "value")));
    else if (name == "block")
        check_block_clause(scope, clause);
    else if (name == "grid")
        contract.grid = check_dimensions(scope, clause);
    else if (name == "cluster")
        check_cluster_clause(scope, clause);
    else if (name == "requires")
        check_requirement(scope, clause[1]);
    else if (name == "max_threads")
        contract.max_threads = check_occupancy(scope, clause, 1, max_block_threads);
    else if (name == "min_blocks")
        contract.min_blocks = check_occupancy(scope, clause, 1, 32);
    else
        contract.max_registers = check_occupancy(scope, clause, 24, 255);
}

} // namespace

void check_clauses(Scope& scope, Node clauses) {
    std::set<std::string_view> seen;
    // The block comes first, since it may make blockDim a constant for the others.
    for (const bool is_block : {true, false}) {
        for (const Node clause : clauses.children()) {
            const std::string_view name = clause[0].text();
            if ((name == "block") != is_block) continue;
            if (name == "requires" || seen.insert(name).second)
                check_clause(scope, clause);
            else
                scope.fail(clause[0].span(), formatted("this kernel already has a '{}' clause", name));
        }
    }
    const Kernel& kernel = *scope.kernel;
    const int threads = kernel.block[0] * kernel.block[1] * kernel.block[2];
    if (threads > kernel.contract.max_threads.value_or(threads))
        scope.fail(clauses.span(),
                   formatted("the block has {} threads, more than 'max_threads' allows", threads));
}

} // namespace dslc::check
