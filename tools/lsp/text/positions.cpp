#include "tools/lsp/text/positions.hpp"

#include "dsl/support/utf8.hpp"

#include <algorithm>

namespace dslc::lsp {
namespace {

constexpr std::size_t units_for(std::size_t bytes) { return bytes == 4 ? 2 : 1; }

/// Goes along a line for `count`, of which a character of so many bytes takes `cost(bytes)`.
template <class Cost>
std::size_t along_line(std::string_view text, std::size_t at, std::size_t count, Cost cost) {
    while (at < text.size() && text[at] != '\n' && text[at] != '\r') {
        const std::size_t bytes = character_size(text.substr(at));
        if (cost(bytes) > count) break;
        count -= cost(bytes);
        at += bytes;
    }
    return at;
}

std::size_t offset_in_buffer(std::string_view text, Point point) {
    std::size_t at = 0;
    for (std::size_t line = 0; line < point.line && at < text.size(); ++at) {
        const bool is_pair = text[at] == '\r' && at + 1 < text.size() && text[at + 1] == '\n';
        if (text[at] == '\n' || (text[at] == '\r' && !is_pair)) ++line;
    }
    return along_line(text, at, point.character, units_for);
}

} // namespace

Span word_at(std::string_view text, std::uint32_t offset) {
    Span word{offset, offset};
    while (word.begin > 0 && is_in_word(text[word.begin - 1])) --word.begin;
    while (word.end < text.size() && is_in_word(text[word.end])) ++word.end;
    return word;
}

std::size_t utf16_length(std::string_view text) {
    std::size_t units = 0;
    for (; !text.empty(); text.remove_prefix(character_size(text))) units += units_for(character_size(text));
    return units;
}

Point point_at(const SourceFile& file, std::uint32_t offset) {
    const auto line = std::ranges::upper_bound(file.line_starts, offset) - 1;
    std::size_t units = offset - *line;
    // Only what is not ASCII is looked at, so a long line costs nothing.
    for (auto inner = std::ranges::lower_bound(file.inner_bytes, *line);
         inner != file.inner_bytes.end() && *inner < offset; ++inner)
        if (static_cast<unsigned char>(file.text[*inner - 1]) < 0xf0) --units;
    return {static_cast<std::size_t>(line - file.line_starts.begin()), units};
}

Range range_of(const SourceFile& file, Span span) {
    return {point_at(file, span.begin), point_at(file, span.end)};
}

Range range_of(const SourceFile& file, const SourceLocation& location) {
    if (location.line < 1 || static_cast<std::size_t>(location.line) > file.line_starts.size()) return {};
    const auto skip = [&](std::size_t from, int characters) {
        return static_cast<std::uint32_t>(along_line(file.text, from,
                                                     static_cast<std::size_t>(std::max(characters, 0)),
                                                     [](std::size_t) { return std::size_t{1}; }));
    };
    const std::uint32_t begin =
        skip(file.line_starts[static_cast<std::size_t>(location.line) - 1], location.column - 1);
    return range_of(file, Span{begin, skip(begin, location.length)});
}

std::uint32_t offset_at(const SourceFile& file, Point point) {
    return static_cast<std::uint32_t>(
        point.line < file.line_starts.size()
            ? along_line(file.text, file.line_starts[point.line], point.character, units_for)
            : file.text.size());
}

void apply_edit(std::string& text, const Edit& edit) {
    const std::size_t start = offset_in_buffer(text, edit.range.start);
    const std::size_t end = offset_in_buffer(text, edit.range.end);
    text.replace(std::min(start, end), std::max(start, end) - std::min(start, end), edit.text);
}

} // namespace dslc::lsp
