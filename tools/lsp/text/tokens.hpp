// The compiler's tokens, for text that may not parse.
#pragma once

#include "parser/lexer.hpp"

namespace dslc::lsp {

class Tokens {
public:
    /// `text` is as the compiler decodes it. One that the lexer gives up on has no tokens.
    explicit Tokens(std::string_view text);

    /// Without the token for the end.
    const std::vector<parser::Token>& all() const { return tokens_; }

private:
    Sources sources_;
    std::vector<parser::Token> tokens_;
};

} // namespace dslc::lsp
