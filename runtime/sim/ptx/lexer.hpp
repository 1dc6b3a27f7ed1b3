// Cuts PTX text into tokens.
#pragma once

#include "runtime/sim/ptx/basics.hpp"

#include <string_view>

namespace dslc::sim::ptx {

struct Token {
    /// A word keeps its dots: `ld.global.f32`, `%tid.x`, `.reg`. Punctuation is one character.
    enum class Kind : u8 { end, word, number, string, punctuation };

    Kind kind = Kind::end;
    std::string_view text;
    u32 line = 1;
};

class Lexer {
public:
    explicit Lexer(std::string_view text) : rest_(text) { next(); }

    const Token& peek() const { return token_; }
    Token next();
    /// Takes the next token if it has this text.
    bool accept(std::string_view text);
    void expect(std::string_view text);
    std::string_view expect_word();
    /// Throws PtxError, which says that `wanted` should stand where the next token does.
    [[noreturn]] void expected(std::string_view wanted) const;

private:
    void skip(std::size_t characters);
    void skip_blanks();
    Token scan() const;

    std::string_view rest_;
    u32 line_ = 1;
    Token token_;
};

} // namespace dslc::sim::ptx
