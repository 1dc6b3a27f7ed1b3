// Declaring names and looking them up.
#include "dsl/check/builtins/builtins.hpp"
#include "dsl/check/context.hpp"
#include "dsl/check/declarations/declarations.hpp"
#include "dsl/source/spelling.hpp"
#include "dsl/support/format.hpp"

#include <utility>

namespace dslc::check {
namespace {

bool is_measure_of_address(const Expr& expr) {
    return expr.is(ExprKind::distance) ||
           (expr.is(ExprKind::convert) && expr.type->is_integer() && expr[0].type->is_pointer());
}

} // namespace

void Context::spend(std::size_t steps, Span span) {
    // Code that is checked once stays within the second term, however long it is.
    constexpr std::size_t free_steps = 8'000'000;
    constexpr std::size_t steps_for_each_byte = 8;
    steps_spent += steps;
    if (steps_spent > free_steps + steps_for_each_byte * sources.size())
        diagnostics.exceed(span,
                           "with its generics, structs and tables written out, the program is too large");
}

Scope::Scope(Context& program, Instance checked)
    : context(program), types(program.types), instance(std::move(checked)) {
    for (std::size_t number = 0; number < instance.arguments.size(); ++number)
        declare(instance.global->generics()[number][1], instance.arguments[number]);
}

Scope::Block::Block(Scope& scope)
    : scope_(scope), outer_start_(std::exchange(scope.block_start_, scope.bindings_.size())) {}

Scope::Block::~Block() {
    for (auto& bindings = scope_.bindings_; bindings.size() > scope_.block_start_; bindings.pop_back())
        scope_.innermost_.find(bindings.back().name.text())->second = bindings.back().hidden;
    scope_.block_start_ = outer_start_;
}

void Scope::declare(Node name, const Entity& entity) {
    std::size_t& innermost = innermost_[name.text()];
    if (innermost > block_start_ && !bindings_[innermost - 1].is_undeclared)
        fail(name.span(), formatted("'{}' is already declared in this scope", name.text()),
             {{bindings_[innermost - 1].name.span(), "it was declared here"}}, Code::name);
    bindings_.push_back({name, entity, innermost});
    innermost = bindings_.size();
}

std::optional<Entity> Scope::find(Node name) {
    const std::string_view text = name.text();
    if (const auto local = innermost_.find(text); local != innermost_.end() && local->second > 0)
        return bindings_[local->second - 1].entity;
    const bool is_library = !context.libraries.empty() && is_in_library(name.span());
    // All that the math library's files share starts with an underscore.
    if (is_library && text.starts_with('_') && find_builtin(text) == nullptr) read_imports_for(context, text);
    const Names& names = is_library ? context.library_names : context.global_names;
    if (const auto global = names.find(text); global != names.end())
        return resolve_global(context, *global->second, name.span());
    if (const Type* type = text == "void" ? types.nothing() : types.named(text)) return Entity::of(type);
    if (const Builtin* builtin = is_library || !text.starts_with('_') ? find_builtin(text) : nullptr)
        return text == "mbarrier" ? Entity::of(types.built_in(Role::mbarrier))
                                  : Entity{.what = Entity::Is::builtin, .builtin = builtin};
    return std::nullopt;
}

Entity Scope::look_up(Node name) {
    if (const std::optional<Entity> entity = find(name)) return *entity;
    report_unknown(name);
    // Declared as an error, it won't be reported again in this block.
    declare(name, {});
    bindings_.back().is_undeclared = true;
    return {};
}

void Scope::report_unknown(Node name) const {
    if (name.text() == "auto") {
        fail(name.span(), "'auto' stands only in front of a variable that has an initializer");
        return;
    }
    if (name.text() == "enum") {
        fail(name.span(), "dslc has no enums",
             {{{}, "write constants, as in 'const i32 RED = 0, GREEN = 1;'"}}, Code::name);
        return;
    }
    std::vector<Remark> notes;
    if (std::optional<std::string> hint = cuda_hint(name.text())) {
        notes.push_back({{}, std::move(*hint)});
    } else {
        std::vector<std::string_view> known;
        for (const Binding& binding : bindings_) known.push_back(binding.name.text());
        for (const Global& global : context.globals) known.push_back(global.name.text());
        for (const Builtin& builtin : builtins()) known.push_back(builtin.name);
        if (const auto closest = closest_name(name.text(), known))
            notes.push_back({{}, formatted("did you mean '{}'?", *closest)});
    }
    fail(name.span(), formatted("'{}' is not declared", name.text()), notes, Code::name);
}

Expr* Scope::add(Expr expr) const {
    context.spend(2, expr.span);
    expr.calls = expr.calls || std::ranges::any_of(expr.operands, &Expr::calls);
    if (function != nullptr && is_measure_of_address(expr)) function->measures_addresses = true;
    return &context.expressions.emplace_back(std::move(expr));
}

Stmt* Scope::add(Stmt stmt) const {
    context.spend(2, stmt.span);
    return &context.statements.emplace_back(std::move(stmt));
}

Variable* Scope::add(Variable variable) const {
    context.spend(4, variable.span);
    return &context.variables.emplace_back(std::move(variable));
}

const Expr* Scope::fail(Span span, std::string message, const std::vector<Remark>& notes, Code code) const {
    context.diagnostics.error(code, span, std::move(message), notes);
    return failed(span);
}

} // namespace dslc::check
