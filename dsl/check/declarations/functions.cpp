// Functions: one checked instance for each set of generic arguments.
#include "dsl/check/declarations/declarations.hpp"
#include "dsl/check/matrices/matrices.hpp"
#include "dsl/support/format.hpp"

namespace dslc::check {
namespace {

/// An open `[]` takes any extent, and keeps the type of the argument's.
const Type* check_parameter_shape(Scope& scope, const Declared& declared, std::size_t dimension,
                                  const Type* argument) {
    if (dimension == declared.extents.size())
        return require_value_type(scope, declared.base.type, declared.name.span());
    const bool is_array = argument != nullptr && argument->is(TypeKind::array);
    const Type* element =
        check_parameter_shape(scope, declared, dimension + 1, is_array ? argument->element : nullptr);
    const Node extent = declared.extents[dimension];
    if (!extent.is_present())
        return scope.types.array(element, runtime_extent, is_array ? argument->scalar : ScalarType::i32);
    if (extent.is(Kind::name) && !scope.find(extent) && !scope.context.may_have_lost(extent.text()))
        return scope
            .fail(extent.span(), formatted("'{}' is not a constant", extent.text()),
                  {{{},
                    formatted("an array brings its shape along: write '{0}[]', and 'len({0})' for the extent",
                              declared.name.text())}},
                  Code::name)
            ->type;
    const std::optional<std::int64_t> count =
        check_bounded(scope, extent, 0, std::numeric_limits<std::int64_t>::max(), "an array's extent");
    return count ? scope.types.array(element, *count) : scope.types.error();
}

const Variable* check_parameter(Scope& scope, syntax::Parameter parameter, const Type* argument) {
    const Declared declared = check_declarator(scope, parameter, parameter.declarator());
    if (declared.initializer.is_present())
        scope.fail(declared.initializer.span(), "a parameter can't have a default value");
    const bool is_view = declared.base.is_reference || !declared.extents.empty();
    Variable* variable = scope.add(Variable{.name = declared.name.text(),
                                            .span = declared.name.span(),
                                            .type = check_parameter_shape(scope, declared, 0, argument),
                                            .storage = is_view ? Storage::view : Storage::local,
                                            .is_const = declared.base.is_const,
                                            .alignment = declared.alignment});
    require_home(scope, *variable, is_view ? Home::view : Home::local);
    return variable;
}

const Type* check_result_type(Scope& scope, syntax::TypeName node) {
    const QualifiedType result = check_qualified_type(scope, node);
    if (result.type == nullptr)
        return scope.fail(node.span(), "a function names the type it returns; 'auto' is for variables")->type;
    if (result.is_reference)
        return scope.fail(node.span(), "a function can't return a reference; return a pointer")->type;
    return result.type->is(TypeKind::nothing) ? result.type
                                              : require_value_type(scope, result.type, node.span());
}

/// The types of the arguments' extents, or none if all are i32. With the instance, they identify a function.
std::vector<const Type*> extent_types(Types& types, const Global& global, const Exprs& arguments) {
    std::vector<const Type*> found;
    for (std::size_t number = 0; number < arguments.size(); ++number) {
        const Type* type = arguments[number]->type;
        for (const Node extent : global.parameters()[number].declarator().extents()) {
            const bool is_array = type->is(TypeKind::array);
            found.push_back(is_array && !extent.is_present() ? types.scalar(type->scalar) : types.i32());
            if (is_array) type = type->element;
        }
    }
    if (std::ranges::all_of(found, [&](const Type* type) { return type == types.i32(); })) found.clear();
    return found;
}

} // namespace

const Function* instantiate_function(Context& context, const Instance& instance, const Exprs& arguments,
                                     Span use) {
    const Global& global = *instance.global;
    const auto [entry, is_new] =
        context.functions.try_emplace({instance, extent_types(context.types, global, arguments)});
    Function& function = entry->second;
    if (is_new) check_function(context, instance, arguments, use, function);
    if (function.body == nullptr) {
        context.diagnostics.error(
            Code::recursion, use,
            formatted("this call leads back to '{}', and there is no recursion", function.name),
            {{function.span, "every call is inlined; write a loop instead"}});
        return nullptr;
    }
    return &function;
}

void check_function(Context& context, const Instance& instance, const Exprs& arguments, Span use,
                    Function& function) {
    const syntax::Function declaration{instance.global->declaration};
    const List<syntax::Parameter> parameters = declaration.parameters();
    function.name = name_of(context, instance);
    const Instantiating instantiating(context, instance, function.name, use);
    Scope scope(context, instance);
    const DepthGuard guard = scope.nest(use);
    function.span = declaration.name().span();
    function.is_library = scope.is_in_library(function.span);
    function.result = check_result_type(scope, declaration.result());
    function.parameters.reserve(parameters.size());
    for (const syntax::Parameter parameter : parameters)
        function.parameters.push_back(check_parameter(
            scope, parameter, arguments.empty() ? nullptr : arguments[function.parameters.size()]->type));
    for (std::size_t number = 0; number < function.parameters.size(); ++number)
        scope.declare(parameters[number].declarator().name(), Entity::of(function.parameters[number]));

    scope.function = &function;
    const Node block = declaration.body();
    function.body = check_body(scope, block);
    if (function.body->completes && !function.result->is(TypeKind::nothing) && !function.result->is_error())
        scope.fail({block.span().end - 1, block.span().end},
                   formatted("'{}' can get here without returning {}", function.name, function.result->name));
}

} // namespace dslc::check
