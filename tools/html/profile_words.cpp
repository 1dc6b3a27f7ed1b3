#include "tools/html/profile_words.hpp"

#include "dsl/support/format.hpp"

namespace dslc::html {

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

} // namespace dslc::html
