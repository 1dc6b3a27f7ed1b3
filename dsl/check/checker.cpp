// The top level: collects the names, then checks each declaration, or earlier if another needs it.
#include "dsl/check/checker.hpp"

#include "dsl/check/declarations/declarations.hpp"
#include "dsl/support/format.hpp"

namespace dslc::check {
namespace {

using Is = Entity::Is;

bool takes_define(const Global& global) {
    return global.declaration.is(Kind::variables) || global.declaration.is(Kind::alias);
}

void apply_define(Context& context, const std::string& name, Node value) {
    const Names::Entry* found = context.global_names.find({name});
    if (found != nullptr && takes_define(*found->value)) {
        found->value->define = value;
        return;
    }
    if (context.may_have_lost(name)) return;
    std::vector<std::string_view> names;
    for (const Global& global : context.globals)
        if (takes_define(global)) names.push_back(global.name.text());
    context.diagnostics.error(
        Code::name, {}, formatted("can't set '{}': the program has no top-level constant of that name", name),
        {{{},
          names.empty() ? formatted("declare it, as in 'const i32 {} = 1;'", name)
                        : "it has " + joined(names, ", ")}});
}

Entity resolve_shared(Scope& scope, const Global& global) {
    for (const Variable* variable : check_shared(scope, {global.declaration}))
        if (variable->span == global.name.span()) return Entity::of(variable);
    scope.fail(global.name.span(), formatted("the size of '{}' depends on itself", global.name.text()), {},
               Code::recursion);
    return {};
}

Entity resolve_alias(Scope& scope, const Global& global) {
    if (!global.define.is_present()) return check_alias(scope, {global.declaration});
    const std::optional<Entity> type = try_type(scope, global.define);
    if (type)
        return type->failed() ? *type
                              : Entity::of(require_value_type(scope, type->type, global.define.span()));
    scope.fail(global.define.span(),
               formatted("'{}' is a type, and '{}' names none", global.name.text(),
                         scope.quote(global.define.span())),
               {{global.name.span(), "it is declared here"}}, Code::name);
    return {};
}

Entity work_out(Scope& scope, const Global& global) {
    switch (global.declaration.kind()) {
    case Kind::kernel: return {.what = Is::kernel, .global = &global};
    case Kind::function: return {.what = Is::function, .global = &global};
    case Kind::structure: return {.what = Is::generic_struct, .global = &global};
    case Kind::alias: return resolve_alias(scope, global);
    case Kind::enumeration: return resolve_in_enum(scope, global);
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
    if (declaration.is(Kind::assertion)) check_assertion(scope, {declaration});
    if (declaration.is(Kind::extern_shared)) check_shared(scope, {declaration});
    if (const syntax::Kernel kernel{declaration}; kernel.is(Kind::kernel) && kernel.generics().empty())
        add_entry_point(scope, kernel.name());
    if (declaration.is(Kind::instantiate))
        for (const Node name : declaration.children()) add_entry_point(scope, name);
}

void check_if_plain_function(Context& context, const Global& global) {
    if (syntax::Definition::matches(global.declaration)) warn_of_specialisation(context, global);
    if (!global.entity.is(Is::function)) return;
    if (global.name.is(Kind::word)) check_operator_form(context, global);
    if (global.is_generic()) return;
    instantiate_function(context, {&global}, {}, global.name.span());
    if (global.overload != nullptr) refuse_equal_overloads(context, global);
}

/// A host may ask for any number of kernels in turn, so the limits count anew for each.
void begin_request(Context& context) {
    context.instance_count = context.steps_spent = 0;
    collect_library_names(context);
}

/// Calls `visit(declaration)` for all but those whose meaning a syntax error has put in doubt. A function or
/// a kernel that has parsed still has its signature, and the names in its body can be resolved.
template <class Visit>
void for_each_sound_declaration(const syntax::Unit& unit, const Visit& visit) {
    for (const Node declaration : unit.declarations)
        if (syntax::Routine::matches(declaration) || !unit.damage.covers(declaration.span()))
            visit(declaration);
}

} // namespace

void collect_names(Context& context, Node declaration, Names& names, const Enclosure* enclosure) {
    std::pmr::list<Global>& globals = enclosure != nullptr               ? context.inner_globals
                                      : &names == &context.library_names ? context.library_globals
                                                                         : context.globals;
    const bool is_static = declaration.is(Kind::static_member);
    if (is_static) declaration = syntax::StaticMember{declaration}.declaration();
    for_each_declared_name(declaration, [&](Node name, syntax::Declarator declarator) {
        context.note_reference(name.span(), name.span());
        const syntax::HashedName key = name.is(Kind::word) ? operator_symbol(name) : name.hashed();
        const Names::Entry* earlier = names.find(key);
        if (earlier != nullptr &&
            !(declaration.is(Kind::function) && earlier->value->declaration.is(Kind::function))) {
            // The two may stand in the branches of an `#if`.
            if (!context.unit.damage.may_have_lost_any_name)
                context.diagnostics.error(
                    Code::name, name.span(), formatted("'{}' is already declared", name.text()),
                    {{earlier->span, "it was declared here; only functions are overloaded"}});
            return;
        }
        Global& added = globals.emplace_back(Global{.name = name,
                                                    .declaration = declaration,
                                                    .declarator = declarator,
                                                    .enclosure = enclosure,
                                                    .is_static = is_static});
        if (earlier == nullptr) return names.add(key, name.span(), &added);
        Global* last = earlier->value;
        for (; last->overload != nullptr; last = last->overload) context.spend(1, name.span());
        last->overload = &added;
    });
}

Entity resolve_global(Context& context, Global& global, Span use) {
    if (global.state == Global::State::resolving) {
        context.diagnostics.error(Code::recursion, use,
                                  formatted("'{}' is defined in terms of itself", global.name.text()));
        return {};
    }
    if (global.state == Global::State::waiting) {
        Scope scope(context, {global.enclosure != nullptr ? &global : nullptr});
        const DepthGuard guard = scope.nest(use);
        global.state = Global::State::resolving;
        global.entity = work_out(scope, global);
        global.state = Global::State::resolved;
    }
    // A plain struct is the one instance of a generic with no parameters. That way it may point to itself.
    if (!global.entity.is(Is::generic_struct) || !global.generics().empty()) return global.entity;
    Scope scope(context);
    return Entity::of(instantiate_struct(scope, global, global.name));
}

Checker::Checker(const syntax::Unit& unit, const Sources& sources, Diagnostics& diagnostics,
                 Settings settings)
    : context_(new Context{unit, sources, diagnostics, settings.references, settings.arch, settings.fma,
                           settings.tuning}) {
    Context& context = *context_;
    for_each_sound_declaration(
        unit, [&](Node declaration) { collect_names(context, declaration, context.global_names); });
    for (const auto& [name, value] : unit.defines) apply_define(context, name, value);
    collect_library_names(context);
    if (settings.coverage == Coverage::nothing) return;
    if (settings.coverage == Coverage::assertions) {
        for_each_sound_declaration(unit, [&](Node declaration) {
            if (declaration.is(Kind::assertion)) check_declaration(context, declaration);
        });
        return;
    }
    for (Global& global : context.globals) resolve_global(context, global, global.name.span());
    for (const Global& global : context.globals) check_if_plain_function(context, global);
    // The list grows as code is checked. A generic struct's members are checked only when they are used.
    for (Global& member : context.inner_globals) {
        if (member.is_lambda() || !member.enclosure->instance.arguments.empty() ||
            member.name.span().begin >= context.first_library_offset)
            continue;
        resolve_global(context, member, member.name.span());
        check_if_plain_function(context, member);
    }
    for_each_sound_declaration(unit, [&](Node declaration) { check_declaration(context, declaration); });
    if (settings.coverage != Coverage::generics) return;
    // Without types, which overload or field a name means would be a guess.
    context.references = nullptr;
    check_unused_generics(context);
    context.references = settings.references;
}

Checker::~Checker() = default;

const std::vector<const Kernel*>& Checker::kernels() const { return context_->entry_points; }

std::vector<std::string> Checker::generic_kernels() const {
    std::vector<std::string> names;
    for (const Global& global : context_->globals)
        if (global.entity.is(Is::kernel) && !global.generics().empty())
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
        if (global.declaration.is(Kind::enumeration) && entity.is(Is::type))
            for (const auto& one : context_->enclosure_of(entity.type)->names.entries())
                constants.push_back({formatted("{}::{}", name, one.name.text),
                                     entity.type->scalar,
                                     {},
                                     {scalar_value(entity.type, one.value.bits)}});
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

KernelPattern Checker::pattern(Node name, const std::map<std::string, Node>& named) {
    begin_request(*context_);
    Scope scope(*context_);
    return read_pattern(scope, name, named);
}

bool Checker::check_bare_generic(Node name) {
    if (!name.is(Kind::name)) return false;
    const Names::Entry* found = context_->global_names.find(name.hashed());
    if (found == nullptr || !found->value->declaration.is(Kind::kernel)) return false;
    for (const syntax::GenericParameter parameter : found->value->generics()) {
        if (parameter.default_argument().is_present()) continue;
        check_names_from(*context_, *found->value);
        return true;
    }
    return false;
}

const Kernel* Checker::find_instance(std::string_view name) const {
    const auto found = context_->kernels_by_name.find(name);
    return found == context_->kernels_by_name.end() ? nullptr : found->second;
}

const std::vector<std::string>& Checker::undefined_functions() const { return context_->undefined_functions; }

void Checker::define_functions() { define_math_functions(*context_); }

bool Checker::has_tuned_constants() const { return context_->has_tuned_constants; }

bool Checker::depends_on_arch() const { return context_->depends_on_arch; }

} // namespace dslc::check
