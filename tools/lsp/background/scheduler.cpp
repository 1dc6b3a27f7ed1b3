#include "tools/lsp/background/scheduler.hpp"

#include "dsl/support/format.hpp"
#include "tools/lsp/protocol/json.hpp"

#include <algorithm>

namespace dslc::lsp {
namespace {

/// Kernels are built when the typing pauses.
constexpr auto pause_before_build = std::chrono::milliseconds(200);
constexpr std::string_view last_line = "done";

bool is_same_diagnostic(const Diagnostic& a, const Diagnostic& b) {
    const auto key = [](const Diagnostic& one) {
        return std::tie(one.location.file, one.location.line, one.location.column, one.message);
    };
    return key(a) == key(b);
}

} // namespace

void Scheduler::update(const std::string& uri, const SharedAnalysis& analysis) {
    File& file = files_[uri];
    if (file.findings.analysis != analysis) begin_anew(file, analysis);
}

void Scheduler::begin_anew(File& file, const SharedAnalysis& analysis) {
    std::vector<KernelReport> outdated =
        std::move(file.findings.kernels.empty() ? file.findings.outdated : file.findings.kernels);
    for (KernelReport& report : outdated) report.proof.reset();
    const bool is_new = file.findings.analysis == nullptr;
    const bool can_be_built = analysis->error_count() == 0 && !analysis->is_of_library();
    file = {{analysis, analysis->diagnostics(), {}, std::move(outdated)},
            can_be_built ? Stage::waiting : Stage::done,
            is_new ? Clock::now() : Clock::now() + pause_before_build};
}

void Scheduler::want_proof(const std::string& uri, const ProveOptions& options) {
    File& file = files_.at(uri);
    // The same text would get the same verdicts.
    const bool may_differ = file.has_failed || (file.proof && file.proof->timeout != options.timeout);
    if (may_differ) begin_anew(file, file.findings.analysis);
    file.proof = options;
    file.due = Clock::now();
    file.findings.has_changed = true;
}

bool Scheduler::has_news(const std::string& uri, const SharedAnalysis& analysis) const {
    const auto file = files_.find(uri);
    return file == files_.end() || file->second.findings.analysis != analysis ||
           file->second.findings.has_changed;
}

bool Scheduler::is_proving(const std::string& uri) const {
    const File& file = files_.at(uri);
    return file.proof && file.stage != Stage::done;
}

bool Scheduler::is_running(Stage stage) const {
    return std::ranges::any_of(files_, [&](const auto& one) { return one.second.stage == stage; });
}

void Scheduler::start(File& file, Stage stage) {
    file.stage = stage;
    const Analysis& analysis = *file.findings.analysis;
    std::vector<std::string> kernels;
    for (const KernelReport& report : file.findings.kernels) kernels.push_back(report.kernel);
    try {
        file.job = std::make_unique<Child>([&](const Child::Send& send) {
            const Tell tell = [&](const KernelNews& news) { send(line_of(news)); };
            if (stage == Stage::building)
                build_kernels(analysis, tell);
            else
                prove_kernels(analysis, kernels, *file.proof, tell);
            send(std::string(last_line));
        });
    } catch (const std::system_error& error) {
        finish(file, error.what());
    }
}

void Scheduler::take_news(File& file, const KernelNews& news) {
    Findings& findings = file.findings;
    findings.has_changed = true;
    for (const Diagnostic& diagnostic : news.diagnostics)
        if (std::ranges::none_of(findings.diagnostics, [&](const Diagnostic& known) {
                return is_same_diagnostic(known, diagnostic);
            }))
            findings.diagnostics.push_back(diagnostic);
    if (file.stage == Stage::building && !news.kernel.empty())
        findings.kernels.push_back({news.kernel, news});
    if (file.stage == Stage::proving)
        for (KernelReport& report : findings.kernels)
            if (report.kernel == news.kernel) report.proof = news;
}

void Scheduler::finish(File& file, std::string_view mishap) {
    Findings& findings = file.findings;
    file.has_failed = !mishap.empty();
    if (file.has_failed)
        findings.diagnostics.push_back(
            {Severity::warning, "internal",
             formatted("the kernels were not all {}: {}", file.stage == Stage::building ? "built" : "proved",
                       mishap)});
    file.stage = file.stage == Stage::building && mishap.empty() && !findings.kernels.empty() ? Stage::built
                                                                                              : Stage::done;
    file.job = nullptr;
    findings.outdated.clear();
    findings.has_changed = true;
}

void Scheduler::advance() {
    bury_children();
    for (auto& [uri, file] : files_) {
        if (!file.job) continue;
        bool is_complete = false;
        for (const std::string& line : file.job->receive()) {
            is_complete = line == last_line;
            if (!is_complete) take_news(file, news_of(line));
        }
        if (is_complete || file.job->has_ended())
            finish(file, is_complete ? "" : "the process that did that has died");
    }
    // One build and one proof run at a time, so that a long proof holds up no other file's build.
    for (auto& [uri, file] : files_) {
        if (file.stage == Stage::waiting && file.due <= Clock::now() && !is_running(Stage::building))
            start(file, Stage::building);
        if (file.stage == Stage::built && file.proof && !is_running(Stage::proving))
            start(file, Stage::proving);
    }
}

std::vector<int> Scheduler::descriptors() const {
    std::vector<int> all;
    for (const auto& [uri, file] : files_)
        if (file.job) all.push_back(file.job->descriptor());
    return all;
}

Scheduler::Clock::time_point Scheduler::next_start() const {
    Clock::time_point next = Clock::time_point::max();
    if (is_running(Stage::building)) return next;
    for (const auto& [uri, file] : files_)
        if (file.stage == Stage::waiting) next = std::min(next, file.due);
    return next;
}

} // namespace dslc::lsp
