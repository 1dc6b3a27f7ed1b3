#include "tools/lsp/protocol/server.hpp"

#include "dsl/support/format.hpp"
#include "runtime/compile/pipeline.hpp"
#include "tools/lsp/text/paths.hpp"

#include <nlohmann/json.hpp>

namespace dslc::lsp {
namespace {

enum class ErrorCode : std::int32_t {
    parse = -32700,
    invalid_request = -32600,
    unknown_method = -32601,
    bad_parameters = -32602,
    internal = -32603,
    not_initialized = -32002,
    refused = -32803,
};

Json failure(const Json& id, ErrorCode code, std::string_view message) {
    return {{"id", id}, {"error", {{"code", static_cast<int>(code)}, {"message", std::string(message)}}}};
}

std::int64_t version_in(const Json& parameters) {
    const Json* version = find(parameters, "/textDocument/version");
    return version != nullptr && version->is_number_integer() ? version->get<std::int64_t>() : 0;
}

constexpr std::string_view capabilities = R"json({
    "positionEncoding": "utf-16",
    "textDocumentSync": {"openClose": true, "change": 2, "save": {"includeText": false}},
    "definitionProvider": true,
    "referencesProvider": true,
    "documentHighlightProvider": true,
    "hoverProvider": true,
    "completionProvider": {"triggerCharacters": [".", ">", ":", "\"", "/"]},
    "signatureHelpProvider": {"triggerCharacters": ["(", ","]},
    "renameProvider": {"prepareProvider": true},
    "documentSymbolProvider": true,
    "codeLensProvider": {"resolveProvider": false},
    "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}}
})json";

} // namespace

bool serve(const Installation& installation) {
    return pipeline::as_compiler([&] { return Server(installation).run(); });
}

bool Server::run() {
    using std::chrono::milliseconds;
    // Imports are read again this often, in case they have changed on disk.
    constexpr milliseconds longest_wait(1000);
    while (!must_exit_ && !channel_.is_closed()) {
        const Scheduler::Clock::time_point now = Scheduler::Clock::now();
        const auto wait = std::clamp(scheduler_.next_start(), now, now + longest_wait) - now;
        channel_.exchange(scheduler_.descriptors(), std::chrono::ceil<milliseconds>(wait));
        // A burst of edits is checked once.
        while (const std::optional<std::string> message = must_exit_ ? std::nullopt : channel_.receive())
            handle(*message);
        try {
            if (state_ == State::serving && !must_exit_) refresh();
        } catch (const std::exception& error) {
            show_error(error.what());
        }
    }
    return state_ == State::shut_down;
}

void Server::send(Json message) {
    message["jsonrpc"] = "2.0";
    channel_.send(text_of(message));
    uris_.clear();
}

void Server::show_error(const std::string& message) {
    if (std::exchange(last_error_, message) == message) return;
    send({{"method", "window/showMessage"}, {"params", {{"type", 1}, {"message", "dslc: " + message}}}});
}

void Server::handle(const std::string& text) {
    const Json message = parse_leniently(text);
    if (message.is_discarded()) return send(failure(nullptr, ErrorCode::parse, "the message is not JSON"));
    const Json* id = find(message, "/id");
    const Json* method = find(message, "/method");
    if (method == nullptr && (message.contains("result") || message.contains("error"))) return;
    const bool has_valid_id = id != nullptr && (id->is_number() || id->is_string());
    const Json nothing;
    if (method == nullptr || !method->is_string() || (id != nullptr && !has_valid_id))
        return send(
            failure(has_valid_id ? *id : nothing, ErrorCode::invalid_request, "the message is no request"));

    const Json* parameters = find(message, "/params");
    const std::string& name = string_at(message, "/method");
    if (id != nullptr) return handle_request(*id, name, parameters != nullptr ? *parameters : nothing);
    try {
        handle_notification(name, parameters != nullptr ? *parameters : nothing);
    } catch (const std::exception& error) {
        show_error(formatted("{}: {}", name, error.what()));
    }
}

void Server::handle_request(const Json& id, const std::string& method, const Json& parameters) {
    if (state_ == State::shut_down)
        return send(failure(id, ErrorCode::invalid_request, "the server has shut down"));
    if (state_ == State::starting && method != "initialize")
        return send(failure(id, ErrorCode::not_initialized, "'initialize' must come first"));
    if (state_ == State::serving && method == "initialize")
        return send(failure(id, ErrorCode::invalid_request, "the server is already initialized"));
    try {
        Json result;
        if (method == "initialize") {
            result = initialize(parameters);
        } else if (method == "shutdown") {
            state_ = State::shut_down;
            scheduler_ = {};
        } else if (!answer(method, parameters, result)) {
            return send(failure(id, ErrorCode::unknown_method, formatted("there is no method '{}'", method)));
        }
        Json response{{"id", id}};
        response["result"] = std::move(result);
        send(std::move(response));
    } catch (const Refusal& refusal) {
        send(failure(id, ErrorCode::refused, refusal.what()));
    } catch (const BadParameters& error) {
        send(failure(id, ErrorCode::bad_parameters, error.what()));
    } catch (const std::exception& error) {
        send(failure(id, ErrorCode::internal, error.what()));
    }
}

void Server::handle_notification(const std::string& method, const Json& parameters) {
    if (method == "exit") must_exit_ = true;
    if (state_ != State::serving) return;
    if (method == "textDocument/didOpen") open(parameters);
    if (method == "textDocument/didChange") change(parameters);
    if (method == "textDocument/didSave") save(parameters);
    if (method == "textDocument/didClose") close(parameters);
    if (method == "workspace/didChangeConfiguration") configure(find(parameters, "/settings/dslc"));
    if (method == "workspace/didChangeWorkspaceFolders") change_folders(parameters);
}

Json Server::initialize(const Json& parameters) {
    std::vector<std::string> uris;
    if (find(parameters, "/workspaceFolders") != nullptr)
        for (const Json& folder : array_at(parameters, "/workspaceFolders"))
            uris.push_back(string_at(folder, "/uri"));
    if (uris.empty() && find(parameters, "/rootUri") != nullptr)
        uris.push_back(string_at(parameters, "/rootUri"));
    for (const std::string& uri : uris)
        if (std::string path = path_of_uri(uri); is_on_disk(path))
            workspace_.folders.push_back(std::move(path));
    refreshes_lenses_ = is_true_at(parameters, "/capabilities/workspace/codeLens/refreshSupport");
    takes_nested_outline_ =
        is_true_at(parameters, "/capabilities/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport");
    takes_related_notes_ =
        is_true_at(parameters, "/capabilities/textDocument/publishDiagnostics/relatedInformation");
    configure(find(parameters, "/initializationOptions"));
    state_ = State::serving;
    return {{"capabilities", parse_leniently(capabilities)},
            {"serverInfo", {{"name", "dslc"}, {"version", installation_.version}}}};
}

void Server::configure(const Json* settings) {
    try {
        if (settings != nullptr) workspace_.configure(settings_of(*settings));
    } catch (const BadParameters& error) {
        last_error_.clear();
        show_error(formatted("the settings are ignored: {}", error.what()));
    }
}

void Server::change_folders(const Json& parameters) {
    for (const Json& folder : array_at(parameters, "/event/removed"))
        std::erase(workspace_.folders, path_of_uri(string_at(folder, "/uri")));
    for (const Json& folder : array_at(parameters, "/event/added"))
        if (std::string path = path_of_uri(string_at(folder, "/uri")); is_on_disk(path))
            workspace_.folders.push_back(std::move(path));
}

void Server::open(const Json& parameters) {
    const std::string& uri = string_at(parameters, "/textDocument/uri");
    const std::string path = path_of_uri(uri);
    workspace_.buffers[uri] = {uri, path, identity_of(path), string_at(parameters, "/textDocument/text"),
                               version_in(parameters)};
}

void Server::change(const Json& parameters) {
    Buffer& buffer = buffer_of(parameters);
    std::string text = buffer.text;
    for (const Json& change : array_at(parameters, "/contentChanges")) {
        if (find(change, "/range") == nullptr)
            text = string_at(change, "/text");
        else
            apply_edit(text, {{point_at(change, "/range/start"), point_at(change, "/range/end")},
                              string_at(change, "/text")});
    }
    buffer.version = version_in(parameters);
    if (text == buffer.text) return; // Some editors send the text again as they save.
    buffer.text = std::move(text);
    buffer.analysis = nullptr;
    workspace_.touch(buffer);
}

void Server::save(const Json& parameters) {
    Buffer& saved = buffer_of(parameters);
    workspace_.touch(saved);
    if (!workspace_.settings().proves_on_save) return;
    const ProveOptions options{.timeout = std::chrono::duration<double>(workspace_.settings().prover_seconds),
                               .solver_library = installation_.solver_library};
    for (auto& [uri, buffer] : workspace_.buffers)
        if (refresh(buffer)->find_by_identity(saved.identity) != nullptr) scheduler_.want_proof(uri, options);
}

void Server::close(const Json& parameters) {
    const std::string& uri = string_at(parameters, "/textDocument/uri");
    // Some versions of Neovim close a renamed buffer again, after the manual's lines have.
    if (workspace_.buffers.erase(uri) == 0) return;
    scheduler_.forget(uri);
    send({{"method", "textDocument/publishDiagnostics"},
          {"params", {{"uri", uri}, {"diagnostics", Json::array()}}}});
}

const SharedAnalysis& Server::refresh(Buffer& buffer) {
    scheduler_.update(buffer.uri, workspace_.analysis_of(buffer));
    return buffer.analysis;
}

void Server::publish(const Buffer& buffer) {
    Findings& findings = scheduler_.findings(buffer.uri);
    if (!std::exchange(findings.has_changed, false)) return;
    have_lenses_changed_ = true;
    send({{"method", "textDocument/publishDiagnostics"},
          {"params",
           {{"uri", buffer.uri}, {"version", buffer.version}, {"diagnostics", json_of_problems(findings)}}}});
}

void Server::refresh() {
    for (auto& [uri, buffer] : workspace_.buffers) {
        if (!scheduler_.has_news(uri, buffer.analysis)) continue;
        refresh(buffer);
        publish(buffer);
    }
    // However many files import the one that has been edited, they hold up no question.
    for (auto& [uri, buffer] : workspace_.buffers) {
        if (Channel::has_input()) return;
        refresh(buffer);
        publish(buffer);
    }
    scheduler_.advance();
    for (const auto& [uri, buffer] : workspace_.buffers) publish(buffer);
    if (std::exchange(have_lenses_changed_, false) && refreshes_lenses_)
        send({{"id", ++requests_sent_}, {"method", "workspace/codeLens/refresh"}});
}

} // namespace dslc::lsp
