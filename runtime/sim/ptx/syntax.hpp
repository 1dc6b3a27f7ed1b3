// PTX as it is written, with no meaning attached yet. Names are views of the text.
#pragma once

#include "runtime/sim/ptx/basics.hpp"

#include <optional>
#include <string_view>
#include <vector>

namespace dslc::sim::ptx {

struct Type {
    enum class Kind : u8 { predicate, bits, unsigned_integer, signed_integer, floating };

    Kind kind = Kind::bits;
    u8 size = 0; ///< In bytes.
};

/// The type called "f32".
std::optional<Type> type_named(std::string_view name);
/// The space called "shared".
std::optional<Space> space_named(std::string_view name);

struct Literal {
    enum class Kind : u8 { integer, single, double_precision };

    Kind kind = Kind::integer;
    u64 bits = 0;

    /// Its bits as an operand of this type. A float is converted to the other precision.
    u64 as(Type type) const;
};

struct Operand {
    enum class Kind : u8 {
        name,    ///< `%r1`, `!%p1`, `table+8`, or `_` for a result that is thrown away.
        literal, ///< `-1`, `0f3F800000`
        address, ///< `[%r1+4]`, `[table]`, `[16]`, or `[map, {x, y}]` with its coordinates as elements
        list,    ///< `{%r1, %r2}`, or a call's `(a, b)`
        pair,    ///< `%r1|%p1`
    };

    Kind kind = Kind::name;
    bool is_negated = false;
    std::string_view name;
    Literal literal; ///< Or the offset from the name.
    std::vector<Operand> elements;
};

/// Braces in an entry's body open a scope. The body itself is scope 0.
using ScopeId = u32;

struct Statement {
    u32 line = 0;
    ScopeId scope = 0;
    std::optional<Operand> guard;
    std::string_view opcode;
    std::vector<Operand> operands;
};

struct RegisterDeclaration {
    ScopeId scope = 0;
    std::string_view name;
    Type type;
    std::optional<u64> count;       ///< `%r<5>` declares %r0 to %r4.
    bool is_call_parameter = false; ///< A `.param` in the body, which holds one value as a register does.
};

struct Label {
    ScopeId scope = 0;
    std::string_view name;
    std::size_t statement = 0; ///< The one that follows it.
};

struct VariableDeclaration {
    u32 line = 0;
    ScopeId scope = 0;
    Space space = Space::global;
    std::string_view name;
    bool is_extern = false;
    bool is_in_entry = false; ///< Else it is the module's, and may be meant for other entries.
    u64 alignment = 1;
    u64 size = 0;
    std::vector<std::byte> initializer;
};

/// `.maxntid 128, 1, 1`, between an entry's parameters and its body.
struct Directive {
    u32 line = 0;
    std::string_view name;
    std::vector<u64> values;
};

/// One kernel, with the module's variables.
struct Entry {
    std::vector<VariableDeclaration> variables; ///< Its parameters are among them, in order.
    std::vector<Directive> directives;
    std::vector<RegisterDeclaration> registers;
    std::vector<Label> labels;
    std::vector<Statement> statements;
    std::vector<ScopeId> parent_scopes{0};
};

/// Reads the entry with this name, and skips the other entries and functions. Throws PtxError.
Entry read_entry(std::string_view text, std::string_view name);

} // namespace dslc::sim::ptx
