#include "tools/lsp/names/file_index.hpp"

#include <algorithm>
#include <utility>

namespace dslc::lsp {
namespace {

/// Walks a file with the checker's rules of scope.
class Indexer {
public:
    explicit Indexer(FileIndex& file) : file_(file) {}

    void visit(Node node) {
        switch (node.kind()) {
        case Kind::name: add_use(node, Use::As::plain); return;
        case Kind::member:
        case Kind::arrow:
        case Kind::qualified: return visit_member({node});
        case Kind::call: return visit_call({node});
        case Kind::variables: return visit_variables({node}, node, kind_of_variable());
        case Kind::shared:
        case Kind::extern_shared: return visit_shared({node}, node);
        case Kind::alias: return visit_alias({node});
        case Kind::structure: return visit_structure({node});
        case Kind::enumeration: return visit_enumeration({node});
        case Kind::static_member: return visit_static({node});
        case Kind::function:
        case Kind::kernel:
            declare(node.is(Kind::kernel) ? Is::kernel : Is::function, syntax::Routine{node}.name(), node);
            return visit_routine({node});
        case Kind::lambda: return visit_lambda({node});
        case Kind::import: return file_.imports.push_back({node});
        case Kind::block:
        case Kind::switch_case:
        case Kind::for_loop: return in_local_scope(node, [&] { visit_all(node.children()); });
        case Kind::if_chain:
        case Kind::static_if:
        case Kind::while_loop:
        case Kind::do_loop:
            for (const Node part : node.children()) in_local_scope(part, [&] { visit(part); });
            return;
        default: return visit_all(node.children());
        }
    }

private:
    using Is = Symbol::Is;

    /// Where declarations go.
    struct Scope {
        enum class Level : std::uint8_t { top, member, local };

        Level level = Level::top;
        std::uint32_t end = 0;
        Symbol* structure = nullptr;
        bool is_in_routine = false;
        bool is_static = false;
    };

    template <class Work>
    void in_local_scope(Node node, const Work& work) {
        if (!node.is_present()) return;
        const Scope outer = std::exchange(
            scope_, {Scope::Level::local, file_.span_of(node).end, scope_.structure, scope_.is_in_routine});
        work();
        scope_ = outer;
    }

    void visit_all(syntax::Nodes nodes) {
        for (const Node node : nodes) visit(node);
    }

    Use& add_use(Node name, Use::As how) {
        return file_.uses.emplace_back(Use{.how = how,
                                           .name = name.text(),
                                           .span = file_.span_of(name),
                                           .structure = scope_.structure,
                                           .sees_fields = scope_.is_in_routine});
    }

    /// It is in no scope yet.
    Symbol& add_symbol(Is what, Node name, Node declaration) {
        Symbol& symbol = file_.symbols.emplace_back(Symbol{.what = what,
                                                           .name = name.text(),
                                                           .file = &file_,
                                                           .span = file_.span_of(name),
                                                           .whole = file_.span_of(declaration),
                                                           .is_local = scope_.level == Scope::Level::local,
                                                           .is_static = scope_.is_static,
                                                           .declaration = declaration});
        if (symbol.name.empty()) return symbol; // A function's parameter needs no name.
        add_use(name, Use::As::declaration).declared = &symbol;
        file_.by_name[symbol.name].push_back(&symbol);
        return symbol;
    }

    /// A local name is in scope from `start` on.
    void enter(Symbol& symbol, std::uint32_t start) const {
        symbol.is_global = scope_.level == Scope::Level::top;
        if (scope_.level == Scope::Level::local) symbol.visible = {start, scope_.end};
        if (scope_.level != Scope::Level::member) return;
        symbol.visible = scope_.structure->whole;
        symbol.owner = scope_.structure;
        scope_.structure->members.push_back(&symbol);
    }

    Symbol& declare(Is what, Node name, Node declaration) {
        Symbol& symbol = add_symbol(what, name, declaration);
        enter(symbol, symbol.whole.end);
        return symbol;
    }

    Is kind_of_variable() const {
        if (scope_.level == Scope::Level::local) return Is::variable;
        return scope_.level == Scope::Level::member && !scope_.is_static ? Is::field : Is::constant;
    }

    void visit_member(syntax::Member member) {
        visit(member.object());
        add_use(member.field(), member.object().is_present() ? Use::As::member : Use::As::top_level).access =
            member;
    }

    void visit_call(syntax::Call call) {
        const syntax::GenericName callee{call.callee()};
        const Node name = callee.name();
        visit(name);
        if (name.is(Kind::name) || name.is(Kind::member) || name.is(Kind::arrow) || name.is(Kind::qualified))
            file_.uses.back().is_called = true;
        visit_all(callee.arguments());
        visit_all(call.arguments());
    }

    /// `start` is where the names come into scope, if not each after its own declarator.
    void visit_variables(syntax::Variables line, Node whole, Is what, std::uint32_t start = 0) {
        visit_all(line.attributes());
        visit(line.type());
        for (const syntax::Declarator declarator : line.declarators()) {
            Symbol& symbol = add_symbol(what, declarator.name(), line);
            symbol.whole = file_.span_of(whole);
            symbol.declarator = declarator;
            enter(symbol, start != 0 ? start : file_.span_of(declarator).end);
            visit_all(declarator.extents());
            visit(declarator.initializer());
        }
    }

    void visit_shared(syntax::Shared shared, Node whole) {
        visit_all(shared.attributes());
        for (const Node line : shared.lines()) {
            if (line.is(Kind::variables))
                visit_variables({line}, shared.lines().size() == 1 ? whole : line, Is::shared);
            else
                visit_shared({line}, line);
        }
    }

    void visit_alias(syntax::Alias alias) {
        declare(Is::alias, alias.name(), alias);
        visit(alias.type());
    }

    void visit_static(syntax::StaticMember member) {
        scope_.is_static = true;
        visit(member.declaration());
        scope_.is_static = false;
    }

    void visit_generics(syntax::Definition definition) {
        for (const syntax::GenericParameter parameter : definition.generics()) {
            visit(parameter.type());
            enter(add_symbol(Is::generic, parameter.name(), parameter), file_.span_of(definition).begin);
            visit(parameter.default_argument());
        }
    }

    void visit_structure(syntax::Structure structure) {
        Symbol& symbol = declare(Is::structure, structure.name(), structure);
        in_local_scope(structure, [&] {
            visit_generics(structure);
            visit_all(structure.attributes());
            scope_ = {Scope::Level::member, scope_.end, &symbol};
            visit_all(structure.members());
        });
    }

    void visit_enumeration(syntax::Enumeration enumeration) {
        Symbol* const type = enumeration.name().is_present()
                                 ? &declare(Is::enumeration, enumeration.name(), enumeration)
                                 : nullptr;
        visit(enumeration.underlying());
        for (const syntax::Enumerator enumerator : enumeration.enumerators()) {
            Symbol& symbol = add_symbol(Is::enumerator, enumerator.name(), enumerator);
            if (enumeration.is_scoped())
                symbol.visible = {symbol.whole.end, file_.span_of(enumeration).end};
            else
                enter(symbol, symbol.whole.end);
            visit(enumerator.value());
            if (type == nullptr) continue;
            symbol.owner = type;
            type->members.push_back(&symbol);
        }
    }

    void visit_lambda(syntax::Lambda lambda) {
        in_local_scope(lambda, [&] {
            for (const syntax::Capture capture : lambda.captures()) {
                if (capture.name().is_present() && capture.initializer().is_present())
                    enter(add_symbol(Is::variable, capture.name(), capture),
                          file_.span_of(lambda.body()).begin);
                else
                    visit(capture.name());
                visit(capture.initializer());
            }
            visit_routine(lambda);
        });
    }

    void visit_routine(syntax::Routine routine) {
        in_local_scope(routine, [&] {
            scope_.is_in_routine = true;
            visit_generics(routine);
            const bool is_kernel = routine.is(Kind::kernel);
            if (!is_kernel) visit(syntax::Function{{routine}}.result());
            // The extents of a kernel's arrays may name any of its parameters, and a function's none.
            const Span scope = file_.span_of(is_kernel ? routine.parameters().span() : routine.body().span());
            for (const syntax::Parameter parameter : routine.parameters())
                visit_variables(parameter, parameter, Is::parameter, scope.begin);
            if (is_kernel)
                for (const syntax::Clause clause : syntax::Kernel{{routine}}.clauses()) {
                    add_use(clause.name(), Use::As::clause);
                    visit_all(clause.arguments());
                }
            visit(routine.body());
        });
    }

    FileIndex& file_;
    Scope scope_;
};

} // namespace

bool Symbol::is_same(const Symbol& other) const {
    return span == other.span && file->identity == other.file->identity;
}

FileIndex::FileIndex(const pipeline::ParsedFile& parsed_file, std::string file_path,
                     std::string file_identity)
    : parsed(parsed_file), source(*parsed.source), path(std::move(file_path)),
      identity(std::move(file_identity)) {
    Indexer(*this).visit(parsed.tree.root());
    std::ranges::sort(uses, {}, [](const Use& use) { return use.span.begin; });
}

const Use* FileIndex::use_at(std::uint32_t offset) const {
    const auto after =
        std::ranges::upper_bound(uses, offset, {}, [](const Use& use) { return use.span.begin; });
    return after != uses.begin() && touches(after[-1].span, offset) ? &after[-1] : nullptr;
}

bool FileIndex::is_visible(const Symbol& symbol, const Use& use) {
    const std::uint32_t at = use.span.begin;
    if (symbol.is(Symbol::Is::field) && !use.sees_fields) return false;
    const bool is_in_head = symbol.is(Symbol::Is::parameter) || symbol.is(Symbol::Is::generic);
    return holds(symbol.visible, at) && !(is_in_head && holds(symbol.whole, at));
}

std::vector<const Symbol*> FileIndex::look_up(const Use& use) const {
    std::vector<const Symbol*> found;
    const auto named = by_name.find(use.name);
    if (named == by_name.end()) return found;
    // The scopes that hold one place are nested.
    const auto size = [](const Symbol* symbol) { return symbol->visible.end - symbol->visible.begin; };
    for (const Symbol* symbol : named->second) {
        if (!is_visible(*symbol, use)) continue;
        if (!found.empty() && size(symbol) < size(found[0])) found.clear();
        if (found.empty() || size(symbol) == size(found[0])) found.push_back(symbol);
    }
    return found;
}

bool FileIndex::is_in_comment(std::uint32_t offset) const {
    const auto after = std::ranges::lower_bound(parsed.comments, source.base + offset, {}, &Span::begin);
    if (after == parsed.comments.begin()) return false;
    const Span comment = span_of(after[-1]);
    return offset < comment.end || (offset == comment.end && text(comment).starts_with("//"));
}

} // namespace dslc::lsp
