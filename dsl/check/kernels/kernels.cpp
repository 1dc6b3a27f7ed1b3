// Kernels: their parameters, and how a name leads to an instance.
#include "dsl/check/declarations/declarations.hpp"
#include "dsl/check/matrices/matrices.hpp"
#include "dsl/source/spelling.hpp"
#include "dsl/support/format.hpp"

namespace dslc::check {
namespace {

using contract::ExprOp;

/// The driver aligns no parameter further.
constexpr std::int64_t max_constant_alignment = 16;

void check_zeroed(Scope& scope, const Variable& variable) {
    if (variable.type->is_error()) return;
    if (!variable.type->is(TypeKind::array))
        scope.fail(variable.span,
                   formatted("'zeroed' applies to arrays, whose size a launch knows, and '{}' is {}",
                             variable.name, variable.type->name));
    else if (variable.is_const)
        scope.fail(variable.span,
                   formatted("'{}' can't be both 'zeroed' and 'const', since the launch writes its zeros",
                             variable.name));
}

/// How many dimensions take their strides from the argument.
std::size_t check_strided(Scope& scope, const Declared& declared, const Variable& variable) {
    const int rank = variable.type->rank();
    const Node written = declared.strided.dimensions();
    const bool is_map = variable.type->innermost()->is(Role::tensor_map);
    if (variable.type->is_error()) return 0;
    if (rank == 0) {
        scope.fail(variable.span, formatted("'strided' applies to arrays, and '{}' is {}", variable.name,
                                            variable.type->name));
    } else if (written.is_present()) {
        return static_cast<std::size_t>(check_bounded(scope, written, 1,
                                                      std::max(is_map ? rank - 1 : rank, 1),
                                                      "the number of strided dimensions")
                                            .value_or(0));
    } else if (rank == 1 && !is_map) {
        scope.fail(declared.strided.span(),
                   formatted("'strided' leaves out the last dimension, and '{}' has no other", variable.name),
                   {{{}, "'strided(1)' lets its elements lie apart"}});
    }
    return static_cast<std::size_t>(std::max(rank - 1, 0));
}

void check_constant_array(Scope& scope, const Declared& declared, const Variable& variable) {
    const Type* type = variable.type;
    if (type->is_error()) return;
    const auto fail = [&](std::string_view rule, const std::vector<Remark>& notes = {}) {
        scope.fail(variable.span, formatted("'{}' is 'constant', so {}", variable.name, rule), notes);
    };
    if (!type->is(TypeKind::array) || type->innermost()->is_opaque())
        fail(formatted("it must be an array of values, not {}", type->name));
    else if (declared.is_zeroed || declared.strided.is_present())
        fail(formatted("the launch copies it, and it can't be '{}'",
                       declared.is_zeroed ? "zeroed" : "strided"));
    else if (type->size == 0)
        fail("its extents must be positive constants",
             {{{}, "declare the most that it holds, and pass the number in use beside it"}});
    else if (std::max(declared.alignment, type->alignment) > max_constant_alignment)
        fail(formatted("it can be aligned to at most {} bytes", max_constant_alignment));
}

Parameter describe_parameter(Scope& scope, const Declared& declared, const Variable& variable) {
    Parameter parameter{.name = std::string(variable.name),
                        .location = scope.context.sources.locate(variable.span),
                        .is_zeroed = declared.is_zeroed,
                        .strided_dimensions = variable.strided_dimensions,
                        .is_constant = declared.is_constant};
    if (declared.is_constant)
        check_constant_array(scope, declared, variable);
    else if (declared.is_zeroed)
        check_zeroed(scope, variable);
    const Type* type = variable.type;
    if (declared.is_constant) parameter.constant_shape = shape_of(type);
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

void check_kernel_parameter(Scope& scope, syntax::Parameter node, std::size_t number) {
    Kernel& kernel = *scope.kernel;
    const Declared declared = check_declarator(scope, node, node.declarator(), true);
    if (declared.initializer.is_present())
        scope.fail(declared.initializer.span(), "a parameter can't have a default value");
    if (declared.base.is_reference)
        scope.fail(declared.name.span(),
                   "a kernel's parameter can't be a reference; take an array or a pointer");
    Variable* variable = scope.add(Variable{.name = declared.name.text(),
                                            .span = declared.name.span(),
                                            .storage = node.is_array() ? Storage::view : Storage::local,
                                            .is_const = declared.base.is_const || declared.is_constant});
    check_launch_shape(scope, declared, *variable);
    require_home(scope, *variable, Home::kernel);
    check_local_word(scope, declared, *variable);
    if (declared.strided.is_present())
        variable->strided_dimensions = check_strided(scope, declared, *variable);
    if (variable->type->is_integral())
        variable->launch_value = {ExprOp::parameter, variable->type->scalar,
                                  static_cast<std::int64_t>(number)};
    scope.declare(declared.name, Entity::of(variable));
    kernel.function.parameters[number] = variable;
    kernel.contract.parameters[number] = describe_parameter(scope, declared, *variable);
    kernel.contract.extents[number] = variable->extents;
}

/// More than every driver takes is only for those who ask for constant memory.
void check_parameter_room(Scope& scope) {
    const Kernel& kernel = *scope.kernel;
    const bool has_constants = std::ranges::any_of(kernel.contract.parameters, &Parameter::is_constant);
    const std::size_t room =
        has_constants ? contract::max_parameter_bytes : contract::max_plain_parameter_bytes;
    const std::size_t bytes = contract::parameter_bytes(kernel.contract);
    if (bytes <= room) return;
    std::vector<Remark> notes;
    if (has_constants)
        notes.push_back({{},
                         "a larger array can be 'restrict const', in device memory, and is then read through "
                         "the read-only cache"});
    scope.fail(kernel.function.span,
               formatted("the parameters of '{}' take {} bytes, and a kernel has room for {}",
                         kernel.function.name, with_commas(bytes), with_commas(room)),
               notes, Code::limit);
}

void check_kernel_parameters(Scope& scope, List<syntax::Parameter> parameters) {
    Kernel& kernel = *scope.kernel;
    kernel.function.parameters.resize(parameters.size());
    kernel.contract.parameters.resize(parameters.size());
    kernel.contract.extents.resize(parameters.size());
    // Arrays come second, since their extents may name parameters that follow them.
    for (const bool arrays : {false, true})
        for (std::size_t number = 0; number < parameters.size(); ++number)
            if (parameters[number].is_array() == arrays)
                check_kernel_parameter(scope, parameters[number], number);
    check_parameter_room(scope);
}

const Kernel* check_kernel(Context& context, const Instance& instance, Span use) {
    const auto [entry, is_new] = context.kernels.try_emplace(instance);
    Kernel& kernel = entry->second;
    if (!is_new) return &kernel;

    const Global& global = *instance.global;
    const syntax::Kernel declaration{global.declaration};
    kernel.function = {name_of(context, instance), global.name.span(), context.types.nothing()};
    const Instantiating instantiating(context, instance, kernel.function.name, use);
    context.kernels_by_name.emplace(kernel.function.name, &kernel);
    kernel.contract.name = kernel.function.name;
    kernel.contract.location = context.sources.locate(global.name.span());
    Scope scope(context, instance);
    scope.kernel = &kernel;
    scope.function = &kernel.function;
    check_kernel_parameters(scope, declaration.parameters());
    check_clauses(scope, declaration.clauses());
    kernel.function.body = check_body(scope, declaration.body());
    find_reached_shared(context, kernel);
    if (context.diagnostics.error_count() > 0) return &kernel;
    warn_of_stale_extents(scope);
    warn_of_widened_products(scope);
    check_inlined_uses(scope);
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
        if (global.generics()[number].name().text() != name || known[number]) continue;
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
    const Node name = syntax::GenericName{use}.name();
    const Names::Entry* found = scope.context.global_names.find({name.text()});
    if (found != nullptr && found->value->declaration.is(Kind::kernel)) {
        scope.context.note_reference(name.span(), found->span);
        return found->value;
    }
    if (!scope.context.may_have_lost(name.text())) report_no_kernel(scope, name);
    return nullptr;
}

std::optional<Partial> given_arguments(Scope& scope, const Global& kernel, Node use,
                                       const std::map<std::string, Node>& named) {
    std::optional<Partial> known = written_arguments(scope, kernel, use);
    if (known)
        for (const auto& [name, value] : named) add_named_argument(scope, kernel, name, value, *known);
    return known;
}

const Kernel* instantiate_kernel(Scope& scope, Node use, const std::map<std::string, Node>& named) {
    const Global* found = find_kernel(scope, use);
    if (found == nullptr) return nullptr;
    const Global& global = *found;
    const std::optional<Partial> known = given_arguments(scope, global, use, named);
    const std::optional<Instance> instance =
        known ? complete_arguments(scope, global, *known, use.span()) : std::nullopt;
    return instance ? check_kernel(scope.context, *instance, use.span()) : nullptr;
}

} // namespace dslc::check
