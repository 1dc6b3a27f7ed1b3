#include "dsl/source/diagnostics.hpp"

#include "dsl/support/format.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

namespace dslc {
namespace {

constexpr std::size_t max_errors = 50;
constexpr std::size_t max_warnings = 50;
constexpr std::size_t max_context_notes = 6;

constexpr std::array<std::string_view, 16> code_names{"syntax",
                                                      "name",
                                                      "type",
                                                      "recursion",
                                                      "static-assert",
                                                      "target",
                                                      "limit",
                                                      "two-dynamic-shared",
                                                      "shared-initializer",
                                                      "shared-escape",
                                                      "out-of-bounds",
                                                      "overflow",
                                                      "divide-by-zero",
                                                      "divergent-barrier",
                                                      "inactive-lane",
                                                      "file"};

auto place_of(const Diagnostic& diagnostic) {
    return std::tie(diagnostic.location.file, diagnostic.location.line, diagnostic.location.column);
}

} // namespace

std::string_view to_string(Code code) { return code_names.at(static_cast<std::size_t>(code)); }

void Diagnostics::add(Diagnostic diagnostic, const std::vector<Remark>& notes) {
    // Each instantiation of a generic meets the same mistake; once is enough.
    const auto repeats = [&](const Diagnostic& earlier) {
        return place_of(earlier) == place_of(diagnostic) && earlier.message == diagnostic.message;
    };
    if (std::ranges::any_of(reported_, repeats)) return;

    for (const Remark& note : notes) diagnostic.notes.push_back({sources_.locate(note.span), note.message});
    const std::size_t shown = std::min(context_.size(), max_context_notes);
    std::for_each_n(context_.rbegin(), shown, [&](const Remark& note) {
        diagnostic.notes.push_back({sources_.locate(note.span), note.message});
    });
    reported_.push_back(std::move(diagnostic));
}

void Diagnostics::error(Code code, Span span, std::string message, const std::vector<Remark>& notes,
                        std::string detail) {
    add({.code = std::string(to_string(code)),
         .message = std::move(message),
         .location = sources_.locate(span),
         .detail = std::move(detail)},
        notes);
    if (++error_count_ < max_errors) return;
    reported_.back().notes.push_back({{}, "there are too many errors to go on"});
    throw_all();
}

void Diagnostics::warning(Code code, Span span, std::string message, const std::vector<Remark>& notes) {
    if (reported_.size() >= max_warnings) return;
    add({Severity::warning, std::string(to_string(code)), std::move(message), sources_.locate(span)}, notes);
}

void Diagnostics::exceed(Span span, std::string message) {
    error(Code::limit, span, std::move(message));
    throw_all();
}

void Diagnostics::throw_if_failed() {
    if (error_count_ > 0) throw_all();
}

void Diagnostics::throw_all() {
    // Declarations are checked as they are needed, but people read from the top.
    std::ranges::stable_sort(reported_, {}, place_of);
    error_count_ = 0;
    context_.clear();
    throw CompileError(std::exchange(reported_, {}));
}

std::vector<Diagnostic> Diagnostics::take_warnings() { return std::exchange(reported_, {}); }

void DepthGuard::report(int limit, Diagnostics& diagnostics, Span span) {
    diagnostics.exceed(span, formatted("this is nested more than {} levels deep", with_commas(limit)));
}

} // namespace dslc
