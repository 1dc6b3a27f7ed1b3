// Renders diagnostics as text.
#include "dsl/support/excerpt.hpp"
#include "dsl/support/format.hpp"
#include "dsl/support/printable.hpp"
#include "dsl/support/utf8.hpp"

#include <dslc/error.hpp>

#include <algorithm>

namespace dslc {
namespace {

/// Splits a line into characters. A byte that starts no valid UTF-8 sequence is one of its own.
std::vector<std::string_view> characters_of(std::string_view line) {
    std::vector<std::string_view> characters;
    while (!line.empty()) {
        characters.push_back(line.substr(0, character_size(line)));
        line.remove_prefix(characters.back().size());
    }
    return characters;
}

/// The source line behind a gutter, and a caret under it. A very long line is cut around the caret.
std::string echo(const SourceLocation& location) {
    constexpr std::size_t widest = 160;
    const auto characters = characters_of(location.source_line);
    const auto before = static_cast<std::size_t>(std::max(location.column, 1) - 1);
    const bool lacks_start = location.column > excerpt::last_whole_column && before > characters.size();
    const auto caret = std::min(lacks_start ? excerpt::margin : before, characters.size());
    const bool is_long = lacks_start || characters.size() > widest;
    const std::size_t first = is_long && caret > widest / 2 ? caret - widest / 2 : 0;
    const std::size_t last = std::min(characters.size(), first + widest);

    std::string source = first > 0 ? "..." : "";
    std::string marks(source.size(), ' ');
    const std::size_t end = caret + static_cast<std::size_t>(std::max(location.length, 1));
    std::size_t underlined = 0;
    for (std::size_t at = first; at < last; ++at) {
        const std::string shown = printable(characters[at]);
        source += shown;
        if (at < caret)
            marks.append(count_characters(shown), shown == "\t" ? '\t' : ' ');
        else if (at < end)
            underlined += count_characters(shown);
    }
    if (last < characters.size()) source += "...";
    marks += '^' + std::string(std::max<std::size_t>(underlined, 1) - 1, '~');

    const std::string number = formatted("{:>4}", location.line);
    return formatted("{} | {}\n{} | {}\n", number, source, std::string(number.size(), ' '), marks);
}

std::string render(const SourceLocation& location, std::string_view label, std::string_view message) {
    const std::string place = location.line != 0
                                  ? formatted("{}:{}:{}", location.file, location.line, location.column)
                              : location.file.empty() ? "dslc"
                                                      : location.file;
    return printable(formatted("{}: {}: {}", place, label, message)) + '\n';
}

bool same_place(const SourceLocation& a, const SourceLocation& b) {
    return a.line == b.line && a.column == b.column && a.file == b.file;
}

std::string render_all(const std::vector<Diagnostic>& diagnostics) {
    std::string text = joined(diagnostics, "", [](const Diagnostic& one) { return to_string(one); });
    if (!text.empty()) text.pop_back();
    return text;
}

} // namespace

std::string to_string(const Diagnostic& diagnostic) {
    std::string text =
        render(diagnostic.location, diagnostic.severity == Severity::error ? "error" : "warning",
               formatted("{} [{}]", diagnostic.message, diagnostic.code));
    if (diagnostic.location.line > 0) text += echo(diagnostic.location);

    const SourceLocation* shown = &diagnostic.location;
    for (const Note& note : diagnostic.notes) {
        // A note with no place of its own is about the place shown last.
        const bool moves = note.location.line > 0 && !same_place(note.location, *shown);
        if (moves) shown = &note.location;
        text += render(*shown, "note", note.message);
        if (moves) text += echo(*shown);
    }
    text += printable(diagnostic.detail, Newlines::kept);
    if (text.back() != '\n') text += '\n';
    return text;
}

Error::Error(std::vector<Diagnostic> diagnostics)
    : std::runtime_error(render_all(diagnostics)),
      diagnostics_(std::make_shared<const std::vector<Diagnostic>>(std::move(diagnostics))) {}

Error::Error(Diagnostic diagnostic) : Error(std::vector<Diagnostic>{std::move(diagnostic)}) {}

Error::Error(std::string code, std::string message)
    : Error(Diagnostic{.code = std::move(code), .message = std::move(message)}) {}

std::string Error::code() const {
    const auto first = std::ranges::find(*diagnostics_, Severity::error, &Diagnostic::severity);
    return first == diagnostics_->end() ? "" : first->code;
}

} // namespace dslc
