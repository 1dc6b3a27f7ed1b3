// The server: one thread, which handles the editor's messages in order. Any edit has the file parsed and
// checked anew, which takes a few milliseconds, and slower work goes to the Scheduler.
#pragma once

#include "tools/lsp/background/scheduler.hpp"
#include "tools/lsp/lsp.hpp"
#include "tools/lsp/protocol/channel.hpp"
#include "tools/lsp/protocol/json.hpp"

namespace dslc::lsp {

class Server {
public:
    explicit Server(Installation installation) : installation_(std::move(installation)) {}

    /// See `serve`.
    bool run();

private:
    enum class State : std::uint8_t { starting, serving, shut_down };

    // ---- server.cpp: messages, and what the editor tells

    void handle(const std::string& text);
    void handle_request(const Json& id, const std::string& method, const Json& parameters);
    void handle_notification(const std::string& method, const Json& parameters);
    void send(Json message);
    void show_error(const std::string& message);

    Json initialize(const Json& parameters);
    void configure(const Json* settings);
    void change_folders(const Json& parameters);
    void open(const Json& parameters);
    void change(const Json& parameters);
    void save(const Json& parameters);
    void close(const Json& parameters);

    /// Brings all open files up to date, and tells the editor what has changed.
    void refresh();
    const SharedAnalysis& refresh(Buffer& buffer);
    void publish(const Buffer& buffer);

    // ---- answers.cpp: what the editor asks

    /// False for a method that it does not know.
    bool answer(const std::string& method, const Json& parameters, Json& result);
    /// Throws BadParameters if the file is not open.
    Buffer& buffer_of(const Json& parameters);
    Cursor cursor_of(const Json& parameters);
    Json json_of_location(const Location& location);
    Json json_of_locations(const std::vector<Location>& locations);
    Json json_of_problems(const Findings& findings);
    Json answer_hover(const Json& parameters);
    Json answer_completion(const Json& parameters);
    Json answer_rename(const Json& parameters);
    Json answer_outline(const Json& parameters);
    Json answer_lenses(const Json& parameters);

    Installation installation_;
    Channel channel_;
    Manual manual_;
    Workspace workspace_;
    Scheduler scheduler_;
    State state_ = State::starting;
    bool must_exit_ = false;
    bool have_lenses_changed_ = false;
    std::map<std::string, std::string> uris_; ///< By path, within one message.
    std::string last_error_;
    std::int64_t requests_sent_ = 0;

    // What the editor can do.
    bool refreshes_lenses_ = false;
    bool takes_nested_outline_ = false;
    bool takes_related_notes_ = false;
};

} // namespace dslc::lsp
