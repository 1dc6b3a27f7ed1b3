// Runs the jobs of the open files, and keeps what they find.
//
// All that it keeps belongs to one analysis. When a file gets another, its jobs are killed and their findings
// dropped, so a verdict is never shown beside a text that it is not about.
#pragma once

#include "tools/lsp/background/child.hpp"
#include "tools/lsp/background/jobs.hpp"
#include "tools/lsp/workspace/workspace.hpp"

#include <chrono>

namespace dslc::lsp {

struct KernelReport {
    std::string kernel;
    KernelNews shared;
    std::optional<KernelNews> proof;
};

struct Findings {
    SharedAnalysis analysis;
    std::vector<Diagnostic> diagnostics; ///< The analysis's own, and what the jobs have added.
    std::vector<KernelReport> kernels;
    /// Those of an earlier text, without their proofs. They hold the lenses' lines until the new ones come.
    std::vector<KernelReport> outdated;
    bool has_changed = true; ///< For the server to clear.
};

class Scheduler {
public:
    using Clock = std::chrono::steady_clock;

    /// Makes this the analysis of an open file, if it is not.
    void update(const std::string& uri, const SharedAnalysis& analysis);
    void forget(const std::string& uri) { files_.erase(uri); }
    void want_proof(const std::string& uri, const ProveOptions& options);

    /// Whether a file's findings have changed, or are not those of this analysis.
    bool has_news(const std::string& uri, const SharedAnalysis& analysis) const;
    Findings& findings(const std::string& uri) { return files_.at(uri).findings; }
    /// Whether a file's proofs are wanted, and not all made.
    bool is_proving(const std::string& uri) const;

    /// Takes in the jobs' news, and starts those that are due.
    void advance();
    /// What to wait for until the next call of that.
    std::vector<int> descriptors() const;
    Clock::time_point next_start() const;

private:
    enum class Stage : std::uint8_t { waiting, building, built, proving, done };

    struct File {
        Findings findings;
        Stage stage = Stage::waiting;
        Clock::time_point due;
        std::optional<ProveOptions> proof;
        std::unique_ptr<Child> job;
        bool has_failed = false;
    };

    bool is_running(Stage stage) const;
    static void begin_anew(File& file, const SharedAnalysis& analysis);
    static void start(File& file, Stage stage);
    static void take_news(File& file, const KernelNews& news);
    static void finish(File& file, std::string_view mishap);

    std::map<std::string, File> files_;
};

} // namespace dslc::lsp
