#include "dsl/prove/solver/z3_process.hpp"

#include "dsl/support/descriptors.hpp"
#include "dsl/support/format.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace dslc::prover {
namespace {

constexpr std::string_view greeting = "Z3 ";
constexpr int poll_milliseconds = 5;

/// A message is text that ends in a zero byte. One is answered before the next is sent.
bool send_message(int socket, const std::string& text) {
    for (std::size_t sent = 0; sent <= text.size();) {
        const ssize_t count = ::send(socket, text.c_str() + sent, text.size() + 1 - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) return false;
        if (count > 0) sent += static_cast<std::size_t>(count);
    }
    return true;
}

std::optional<std::string> receive_message(int socket, const std::function<bool()>& goes_on = {}) {
    std::string text;
    std::array<char, 4096> piece{};
    while (text.empty() || text.back() != '\0') {
        if (pollfd wanted{socket, POLLIN, 0}; goes_on && ::poll(&wanted, 1, poll_milliseconds) <= 0) {
            if (!goes_on()) return std::nullopt;
            continue;
        }
        const ssize_t count = ::read(socket, piece.data(), piece.size());
        if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
        if (count > 0) text.append(piece.data(), static_cast<std::size_t>(count));
    }
    text.pop_back();
    return text;
}

template <class Function>
Function* function_in(void* library, const char* name) {
    return reinterpret_cast<Function*>(::dlsym(library, name));
}

/// The child's whole life. It first sends its name, or why it has none.
void serve(int socket, const std::string& path) {
    void* library = ::dlopen(path.empty() ? "libz3.so.4" : path.c_str(), RTLD_NOW);
    if (library == nullptr && path.empty()) library = ::dlopen("libz3.so", RTLD_NOW);
    if (library == nullptr) return void(send_message(socket, ::dlerror()));

    auto* version = function_in<void(unsigned*, unsigned*, unsigned*, unsigned*)>(library, "Z3_get_version");
    auto* make_config = function_in<void*()>(library, "Z3_mk_config");
    auto* make_context = function_in<void*(void*)>(library, "Z3_mk_context");
    auto* set_error_handler = function_in<void(void*, void*)>(library, "Z3_set_error_handler");
    auto* evaluate = function_in<const char*(void*, const char*)>(library, "Z3_eval_smtlib2_string");
    if (version == nullptr || make_config == nullptr || make_context == nullptr ||
        set_error_handler == nullptr || evaluate == nullptr)
        return void(
            send_message(socket, formatted("'{}' is not Z3 4.8 or later", path.empty() ? "libz3.so" : path)));

    unsigned major = 0, minor = 0, patch = 0, revision = 0;
    version(&major, &minor, &patch, &revision);
    void* context = make_context(make_config());
    set_error_handler(context, nullptr);
    if (!send_message(socket, formatted("{}{}.{}.{}", greeting, major, minor, patch))) return;
    while (const std::optional<std::string> script = receive_message(socket)) {
        const char* answer = evaluate(context, script->c_str());
        if (!send_message(socket, answer != nullptr ? answer : "")) return;
    }
}

/// Leaves behind what the host program set up: its files, its terminal's signals, and its handlers of
/// crashes.
[[noreturn]] void become_solver(int socket, const std::string& path) {
    constexpr int own_socket = 3;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::setpgid(0, 0);
    for (const int signal : {SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGTERM}) std::signal(signal, SIG_DFL);
    ::dup2(socket, own_socket);
    const int nowhere = ::open("/dev/null", O_RDWR);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(nowhere, stream);
    close_descriptors_from(own_socket + 1);
    try {
        serve(own_socket, path);
    } catch (...) {
        ::_exit(EXIT_FAILURE);
    }
    ::_exit(EXIT_SUCCESS);
}

} // namespace

Z3Process::Z3Process(const std::string& library, const std::function<bool()>& goes_on) : library_(library) {
    if (const char* chosen = std::getenv("DSLC_Z3"); library_.empty() && chosen != nullptr) library_ = chosen;
    const std::string first = start(goes_on).value_or("it crashed or hung as it was loaded");
    (first.starts_with(greeting) ? name_ : problem_) = first;
    if (name_.empty()) stop();
}

std::optional<std::string> Z3Process::start(const std::function<bool()>& goes_on) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return std::nullopt;
    child_ = ::fork();
    if (child_ == 0) become_solver(ends[1], library_);
    ::close(ends[1]);
    socket_ = ends[0];
    if (child_ < 0) return std::nullopt;
    // The child of a program with several threads may wait for ever for a lock that one of them held.
    // A short timeout is no reason to say that there is no solver, so loading always gets a little while.
    const auto begun = std::chrono::steady_clock::now();
    return receive_message(socket_, [&] {
        const auto waited = std::chrono::steady_clock::now() - begun;
        return waited < std::chrono::seconds(goes_on() ? 30 : 1);
    });
}

void Z3Process::stop() {
    if (child_ > 0) {
        ::kill(child_, SIGKILL);
        while (::waitpid(child_, nullptr, 0) < 0 && errno == EINTR) {
        }
    }
    if (socket_ >= 0) ::close(socket_);
    child_ = 0;
    socket_ = -1;
}

std::chrono::nanoseconds Z3Process::time_used() const {
    clockid_t clock = CLOCK_MONOTONIC;
    ::clock_getcpuclockid(child_, &clock);
    timespec time{};
    ::clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::optional<std::string> Z3Process::run(const std::string& script, std::chrono::milliseconds allowance,
                                          const std::function<bool()>& goes_on) {
    if (name_.empty()) return std::nullopt;
    std::optional<std::string> answer;
    bool was_stopped = false;
    if ((child_ > 0 || start(goes_on) == name_) && send_message(socket_, script)) {
        const std::chrono::nanoseconds limit = time_used() + allowance;
        answer = receive_message(socket_, [&] {
            was_stopped = time_used() > limit || !goes_on();
            return !was_stopped;
        });
    }
    has_crashed_ = has_crashed_ || (!answer && !was_stopped);
    if (!answer) stop();
    return answer;
}

} // namespace dslc::prover
