// One request as a grid: a column for each bank, and a row for each wavefront, with the lanes that it serves.
#include "tools/html/markup.hpp"

#include "dsl/support/format.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace dslc::html {
namespace {

constexpr std::uint64_t bank_count = 32, bank_bytes = 4;

using Lanes = std::vector<const SharedRequest::Lane*>;
/// The lanes that one pass through the banks serves, by their first bank. Several may share a word.
using Wavefront = std::map<std::uint64_t, Lanes>;

std::uint64_t bank_of(const SharedRequest::Lane& lane) { return lane.offset / bank_bytes % bank_count; }

/// Each lane of the group goes into the first wavefront in which its bank is free, or has its own word.
std::vector<Wavefront> wavefronts_of(const SharedRequest& request, int group) {
    std::vector<Wavefront> wavefronts;
    for (const SharedRequest::Lane& lane : request.lanes) {
        if (lane.number / request.lanes_per_group != group) continue;
        auto place = std::ranges::find_if(wavefronts, [&](const Wavefront& wavefront) {
            const auto rivals = wavefront.find(bank_of(lane));
            return rivals == wavefront.end() ||
                   (request.kind != SharedRequest::Kind::update &&
                    rivals->second.front()->offset / bank_bytes == lane.offset / bank_bytes);
        });
        if (place == wavefronts.end()) place = wavefronts.emplace(place);
        (*place)[bank_of(lane)].push_back(&lane);
    }
    return wavefronts;
}

std::string wavefront_row(const Wavefront& wavefront, int number, bool is_extra, int banks_per_lane) {
    const int row = number + 1;
    std::string markup = formatted(
        R"(<div class="side" style="grid-row:{0}">{1}{2}</div><div class="track" style="grid-row:{0}"></div>)",
        row, number == 1 ? "wavefront " : "", number);
    std::vector<std::string> elements;
    for (const auto& [bank, lanes] : wavefront) {
        const std::string tip = joined(lanes, "&#10;", [](const SharedRequest::Lane* lane) {
            return formatted("lane {}: {} at byte {}", lane->number, escaped(lane->element),
                             with_commas(lane->offset));
        });
        markup +=
            formatted(R"(<div class="lane {}" style="grid-area:{}/{}/auto/span {}" title="{}">{}{}</div>)",
                      is_extra ? "wasted" : "needed", row, bank + 2, banks_per_lane, tip,
                      lanes.front()->number, lanes.size() > 1 ? "+" : "");
        elements.push_back(escaped(lanes.front()->element));
    }
    return markup +
           formatted("<div class=\"elements\" style=\"grid-row:{}\">{}</div>\n", row, joined(elements, " "));
}

std::string request_caption(const SharedRequest& request) {
    constexpr std::array kinds{"load", "store", "atomic update"};
    std::string text = formatted(
        "The worst request, one warp's {} of {} a lane, takes <b>{} wavefronts</b> where {} would do. ",
        kinds.at(static_cast<std::size_t>(request.kind)), counted(request.bytes, "byte"), request.wavefronts,
        request.ideal_wavefronts);
    text += "A box holds a lane's number, with + if others share its word. ";
    if (request.lanes_per_group < static_cast<int>(bank_count))
        text += formatted("Accesses this wide are served {} lanes at a time. ", request.lanes_per_group);
    return text + (request.kind == SharedRequest::Kind::update ? "Lanes that update one bank take turns."
                                                               : "A bank gives one word in each wavefront.");
}

std::string address_table(const SharedRequest& request) {
    const auto row_of = [](const SharedRequest::Lane& lane) {
        return formatted(
            R"(<tr><td class="figure">{}</td><td><code>{}</code></td><td class="figure">{}</td><td class="figure">{}</td></tr>)",
            lane.number, escaped(lane.element), with_commas(lane.offset), bank_of(lane));
    };
    return formatted(
        "<details><summary class=\"faint\">Each lane's "
        "address</summary><table><tr><th>Lane</th><th>Element</th>"
        "<th class=\"figure\">Byte</th><th class=\"figure\">Bank</th></tr>{}</table></details>\n",
        joined(request.lanes, "", row_of));
}

} // namespace

std::string bank_picture(const SharedRequest& request) {
    std::string grid = R"(<div class="side">bank</div>)";
    for (std::uint64_t bank = 0; bank < bank_count; ++bank)
        grid += formatted(R"(<div class="bank faint" style="grid-area:1/{}">{}</div>)", bank + 2, bank);
    const int banks_per_lane = std::max(request.bytes / static_cast<int>(bank_bytes), 1);
    int number = 0;
    for (int group = 0; group * request.lanes_per_group <= request.lanes.back().number; ++group) {
        const int first = number + 1;
        for (const Wavefront& wavefront : wavefronts_of(request, group)) {
            ++number;
            grid += wavefront_row(wavefront, number, number != first, banks_per_lane);
        }
    }
    return formatted("<p class=\"faint\">{}</p>\n<div class=\"banks\" role=\"img\" aria-label=\"The lanes in "
                     "each bank\">{}</div>\n{}",
                     request_caption(request), grid, address_table(request));
}

} // namespace dslc::html
