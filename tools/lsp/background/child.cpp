#include "tools/lsp/background/child.hpp"

#include "dsl/support/descriptors.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace dslc::lsp {
namespace {

[[noreturn]] void live_as_child(pid_t server, int pipe, const std::function<void(const Child::Send&)>& work) {
    constexpr int own_pipe = 3;
    constexpr int courtesy = 10;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != server) ::_exit(EXIT_FAILURE);
    ::setpriority(PRIO_PROCESS, 0, courtesy);
    ::dup2(pipe, own_pipe);
    // A kernel that the prover runs may print.
    const int nowhere = ::open("/dev/null", O_RDWR);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) ::dup2(nowhere, stream);
    close_descriptors_from(own_pipe + 1);
    try {
        work([](const std::string& line) {
            const std::string whole = line + '\n';
            for (std::size_t sent = 0; sent < whole.size();) {
                const ssize_t count = ::write(own_pipe, &whole[sent], whole.size() - sent);
                if (count < 0 && errno != EINTR) ::_exit(EXIT_FAILURE);
                if (count > 0) sent += static_cast<std::size_t>(count);
            }
        });
    } catch (...) {
        ::_exit(EXIT_FAILURE);
    }
    ::_exit(EXIT_SUCCESS);
}

} // namespace

Child::Child(const std::function<void(const Send&)>& work) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
        throw std::system_error(errno, std::generic_category(), "can't make a pipe");
    const pid_t server = ::getpid();
    process_ = ::fork();
    if (process_ == 0) live_as_child(server, ends[1], work);
    const int error = errno;
    ::close(ends[1]);
    if (process_ < 0) {
        ::close(ends[0]);
        throw std::system_error(error, std::generic_category(), "can't start a process");
    }
    pipe_ = ends[0];
    ::fcntl(pipe_, F_SETFL, O_NONBLOCK);
}

Child::~Child() {
    if (!has_ended_) ::kill(process_, SIGKILL); // Otherwise its number may be another's by now.
    ::close(pipe_);
}

std::vector<std::string> Child::receive() {
    std::array<char, 4096> piece{};
    ssize_t count = 0;
    while ((count = ::read(pipe_, piece.data(), piece.size())) > 0)
        unread_.append(piece.data(), static_cast<std::size_t>(count));
    has_ended_ = count == 0;
    std::vector<std::string> lines;
    for (std::size_t end = unread_.find('\n'); end != std::string::npos; end = unread_.find('\n')) {
        lines.push_back(unread_.substr(0, end));
        unread_.erase(0, end + 1);
    }
    return lines;
}

void bury_children() {
    while (::waitpid(-1, nullptr, WNOHANG) > 0) {
    }
}

} // namespace dslc::lsp
