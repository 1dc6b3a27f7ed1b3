// A symbol in words.
#pragma once

#include "tools/lsp/names/analysis.hpp"

namespace dslc::lsp {

/// With each run of spaces and line ends as one space, and without comments.
std::string on_one_line(const FileIndex& file, Span span);

/// Its declaration, without a body or a variable's initializer.
std::string signature_of(const Symbol& symbol);

/// Where the comments start that stand directly above an offset's line; or that line, if there are none.
std::uint32_t start_of_comments_above(const FileIndex& file, std::uint32_t offset);
/// The comment above it and that at the end of its line, as Markdown that shows just their text.
std::string comment_of(const Symbol& symbol);

/// The distinct types and values that the checker has given it, such as "i32 = 256".
std::vector<std::string> facts_of(const Analysis& analysis, const Symbol& symbol);

/// A block of Markdown that shows this text, whatever it holds.
std::string code_block(std::string_view text, std::string_view language = "dslc");

} // namespace dslc::lsp
