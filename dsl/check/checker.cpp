// The top level: collects the names, then checks each declaration, or earlier if another needs it.
#include "dsl/check/checker.hpp"

#include "dsl/check/declarations/declarations.hpp"
#include "dsl/support/format.hpp"

namespace dslc::check {
namespace {

using Is = Entity::Is;

void apply_define(Context& context, const std::string& name, Node value) {
    const auto found = context.global_names.find(name);
    if (found != context.global_names.end() && found->second->declaration.is(Kind::variables)) {
        found->second->define = value;
        return;
    }
    std::vector<std::string_view> names;
    for (const Global& global : context.globals)
        if (global.declaration.is(Kind::variables)) names.push_back(global.name.text());
    context.diagnostics.error(
        Code::name, {}, formatted("can't set '{}': the program has no top-level constant of that name", name),
        {{{},
          names.empty() ? formatted("declare it, as in 'const i32 {} = 1;'", name)
                        : "it has " + joined(names, ", ")}});
}

Entity resolve_shared(Scope& scope, const Global& global) {
    for (const Variable* variable : check_shared(scope, global.declaration))
        if (variable->span == global.name.span()) return Entity::of(variable);
    scope.fail(global.name.span(), formatted("the size of '{}' depends on itself", global.name.text()), {},
               Code::recursion);
    return {};
}

Entity work_out(Scope& scope, const Global& global) {
    switch (global.declaration.kind()) {
    case Kind::kernel: return {.what = Is::kernel, .global = &global};
    case Kind::function: return {.what = Is::function, .global = &global};
    case Kind::structure: return {.what = Is::generic_struct, .global = &global};
    case Kind::alias: return check_alias(scope, global.declaration);
    case Kind::variables: return check_global_constant(scope, global);
    default: return resolve_shared(scope, global);
    }
}

void add_entry_point(Scope& scope, Node name) {
    std::vector<const Kernel*>& entries = scope.context.entry_points;
    const std::size_t known = scope.context.kernels.size();
    const Kernel* kernel = instantiate_kernel(scope, name);
    if (kernel != nullptr && scope.context.kernels.size() > known) entries.push_back(kernel);
}

void check_declaration(Context& context, Node declaration) {
    Scope scope(context);
    if (declaration.is(Kind::assertion)) check_assertion(scope, declaration);
    if (declaration.is(Kind::extern_shared)) check_shared(scope, declaration);
    if (declaration.is(Kind::kernel) && declaration[1].size() == 0) add_entry_point(scope, declaration[0]);
    if (declaration.is(Kind::instantiate))
        for (const Node name : declaration.children()) add_entry_point(scope, name);
}

/// A host may ask for any number of kernels in turn, so the limits count anew for each.
void begin_request(Context& context) { context.instance_count = context.steps_spent = 0; }

} // namespace

void collect_names(Context& context, Node declaration, Names& names) {
    std::deque<Global>& globals =
        &names == &context.library_names ? context.library_globals : context.globals;
    const auto add = [&](Node name, Node declarator = {}) {
        const auto [entry, is_new] = names.try_emplace(name.text());
        if (is_new)
            entry->second = &globals.emplace_back(Global{name, declaration, declarator});
        else
            context.diagnostics.error(
                Code::name, name.span(), formatted("'{}' is already declared", name.text()),
                {{entry->second->name.span(), "it was declared here; there is no overloading"}});
    };
    switch (declaration.kind()) {
    case Kind::kernel:
    case Kind::alias: return add(declaration[0]);
    case Kind::function:
    case Kind::structure: return add(declaration[1]);
    case Kind::variables:
        for (const Node declarator : declaration.from(2)) add(declarator[1], declarator);
        return;
    case Kind::shared:
    case Kind::extern_shared:
        return for_each_declarator(
            declaration, [&](Node /*variables*/, Node declarator) { add(declarator[1], declarator); });
    default: return;
    }
}

Entity resolve_global(Context& context, Global& global, Span use) {
    if (global.state == Global::State::resolving) {
        context.diagnostics.error(Code::recursion, use,
                                  formatted("'{}' is defined in terms of itself", global.name.text()));
        return {};
    }
    Scope scope(context);
    if (global.state == Global::State::waiting) {
        const DepthGuard guard = scope.nest(use);
        global.state = Global::State::resolving;
        global.entity = work_out(scope, global);
        global.state = Global::State::resolved;
    }
    // A plain struct is the one instance of a generic with no parameters. That way it may point to itself.
    if (global.entity.is(Is::generic_struct) && global.generics().size() == 0)
        return Entity::of(instantiate_struct(scope, global, global.name));
    return global.entity;
}

Checker::Checker(const syntax::Unit& unit, const Sources& sources, Diagnostics& diagnostics,
                 Settings settings)
    : context_(new Context{sources, diagnostics, unit.parse_library, settings.arch, settings.fma}) {
    Context& context = *context_;
    for (const Node declaration : unit.declarations)
        collect_names(context, declaration, context.global_names);
    for (const auto& [name, value] : unit.defines) apply_define(context, name, value);
    for (const Node declaration : unit.declarations)
        if (syntax::is_library_import(declaration)) import_library(context, declaration);
    if (settings.coverage == Coverage::assertions) {
        for (const Node declaration : unit.declarations)
            if (declaration.is(Kind::assertion)) check_declaration(context, declaration);
        return;
    }
    for (Global& global : context.globals) resolve_global(context, global, global.name.span());
    for (const Global& global : context.globals)
        if (global.entity.is(Is::function) && global.generics().size() == 0)
            instantiate_function(context, {&global}, {}, global.name.span());
    for (const Node declaration : unit.declarations) check_declaration(context, declaration);
    if (settings.coverage == Coverage::generics) check_unused_generics(context);
}

Checker::~Checker() = default;

const std::vector<const Kernel*>& Checker::kernels() const { return context_->entry_points; }

std::vector<std::string> Checker::generic_kernels() const {
    std::vector<std::string> names;
    for (const Global& global : context_->globals)
        if (global.entity.is(Is::kernel) && global.generics().size() > 0)
            names.emplace_back(global.name.text());
    return names;
}

std::vector<Constant> Checker::constants() const {
    std::vector<Constant> constants;
    for (const Global& global : context_->globals) {
        const Entity& entity = global.entity;
        const std::string name(global.name.text());
        if (entity.is(Is::constant))
            constants.push_back({name, entity.type->scalar, {}, {scalar_value(entity.type, entity.bits)}});
        if (!entity.is(Is::variable) || entity.variable->storage != Storage::table) continue;
        const Variable& table = *entity.variable;
        const Type* element = table.type->innermost();
        if (!element->is(TypeKind::scalar)) continue;
        Constant& constant = constants.emplace_back(Constant{name, element->scalar, shape_of(table.type)});
        for (std::size_t at = 0; at < table.bytes.size(); at += size_of(element->scalar))
            constant.values.push_back(
                scalar_value(element, ir::read_scalar(element->scalar, &table.bytes[at])));
    }
    return constants;
}

const Kernel* Checker::kernel(Node name, const std::map<std::string, Node>& named) {
    begin_request(*context_);
    Scope scope(*context_);
    return instantiate_kernel(scope, name, named);
}

std::vector<ParameterPattern> Checker::patterns(Node name) {
    begin_request(*context_);
    Scope scope(*context_);
    return read_patterns(scope, name);
}

bool Checker::check_bare_generic(Node name) {
    if (!name.is(Kind::name)) return false;
    const auto found = context_->global_names.find(name.text());
    if (found == context_->global_names.end() || !found->second->declaration.is(Kind::kernel)) return false;
    for (const Node parameter : found->second->generics().children()) {
        if (parameter[2].is_present()) continue;
        check_names_from(*context_, *found->second);
        return true;
    }
    return false;
}

bool Checker::depends_on_arch() const { return context_->depends_on_arch; }

} // namespace dslc::check
