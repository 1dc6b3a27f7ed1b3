#include "runtime/sim/draft.hpp"

#include "runtime/fault.hpp"
#include "support/format.hpp"

namespace dslc::runtime::simulated {

using sim::AccessKind;
using sim::Space;

std::vector<contract::Frame> frames_at(const contract::Image& image, std::uint32_t ptx_line) {
    std::vector<contract::Frame> frames;
    if (image.source_map) frames = image.source_map->frames_of_ptx_line(ptx_line);
    if (frames.empty()) frames.push_back({image.contract.location, image.contract.name});
    return frames;
}

std::string thread_text(const sim::Thread& thread) {
    return formatted("thread ({}) of block ({})", joined(thread.index, ", "), joined(thread.block, ", "));
}

std::string_view verb_of(AccessKind kind) {
    switch (kind) {
    case AccessKind::read: return "reads";
    case AccessKind::write: return "writes";
    case AccessKind::atomic_read: return "atomically reads";
    case AccessKind::atomic_write: return "atomically writes";
    default: return "atomically updates";
    }
}

std::string_view memory_name(Space space) {
    switch (space) {
    case Space::shared: return "shared memory";
    case Space::local: return "a local variable";
    case Space::constant: return "a constant table";
    case Space::parameter: return "a kernel parameter";
    default: return "global memory";
    }
}

std::string phase_text(const sim::MbarrierState& state) {
    const std::string arrivals = formatted("phase {} lacks {} of its {}", state.phase, state.pending,
                                           counted(state.expected, "arrival"));
    if (state.bytes < 0)
        return formatted("{} and has had {} too many", arrivals, counted(-state.bytes, "byte"));
    return formatted("{} and {}", arrivals, counted(state.bytes, "byte"));
}

void Draft::error(std::string code, std::string message) {
    const auto frames = frames_at(scene_.image, party_.line);
    report_ = {.code = std::move(code),
               .message = std::move(message),
               .location = frames.front().location,
               .notes = call_notes(frames)};
}

void Draft::note_at(const sim::Party& party, std::string message) {
    const auto frames = frames_at(scene_.image, party.line);
    report_.notes.push_back({frames.front().location, std::move(message)});
    for (Note& call : call_notes(frames)) report_.notes.push_back(std::move(call));
}

std::string Draft::element_of(const sim::Access& access) const {
    const std::string owner = access.peer ? formatted(" in the block of rank {}", *access.peer) : "";
    const auto arrays = scene_.arrays.holding(access.space, access.address);
    if (!arrays.empty()) return arrays.front()->element_at(access.address, access.size) + owner;
    if (access.space == Space::global) return formatted("global memory at {:#x}", access.address);
    return std::string(memory_name(access.space)) + owner;
}

} // namespace dslc::runtime::simulated
