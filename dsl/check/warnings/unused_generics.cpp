// A generic's types can't be checked without its arguments, but its names can: none depends on them.
#include "dsl/check/declarations/declarations.hpp"

#include <set>

namespace dslc::check {
namespace {

/// Follows the scopes of one generic declaration, and looks up each name in it. The names that it declares
/// stand for no entity.
class NameFinder {
public:
    explicit NameFinder(Context& context) : scope_(context) {}

    /// The program's functions and generic structs that it has found named.
    const std::vector<const Global*>& named() const { return named_; }

    void check(const Global& generic) {
        for (const Node parameter : generic.generics().children()) {
            visit(parameter[0]);
            visit(parameter[2]);
            scope_.declare(parameter[1], {});
        }
        const Node declaration = generic.declaration;
        if (!declaration.is(Kind::kernel)) visit(declaration[0]);
        if (declaration.is(Kind::structure)) {
            for (const Node fields : declaration.from(3)) visit_all(fields.children());
            return;
        }
        check_parameters(generic);
        if (declaration.is(Kind::kernel))
            for (const Node clause : declaration[3].children()) visit_all(clause.from(1));
        visit_all(declaration[4].children());
    }

private:
    /// The extents of a kernel's arrays may name the parameters that follow them. A function's name none.
    void check_parameters(const Global& generic) {
        const Node::Children parameters = generic.parameters().children();
        if (generic.declaration.is(Kind::kernel)) {
            for (const bool arrays : {false, true})
                for (const Node parameter : parameters)
                    if ((parameter[2][2].size() > 0) == arrays) visit(parameter);
            return;
        }
        for (const Node parameter : parameters) visit_all(parameter.children());
        for (const Node parameter : parameters) scope_.declare(parameter[2][1], {});
    }

    void visit_all(Node::Children nodes) {
        for (const Node node : nodes) visit(node);
    }

    void visit_scoped(Node node) {
        const Scope::Block block(scope_);
        visit(node);
    }

    /// Only a branch that is known to be taken is checked, as in an instance.
    void visit_static_if(Node node) {
        const std::size_t earlier = unknown_uses_;
        visit(node[0]);
        if (unknown_uses_ > earlier) return;
        const Expr* condition = check_static_condition(scope_, node);
        if (!condition->failed()) visit_scoped(node[condition->number != 0 ? 1 : 2]);
    }

    void visit_name(Node node) {
        if (node.text() == "auto") return;
        const Entity entity = scope_.look_up(node);
        // A kernel's `block` clause may make blockDim a constant.
        if (entity.failed() || node.text() == "blockDim") ++unknown_uses_;
        if ((entity.is(Entity::Is::function) || entity.is(Entity::Is::generic_struct)) &&
            !scope_.is_in_library(entity.global->name.span()))
            named_.push_back(entity.global);
    }

    void visit(Node node) {
        const DepthGuard guard = scope_.nest(node.span());
        switch (node.kind()) {
        case Kind::name: return visit_name(node);
        case Kind::member:
        case Kind::arrow: return visit(node[0]);
        case Kind::declarator: return visit_all(node.from(2));
        case Kind::variables:
            for (const Node part : node.children()) {
                visit(part);
                if (part.is(Kind::declarator)) scope_.declare(part[1], {});
            }
            return;
        case Kind::alias: visit(node[1]); return scope_.declare(node[0], {});
        case Kind::static_if: return visit_static_if(node);
        case Kind::block:
        case Kind::switch_case: {
            const Scope::Block block(scope_);
            return visit_all(node.children());
        }
        case Kind::for_loop: {
            const Scope::Block block(scope_);
            for (std::size_t part = 0; part + 1 < node.size(); ++part) visit(node[part]);
            return visit_scoped(node[node.size() - 1]);
        }
        case Kind::if_chain:
        case Kind::while_loop:
        case Kind::do_loop:
            for (const Node part : node.children()) visit_scoped(part);
            return;
        default: return visit_all(node.children());
        }
    }

    Scope scope_;
    std::vector<const Global*> named_;
    std::size_t unknown_uses_ = 0; ///< Of names whose values only an instance has.
};

} // namespace

void check_names_from(Context& context, const Global& generic) {
    std::vector<const Global*> waiting{&generic};
    std::set<const Global*> seen{&generic};
    while (!waiting.empty()) {
        NameFinder finder(context);
        finder.check(*waiting.back());
        waiting.pop_back();
        for (const Global* named : finder.named())
            if (seen.insert(named).second) waiting.push_back(named);
    }
}

void check_unused_generics(Context& context) {
    std::set<const Global*> used;
    for (const auto& [key, function] : context.functions) used.insert(key.first.global);
    for (const auto& [instance, kernel] : context.kernels) used.insert(instance.global);
    for (const auto& [instance, type] : context.structs) used.insert(instance.global);
    for (const Global& global : context.globals) {
        const Node declaration = global.declaration;
        const bool may_be_generic =
            declaration.is(Kind::kernel) || declaration.is(Kind::function) || declaration.is(Kind::structure);
        if (may_be_generic && global.generics().size() > 0 && !used.contains(&global))
            NameFinder(context).check(global);
    }
}

} // namespace dslc::check
