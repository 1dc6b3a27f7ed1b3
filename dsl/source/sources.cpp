#include "dsl/source/sources.hpp"

#include "dsl/source/encoding.hpp"
#include "dsl/support/codes.hpp"
#include "dsl/support/excerpt.hpp"
#include "dsl/support/format.hpp"
#include "dsl/support/utf8.hpp"

#include <algorithm>
#include <cstring>

namespace dslc {
namespace {

/// Tests eight bytes at a time.
bool is_ascii(std::string_view text) {
    std::uint64_t bits = 0;
    for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
        std::memcpy(&word, text.data(), sizeof word);
        bits |= word;
    }
    for (const char c : text) bits |= static_cast<unsigned char>(c);
    return (bits & 0x8080'8080'8080'8080) == 0;
}

void index_text(SourceFile& file) {
    const std::string_view text = file.text;
    constexpr std::size_t short_line = 24;
    file.line_starts.reserve(text.size() / short_line + 1);
    file.line_starts.push_back(0);
    for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n', end + 1))
        file.line_starts.push_back(static_cast<std::uint32_t>(end + 1));
    if (is_ascii(text)) return;
    for (std::uint32_t at = 0; at < text.size(); ++at) {
        if (static_cast<unsigned char>(text[at]) < 0x80) continue;
        for (std::size_t size = character_size(text.substr(at)); size > 1; --size)
            file.inner_bytes.push_back(++at);
    }
}

/// How many characters lie before a byte of the file.
std::size_t characters_before(const SourceFile& file, std::uint32_t offset) {
    return offset - static_cast<std::size_t>(std::ranges::lower_bound(file.inner_bytes, offset) -
                                             file.inner_bytes.begin());
}

/// The start of a text, up to the end of its line or to so many characters.
std::string_view start_of_line(std::string_view text, std::size_t characters) {
    const std::string_view line = text.substr(0, std::min(text.substr(0, characters).find('\n'), characters));
    if (is_ascii(line)) return line;
    std::size_t end = 0;
    for (; characters > 0 && end < text.size() && text[end] != '\n'; --characters)
        end += character_size(text.substr(end));
    return text.substr(0, end);
}

} // namespace

const SourceFile& Sources::add(std::string name, std::string_view text, bool is_library) {
    if (next_base_ + text.size() > max_bytes)
        throw CompileError(
            Diagnostic{.code = to_string(Code::limit),
                       .message = formatted("the source is larger than {} MiB", max_bytes >> 20),
                       .location = {.file = std::move(name)}});
    SourceFile file{std::move(name), decode_source(text), next_base_, {}, is_library};
    index_text(file);
    next_base_ += static_cast<std::uint32_t>(file.text.size()) + 1;
    return *files_.emplace_back(std::make_shared<const SourceFile>(std::move(file)));
}

std::size_t Sources::index_of(Span span) const {
    const auto after =
        std::ranges::upper_bound(files_, span.begin, {}, [](const auto& one) { return one->base; });
    return static_cast<std::size_t>(after - files_.begin()) - 1;
}

std::string_view Sources::text(Span span) const {
    const SourceFile& source = file_of(span);
    return std::string_view(source.text).substr(span.begin - source.base, span.end - span.begin);
}

std::string Sources::quote(Span span) const {
    constexpr std::size_t longest = 4096;
    std::string result;
    for (const char c : text(span)) {
        if (result.size() >= longest && (c & 0xc0) != 0x80) return result + "...";
        const bool is_space = c == ' ' || c == '\n' || c == '\t';
        if (!is_space || !result.ends_with(' ')) result += is_space ? ' ' : c;
    }
    return result;
}

int Sources::line(Span span) const {
    const SourceFile& source = file_of(span);
    return static_cast<int>(std::ranges::upper_bound(source.line_starts, span.begin - source.base) -
                            source.line_starts.begin());
}

Position Sources::position(Span span) const {
    const SourceFile& source = file_of(span);
    const int number = line(span);
    const std::size_t before =
        characters_before(source, span.begin - source.base) -
        characters_before(source, source.line_starts[static_cast<std::size_t>(number) - 1]);
    return {index_of(span), number, static_cast<int>(before) + 1};
}

SourceLocation Sources::locate(Span span) const {
    if (span.begin == 0) return {};
    const Position place = position(span);
    const SourceFile& source = file(place.file);
    const std::uint32_t offset = span.begin - source.base;
    std::uint32_t first = source.line_starts[static_cast<std::size_t>(place.line) - 1];
    if (place.column > excerpt::last_whole_column) {
        first = offset - excerpt::margin;
        while (characters_before(source, offset) - characters_before(source, first) < excerpt::margin)
            --first;
    }
    const std::string_view rest = start_of_line(std::string_view(source.text).substr(offset), excerpt::reach);
    return {source.name, place.line, place.column,
            static_cast<int>(count_characters(rest.substr(0, span.end - span.begin))),
            source.text.substr(first, offset - first + rest.size())};
}

} // namespace dslc
