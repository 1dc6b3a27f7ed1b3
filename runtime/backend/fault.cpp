#include "runtime/backend/fault.hpp"

#include "dsl/support/format.hpp"

#include <charconv>
#include <string_view>

namespace dslc::runtime {
namespace {

/// The text for what stood between braces: "3" or "3u".
std::string record_value(std::string_view field, const contract::FaultRecord& record) {
    std::size_t index = record.values.size();
    std::from_chars(field.data(), field.data() + field.size(), index);
    if (index >= record.values.size())
        throw InternalError(formatted("a fault's message asks for '{}'", field));
    const std::int64_t value = record.values[index];
    return field.ends_with('u') ? std::to_string(static_cast<std::uint64_t>(value)) : std::to_string(value);
}

std::string fill_in(std::string_view pattern, const contract::FaultRecord& record) {
    std::string text;
    while (!pattern.empty()) {
        std::size_t used = 1;
        if (pattern.starts_with("{{")) {
            text += '{';
            used = 2;
        } else if (const std::size_t close = pattern.front() == '{' ? pattern.find('}') : 0;
                   close != 0 && close != std::string_view::npos) {
            text += record_value(pattern.substr(1, close - 1), record);
            used = close + 1;
        } else {
            text += pattern.front();
        }
        pattern.remove_prefix(used);
    }
    return text;
}

std::string index_text(const std::array<std::uint32_t, 3>& index) {
    return formatted("({})", joined(index, ", "));
}

} // namespace

std::vector<Note> call_notes(const std::vector<contract::Frame>& frames) {
    std::vector<Note> notes;
    for (std::size_t caller = 1; caller < frames.size(); ++caller)
        notes.push_back(
            {frames[caller].location, formatted("in '{}', called from '{}' here", frames[caller - 1].function,
                                                frames[caller].function)});
    return notes;
}

Fault decode_fault(const contract::Image& image, const contract::FaultRecord& record) {
    if (record.site == 0 || record.site > image.fault_sites.size())
        throw InternalError(
            formatted("kernel '{}' reported the unknown fault {}", image.contract.name, record.site));
    const contract::FaultSite& site = image.fault_sites[record.site - 1];
    const std::vector<contract::Frame> frames =
        image.source_map ? image.source_map->frames_of_origin(site.origin) : std::vector<contract::Frame>{};

    Diagnostic fault{.code = site.code,
                     .message = fill_in(site.message, record),
                     .location = frames.empty() ? image.contract.location : frames.front().location,
                     .notes = call_notes(frames)};
    fault.notes.insert(
        fault.notes.begin(),
        {.message = formatted("in block {}, thread {} of kernel '{}'", index_text(record.block),
                              index_text(record.thread), image.contract.name)});
    return Fault(std::move(fault));
}

} // namespace dslc::runtime
