#include "dsl/source/diagnostics.hpp"

#include "dsl/support/format.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace dslc {
namespace {

constexpr std::size_t max_errors = 50;
constexpr std::size_t max_warnings = 50;
constexpr std::size_t max_context_notes = 6;

auto place_of(const Diagnostic& diagnostic) {
    return std::tie(diagnostic.location.file, diagnostic.location.line, diagnostic.location.column);
}

} // namespace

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
    if (is_ignored(span)) return;
    add({.code = to_string(code),
         .message = std::move(message),
         .location = sources_.locate(span),
         .detail = std::move(detail)},
        notes);
    count_error();
}

void Diagnostics::adopt(const std::vector<Diagnostic>& errors) {
    for (const Diagnostic& one : errors) {
        reported_.push_back(one);
        count_error();
    }
}

void Diagnostics::ignore(std::vector<Span> parts) {
    ignored_ = std::move(parts);
    std::ranges::sort(ignored_, {}, &Span::begin);
}

bool Diagnostics::is_ignored(Span span) const {
    const auto is_inside = [&](Span place) {
        const auto part = std::ranges::upper_bound(ignored_, place.begin, {}, &Span::end);
        return part != ignored_.end() && part->begin <= place.begin;
    };
    return is_inside(span) ||
           std::ranges::any_of(context_, [&](const Remark& use) { return is_inside(use.span); });
}

void Diagnostics::count_error() {
    if (++error_count_ < max_errors) return;
    reported_.back().notes.push_back({{}, "there are too many errors to go on"});
    throw_all();
}

void Diagnostics::warning(Code code, Span span, std::string message, const std::vector<Remark>& notes) {
    if (reported_.size() >= max_warnings || is_ignored(span)) return;
    add({Severity::warning, to_string(code), std::move(message), sources_.locate(span)}, notes);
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
    ignored_.clear();
    throw CompileError(std::exchange(reported_, {}));
}

std::vector<Diagnostic> Diagnostics::take_warnings() { return std::exchange(reported_, {}); }

void DepthGuard::report(int limit, Diagnostics& diagnostics, Span span) {
    diagnostics.exceed(span, formatted("this is nested more than {} levels deep", with_commas(limit)));
}

} // namespace dslc
