#include "tools/cli/reporter.hpp"

#include "dsl/support/printable.hpp"

#include <nlohmann/json.hpp>

#include <cstdio>

namespace dslc::cli {
namespace {

using Json = nlohmann::ordered_json;

void add_location(Json& object, const SourceLocation& location) {
    if (!location.file.empty()) object["file"] = location.file;
    if (location.line == 0) return;
    object["line"] = location.line;
    object["column"] = location.column;
    object["length"] = location.length;
}

Json as_json(const Diagnostic& diagnostic) {
    Json object = {{"severity", diagnostic.severity == Severity::error ? "error" : "warning"},
                   {"code", diagnostic.code},
                   {"message", diagnostic.message}};
    add_location(object, diagnostic.location);
    object["notes"] = Json::array();
    for (const Note& note : diagnostic.notes)
        add_location(object["notes"].emplace_back(Json{{"message", note.message}}), note.location);
    if (!diagnostic.detail.empty()) object["detail"] = diagnostic.detail;
    return object;
}

/// A path or a source may hold bytes that are not UTF-8, which JSON can't carry. It escapes the controls of
/// ASCII by itself, and the others if it is kept to ASCII.
std::string json_line(const Json& object) {
    const auto dump = [&](bool is_ascii) {
        return object.dump(-1, ' ', is_ascii, Json::error_handler_t::replace);
    };
    const std::string text = dump(false);
    return (printable(text) == text ? text : dump(true)) + '\n';
}

void write_standard_error(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

} // namespace

void Reporter::report(std::span<const Diagnostic> diagnostics) {
    for (const Diagnostic& diagnostic : diagnostics) {
        has_errors_ = has_errors_ || diagnostic.severity == Severity::error;
        const auto [text, is_new] =
            reported_.insert(writes_json_ ? json_line(as_json(diagnostic)) : to_string(diagnostic));
        if (is_new) write_standard_error(*text);
    }
}

void Reporter::note(const std::string& message) const {
    write_standard_error(writes_json_ ? json_line({{"severity", "note"}, {"message", message}})
                                      : "dslc: note: " + printable(message) + '\n');
}

void Reporter::note(const std::string& message, const std::string& detail) const {
    if (writes_json_)
        return write_standard_error(
            json_line({{"severity", "note"}, {"message", message}, {"detail", detail}}));
    note(message);
    write_standard_error(printable(detail, Newlines::kept));
}

} // namespace dslc::cli
