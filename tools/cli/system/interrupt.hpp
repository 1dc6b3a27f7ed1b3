// A clean stop on Ctrl-C.
#pragma once

#include <csignal>
#include <exception>

namespace dslc::cli {

/// Unwinds the stack after Ctrl-C, so that drafts are removed and the terminal is restored.
class Interrupted : public std::exception {
public:
    const char* what() const noexcept override { return "interrupted"; }
};

/// While one lives, the first Ctrl-C is only noted, for the work to stop where it can. A second one, or one
/// outside any guard, ends the process at once.
class InterruptGuard {
public:
    InterruptGuard();
    InterruptGuard(const InterruptGuard&) = delete;
    InterruptGuard& operator=(const InterruptGuard&) = delete;
    ~InterruptGuard();

private:
    struct sigaction previous_ {};
};

/// Whether a guard has noted Ctrl-C.
bool was_interrupted();
void throw_if_interrupted();

/// Ends the process as Ctrl-C would have, so that a shell's loop or `make` stops too.
[[noreturn]] void exit_as_interrupted();

} // namespace dslc::cli
