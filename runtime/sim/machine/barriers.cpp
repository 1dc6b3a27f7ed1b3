#include "runtime/sim/machine/barriers.hpp"

#include "runtime/sim/machine/cluster.hpp"
#include "runtime/sim/machine/grid.hpp"

#include <utility>

namespace dslc::sim {

BarrierOperands BarrierOperands::of(const Instruction& instruction) {
    const auto& operands = instruction.operands;
    return {static_cast<BarrierAction>(instruction.variant / 2),
            instruction.variant % 2 != 0,
            operands[0],
            operands[1],
            operands[2],
            operands[3]};
}

void BarrierOperands::store_in(Instruction& instruction) const {
    instruction.role = Role::barrier;
    instruction.variant = static_cast<u32>(action) * 2 + (is_aligned ? 1 : 0);
    instruction.operands = {id, threads, result, vote};
}

void Barriers::start() {
    for (const u32 id : Each(std::exchange(ids_in_use_, 0))) barriers_[id] = {};
    missed_.fill(0);
}

void Barriers::arrive(Warp& warp, const Instruction& instruction, Mask lanes) {
    const BarrierOperands operands = BarrierOperands::of(instruction);
    const bool is_counted = operands.threads != no_register;
    const auto request_of = [&](Lane lane) {
        return std::pair(static_cast<u32>(warp.read(operands.id)[lane]),
                         is_counted ? static_cast<u32>(warp.read(operands.threads)[lane]) : 0);
    };
    while (lanes != 0) {
        const auto [id, threads] = request_of(first_of(lanes));
        if (id >= barrier_count)
            throw Fault{FaultKind::bad_barrier_id, {warp.party(first_of(lanes), instruction)}, id};
        if (is_counted && (threads == 0 || threads % warp_size != 0))
            throw Fault{FaultKind::bad_barrier_count, {warp.party(first_of(lanes), instruction)}, threads};
        Mask alike = 0;
        for (const Lane lane : Each(lanes))
            alike |= request_of(lane) == std::pair(id, threads) ? only(lane) : 0;
        if (const Mask rest = lanes & ~alike; rest != 0 && request_of(first_of(rest)).first != id)
            throw Fault{FaultKind::barrier_ids_vary,
                        {warp.party(first_of(lanes), instruction)},
                        id,
                        request_of(first_of(rest)).first};
        join(warp, instruction, alike, id, threads);
        lanes &= ~alike;
    }
}

void Barriers::join(Warp& warp, const Instruction& instruction, Mask lanes, u32 id, u32 threads) {
    Barrier& barrier = barriers_[id];
    if (barrier.warps_in_use == 0 && barrier.arrived == 0) barrier.threads = threads;
    if (barrier.threads != threads)
        throw Fault{FaultKind::barrier_counts_vary, {warp.party(first_of(lanes), instruction)}, threads};
    check_same_instruction(barrier, warp, instruction, first_of(lanes));

    warp.suspend(lanes);
    ids_in_use_ |= only(id);
    barrier.warps_in_use |= only(warp.index());
    barrier.lanes[warp.index()] |= lanes;
    settle(barrier, warp);
}

/// A barrier for the whole block is one instruction for all. With a count, each warp may have its own.
void Barriers::check_same_instruction(const Barrier& barrier, Warp& warp, const Instruction& instruction,
                                      Lane lane) const {
    const Mask warps = barrier.warps_in_use & (barrier.threads == 0 ? all_lanes : only(warp.index()));
    if (warps == 0) return;
    const Warp& other = block_.warp(first_of(warps));
    const Lane other_lane = first_of(barrier.lanes[other.index()]);
    const Instruction& awaited = other.waiting_at(other_lane);
    if (&awaited == &instruction) return;
    if (BarrierOperands::of(instruction).is_aligned || BarrierOperands::of(awaited).is_aligned)
        throw Fault{FaultKind::divergent_barrier,
                    {warp.party(lane, instruction), other.party(other_lane, awaited)}};
}

void Barriers::check_turn(const Barrier& barrier, const Warp& warp, Mask lanes) const {
    const auto fail = [&](FaultKind kind, u32 other, const Arrival& earlier) {
        const Lane lane = first_of(lanes);
        throw Fault{kind,
                    {warp.party(lane, warp.waiting_at(lane)),
                     block_.warp(other).party(earlier.lane, *earlier.instruction)},
                    barrier.threads};
    };
    if (has(barrier.warps_arrived, warp.index()))
        fail(FaultKind::unordered_meeting, warp.index(), barrier.arrivals[warp.index()]);
    if (block_.ordering().is_off()) return;
    const bool counts_agree = barrier.threads == barrier.earlier_threads;
    if (has(barrier.earlier_waiters, warp.index()) || (counts_agree && barrier.threads == warp_size)) return;

    for (const u32 other : Each(barrier.earlier_warps & ~only(warp.index()))) {
        const Arrival& earlier = barrier.earlier_arrivals[other];
        const u32 thread = block_.warp(other).thread(earlier.lane);
        bool is_known = false;
        for (const Lane lane : Each(lanes))
            is_known =
                is_known ||
                block_.ordering().known_by(warp.thread(lane)).has_run(block_.number(), thread, earlier.time);
        if (!is_known)
            fail(counts_agree ? FaultKind::unordered_meeting : FaultKind::barrier_counts_vary, other,
                 earlier);
    }
}

void Barriers::remember(Barrier& barrier) {
    const bool continues_run = barrier.threads == warp_size && barrier.earlier_threads == warp_size;
    const Mask warps = std::exchange(barrier.warps_arrived, 0);
    barrier.earlier_threads = barrier.threads;
    barrier.earlier_waiters = continues_run ? 0 : barrier.warps_waiting;
    barrier.earlier_warps = warps | (continues_run ? barrier.earlier_warps : 0);
    for (const u32 index : Each(warps)) barrier.earlier_arrivals[index] = barrier.arrivals[index];
}

void Barriers::note_exit(Warp& warp) {
    for (const u32 id : Each(ids_in_use_)) settle(barriers_[id], warp);
}

void Barriers::settle(Barrier& barrier, Warp& warp) {
    Mask& lanes = barrier.lanes[warp.index()];
    if (lanes != 0 && lanes == warp.live() && !has(barrier.warps_waiting, warp.index())) {
        check_turn(barrier, warp, lanes);
        barrier.warps_arrived |= only(warp.index());
        barrier.arrivals[warp.index()] = {&warp.waiting_at(first_of(lanes)), first_of(lanes),
                                          block_.ordering().now()};
        block_.ordering().arrive(barrier.meeting, warp.index(), lanes);
        barrier.arrived += warp_size;
        if (BarrierOperands::of(warp.waiting_at(first_of(lanes))).action == BarrierAction::arrive) {
            warp.resume(std::exchange(lanes, 0));
            barrier.warps_in_use &= ~only(warp.index());
        } else {
            barrier.warps_waiting |= only(warp.index());
        }
    }
    if (is_complete(barrier)) release(barrier);
}

bool Barriers::is_complete(const Barrier& barrier) const {
    if (barrier.arrived == 0) return false;
    return barrier.threads != 0 ? barrier.arrived >= barrier.threads
                                : barrier.warps_waiting == block_.live_warps();
}

void Barriers::give_results(const Barrier& barrier) {
    const auto for_each_voter = [&](auto visit) {
        for (const u32 index : Each(barrier.warps_waiting)) {
            Warp& warp = block_.warp(index);
            for (const Lane lane : Each(barrier.lanes[index])) {
                const BarrierOperands operands = BarrierOperands::of(warp.waiting_at(lane));
                if (operands.vote == no_register) break;
                visit(warp, lane, operands);
            }
        }
    };
    u64 voters = 0, ayes = 0;
    for_each_voter([&](Warp& warp, Lane lane, const BarrierOperands& operands) {
        ++voters;
        ayes += warp.read(operands.vote)[lane] & 1;
    });
    for_each_voter([&](Warp& warp, Lane lane, const BarrierOperands& operands) {
        const bool verdict = operands.action == BarrierAction::all ? ayes == voters : ayes != 0;
        warp.write(operands.result)[lane] = operands.action == BarrierAction::count ? ayes : u64{verdict};
    });
}

void Barriers::release(Barrier& barrier) {
    give_results(barrier);
    remember(barrier);
    const Clock known = block_.ordering().conclude(barrier.meeting);
    for (const u32 index : Each(barrier.warps_waiting)) {
        const Mask lanes = std::exchange(barrier.lanes[index], 0);
        block_.ordering().leave(known, index, lanes);
        block_.warp(index).resume(lanes);
    }
    barrier.warps_in_use &= ~std::exchange(barrier.warps_waiting, 0);
    barrier.arrived = 0;
    if (barrier.threads != 0) return;
    for (u32 index = 0; index < block_.warp_count(); ++index) missed_[index] = ~block_.warp(index).live();
    // The barrier holds up neither engines nor other blocks.
    const Kernel& kernel = block_.grid().kernel();
    if (!kernel.is_asynchronous && !kernel.has_peers()) block_.shared().note_full_barrier(missed_);
}

u64 Barriers::state_hash(u64 hash) const {
    for (const u32 id : Each(ids_in_use_))
        hash = mix(mix(hash, barriers_[id].arrived), barriers_[id].warps_waiting);
    return hash;
}

} // namespace dslc::sim
