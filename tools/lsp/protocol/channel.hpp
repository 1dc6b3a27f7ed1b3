// Messages on standard input and output, each behind a header that gives its length.
//
// Neither direction ever blocks, so an editor that writes while it is not reading can't deadlock with the
// server.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace dslc::lsp {

class Channel {
public:
    /// Takes standard output for itself. Whatever else is printed there goes to standard error.
    Channel();
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    /// Gives the editor a moment to take what is still unsent.
    ~Channel();

    /// Reads and writes what it can, and waits until it has done either, until one of the other descriptors
    /// is readable, or for so long.
    void exchange(const std::vector<int>& others, std::chrono::milliseconds patience);
    /// The body of the next whole message. Text that is no message is passed over.
    std::optional<std::string> receive();
    void send(const std::string& body);

    /// Whether more has come that `exchange` would read.
    static bool has_input();
    /// Whether the editor has closed either pipe. Messages may still be waiting.
    bool is_closed() const { return has_input_ended_ || has_output_failed_; }

private:
    void read_some();
    void write_some();

    int output_;
    std::string unread_;
    std::string unsent_;
    std::size_t sent_ = 0;
    bool has_input_ended_ = false;
    bool has_output_failed_ = false;
};

} // namespace dslc::lsp
