#include "tools/cli/bench/ranking.hpp"

#include "dsl/support/format.hpp"

#include <algorithm>
#include <array>

namespace dslc::cli {
namespace {

using RankingRow = std::array<std::string, 8>;

std::string duration_text(double seconds) {
    if (seconds < 1e-3) return formatted("{:.2f} us", seconds * 1e6);
    return seconds < 1 ? formatted("{:.3f} ms", seconds * 1e3) : formatted("{:.3f} s", seconds);
}

double ratio_or_zero(double part, double whole) { return whole > 0 ? part / whole : 0; }

RankingRow ranking_row(const Measurement& one, double best_seconds) {
    const double seconds = one.timing.median_seconds;
    return {one.label,
            duration_text(seconds),
            formatted("{:.1f}%", 100 * one.timing.spread),
            formatted("{:.2f}x", ratio_or_zero(seconds, best_seconds)),
            formatted("{:.1f}", ratio_or_zero(static_cast<double>(one.array_bytes) / 1e9, seconds)),
            std::to_string(one.resources.registers),
            with_commas(one.resources.local_bytes),
            with_commas(one.shared_bytes)};
}

/// The first column stands to the left, and the numbers to the right.
std::string aligned(const std::vector<RankingRow>& rows) {
    std::array<std::size_t, std::tuple_size_v<RankingRow>> widths{};
    for (const RankingRow& row : rows)
        for (std::size_t at = 0; at < row.size(); ++at) widths[at] = std::max(widths[at], row[at].size());
    std::string text;
    for (const RankingRow& row : rows) {
        text += formatted("{:<{}}", row[0], widths[0]);
        for (std::size_t at = 1; at < row.size(); ++at) text += formatted("  {:>{}}", row[at], widths[at]);
        text += '\n';
    }
    return text;
}

} // namespace

std::string ranking_of(std::vector<Measurement> measurements) {
    std::ranges::stable_sort(measurements, {},
                             [](const Measurement& one) { return one.timing.median_seconds; });
    std::vector<RankingRow> rows{
        {"variant", "median", "spread", "vs best", "GB/s", "registers", "local bytes", "shared bytes"}};
    for (const Measurement& one : measurements)
        rows.push_back(ranking_row(one, measurements.front().timing.median_seconds));
    return aligned(rows);
}

} // namespace dslc::cli
