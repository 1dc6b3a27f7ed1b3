#include "tools/cli/system/interrupt.hpp"

#include <atomic>
#include <cstdlib>

namespace dslc::cli {
namespace {

// A signal handler can reach nothing but a global.
std::atomic<bool> interrupt_seen = false; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

} // namespace

InterruptGuard::InterruptGuard() {
    sigaction(SIGINT, nullptr, &previous_);
    if (previous_.sa_handler == SIG_IGN) return; // A shell's background job is not meant to stop.
    struct sigaction action {};
    action.sa_handler = [](int) { interrupt_seen = true; };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    sigaction(SIGINT, &action, nullptr);
}

InterruptGuard::~InterruptGuard() { sigaction(SIGINT, &previous_, nullptr); }

bool was_interrupted() { return interrupt_seen; }

void throw_if_interrupted() {
    if (was_interrupted()) throw Interrupted();
}

void exit_as_interrupted() {
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
    std::_Exit(128 + SIGINT);
}

} // namespace dslc::cli
