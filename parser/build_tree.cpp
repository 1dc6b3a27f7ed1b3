// Turns the stack of parsed pieces into nodes.
#include "parser/state.hpp"

#include "dsl/support/format.hpp"

namespace dslc::parser {
namespace {

using syntax::Kind;
using syntax::NodeId;

/// Assignments and `?:` share this level, and they alone group to the right.
constexpr int assignment_level = 2;

/// Higher binds tighter; 0 for what is no infix operator.
int precedence(std::uint64_t key) {
    switch (key) {
    case key_of("*"):
    case key_of("/"):
    case key_of("%"): return 12;
    case key_of("+"):
    case key_of("-"): return 11;
    case key_of("<<"):
    case key_of(">>"): return 10;
    case key_of("<"):
    case key_of("<="):
    case key_of(">"):
    case key_of(">="): return 9;
    case key_of("=="):
    case key_of("!="): return 8;
    case key_of("&"): return 7;
    case key_of("^"): return 6;
    case key_of("|"): return 5;
    case key_of("&&"): return 4;
    case key_of("||"): return 3;
    case key_of("="):
    case key_of("+="):
    case key_of("-="):
    case key_of("*="):
    case key_of("/="):
    case key_of("%="):
    case key_of("&="):
    case key_of("|="):
    case key_of("^="):
    case key_of("<<="):
    case key_of(">>="): return assignment_level;
    case key_of(","): return 1;
    default: return 0;
    }
}

/// In a chain, the middle of `?:` stands where an operator would.
int precedence(syntax::Node infix) {
    return infix.is(Kind::word) ? precedence(key_of(infix.text())) : assignment_level;
}

} // namespace

std::size_t infix_length(Cursor at) {
    if (at->kind != TokenKind::punctuation) return 0;
    if (!at->is(">")) return precedence(at->key) >= assignment_level ? 1 : 0;
    const auto joins = [&](std::size_t next, std::string_view text) {
        return at[next].is(text) && at[next].span.begin == at[next - 1].span.end;
    };
    const std::size_t arrows = joins(1, ">") ? 2 : 1;
    return joins(arrows, "=") ? arrows + 1 : arrows;
}

NodeId State::add(Kind kind, Span span, std::span<const NodeId> children) {
    const NodeId node = tree_.add(kind, span, file_.text.data() + (span.begin - file_.base), children);
    if (tree_.height(node) > max_height)
        diagnostics_.exceed(span,
                            formatted("this chains more than {} operations; split it into several statements",
                                      with_commas(max_height)));
    return node;
}

NodeId State::add_around(Kind kind, std::initializer_list<NodeId> children) {
    return add(kind, {tree_[*children.begin()].span().begin, tree_[*(children.end() - 1)].span().end},
               children);
}

void State::gather(Kind kind, std::size_t mark, Cursor first, Cursor last) {
    const Span span{first->span.begin, first == last ? first->span.begin : last[-1].span.end};
    const NodeId node = add(kind, span, std::span(stack_).subspan(mark));
    drop_to(mark);
    stack_.push_back(node);
}

void State::extend(Kind kind, std::size_t mark, Cursor last) {
    const Span span{tree_[stack_[mark - 1]].span().begin, last[-1].span.end};
    stack_[mark - 1] = add(kind, span, std::span(stack_).subspan(mark - 1));
    drop_to(mark);
}

void State::apply_prefixes(std::size_t mark) {
    for (; stack_.size() > mark + 1; stack_.pop_back()) {
        NodeId& word = stack_[stack_.size() - 2];
        word = add_around(Kind::prefix, {word, stack_.back()});
    }
}

void State::apply_infixes(std::size_t mark) {
    // Shunting-yard in place: stack_[mark..top] alternates operands and operators that bind ever tighter.
    std::size_t top = mark;
    const auto reduce = [&] {
        top -= 2;
        const syntax::Node infix = tree_[stack_[top + 1]];
        const Kind kind = !infix.is(Kind::word)                   ? Kind::conditional
                          : precedence(infix) == assignment_level ? Kind::assignment
                                                                  : Kind::binary;
        stack_[top] = add_around(kind, {stack_[top], stack_[top + 1], stack_[top + 2]});
    };
    for (std::size_t next = mark + 1; next < stack_.size(); next += 2) {
        const int level = precedence(tree_[stack_[next]]);
        const int loosest_reduced = level == assignment_level ? level + 1 : level;
        while (top > mark && precedence(tree_[stack_[top - 1]]) >= loosest_reduced) reduce();
        stack_[++top] = stack_[next];
        stack_[++top] = stack_[next + 1];
    }
    while (top > mark) reduce();
    drop_to(mark + 1);
}

} // namespace dslc::parser
