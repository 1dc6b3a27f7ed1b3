#include "tools/lsp/text/tokens.hpp"

namespace dslc::lsp {

Tokens::Tokens(std::string_view text) {
    try {
        const SourceFile& file = sources_.add("", text);
        syntax::ParseResult comments;
        Diagnostics errors(sources_);
        tokens_ = parser::tokenize(file, file.text, comments, errors);
        tokens_.pop_back();
        for (parser::Token& token : tokens_)
            token.span = {token.span.begin - file.base, token.span.end - file.base};
    } catch (const CompileError&) {
        tokens_.clear();
    }
}

} // namespace dslc::lsp
