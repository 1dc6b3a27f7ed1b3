// Text to syntax tree. A mistake in the text is never thrown: it comes back with what could be parsed.
#pragma once

#include "dsl/syntax/unit.hpp"

#include <string_view>

namespace dslc::parser {

/// The root lists the declarations in `text`, which is the file's text or some whole lines of it.
syntax::ParseResult parse_declarations(const SourceFile& file, std::string_view text, const Sources& sources);

/// The root lists one value, such as a constant's new initializer or a kernel's name with its arguments.
syntax::ParseResult parse_value(const SourceFile& file, const Sources& sources);

} // namespace dslc::parser
