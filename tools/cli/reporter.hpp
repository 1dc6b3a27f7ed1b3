// Everything that goes to standard error.
#pragma once

#include <dslc/error.hpp>

#include <set>
#include <span>
#include <string>

namespace dslc::cli {

/// Writes messages as text, or as one JSON object a line.
class Reporter {
public:
    explicit Reporter(bool writes_json) : writes_json_(writes_json) {}

    /// Leaves out what it has reported before, as a problem in a function that several kernels call.
    void report(std::span<const Diagnostic> diagnostics);
    void note(const std::string& message) const;
    /// A note with whole lines of text below it.
    void note(const std::string& message, const std::string& detail) const;

    bool has_errors() const { return has_errors_; }
    bool writes_json() const { return writes_json_; }

private:
    bool writes_json_;
    bool has_errors_ = false;
    std::set<std::string> reported_;
};

} // namespace dslc::cli
