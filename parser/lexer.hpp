// Cuts a file into tokens, so that the grammar never looks at a character twice.
#pragma once

#include "dsl/source/diagnostics.hpp"

#include <cstdint>
#include <string_view>
#include <vector>

namespace dslc::parser {

enum class TokenKind : std::uint8_t { name, reserved, punctuation, integer, floating, string, end };

/// A short word or a piece of punctuation as one number, so that comparing two takes one instruction.
constexpr std::uint64_t key_of(std::string_view text) {
    std::uint64_t key = 0;
    for (const char c : text) key = key * 257 + static_cast<unsigned char>(c);
    return key;
}

struct Token {
    TokenKind kind = TokenKind::end;
    bool starts_line = false;
    bool follows_error = false; ///< The lexer skipped something just before, so the grammar may trip here.
    Span span;
    std::uint32_t to_partner = 0; ///< For '(': how many tokens on its ')' is, or 0 if it has none.
    std::uint64_t key = 0;        ///< key_of the text, for words and punctuation.
    std::string_view text;

    bool is(std::string_view wanted) const { return key == key_of(wanted) && text == wanted; }
};

/// The tokens, and then one of kind `end`. Each '>' is a token of its own, since `>>` may close two generic
/// lists; the grammar joins neighbours. What makes no token is reported and skipped.
std::vector<Token> tokenize(const SourceFile& file, Diagnostics& diagnostics);

} // namespace dslc::parser
