// Declaring names and looking them up.
#include "dsl/check/builtins/builtins.hpp"
#include "dsl/check/context.hpp"
#include "dsl/check/declarations/declarations.hpp"
#include "dsl/source/spelling.hpp"
#include "dsl/support/format.hpp"

#include <utility>

namespace dslc::check {
namespace {

constexpr syntax::NameIndex scalar_index{std::span(scalar_table)};

bool is_measure_of_address(const Expr& expr) {
    return expr.is(ExprKind::distance) ||
           (expr.is(ExprKind::convert) && expr.type->is_integer() && expr[0].type->is_pointer());
}

} // namespace

void Context::refuse_more_work(Span span) {
    diagnostics.exceed(span, "with its generics, structs and tables written out, the program is too large");
}

void Context::note_choice(Span callee, Span first, Span chosen) const {
    if (references == nullptr) return;
    // The arguments have been checked since the name was looked up, perhaps twice.
    constexpr std::size_t reach = 1024;
    for (Reference& one : std::span(*references).last(std::min(references->size(), reach)))
        if (one.declaration == first && one.use.begin >= callee.begin && one.use.end <= callee.end)
            one.declaration = chosen;
}

std::optional<std::size_t> Global::find_generic(std::string_view wanted) const {
    const List<syntax::GenericParameter> all = generics();
    for (std::size_t number = 0; number < all.size(); ++number)
        if (all[number].name().text() == wanted) return number;
    return std::nullopt;
}

bool Global::is_generic() const {
    if (!generics().empty()) return true;
    for (const syntax::Parameter parameter : parameters())
        if (is_deduced(parameter)) return true;
    return false;
}

bool Global::takes_object() const {
    return enclosure != nullptr && (is_lambda() ? !enclosure->type->members.empty() : !is_static);
}

std::string Global::title() const {
    if (is_lambda()) return std::string(label.empty() ? "lambda" : label);
    return (enclosure != nullptr ? enclosure->type->name + "::" : "") + std::string(name.text());
}

Scope::Scope(Context& program, Instance checked)
    : context(program), types(program.types), instance(std::move(checked)) {
    if (instance.global == nullptr) return;
    enclosure = instance.global->enclosure;
    if (enclosure != nullptr) home = enclosure->is_closure() ? enclosure->home : enclosure;
    for (std::size_t number = 0;
         number < instance.arguments.size() && number < instance.global->generics().size(); ++number)
        declare(instance.global->generics()[number].name(), instance.arguments[number]);
}

Scope::Block::Block(Scope& scope)
    : scope_(scope), outer_start_(std::exchange(scope.block_start_, scope.bindings_.entries().size())) {}

Scope::Block::~Block() {
    scope_.bindings_.truncate(scope_.block_start_);
    scope_.block_start_ = outer_start_;
}

void Scope::declare(Node name, const Entity& entity) {
    if (name.text().empty()) return;
    const auto* earlier = bindings_.find(name.hashed());
    const bool is_repeated =
        earlier != nullptr && earlier->span != Span{} && earlier >= bindings_.entries().data() + block_start_;
    if (is_repeated)
        fail(name.span(), formatted("'{}' is already declared in this scope", name.text()),
             {{earlier->span, "it was declared here"}}, Code::name);
    bindings_.add(name.hashed(), name.span(), entity);
    if (context.references == nullptr) return;
    context.note_reference(name.span(), name.span());
    context.local_meanings.emplace_back(name.span(), entity);
}

std::optional<Scope::Found> Scope::find_enclosed(const syntax::HashedName& name, Span use) {
    if (const auto* local = bindings_.find(name)) return Found{local->value, local->span};
    if (enclosure == nullptr) return std::nullopt;
    // The declarations of fields don't see each other.
    const bool sees_fields = home != nullptr || enclosure->is_closure();
    if (const auto* field = sees_fields ? enclosure->fields.find(name) : nullptr)
        return Found{{.what = object != nullptr ? Entity::Is::field : Entity::Is::unreachable,
                      .type = enclosure->type,
                      .bits = static_cast<ir::Bits>(field->value),
                      .variable = object},
                     field->span};
    if (const auto* member = enclosure->members.find(name))
        return Found{resolve_global(context, *member->value, use), member->span};
    if (const auto* outer = enclosure->names.find(name)) return Found{outer->value, outer->span};
    return std::nullopt;
}

std::optional<Entity> Scope::find(Node name) {
    if (name.is(Kind::qualified)) return find_qualified(*this, {name});
    if (const auto* local = bindings_.find(name.hashed())) {
        if (local->span != Span{}) context.note_reference(name.span(), local->span);
        return local->value;
    }
    if (const auto found = enclosure != nullptr ? find_enclosed(name.hashed(), name.span()) : std::nullopt) {
        if (found->declaration != Span{}) context.note_reference(name.span(), found->declaration);
        return found->entity;
    }
    return find_at_top_level(name);
}

std::optional<Entity> Scope::find_at_top_level(Node name) {
    const bool is_library = is_in_library(name.span());
    if (const auto* global =
            (is_library ? context.library_names : context.global_names).find(name.hashed())) {
        context.note_reference(name.span(), global->span);
        return resolve_global(context, *global->value, name.span());
    }
    std::optional<Entity> built_in = find_built_in(name, is_library);
    // The declaration that was lost may have hidden a built-in function.
    const std::set<std::string_view>& lost = context.unit.damage.lost_names;
    if (!lost.empty() && !is_library && lost.contains(name.text()) &&
        !(built_in && built_in->is(Entity::Is::type)))
        return Entity{};
    if (built_in) context.note_reference(name.span(), {});
    return built_in;
}

std::optional<Entity> Scope::find_built_in(Node name, bool is_library) {
    if (const ScalarInfo* scalar = scalar_index.find(name.hashed()))
        return Entity::of(types.scalar(scalar->type));
    const std::string_view text = name.text();
    if (const Builtin* builtin = is_library || !text.starts_with('_') ? find_builtin(name.hashed()) : nullptr)
        return text == "mbarrier" ? Entity::of(types.built_in(Role::mbarrier))
                                  : Entity{.what = Entity::Is::builtin, .builtin = builtin};
    if (const Type* type = text == "void" ? types.nothing() : types.vector_named(text))
        return Entity::of(type);
    return std::nullopt;
}

Entity Scope::look_up(Node name) {
    if (const std::optional<Entity> entity = find(name)) return *entity;
    if (!context.may_have_lost(name.text()) && !context.unit.damage.covers(name.span())) report_unknown(name);
    silence(name);
    return {};
}

void Scope::report_unknown(Node name) const {
    if (name.text() == "auto") {
        fail(name.span(), "'auto' stands only in front of a variable that has an initializer");
        return;
    }
    if (name.text() == "tune") {
        fail(name.span(), "'tune(...)' stands only as the whole value of a top-level constant",
             {{{}, "declare one, as in 'const i32 TILE = tune(128, 64);'"}}, Code::name);
        return;
    }
    if (name.text() == self_name) {
        fail(name.span(), "'this' stands only in a member function that is not static", {}, Code::name);
        return;
    }
    std::vector<Remark> notes;
    std::optional<std::string> library = library_hint(name.text());
    if (std::optional<std::string> hint = cuda_hint(name.text())) {
        notes.push_back({{}, std::move(*hint)});
    } else if (library && library->ends_with(formatted("'{}'", name.text()))) {
        notes.push_back({{}, std::move(*library)});
    } else {
        std::vector<std::string_view> known;
        // A name that stands for an error may be one that nothing declares.
        for (const auto& binding : bindings_.entries())
            if (binding.span != Span{}) known.push_back(binding.name.text);
        if (enclosure != nullptr) {
            for (const auto& member : enclosure->members.entries()) known.push_back(member.name.text);
            for (const auto& outer : enclosure->names.entries())
                if (outer.span != Span{}) known.push_back(outer.name.text);
        }
        if (object != nullptr)
            for (const Member& field : object->type->members) known.emplace_back(field.name);
        for (const Global& global : context.globals)
            if (!global.declaration.is(Kind::kernel) && global.name.is(Kind::name))
                known.push_back(global.name.text());
        // One of CUDA's intrinsics that is named like a built-in does something else.
        const bool is_intrinsic = name.text().starts_with("__");
        if (is_intrinsic) library.reset();
        for (const Builtin& builtin : builtins())
            if (!builtin.name.starts_with('_') && !is_intrinsic) known.push_back(builtin.name);
        if (const auto closest = closest_name(name.text(), known))
            notes.push_back({{}, formatted("did you mean '{}'?", *closest)});
        else if (library)
            notes.push_back({{}, std::move(*library)});
    }
    fail(name.span(), formatted("'{}' is not declared", name.text()), notes, Code::name);
}

Expr* Scope::add(Expr&& expr) const {
    context.spend(2, expr.span);
    for (const Expr* operand : expr.operands) {
        expr.calls = expr.calls || operand->calls;
        expr.may_fold = expr.may_fold || operand->may_fold;
    }
    if (function != nullptr && is_measure_of_address(expr)) function->measures_addresses = true;
    return context.expressions.add(std::move(expr));
}

Stmt* Scope::add(Stmt&& stmt) const {
    context.spend(2, stmt.span);
    return context.statements.add(std::move(stmt));
}

Variable* Scope::add(Variable&& variable) const {
    context.spend(4, variable.span);
    variable.owner = function;
    return context.variables.add(std::move(variable));
}

const Expr* Scope::fail(Span span, std::string message, const std::vector<Remark>& notes, Code code) const {
    if (obstacle == nullptr)
        context.diagnostics.error(code, span, std::move(message), notes);
    else if (obstacle->empty())
        *obstacle = std::move(message);
    return failed(span);
}

} // namespace dslc::check
