// Text to syntax tree. Both functions throw CompileError with all the syntax errors they find.
#pragma once

#include "dsl/source/diagnostics.hpp"
#include "dsl/syntax/tree.hpp"

namespace dslc::parser {

/// A file's declarations, as a list.
syntax::Node parse_file(const SourceFile& file, const Sources& sources, syntax::Tree& tree,
                        Diagnostics& diagnostics);

/// A text that is one value, such as a constant's new initializer or a kernel's name with its arguments.
syntax::Node parse_value(const SourceFile& file, const Sources& sources, syntax::Tree& tree,
                         Diagnostics& diagnostics);

} // namespace dslc::parser
