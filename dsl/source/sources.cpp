#include "dsl/source/sources.hpp"

#include "support/format.hpp"
#include "support/utf8.hpp"

#include <algorithm>

namespace dslc {
namespace {

std::string normalized(std::string_view text) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    std::string result;
    result.reserve(text.size());
    for (std::size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r')) {
        result.append(text.substr(0, at)).push_back('\n');
        text.remove_prefix(at + (text.substr(at).starts_with("\r\n") ? 2 : 1));
    }
    return result.append(text);
}

} // namespace

const SourceFile& Sources::add(std::string name, std::string_view text, bool is_library) {
    if (next_base_ + text.size() > max_bytes)
        throw CompileError(
            Diagnostic{.code = "limit",
                       .message = formatted("the source is larger than {} MiB", max_bytes >> 20),
                       .location = {.file = std::move(name)}});
    SourceFile file{std::move(name), normalized(text), next_base_, {0}, is_library};
    for (std::size_t at = 0; (at = file.text.find('\n', at)) != std::string::npos;)
        file.line_starts.push_back(static_cast<std::uint32_t>(++at));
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
    std::string result;
    for (const char c : text(span)) {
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
    const Span before{source.base + source.line_starts[static_cast<std::size_t>(number) - 1], span.begin};
    return {index_of(span), number, static_cast<int>(count_characters(text(before))) + 1};
}

SourceLocation Sources::locate(Span span) const {
    if (span.begin == 0) return {};
    const Position place = position(span);
    const SourceFile& source = file(place.file);
    const auto first_line = [](std::string_view rest) { return rest.substr(0, rest.find('\n')); };
    const std::uint32_t line_start = source.line_starts[static_cast<std::size_t>(place.line) - 1];
    return {source.name, place.line, place.column, static_cast<int>(count_characters(first_line(text(span)))),
            std::string(first_line(std::string_view(source.text).substr(line_start)))};
}

} // namespace dslc
