#include "tools/lsp/protocol/channel.hpp"

#include "dsl/support/format.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <csignal>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace dslc::lsp {
namespace {

/// The largest source, with each of its bytes escaped.
constexpr std::size_t longest_message = std::size_t{400} << 20;
constexpr std::size_t longest_header = 4096;

bool is_ready(int descriptor, short event, int milliseconds = 0) {
    pollfd wanted{descriptor, event, 0};
    return ::poll(&wanted, 1, milliseconds) > 0;
}

bool is_lasting(int error) { return error != EINTR && error != EAGAIN; }

} // namespace

Channel::Channel()
    : output_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)), has_output_failed_(output_ < 0) {
    std::signal(SIGPIPE, SIG_IGN);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

Channel::~Channel() {
    constexpr int patience = 2000;
    while (!unsent_.empty() && !has_output_failed_ && is_ready(output_, POLLOUT, patience)) write_some();
    ::close(output_);
}

void Channel::exchange(const std::vector<int>& others, std::chrono::milliseconds patience) {
    std::vector<pollfd> wanted{{STDIN_FILENO, POLLIN, 0},
                               {output_, static_cast<short>(unsent_.empty() ? 0 : POLLOUT), 0}};
    for (const int other : others) wanted.push_back({other, POLLIN, 0});
    if (::poll(wanted.data(), wanted.size(), static_cast<int>(patience.count())) <= 0) return;
    if (wanted[0].revents != 0) read_some();
    if ((wanted[1].revents & (POLLERR | POLLHUP | POLLNVAL)) != 0) has_output_failed_ = true;
    write_some();
}

bool Channel::has_input() { return is_ready(STDIN_FILENO, POLLIN); }

void Channel::read_some() {
    std::array<char, 65'536> piece; // NOLINT(cppcoreguidelines-pro-type-member-init)
    const ssize_t count = ::read(STDIN_FILENO, piece.data(), piece.size());
    if (count > 0) unread_.append(piece.data(), static_cast<std::size_t>(count));
    has_input_ended_ = count == 0 || (count < 0 && is_lasting(errno));
}

void Channel::write_some() {
    // A pipe that is ready takes this much without blocking.
    while (sent_ < unsent_.size() && !has_output_failed_ && is_ready(output_, POLLOUT)) {
        const ssize_t count =
            ::write(output_, &unsent_[sent_], std::min<std::size_t>(unsent_.size() - sent_, PIPE_BUF));
        if (count > 0) sent_ += static_cast<std::size_t>(count);
        has_output_failed_ = count < 0 && is_lasting(errno);
    }
    if (sent_ < unsent_.size()) return;
    unsent_.clear();
    sent_ = 0;
}

std::optional<std::string> Channel::receive() {
    constexpr std::string_view field = "content-length:";
    for (;;) {
        const auto start = std::search(
            unread_.begin(), unread_.end(), field.begin(), field.end(),
            [](char seen, char wanted) { return std::tolower(static_cast<unsigned char>(seen)) == wanted; });
        if (start == unread_.end()) {
            unread_.erase(0, unread_.size() - std::min(unread_.size(), field.size()));
            return std::nullopt;
        }
        unread_.erase(unread_.begin(), start);
        const std::string_view header = std::string_view(unread_).substr(0, longest_header);
        const std::size_t blank = std::min(header.find("\n\r\n"), header.find("\n\n"));
        if (blank == std::string_view::npos && header.size() < longest_header) return std::nullopt;

        const char* digits =
            header.data() + std::min(header.find_first_not_of(" \t", field.size()), header.size());
        std::size_t length = 0;
        if (blank == std::string_view::npos ||
            std::from_chars(digits, header.data() + header.size(), length).ec != std::errc() ||
            length > longest_message) {
            unread_.erase(0, field.size());
            continue;
        }
        const std::size_t body = header.find('\n', blank + 1) + 1;
        if (unread_.size() < body + length) return std::nullopt;
        std::string message = unread_.substr(body, length);
        unread_.erase(0, body + length);
        return message;
    }
}

void Channel::send(const std::string& body) {
    unsent_.append(formatted("Content-Length: {}\r\n\r\n", body.size())).append(body);
    write_some();
}

} // namespace dslc::lsp
