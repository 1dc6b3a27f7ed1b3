#include "tools/cli/commands/profile_report.hpp"

#include "dsl/support/format.hpp"
#include "dsl/support/printable.hpp"
#include "tools/html/profile_words.hpp"

#include <algorithm>

namespace dslc::cli {
namespace {

std::string paragraph(const LineProfile& line) {
    std::string_view source = line.location.source_line;
    source.remove_prefix(std::min(source.find_first_not_of(" \t"), source.size()));
    std::string text =
        formatted("{}:{}: {}\n", printable(line.location.file), line.location.line, printable(source));
    if (line.shared_requests > 0) text += formatted("    shared: {}\n", html::shared_summary(line));
    if (line.global_requests > 0) text += formatted("    global: {}\n", html::global_summary(line));
    if (!line.conflicting_array.empty()) text += formatted("    hint:   {}\n", html::conflict_advice(line));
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
