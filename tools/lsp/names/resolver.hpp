// What a name means. The checker's answer counts where it has one. Elsewhere the scopes give it, and for a
// member the types as they are written.
#pragma once

#include "tools/lsp/names/analysis.hpp"

namespace dslc::lsp {

struct Meaning {
    /// Several are overloads, or what a name in a generic means in different instances.
    std::vector<const Symbol*> symbols;
    bool is_built_in = false; ///< Perhaps only in some instances.
    bool is_guess = false;    ///< It depends on a type that is not known, and these are the candidates.
};

/// As much of an expression's type as says which members it has.
struct Receiver {
    const check::Type* type = nullptr; ///< The checker's. If it is there, nothing else is.
    const Symbol* owner = nullptr;     ///< A struct or an enum.
    std::int64_t lanes = 0;
    std::string_view built_in; ///< Such as "threadIdx" or "order".
    int depth = 0;             ///< The pointers and dimensions around it.
};

Meaning meaning_of(const Analysis& analysis, const FileIndex& file, const Use& use);

/// What stands before a `.`, `->` or `::`; in a generic, as its first instance has it. It has no `type`.
Receiver receiver_of(const Analysis& analysis, const FileIndex& file, syntax::Member access);

/// A function with all that overload it. Any other symbol is alone.
std::vector<const Symbol*> with_overloads(const Analysis& analysis, const Symbol& symbol);

/// The lanes of a vector type such as `f32x4`, 1 for a scalar type, and 0 for any other name.
std::int64_t lanes_of_type(std::string_view name);

} // namespace dslc::lsp
