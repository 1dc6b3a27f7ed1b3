// Places as editors count them: lines from 0, and columns in UTF-16 code units.
//
// In all of the server, an offset or a Span counts bytes from the start of its own file's decoded text.
#pragma once

#include "dsl/source/sources.hpp"

namespace dslc::lsp {

struct Point {
    std::size_t line = 0;
    std::size_t character = 0;
};

struct Range {
    Point start;
    Point end;
};

struct Location {
    std::string path;
    Range range;
};

struct Edit {
    Range range;
    std::string text;
};

/// A cursor that stands just after a span still touches it.
constexpr bool touches(Span span, std::uint32_t offset) { return span.begin <= offset && offset <= span.end; }
constexpr bool holds(Span span, std::uint32_t offset) { return span.begin <= offset && offset < span.end; }

constexpr bool is_in_word(char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           (c & 0x80) != 0;
}

/// The word that an offset touches. It is empty if there is none.
Span word_at(std::string_view text, std::uint32_t offset);

std::size_t utf16_length(std::string_view text);

Point point_at(const SourceFile& file, std::uint32_t offset);
Range range_of(const SourceFile& file, Span span);
Range range_of(const SourceFile& file, const SourceLocation& location);
/// A point past the end of its line, or of the text, stands for that end.
std::uint32_t offset_at(const SourceFile& file, Point point);

/// Changes a text that has the editor's own line ends.
void apply_edit(std::string& text, const Edit& edit);

} // namespace dslc::lsp
