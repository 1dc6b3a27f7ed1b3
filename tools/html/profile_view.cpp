// A profile: its totals, its worst lines, the map of shared memory, and the sources with each line's cost.
#include "tools/html/markup.hpp"
#include "tools/html/profile_words.hpp"
#include "tools/html/views.hpp"

#include "dsl/support/format.hpp"

#include <algorithm>
#include <map>

namespace dslc::html {
namespace {

constexpr std::size_t most_worst_lines = 10;
/// A stretch with no cost is folded away, but for this many lines at each end, if that hides enough.
constexpr int context_lines = 12, fewest_folded_lines = 10;

bool wastes(const LineProfile& line) { return line.bank_conflicts() + line.wasted_sectors() > 0; }

std::vector<std::string_view> lines_of(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        std::string_view& line = lines.emplace_back(text.substr(0, text.find('\n')));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        if (line.ends_with('\r')) line.remove_suffix(1);
    }
    return lines;
}

/// The bar is to the scale of the column's largest cost.
std::string cost_cell(std::uint64_t actual, std::uint64_t ideal, std::uint64_t largest,
                      const std::string& tip) {
    if (actual == 0) return "<span></span>";
    return formatted(
        R"(<span class="cost" title="{}"><i class="needed" style="width:{}"></i><i class="wasted" style="width:{}"></i><b>{}</b></span>)",
        escaped(tip), share(ideal, largest), share(actual - ideal, largest), with_commas(actual));
}

std::string finding_of(const LineProfile& line) {
    std::string markup;
    if (line.wasted_sectors() > 0)
        markup += formatted("<p><b>Global:</b> {}.</p>", escaped(global_summary(line)));
    if (line.bank_conflicts() > 0)
        markup += formatted("<p><b>Shared:</b> {}.</p>", escaped(shared_summary(line)));
    if (!line.conflicting_array.empty())
        markup += formatted("<p><b>Hint:</b> {}.</p>", escaped(conflict_advice(line)));
    if (line.worst_request) markup += bank_picture(*line.worst_request);
    return formatted("<div class=\"finding\">{}</div>\n", markup);
}

class ProfileWriter {
public:
    /// Only a page has links: a notebook may hold several views, whose ids would clash.
    ProfileWriter(const Program& program, const Profile& profile, bool has_links)
        : program_(program), profile_(profile), has_links_(has_links), files_{program.options().file_name} {
        const auto list = [&](const std::string& file) {
            if (std::ranges::count(files_, file) == 0) files_.push_back(file);
        };
        for (const LineProfile& line : profile.lines) {
            list(line.location.file);
            costs_[line.location.file][line.location.line] = &line;
            most_wavefronts_ = std::max(most_wavefronts_, line.shared_wavefronts);
            most_sectors_ = std::max(most_sectors_, line.global_sectors);
        }
        std::ranges::for_each(program.imports(), list);
    }

    std::string write(const SharedMap& map, bool is_checked) {
        std::string markup = formatted(
            "<h1>Profile of <code>{}</code></h1>\n<p class=\"faint\"><code>{}</code>, counted on the "
            "simulator for {}. A request is one access by one warp.</p>\n",
            escaped(map.kernel), escaped(files_.front()), escaped(map.target.name()));
        if (is_checked)
            markup += "<p class=\"doubt toned\">This is a checked build. Without checks, the compiler may "
                      "widen or drop accesses.</p>\n";
        markup += formatted("{}{}<h2>Shared memory</h2>\n{}\n", totals(), worst_lines(), memory_map(map));
        markup +=
            R"(<h2>Source</h2><p class="legend"><span><i class="key needed"></i>needed</span><span><i class="key wasted"></i>)"
            "lost to bank conflicts, or to sectors that are only partly used</span></p>\n";
        for (const std::string& file : files_) markup += file_box(file);
        return framed(markup);
    }

private:
    std::string totals() const {
        LineProfile all;
        for (const LineProfile& line : profile_.lines) {
            all.shared_wavefronts += line.shared_wavefronts;
            all.ideal_shared_wavefronts += line.ideal_shared_wavefronts;
            all.global_sectors += line.global_sectors;
            all.ideal_global_sectors += line.ideal_global_sectors;
        }
        const auto waste_tile = [](std::uint64_t count, std::string_view caption) {
            return figure_tile(with_commas(count), caption, count > 0 ? "bad" : "good");
        };
        return formatted("<div class=\"tiles\">{}{}{}{}</div>\n",
                         waste_tile(all.bank_conflicts(), "bank conflicts"),
                         figure_tile(with_commas(all.shared_wavefronts), "shared wavefronts in all"),
                         waste_tile(all.wasted_sectors(), "wasted sectors"),
                         figure_tile(with_commas(all.global_sectors), "global sectors in all, of 32 bytes"));
    }

    std::string id_of(const LineProfile& line) const {
        return formatted("cost-{}", &line - profile_.lines.data());
    }

    std::string worst_lines() const {
        std::string rows;
        for (const LineProfile& line :
             std::span(profile_.lines).first(std::min(profile_.lines.size(), most_worst_lines))) {
            if (!wastes(line)) break;
            const std::string& file = line.location.file;
            std::string place =
                formatted("{}:{}", escaped(file.substr(file.rfind('/') + 1)), line.location.line);
            if (has_links_) place = formatted(R"(<a href="#{}">{}</a>)", id_of(line), place);
            rows += formatted("<tr><td><code>{}</code></td><td><code>{}</code></td><td "
                              "class=\"figure\">{}</td><td class=\"figure\">{}</td></tr>\n",
                              place, Highlighter().line(line.location.source_line),
                              with_commas(line.bank_conflicts()), with_commas(line.wasted_sectors()));
        }
        if (rows.empty()) return "";
        return formatted(
            R"(<h2>Worst lines</h2><div class="scroll"><table><tr><th>Line</th><th>Code</th><th class="figure">Bank conflicts</th>)"
            R"(<th class="figure">Wasted sectors</th></tr>{}</table></div>)",
            rows);
    }

    std::string source_row(int number, const std::string& code, const LineProfile* cost) const {
        const std::string text = formatted(R"(<span class="number">{}</span><code>{}</code>)", number, code);
        if (cost == nullptr)
            return formatted("<div class=\"line\"><span></span><span></span>{}</div>\n", text);
        return formatted(
            "<div class=\"line{}\"{}>{}{}{}</div>\n{}", wastes(*cost) ? " hot" : "",
            has_links_ ? formatted(R"( id="{}")", id_of(*cost)) : "",
            cost_cell(cost->shared_wavefronts, cost->ideal_shared_wavefronts, most_wavefronts_,
                      shared_summary(*cost)),
            cost_cell(cost->global_sectors, cost->ideal_global_sectors, most_sectors_, global_summary(*cost)),
            text, wastes(*cost) ? finding_of(*cost) : "");
    }

    /// A file with no cost is shown closed.
    std::string file_box(const std::string& file) {
        const std::map<int, const LineProfile*>& costs = costs_[file];
        const std::string text = program_.source(file).value_or("");
        const std::vector<std::string_view> lines = lines_of(text);
        Highlighter colours;
        std::string rows;
        int next = 1;
        const auto add_rows_before = [&](int end, const LineProfile* cost = nullptr) {
            for (; next < end; ++next) {
                const auto index = static_cast<std::size_t>(next - 1);
                rows += source_row(next, colours.line(index < lines.size() ? lines[index] : ""), cost);
            }
        };
        const auto add_stretch_before = [&](int end) {
            if (const int hidden = end - next - 2 * context_lines;
                hidden >= fewest_folded_lines && !costs.empty()) {
                add_rows_before(next + context_lines);
                rows += formatted(R"(<details class="fold"><summary>{} more lines</summary>)",
                                  with_commas(hidden));
                add_rows_before(next + hidden);
                rows += "</details>";
            }
            add_rows_before(end);
        };
        for (const auto& [number, cost] : costs) {
            add_stretch_before(number);
            add_rows_before(number + 1, cost);
        }
        add_stretch_before(static_cast<int>(lines.size()) + 1);
        return formatted(
            R"(<details class="file"{}><summary><code>{}</code></summary><div class="scroll"><div class="listing">)"
            R"(<div class="line titles"><span>shared wavefronts</span><span>global sectors</span></div>{}</div></div></details>)",
            costs.empty() ? "" : " open", escaped(file), rows);
    }

    const Program& program_;
    const Profile& profile_;
    bool has_links_;
    std::vector<std::string> files_; ///< The source, the others that have costs, worst first, and the rest.
    std::map<std::string, std::map<int, const LineProfile*>> costs_;
    std::uint64_t most_wavefronts_ = 0, most_sectors_ = 0;
};

} // namespace

std::string profile_view(const ProfiledLaunch& launch) {
    return ProfileWriter(launch.program, launch.profile, false).write(launch.map, launch.is_checked);
}

std::string profile_page(const ProfiledLaunch& launch) {
    return formatted(
        R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Profile of {}</title>
<style>body{{margin:0;background:#fff}}@media(prefers-color-scheme:dark){{:root{{color-scheme:dark}}body{{background:#14181e}}}}</style>
</head><body>
{}</body></html>
)",
        escaped(launch.map.kernel),
        ProfileWriter(launch.program, launch.profile, true).write(launch.map, launch.is_checked));
}

} // namespace dslc::html
