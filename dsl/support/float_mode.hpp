// Shields dslc's float arithmetic from the mode that the calling thread happens to be in.
#pragma once

#include <cfenv>

namespace dslc {

/// While this lives, the thread has IEEE's default mode: it rounds to nearest, keeps subnormals and traps on
/// nothing. Then the caller's mode and exception flags come back. A thread that is started meanwhile inherits
/// the default mode.
///
/// The C++ compiler may move arithmetic across a change of mode, so the guard belongs at an entry point, with
/// the work in the functions that it calls.
class DefaultFloatMode {
public:
    DefaultFloatMode() {
        std::fegetenv(&callers_);
        std::fesetenv(FE_DFL_ENV);
    }
    DefaultFloatMode(const DefaultFloatMode&) = delete;
    DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
    ~DefaultFloatMode() { std::fesetenv(&callers_); }

private:
    std::fenv_t callers_{};
};

} // namespace dslc
