// Kernels: their parameters and clauses, which make the launch contract.
#include "dsl/check/declarations.hpp"
#include "dsl/check/matrices.hpp"
#include "dsl/source/spelling.hpp"
#include "support/format.hpp"

#include <set>

namespace dslc::check {
namespace {

using contract::ExprOp;

/// What every driver takes from PTX before version 8.1.
constexpr std::int64_t max_parameter_bytes = 4096;
constexpr std::array<std::int64_t, 3> largest_block{1024, 1024, 64};
constexpr std::int64_t max_block_threads = 1024;
/// More takes an opt-in that not every GPU grants.
constexpr int max_cluster_blocks = 8;

bool mentions(const contract::Expr& expr, ExprOp op) {
    return expr.op == op || std::ranges::any_of(expr.operands, [&](const contract::Expr& operand) {
               return mentions(operand, op);
           });
}

Parameter describe_parameter(Scope& scope, const Declared& declared, const Variable& variable) {
    Parameter parameter{.name = std::string(variable.name),
                        .location = scope.context.sources.locate(variable.span)};
    const Type* type = variable.type;
    if (type->is(TypeKind::array) || type->is(TypeKind::pointer)) {
        const bool is_array = type->is(TypeKind::array);
        parameter.kind = is_array ? Parameter::Kind::array : Parameter::Kind::pointer;
        parameter.is_const = is_array ? variable.is_const : type->points_to_const;
        parameter.is_restrict = declared.base.is_restrict;
        type = is_array ? type->innermost() : type->element;
    } else if (!type->is_error() && (declared.base.is_restrict || declared.alignment > 1)) {
        scope.fail(variable.span,
                   formatted("'restrict' and 'align' apply to arrays and pointers, and '{}' is {}",
                             variable.name, type->name));
    }
    scope.context.spend(10 + 4 * type->nested_fields, variable.span);
    if (type->is(Role::tensor_map)) {
        scope.need({"tensor_map", variable.span, Feature::sm_90});
        parameter.box.assign(variable.extents.size() - 2, 1);
        parameter.box.insert(parameter.box.end(), {type->matrix.rows, type->matrix.panel_columns()});
        parameter.swizzle = static_cast<int>(type->matrix.swizzle);
    }
    parameter.type = describe(parameter.is_tensor_map() ? type->matrix.element : type);
    parameter.alignment = static_cast<std::size_t>(std::max(declared.alignment, type->alignment));
    for (const contract::SourceExpr& extent : variable.extents) parameter.extents.push_back(extent.text);
    return parameter;
}

void check_kernel_parameter(Scope& scope, Node node, std::size_t number) {
    Kernel& kernel = *scope.kernel;
    const Declared declared = check_declarator(scope, node, node[2]);
    if (declared.initializer.is_present())
        scope.fail(declared.initializer.span(), "a parameter can't have a default value");
    if (declared.base.is_reference)
        scope.fail(declared.name.span(),
                   "a kernel's parameter can't be a reference; take an array or a pointer");
    Variable* variable =
        scope.add(Variable{.name = declared.name.text(),
                           .span = declared.name.span(),
                           .storage = declared.extents.size() > 0 ? Storage::view : Storage::local,
                           .is_const = declared.base.is_const});
    check_launch_shape(scope, declared, *variable);
    require_home(scope, *variable, Home::kernel);
    if (variable->type->is_integral())
        variable->launch_value = {ExprOp::parameter, variable->type->scalar,
                                  static_cast<std::int64_t>(number)};
    scope.declare(declared.name, Entity::of(variable));
    kernel.function.parameters[number] = variable;
    kernel.contract.parameters[number] = describe_parameter(scope, declared, *variable);
    kernel.contract.extents[number] = variable->extents;
}

void check_kernel_parameters(Scope& scope, Node parameters) {
    Kernel& kernel = *scope.kernel;
    kernel.function.parameters.resize(parameters.size());
    kernel.contract.parameters.resize(parameters.size());
    kernel.contract.extents.resize(parameters.size());
    // Arrays come second, since their extents may name parameters that follow them.
    for (const bool arrays : {false, true})
        for (std::size_t number = 0; number < parameters.size(); ++number)
            if ((parameters[number][2][2].size() > 0) == arrays)
                check_kernel_parameter(scope, parameters[number], number);

    std::int64_t bytes = 0;
    for (const Variable* parameter : kernel.function.parameters) {
        const Type* passed = parameter->storage == Storage::view ? scope.types.i64() : parameter->type;
        if (parameter->type->innermost()->is(Role::tensor_map))
            bytes = align_up(bytes, std::int64_t{contract::tensor_map_alignment}) +
                    std::int64_t{contract::tensor_map_bytes};
        else
            bytes = align_up(bytes, passed->alignment) + passed->size;
    }
    if (bytes > max_parameter_bytes)
        scope.fail(kernel.function.span,
                   formatted("the parameters of '{}' take {} bytes, and a kernel has room for {}",
                             kernel.function.name, with_commas(static_cast<std::uint64_t>(bytes)),
                             with_commas(max_parameter_bytes)),
                   {}, Code::limit);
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

const Kernel* check_kernel(Context& context, const Instance& instance, Span use) {
    const auto [entry, is_new] = context.kernels.try_emplace(instance);
    Kernel& kernel = entry->second;
    if (!is_new) return &kernel;

    const Global& global = *instance.global;
    const Instantiating instantiating(context, instance, use);
    kernel.function = {name_of(instance), global.name.span(), context.types.nothing()};
    kernel.contract.name = kernel.function.name;
    kernel.contract.location = context.sources.locate(global.name.span());
    Scope scope(context, instance);
    scope.kernel = &kernel;
    scope.function = &kernel.function;
    check_kernel_parameters(scope, global.parameters());
    check_clauses(scope, global.declaration[3]);
    kernel.function.body = check_body(scope, global.declaration[4]);
    lay_out_kernel(context, kernel);
    return &kernel;
}

void report_no_kernel(Scope& scope, Node use) {
    std::vector<std::string_view> names;
    for (const Global& global : scope.context.globals)
        if (global.declaration.is(Kind::kernel)) names.push_back(global.name.text());
    scope.fail(
        use.span(), formatted("there is no kernel '{}'", use.text()),
        {{{}, names.empty() ? "the program has no kernels" : "the program has " + joined(names, ", ")}},
        Code::name);
}

void add_named_argument(Scope& scope, const Global& global, const std::string& name, Node value,
                        Partial& known) {
    for (std::size_t number = 0; number < known.size(); ++number) {
        if (global.generics()[number][1].text() != name || known[number]) continue;
        known[number] = check_generic_argument(scope, value);
        return;
    }
    scope.fail(
        global.name.span(),
        formatted("'{}' has no generic parameter '{}' that lacks an argument", global.name.text(), name), {},
        Code::name);
}

} // namespace

const Global* find_kernel(Scope& scope, Node use) {
    const Node name = use.is(Kind::generic) ? use[0] : use;
    const auto found = scope.context.global_names.find(name.text());
    if (found != scope.context.global_names.end() && found->second->declaration.is(Kind::kernel))
        return found->second;
    report_no_kernel(scope, name);
    return nullptr;
}

const Kernel* instantiate_kernel(Scope& scope, Node use, const std::map<std::string, Node>& named) {
    const Global* found = find_kernel(scope, use);
    if (found == nullptr) return nullptr;
    const Global& global = *found;
    std::optional<Partial> known = written_arguments(scope, global, use);
    if (known)
        for (const auto& [name, value] : named) add_named_argument(scope, global, name, value, *known);
    const std::optional<Instance> instance =
        known ? complete_arguments(scope, global, *known, use.span()) : std::nullopt;
    return instance ? check_kernel(scope.context, *instance, use.span()) : nullptr;
}

} // namespace dslc::check
