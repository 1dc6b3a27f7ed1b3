// Recognises the forms of C++ that dslc lacks, where one has made the grammar fail.
#pragma once

#include "parser/lexer.hpp"

#include <string_view>

namespace dslc::parser {

struct CppForm {
    /// Takes the first token of the statement or declaration, and the one at which it failed.
    bool (*matches)(const Token* item, const Token* at);
    std::string_view complaint;
    std::string_view cure;
};

/// Null if the mistake is none of them.
const CppForm* find_cpp_form(const Token* item, const Token* at);

} // namespace dslc::parser
