// Collects the errors and warnings of a compilation.
#pragma once

#include "dsl/source/sources.hpp"

#include <dslc/error.hpp>

#include <string>
#include <vector>

namespace dslc {

/// The codes found at compile time. Users match on their names, so none is ever renamed.
enum class Code : std::uint8_t {
    syntax,
    name,
    type,
    recursion,
    static_assertion,
    target,
    limit,
    two_dynamic_shared,
    shared_initializer,
    shared_escape,
    out_of_bounds,
    overflow,
    divide_by_zero,
    divergent_barrier,
    inactive_lane,
    file,
};

std::string_view to_string(Code code);

/// A note that is not yet located.
struct Remark {
    Span span; ///< Left empty, the note is about the same place as what precedes it.
    std::string message;
};

class Diagnostics {
public:
    explicit Diagnostics(const Sources& sources) : sources_(sources) {}

    void error(Code code, Span span, std::string message, const std::vector<Remark>& notes = {},
               std::string detail = {});
    void warning(Code code, Span span, std::string message, const std::vector<Remark>& notes = {});
    /// Reports that a limit was passed, and throws: going on would only pass it again.
    [[noreturn]] void exceed(Span span, std::string message);

    std::size_t error_count() const { return error_count_; }
    /// Throws CompileError with everything reported, if there was an error.
    void throw_if_failed();
    std::vector<Diagnostic> take_warnings();

    /// Notes that follow every diagnostic, innermost last: the instantiations being checked.
    std::vector<Remark>& context() { return context_; }

private:
    void add(Diagnostic diagnostic, const std::vector<Remark>& notes);
    [[noreturn]] void throw_all();

    const Sources& sources_;
    std::vector<Diagnostic> reported_;
    std::vector<Remark> context_;
    std::size_t error_count_ = 0;
};

/// Counts one level of recursion for as long as it lives.
class DepthGuard {
public:
    DepthGuard(int& depth, int limit, Diagnostics& diagnostics, Span span) : depth_(depth) {
        if (depth >= limit) report(limit, diagnostics, span);
        ++depth_;
    }
    DepthGuard(const DepthGuard&) = delete;
    DepthGuard& operator=(const DepthGuard&) = delete;
    ~DepthGuard() { --depth_; }

private:
    [[noreturn]] static void report(int limit, Diagnostics& diagnostics, Span span);

    int& depth_;
};

} // namespace dslc
