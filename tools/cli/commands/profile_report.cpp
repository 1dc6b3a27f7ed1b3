#include "tools/cli/commands/profile_report.hpp"

#include "dsl/support/format.hpp"

#include <algorithm>

namespace dslc::cli {
namespace {

std::string shared_summary(const LineProfile& line) {
    std::string counts = formatted("{}, {}, {}", counted(line.shared_requests, "request"),
                                   counted(line.shared_wavefronts, "wavefront"),
                                   counted(line.bank_conflicts(), "bank conflict"));
    if (line.bank_conflicts() == 0) return counts;
    const double slowdown =
        static_cast<double>(line.shared_wavefronts) / static_cast<double>(line.ideal_shared_wavefronts);
    return formatted("{} ({:.1f}x the ideal)", counts, slowdown);
}

std::string global_summary(const LineProfile& line) {
    // Rounded down, so that 100% means no waste at all.
    const std::uint64_t percent =
        line.global_sectors == 0 ? 100 : 100 * line.ideal_global_sectors / line.global_sectors;
    return formatted("{}, {}, {} wasted ({}% coalesced)", counted(line.global_requests, "request"),
                     counted(line.global_sectors, "sector"), with_commas(line.wasted_sectors()), percent);
}

std::string conflict_advice(const LineProfile& line) {
    if (line.suggested_padding == 0)
        return formatted("padding '{}' would not help; let neighbouring threads use neighbouring elements",
                         line.conflicting_array);
    return formatted("pad the last extent of '{}' by {} to remove the conflicts", line.conflicting_array,
                     line.suggested_padding);
}

std::string paragraph(const LineProfile& line) {
    std::string_view source = line.location.source_line;
    source.remove_prefix(std::min(source.find_first_not_of(" \t"), source.size()));
    std::string text = formatted("{}:{}: {}\n", line.location.file, line.location.line, source);
    if (line.shared_requests > 0) text += formatted("    shared: {}\n", shared_summary(line));
    if (line.global_requests > 0) text += formatted("    global: {}\n", global_summary(line));
    if (!line.conflicting_array.empty()) text += formatted("    hint:   {}\n", conflict_advice(line));
    return text;
}

} // namespace

std::string profile_report(const Profile& profile) {
    std::string text;
    std::uint64_t conflicts = 0;
    std::uint64_t wasted = 0;
    for (const LineProfile& line : profile.lines) {
        text += paragraph(line) + '\n';
        conflicts += line.bank_conflicts();
        wasted += line.wasted_sectors();
    }
    return text + formatted("total: {}, {}\n", counted(conflicts, "bank conflict"),
                            counted(wasted, "wasted sector"));
}

} // namespace dslc::cli
