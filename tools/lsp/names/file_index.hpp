// What one file declares, and where each name stands in it, from its syntax alone. So it also covers what
// the checker never sees: generics that have no instance, and the branches of `static if` that are not taken.
#pragma once

#include "runtime/compile/parsed.hpp"
#include "tools/lsp/text/positions.hpp"

#include <deque>
#include <unordered_map>

namespace dslc::lsp {

using syntax::Kind;
using syntax::Node;

struct FileIndex;

/// A declared name.
struct Symbol {
    enum class Is : std::uint8_t {
        variable,
        parameter,
        constant, ///< At top level, or a static member.
        shared,
        field,
        function,
        kernel,
        structure,
        enumeration,
        enumerator,
        alias,
        generic,
    };

    Is what = Is::variable;
    std::string_view name;
    const FileIndex* file = nullptr;
    Span span;              ///< Of the name.
    Span whole;             ///< Of the declaration.
    Span visible;           ///< Where the name alone may mean it. A global's is empty.
    bool is_global = false; ///< All files of the program see it.
    bool is_local = false;  ///< It belongs to a function, a kernel or a lambda, or is a generic parameter.
    bool is_static = false;
    Node declaration;
    syntax::Declarator declarator;
    const Symbol* owner = nullptr;      ///< The struct or the enum that has it as a member.
    std::vector<const Symbol*> members; ///< What `.` or `::` reaches.

    bool is(Is wanted) const { return what == wanted; }
    bool is_value() const { return what <= Is::field; }
    /// Each analysis has symbols of its own.
    bool is_same(const Symbol& other) const;
};

/// A name in the text.
struct Use {
    enum class As : std::uint8_t { declaration, plain, member, top_level, clause };

    As how = As::plain;
    std::string_view name;
    Span span;
    syntax::Member access;             ///< For a member: the `.`, `->` or `::`.
    const Symbol* declared = nullptr;  ///< For a declaration.
    const Symbol* structure = nullptr; ///< That in which it stands.
    bool sees_fields = false;          ///< It stands in a member function.
    bool is_called = false;
};

struct FileIndex {
    /// `parsed` must outlive it.
    FileIndex(const pipeline::ParsedFile& parsed_file, std::string file_path, std::string file_identity);
    FileIndex(const FileIndex&) = delete;
    FileIndex& operator=(const FileIndex&) = delete;

    const pipeline::ParsedFile& parsed;
    const SourceFile& source;
    std::string path; ///< Where an editor finds it.
    std::string identity;
    std::deque<Symbol> symbols;
    std::vector<Use> uses; ///< In the order of the source.
    std::unordered_map<std::string_view, std::vector<const Symbol*>> by_name;
    std::vector<syntax::Import> imports;

    Span span_of(Span in_program) const {
        return {in_program.begin - source.base, in_program.end - source.base};
    }
    Span span_of(Node node) const { return span_of(node.span()); }
    std::string_view text(Span span) const {
        return std::string_view(source.text).substr(span.begin, span.end - span.begin);
    }
    Range range(Span span) const { return range_of(source, span); }
    Location location(Span span) const { return {path, range(span)}; }

    /// The name that an offset touches, or null.
    const Use* use_at(std::uint32_t offset) const;
    const Use* use_of(Node name) const { return use_at(span_of(name).begin); }
    /// Whether a name that is no global is in scope there.
    static bool is_visible(const Symbol& symbol, const Use& use);
    /// The innermost such of its name. There are several if they are overloads.
    std::vector<const Symbol*> look_up(const Use& use) const;
    bool is_in_comment(std::uint32_t offset) const;
};

} // namespace dslc::lsp
