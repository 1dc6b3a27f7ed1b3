// The syntax tree: nodes of one shape in one array. A node's kind says what its children are.
#pragma once

#include "dsl/source/sources.hpp"

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace dslc::syntax {

/// Children are listed after each kind: `x?` is `absent` when left out, and `{x}` is a `list` of them.
enum class Kind : std::uint8_t {
    absent,
    list, ///< item...
    word, ///< One token that qualifies something: `const`, `*`, `&`, `restrict`, an operator.

    // Expressions. A type is one too: only the checker knows what a name means.
    integer,
    floating,
    string, ///< word..., one for each quoted piece
    boolean,
    null,
    name,
    generic,     ///< name, argument...
    type,        ///< word..., name or generic, word...
    parentheses, ///< expression
    braces,      ///< initializer...
    call,        ///< callee, argument...
    construct,   ///< type, braces
    index,       ///< array, index
    member,      ///< value, name
    arrow,       ///< pointer, name
    prefix,      ///< word, operand
    postfix,     ///< operand, word
    binary,      ///< left, word, right
    assignment,  ///< left, word, right
    conditional, ///< condition, value, value

    // Statements. An expression is one too.
    block,       ///< statement...
    if_chain,    ///< (condition, statement)..., else-statement?
    static_if,   ///< condition, statement, else-statement?
    for_loop,    ///< unroll?, initializer?, condition?, step?, body
    unroll,      ///< count?
    while_loop,  ///< condition, body
    do_loop,     ///< body, condition
    switch_on,   ///< value, switch_case...
    switch_case, ///< value? (absent for `default`), statement...
    break_out,
    continue_on,
    return_value, ///< value?
    assembly,     ///< {string}, {constrained} outputs, {constrained} inputs, {string} clobbers
    constrained,  ///< string, expression

    // Declarations.
    variables,         ///< {align or word}, type, declarator...
    declarator,        ///< {word}, name, {extent?}, initializer?
    align,             ///< bytes
    shared,            ///< {align}, variables
    extern_shared,     ///< {align}, variables...
    alias,             ///< name, type
    assertion,         ///< condition, string?
    structure,         ///< {align}, name, {generic_parameter}, variables...
    function,          ///< type, name, {generic_parameter}, {variables}, block
    kernel,            ///< name, {generic_parameter}, {variables}, {clause}, block
    generic_parameter, ///< type?, name, default?
    clause,            ///< name, argument...
    import,            ///< string
    instantiate,       ///< generic...
};

enum class NodeId : std::uint32_t {};

class Tree;

/// A node and the tree it is in: a handle to pass by value.
class Node {
public:
    Node() = default;
    Node(const Tree* tree, NodeId id) : tree_(tree), id_(id) {}

    NodeId id() const { return id_; }
    Kind kind() const;
    bool is(Kind wanted) const { return kind() == wanted; }
    bool is_present() const { return tree_ != nullptr && !is(Kind::absent); }
    Span span() const;
    std::string_view text() const;
    std::size_t size() const;
    Node operator[](std::size_t index) const;

    class Children;
    /// The children from number `first` on.
    Children from(std::size_t first) const;
    Children children() const;

private:
    const Tree* tree_ = nullptr;
    NodeId id_{};
};

class Node::Children {
public:
    struct Iterator {
        Node parent;
        std::size_t index;

        Node operator*() const { return parent[index]; }
        void operator++() { ++index; }
        bool operator!=(const Iterator& other) const { return index != other.index; }
    };

    Children(Node parent, std::size_t first) : parent_(parent), first_(first) {}
    Iterator begin() const { return {parent_, first_}; }
    Iterator end() const { return {parent_, parent_.size()}; }
    std::size_t size() const { return parent_.size() - first_; }
    Node operator[](std::size_t index) const { return parent_[first_ + index]; }

private:
    Node parent_;
    std::size_t first_;
};

/// Holds the nodes of all a program's files. Their texts must outlive it.
class Tree {
public:
    NodeId add(Kind kind, Span span, const char* text, std::span<const NodeId> children);
    Node operator[](NodeId id) const { return {this, id}; }
    /// The longest path from a node to a leaf, which bounds the recursion of whatever walks it.
    int height(NodeId id) const { return at(id).height; }

private:
    friend class Node;
    struct Record {
        Kind kind;
        std::uint16_t height;
        Span span;
        std::uint32_t first_child;
        std::uint32_t child_count;
        const char* text;
    };
    const Record& at(NodeId id) const { return records_[static_cast<std::size_t>(id)]; }

    std::vector<Record> records_;
    std::vector<NodeId> children_;
};

inline Kind Node::kind() const { return tree_->at(id_).kind; }
inline Span Node::span() const { return tree_->at(id_).span; }
inline std::string_view Node::text() const { return {tree_->at(id_).text, span().end - span().begin}; }
inline std::size_t Node::size() const { return tree_->at(id_).child_count; }
inline Node Node::operator[](std::size_t index) const {
    return {tree_, tree_->children_[tree_->at(id_).first_child + index]};
}
inline Node::Children Node::from(std::size_t first) const { return {*this, first}; }
inline Node::Children Node::children() const { return from(0); }

/// The text between two quotes, with C's escapes read; none if it holds an escape that C lacks.
std::optional<std::string> unescaped(std::string_view quoted);
/// The text of a string, whose pieces are joined.
std::string string_value(Node literal);

inline bool is_library_import(Node declaration) {
    return declaration.is(Kind::import) && declaration[0].text().starts_with("\"std/");
}

/// A parsed program.
struct Unit {
    std::vector<Node> declarations; ///< Of all files, imported ones first.
    /// New initializers for top-level constants.
    std::vector<std::pair<std::string, Node>> defines;
    /// Gives the declarations of a file of the standard library, if there is one at that path.
    std::function<std::optional<Node>(const std::string&)> parse_library;
};

} // namespace dslc::syntax
