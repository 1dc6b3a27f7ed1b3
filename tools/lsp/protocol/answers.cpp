// The editor's questions about a file.
#include "dsl/support/format.hpp"
#include "tools/lsp/features/describe.hpp"
#include "tools/lsp/protocol/server.hpp"

#include <nlohmann/json.hpp>

namespace dslc::lsp {
namespace {

void add_flat_outline(const std::vector<OutlineEntry>& entries, const std::string& uri,
                      const std::string& owner, Json& into) {
    for (const OutlineEntry& entry : entries) {
        into.push_back({{"name", entry.name},
                        {"kind", entry.kind},
                        {"containerName", owner},
                        {"location", {{"uri", uri}, {"range", json_of(entry.whole)}}}});
        add_flat_outline(entry.children, uri, entry.name, into);
    }
}

/// An editor asks after each of the characters that may end an access or start a path.
bool is_stray_trigger(const Cursor& cursor, std::string_view trigger) {
    const std::string_view before = cursor.file().text({0, cursor.offset});
    if (trigger == "\"" || trigger == "/")
        return before.substr(before.rfind('\n') + 1).find("import") == std::string_view::npos;
    return (trigger == ">" && !before.ends_with("->")) || (trigger == ":" && !before.ends_with("::"));
}

} // namespace

Buffer& Server::buffer_of(const Json& parameters) {
    const std::string& uri = string_at(parameters, "/textDocument/uri");
    const auto found = workspace_.buffers.find(uri);
    if (found == workspace_.buffers.end()) throw BadParameters(formatted("'{}' is not open", uri));
    return found->second;
}

Cursor Server::cursor_of(const Json& parameters) {
    const SharedAnalysis& analysis = refresh(buffer_of(parameters));
    return {workspace_, manual_, analysis,
            offset_at(analysis->root().source, point_at(parameters, "/position"))};
}

Json Server::json_of_location(const Location& location) {
    const auto [uri, is_new] = uris_.try_emplace(location.path);
    if (is_new) uri->second = workspace_.uri_of(location.path);
    try {
        if (is_new && workspace_.library().has_copy_at(location.path)) workspace_.library().write_copies();
    } catch (const std::exception& error) {
        const std::string known = uri->second; // Sending forgets it.
        show_error(formatted("the standard library can't be shown: {}", error.what()));
        return {{"uri", known}, {"range", json_of(location.range)}};
    }
    return {{"uri", uri->second}, {"range", json_of(location.range)}};
}

Json Server::json_of_locations(const std::vector<Location>& locations) {
    Json list = Json::array();
    for (const Location& location : locations) list.push_back(json_of_location(location));
    return list;
}

Json Server::json_of_problems(const Findings& findings) {
    Json list = Json::array();
    for (Problem& problem : problems_of(*findings.analysis, findings.diagnostics)) {
        Json item{{"range", json_of(problem.range)},
                  {"severity", problem.severity == Severity::error ? 1 : 2},
                  {"code", problem.code},
                  {"source", "dslc"}};
        for (const Problem::Related& note : problem.related) {
            if (takes_related_notes_)
                item["relatedInformation"].push_back(
                    {{"location", json_of_location(note.location)}, {"message", note.message}});
            else
                problem.message += formatted("\n{}:{}: {}", note.location.path,
                                             note.location.range.start.line + 1, note.message);
        }
        item["message"] = problem.message;
        list.push_back(std::move(item));
    }
    return list;
}

Json Server::answer_hover(const Json& parameters) {
    const Cursor cursor = cursor_of(parameters);
    std::optional<Hover> found = hover(cursor);
    if (!found) return nullptr;
    const std::vector<const Symbol*> symbols = meaning_at(cursor).symbols;
    if (symbols.size() == 1 && symbols[0]->is(Symbol::Is::kernel))
        for (const KernelReport& report : scheduler_.findings(buffer_of(parameters).uri).kernels)
            if (report.kernel.substr(0, report.kernel.find('<')) == symbols[0]->name)
                found->markdown += "\n\n" + code_block(report.shared.detail +
                                                           (report.proof ? "\n" + report.proof->detail : ""),
                                                       "text");
    return {{"contents", markup(found->markdown)}, {"range", json_of(found->range)}};
}

Json Server::answer_completion(const Json& parameters) {
    const Cursor cursor = cursor_of(parameters);
    constexpr std::string_view trigger = "/context/triggerCharacter";
    if (find(parameters, trigger) != nullptr && is_stray_trigger(cursor, string_at(parameters, trigger)))
        return Json::array();
    return json_of(complete(cursor));
}

Json Server::answer_rename(const Json& parameters) {
    const std::string& name = string_at(parameters, "/newName");
    Json changes = Json::object();
    for (const auto& [path, ranges] : rename(cursor_of(parameters), name)) {
        Json& edits = changes[workspace_.uri_of(path)];
        for (const Range& range : ranges) edits.push_back(json_of(Edit{range, name}));
    }
    return {{"changes", std::move(changes)}};
}

Json Server::answer_outline(const Json& parameters) {
    Buffer& buffer = buffer_of(parameters);
    const std::vector<OutlineEntry> entries = outline(refresh(buffer)->root());
    if (takes_nested_outline_) return json_of(entries);
    Json flat = Json::array();
    add_flat_outline(entries, buffer.uri, "", flat);
    return flat;
}

Json Server::answer_lenses(const Json& parameters) {
    Buffer& buffer = buffer_of(parameters);
    const Analysis& analysis = *refresh(buffer);
    const Findings& findings = scheduler_.findings(buffer.uri);
    const bool is_outdated = !findings.outdated.empty();
    Json lenses = Json::array();
    for (const KernelReport& report : is_outdated ? findings.outdated : findings.kernels) {
        const Use* anchor = anchor_of(analysis, report.kernel);
        if (anchor == nullptr) continue;
        std::string title =
            (report.kernel != anchor->name ? report.kernel + ": " : "") + report.shared.summary;
        if (is_outdated)
            title += " before the edit";
        else if (report.proof)
            title += "; " + report.proof->summary;
        else if (scheduler_.is_proving(buffer.uri))
            title += "; proving...";
        lenses.push_back({{"range", json_of(analysis.root().range(anchor->span))},
                          {"command", {{"title", title}, {"command", ""}}}});
    }
    return lenses;
}

bool Server::answer(const std::string& method, const Json& parameters, Json& result) {
    if (method == "textDocument/definition") {
        result = json_of_locations(definitions(cursor_of(parameters)));
    } else if (method == "textDocument/references") {
        result = json_of_locations(
            references(cursor_of(parameters), is_true_at(parameters, "/context/includeDeclaration"), true));
    } else if (method == "textDocument/documentHighlight") {
        result = Json::array();
        for (const Location& one : references(cursor_of(parameters), true, false))
            result.push_back({{"range", json_of(one.range)}});
    } else if (method == "textDocument/hover") {
        result = answer_hover(parameters);
    } else if (method == "textDocument/completion") {
        result = answer_completion(parameters);
    } else if (method == "textDocument/signatureHelp") {
        result = json_of(signature_help(cursor_of(parameters)));
    } else if (method == "textDocument/prepareRename") {
        const Cursor cursor = cursor_of(parameters);
        const Use& use = prepare_rename(cursor);
        result = {{"range", json_of(cursor.file().range(use.span))}, {"placeholder", std::string(use.name)}};
    } else if (method == "textDocument/rename") {
        result = answer_rename(parameters);
    } else if (method == "textDocument/documentSymbol") {
        result = answer_outline(parameters);
    } else if (method == "textDocument/codeLens") {
        result = answer_lenses(parameters);
    } else {
        return false;
    }
    return true;
}

} // namespace dslc::lsp
