// Cuts a file into tokens, so that the grammar never looks at a character twice.
#pragma once

#include "dsl/source/diagnostics.hpp"
#include "dsl/syntax/unit.hpp"

#include <cstdint>
#include <string_view>
#include <vector>

namespace dslc::parser {

enum class TokenKind : std::uint8_t { name, reserved, punctuation, integer, floating, string, end };

struct Token {
    TokenKind kind = TokenKind::end;
    bool starts_line = false;
    bool follows_error = false; ///< The lexer skipped something just before, so the grammar may trip here.
    bool follows_directive = false;
    Span span;
    std::uint32_t to_partner = 0; ///< For '(': how many tokens on its ')' is, or 0 if it has none.
    std::uint64_t key = 0;        ///< key_of the text, for words and punctuation.
    std::string_view text;

    bool is(std::string_view wanted, std::uint64_t wanted_key) const {
        return key == wanted_key && text.size() == wanted.size() &&
               (wanted.size() <= syntax::longest_exact_key || text == wanted);
    }
    bool is(std::string_view wanted) const { return is(wanted, syntax::key_of(wanted)); }
};

/// The tokens, and then one of kind `end`. Each '>' is a token of its own, since `>>` may close two generic
/// lists; the grammar joins neighbours. What makes no token is reported and skipped. `text` is part of
/// the file's, and `result` gets the comments and the damage.
std::vector<Token> tokenize(const SourceFile& file, std::string_view text, syntax::ParseResult& result,
                            Diagnostics& diagnostics);

} // namespace dslc::parser
