#include "runtime/sim/memory/accessor.hpp"

#include "runtime/sim/machine/cluster.hpp"
#include "runtime/sim/machine/grid.hpp"

namespace dslc::sim {

Event event_of(const Warp& warp, const Instruction& instruction, AccessKind kind, const Agent& agent) {
    const bool is_own = agent.engine == Engine::thread;
    Block& keeper = is_own ? warp.block() : *agent.block;
    return {
        .block = warp.block().number(),
        .time = keeper.ordering().now(),
        .line = instruction.line,
        .kind = kind,
        .warp = static_cast<u8>(warp.index()),
        .first_agent = static_cast<u16>(is_own ? warp.thread(0) : agent.first),
        .agent_block_offset = static_cast<s8>(keeper.rank() - warp.block().rank()),
        .engine = agent.engine,
        .use = instruction.memory.use,
    };
}

Party party_of(const Warp& warp, Lane lane, const Instruction& instruction, const Access& access) {
    Party party = warp.party(lane, instruction);
    party.access = access;
    party.is_in_iteration = warp.is_in_iteration(lane);
    return party;
}

void note_change(const Warp& warp, Space space) {
    if (space != Space::local) warp.block().cluster().note_change();
    if (space == Space::global) warp.grid().note_global_change();
}

SharedPlace shared_place_of(const Warp& warp, Lane lane, const Instruction& instruction, Access access) {
    if (instruction.memory.space == Space::generic) {
        const bool is_foreign = !warp.may_use(lane, access.address);
        access.address = within_space(access.address);
        if (is_foreign) throw Fault{FaultKind::foreign_pointer, {party_of(warp, lane, instruction, access)}};
    }
    Block& own = warp.block();
    const Address tag = access.address >> rank_shift, address = within_block(access.address);
    if (tag == 0 || tag == own.rank() + 1) return {own, address};
    const bool is_in_cluster = tag <= own.cluster().size(), reaches_peers = instruction.memory.reaches_peers;
    if (is_in_cluster && reaches_peers) return {own.cluster().block(static_cast<u32>(tag - 1)), address};
    if (!is_in_cluster && (!reaches_peers || access.address >> 31 != 0))
        throw Fault{FaultKind::out_of_bounds, {party_of(warp, lane, instruction, access)}};
    access.peer = static_cast<u32>(tag - 1);
    access.address = address;
    throw Fault{is_in_cluster ? FaultKind::unreachable_peer : FaultKind::no_such_peer,
                {party_of(warp, lane, instruction, access)}};
}

std::optional<u32> peer_rank(const Block& own, const Block* owner) {
    return owner == nullptr || owner == &own ? std::nullopt : std::optional(owner->rank());
}

Fault race_between(const Warp& warp, Party later, const Conflict& conflict) {
    Access& now = later.access.value();
    now.address += first_of(conflict.bytes);
    now.size = count_of(conflict.bytes);

    const Event& then = *conflict.event;
    Party earlier{
        .line = then.line,
        .thread = warp.grid().thread(then.block, then.warp, conflict.lane),
        .access = Access{then.kind, now.space, now.address, now.size, then.engine, false, {}, then.union_tag},
        .missed_barrier = then.block == warp.block().number() &&
                          warp.block().barriers().was_missed(then.warp, conflict.lane),
    };
    const bool is_between_threads = now.engine == Engine::thread && then.engine == Engine::thread;
    return {is_between_threads ? FaultKind::race : FaultKind::async_hazard,
            {later, earlier},
            conflict.values_differ ? 1U : 0U};
}

} // namespace dslc::sim
