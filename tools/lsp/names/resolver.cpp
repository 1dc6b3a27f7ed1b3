#include "tools/lsp/names/resolver.hpp"

#include "dsl/check/builtins/builtins.hpp"
#include "dsl/support/format.hpp"

#include <algorithm>

namespace dslc::lsp {
namespace {

int pointers_in(syntax::Nodes words) {
    int count = 0;
    for (const Node word : words) count += word.is(Kind::word) && word.text() == "*" ? 1 : 0;
    return count;
}

void add_members_named(const FileIndex& file, std::string_view name, std::vector<const Symbol*>& into) {
    if (const auto named = file.by_name.find(name); named != file.by_name.end())
        for (const Symbol* symbol : named->second)
            if (symbol->owner != nullptr) into.push_back(symbol);
}

/// Serves one question.
class Resolver {
public:
    /// An instance's types say nothing certain of the code that it leaves out, so only completion takes them.
    Resolver(const Analysis& analysis, bool takes_instances)
        : analysis_(analysis), takes_instances_(takes_instances) {}

    Meaning meaning(const FileIndex& file, const Use& use) {
        if (use.how == Use::As::declaration) return {{use.declared}};
        if (use.how == Use::As::clause) return {.is_built_in = true};
        Meaning found{analysis_.checked_meanings(file, use)};
        if (found.symbols.empty())
            return use.how == Use::As::member ? member(file, use) : by_scope(file, use);
        found.is_built_in = std::erase(found.symbols, nullptr) > 0;
        // A function that is passed on is chosen among its overloads only where it is called.
        if (!use.is_called && found.symbols.size() == 1)
            found.symbols = with_overloads(analysis_, *found.symbols[0]);
        return found;
    }

    Receiver object(const FileIndex& file, syntax::Member access) {
        const Receiver whole = of(file, access.object());
        return access.is(Kind::arrow) ? element(whole) : whole;
    }

    Receiver without_type(Receiver receiver) const {
        const check::Type* type = receiver.type;
        if (type == nullptr) return receiver;
        return {.owner = analysis_.declaration_of(type),
                .lanes = type->is(check::TypeKind::vector) ? type->count : 0};
    }

private:
    using Is = Symbol::Is;

    Meaning by_scope(const FileIndex& file, const Use& use) const {
        Meaning found{use.how == Use::As::plain ? file.look_up(use) : std::vector<const Symbol*>()};
        if (found.symbols.empty()) found.symbols = analysis_.globals(file, use.name);
        const check::Builtin* builtin = check::find_builtin({use.name});
        if (found.symbols.empty()) {
            found.is_built_in = builtin != nullptr || lanes_of_type(use.name) > 0 || use.name == "tune";
            return found;
        }
        // A call that the program's function can't take goes to the built-in that it hides.
        const Symbol& first = *found.symbols[0];
        found.is_guess = use.is_called && builtin != nullptr && first.is(Is::function) && first.is_global;
        return found;
    }

    Meaning member(const FileIndex& file, const Use& use) {
        const Receiver receiver = without_type(object(file, use.access));
        if (receiver.lanes > 0 || !receiver.built_in.empty()) return {.is_built_in = true};
        Meaning found;
        if (receiver.owner != nullptr) {
            for (const Symbol* symbol : receiver.owner->members)
                if (symbol->name == use.name) found.symbols.push_back(symbol);
            return found;
        }
        found.is_guess = true;
        if (!file.source.is_library)
            for (const FileIndex& one : analysis_.files()) add_members_named(one, use.name, found.symbols);
        for (const FileIndex& one : analysis_.library().files())
            if (file.source.is_library || analysis_.imports(one))
                add_members_named(one, use.name, found.symbols);
        return found;
    }

    /// For a type, as for a value of it.
    Receiver of(const FileIndex& file, Node node) {
        if (--steps_left_ < 0) return {};
        switch (node.kind()) {
        case Kind::name: return of_name(file, node, false);
        case Kind::member:
        case Kind::arrow:
        case Kind::qualified: return of_member(file, {node});
        case Kind::generic: return of(file, syntax::GenericName{node}.name());
        case Kind::type: return inside(of(file, syntax::TypeName{node}.base()), pointers_in(node.children()));
        case Kind::parentheses: return of(file, syntax::Parentheses{node}.inner());
        case Kind::construct: return of(file, syntax::Construct{node}.type());
        case Kind::index: return element(of(file, syntax::Index{node}.array()));
        case Kind::call: return of_call(file, {node});
        case Kind::prefix:
            return syntax::Unary{node}.symbol().text() == "*"
                       ? element(of(file, syntax::Unary{node}.operand()), "*")
                       : Receiver();
        default: return {};
        }
    }

    Receiver of_call(const FileIndex& file, syntax::Call call) {
        const Node name = syntax::GenericName{call.callee()}.name();
        if (name.is(Kind::name)) return of_name(file, name, true);
        const bool is_member = name.is(Kind::member) || name.is(Kind::arrow) || name.is(Kind::qualified);
        return is_member ? of_name(file, syntax::Member{name}.field(), true) : Receiver();
    }

    Receiver of_member(const FileIndex& file, syntax::Member access) {
        if (const check::Type* type = takes_instances_ ? object(file, access).type : nullptr)
            for (const check::Member& field : type->members)
                if (field.name == access.field().text()) return {field.type};
        return of_name(file, access.field(), false);
    }

    Receiver of_name(const FileIndex& file, Node name, bool is_called) {
        const Use* use = file.use_of(name);
        if (use == nullptr) return {};
        const Meaning found = meaning(file, *use);
        if (found.is_guess) return {};
        if (found.symbols.empty()) return use->how == Use::As::member ? Receiver() : of_built_in(*use);
        if (is_called && found.symbols[0]->is_value()) return {};
        return common_to(found.symbols);
    }

    static Receiver of_built_in(const Use& use) {
        using Form = check::Builtin::Form;
        if (use.name == check::self_name) return {.owner = use.structure, .depth = 1};
        if (use.name == "vec") return {.lanes = 4};
        const check::Builtin* builtin = check::find_builtin({use.name});
        if (builtin != nullptr && (builtin->form == Form::axes || builtin->form == Form::options))
            return {.built_in = builtin->name};
        const std::int64_t lanes = lanes_of_type(use.name);
        return {.lanes = lanes > 1 ? lanes : 0};
    }

    Receiver common_to(const std::vector<const Symbol*>& symbols) {
        if (symbols.empty()) return {};
        const Receiver first = of(*symbols[0]);
        for (std::size_t at = 1; at < symbols.size() && !takes_instances_; ++at) {
            const Receiver other = of(*symbols[at]);
            if (other.owner != first.owner || other.lanes != first.lanes || other.depth != first.depth)
                return {};
        }
        return first;
    }

    Receiver of(const Symbol& symbol) {
        if (takes_instances_ && !symbol.is(Is::structure))
            for (const check::Entity& entity : analysis_.entities_of(symbol)) {
                const check::Type* type = entity.variable != nullptr ? entity.variable->type : entity.type;
                if (type != nullptr && !type->is_error()) return {type};
            }
        const FileIndex& file = *symbol.file;
        const Node node = symbol.declaration;
        if (symbol.is(Is::structure) || symbol.is(Is::enumeration)) return {.owner = &symbol};
        if (symbol.is(Is::alias)) return of(file, syntax::Alias{node}.type());
        if (symbol.is(Is::function)) return of(file, syntax::Function{node}.result());
        if (node.is(Kind::capture)) return of(file, syntax::Capture{node}.initializer());
        if (!node.is(Kind::variables)) return {};
        const syntax::TypeName type = syntax::Variables{node}.type();
        if (type.base().text() == "auto")
            return symbol.is(Is::parameter) ? Receiver() : of(file, symbol.declarator.initializer());
        return inside(of(file, type), pointers_in(symbol.declarator.modifiers()) +
                                          static_cast<int>(symbol.declarator.extents().size()));
    }

    Receiver inside(Receiver receiver, int depth) const {
        if (depth > 0) receiver = without_type(receiver);
        receiver.depth += depth;
        return receiver;
    }

    Receiver element(Receiver whole, std::string_view symbol = "[]") {
        if (whole.type != nullptr && whole.type->element != nullptr) return {whole.type->element};
        whole = without_type(whole);
        if (whole.depth-- > 0) return whole;
        std::vector<const Symbol*> operators;
        if (whole.owner != nullptr)
            for (const Symbol* one : whole.owner->members)
                if (one->name.ends_with(symbol)) operators.push_back(one);
        return common_to(operators);
    }

    const Analysis& analysis_;
    bool takes_instances_;
    int steps_left_ = 200; ///< Aliases and initializers may go round in a circle.
};

} // namespace

Meaning meaning_of(const Analysis& analysis, const FileIndex& file, const Use& use) {
    return Resolver(analysis, false).meaning(file, use);
}

Receiver receiver_of(const Analysis& analysis, const FileIndex& file, syntax::Member access) {
    Resolver resolver(analysis, true);
    return resolver.without_type(resolver.object(file, access));
}

std::vector<const Symbol*> with_overloads(const Analysis& analysis, const Symbol& symbol) {
    if (!symbol.is(Symbol::Is::function)) return {&symbol};
    std::vector<const Symbol*> all =
        symbol.owner != nullptr ? symbol.owner->members : analysis.globals(*symbol.file, symbol.name);
    std::erase_if(all, [&](const Symbol* one) { return one->name != symbol.name || !one->is(symbol.what); });
    return all.empty() ? std::vector{&symbol} : all;
}

std::int64_t lanes_of_type(std::string_view name) {
    for (const ScalarInfo& scalar : scalar_table) {
        if (name == scalar.name) return 1;
        if (!name.starts_with(scalar.name) || scalar.type == ScalarType::boolean) continue;
        for (const std::int64_t lanes : {2, 4, 8, 16})
            if (name.substr(scalar.name.size()) == formatted("x{}", lanes) &&
                lanes * static_cast<std::int64_t>(size_of(scalar.type)) <= 32)
                return lanes;
    }
    return 0;
}

} // namespace dslc::lsp
