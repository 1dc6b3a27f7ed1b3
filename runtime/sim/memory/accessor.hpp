// Who makes an access, and whose memory it lands in: what accesses by lanes and by ranges have in common.
#pragma once

#include "runtime/sim/machine/warp.hpp"
#include "runtime/sim/races/history.hpp"

namespace dslc::sim {

/// What stands for an engine's accesses in the clocks. The default is the threads themselves.
struct Agent {
    Engine engine = Engine::thread;
    u32 first = 0;          ///< For lane 0; the other lanes' follow.
    Block* block = nullptr; ///< The block that it belongs to.
};

Event event_of(const Warp& warp, const Instruction& instruction, AccessKind kind, const Agent& agent);
Party party_of(const Warp& warp, Lane lane, const Instruction& instruction, const Access& access);

/// The warp has given memory a new value, which a loop that polls may be waiting for.
void note_change(const Warp& warp, Space space);

struct SharedPlace {
    Block& owner;
    Address address; ///< Within that block.
};

/// Where the address of an access to shared memory leads; it is generic if the instruction's are. Throws
/// Fault unless that is to a block that the instruction can reach.
SharedPlace shared_place_of(const Warp& warp, Lane lane, const Instruction& instruction, Access access);
/// For an Access. `owner` is null outside shared memory.
std::optional<u32> peer_rank(const Block& own, const Block* owner);

/// The race, or hazard, of a party whose access is at the start of the word in dispute.
Fault race_between(const Warp& warp, Party later, const Conflict& conflict);

} // namespace dslc::sim
