#include "tools/cli/commands/pass_report.hpp"

#include "dsl/support/format.hpp"
#include "runtime/compile/pipeline.hpp"
#include "tools/cli/errors.hpp"

#include <algorithm>
#include <chrono>
#include <set>

namespace dslc::cli {
namespace {

/// Sums the time of each step over all its runs and all kernels.
class StepTimes {
public:
    void restart() { start_ = Clock::now(); }

    /// Charges a step with the time since `restart`.
    void charge(std::string_view step) {
        const std::chrono::duration<double, std::micro> taken = Clock::now() - start_;
        auto row = std::ranges::find(rows_, step, &Row::step);
        if (row == rows_.end()) row = rows_.insert(row, {step});
        ++row->runs;
        row->microseconds += taken.count();
    }

    std::string table() const {
        double total = 0;
        for (const Row& row : rows_) total += row.microseconds;
        std::string text = formatted("  {:<22}{:>6}{:>14}{:>8}\n", "step", "runs", "microseconds", "share");
        for (const Row& row : rows_)
            text += formatted("  {:<22}{:>6}{:>14.0f}{:>7.1f}%\n", row.step, row.runs, row.microseconds,
                              100 * row.microseconds / total);
        return text + formatted("  {:<28}{:>14.0f}\n", "total", total);
    }

private:
    using Clock = std::chrono::steady_clock;

    struct Row {
        std::string_view step;
        int runs = 0;
        double microseconds = 0;
    };

    std::vector<Row> rows_;
    Clock::time_point start_ = Clock::now();
};

void check_pass_names(const std::vector<std::string>& names) {
    const std::vector<std::string_view> known = pipeline::pass_names();
    for (const std::string& name : names)
        if (name != "all" && std::ranges::count(known, name) == 0)
            throw UsageError(
                formatted("--print-after takes all or a pass ({}), not '{}'", joined(known, ", "), name));
}

} // namespace

void report_passes(const Request& request, const SourceFile& source, const Options& options,
                   const Reporter& reporter) {
    check_pass_names(request.printed_passes);
    const auto is_printed = [&](std::string_view pass) {
        return std::ranges::any_of(request.printed_passes,
                                   [&](const std::string& name) { return name == "all" || name == pass; });
    };
    StepTimes times;
    std::set<std::string> not_run(request.printed_passes.begin(), request.printed_passes.end());
    not_run.erase("all");
    source.observe(options, request.kernels, [&](const pipeline::Step& step) {
        times.charge(step.name);
        if (step.function != nullptr && is_printed(step.name))
            reporter.note(formatted("kernel {} after {}", step.kernel, step.name), ir::print(*step.function));
        not_run.erase(std::string(step.name));
        times.restart();
    });
    for (const std::string& pass : not_run)
        reporter.note(
            formatted("the pass {} did not run{}", pass,
                      options.optimize ? " on any kernel" : "; -O0 leaves out those that optimise"));
    if (request.times_passes) reporter.note("time by step", times.table());
}

} // namespace dslc::cli
