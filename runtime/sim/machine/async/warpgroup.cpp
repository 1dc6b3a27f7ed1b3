#include "runtime/sim/machine/async/warpgroup.hpp"

#include "runtime/sim/machine/block.hpp"
#include "runtime/sim/machine/grid.hpp"

namespace dslc::sim {

void Warpgroup::start() {
    agent_.reset();
    groups_ = {};
    done_until_ = 0;
    fences_ = 0;
    watches_.clear();
}

Warp& Warpgroup::warp(u32 index) const { return block_.warp(first_warp_ + index); }

Party Warpgroup::party(u32 thread, const Instruction& instruction) const {
    return block_.warp(thread / warp_size).party(thread % warp_size, instruction);
}

bool Warpgroup::gather(Warp& warp, const Instruction& instruction, Mask lanes) {
    const u32 thread = warp.thread(first_of(lanes));
    if (first_warp_ * warp_size + warpgroup_size > block_.grid().threads_per_block())
        throw Fault{FaultKind::partial_group, {party(thread, instruction)}, warpgroup_size};
    if (gathered_ == 0) {
        gathering_at_ = &instruction;
        first_to_come_ = thread;
    } else if (gathering_at_ != &instruction) {
        throw Fault{FaultKind::divergent_group,
                    {party(thread, instruction), party(first_to_come_, *gathering_at_)},
                    warpgroup_size};
    }
    warp.suspend(lanes);
    gathered_ += count_of(lanes);
    return is_gathered();
}

void Warpgroup::release() {
    gathered_ = 0;
    block_.ordering().tick();
    block_.ordering().converge(first_warp_, warps_per_warpgroup, all_lanes);
    for (u32 index = 0; index < warps_per_warpgroup; ++index) warp(index).resume(all_lanes);
}

u64 Warpgroup::uniform(const Instruction& instruction, Register index, u64 mask) const {
    const u64 value = warp(0).read(index)[0] & mask;
    for (u32 thread = 0; thread < warpgroup_size; ++thread) {
        const Warp& member = warp(thread / warp_size);
        if ((member.read(index)[thread % warp_size] & mask) != value)
            throw Fault{
                FaultKind::operands_vary, {member.party(thread % warp_size, instruction)}, warpgroup_size};
    }
    return value;
}

Warpgroup::Watch& Warpgroup::watch_of(Register index) {
    if (index >= watches_.size()) watches_.resize(index + 1);
    return watches_[index];
}

Agent Warpgroup::issue(const Instruction& instruction, std::span<const Register> accumulator,
                       std::span<const Register> fragment) {
    for (const Register index : accumulator) take(instruction, index, static_cast<u32>(accumulator.size()));
    for (const Register index : fragment)
        if ((index & constant_bank) == 0) take(instruction, index, 0);
    if (fences_ == 0) throw Fault{FaultKind::missing_wgmma_fence, {warp(0).party(0, instruction)}};
    if (!agent_) agent_ = block_.ordering().add_agents(1);
    return {Engine::wgmma, *agent_, &block_};
}

/// Wgmmas in flight may share their A, or an accumulator of one shape.
void Warpgroup::take(const Instruction& instruction, Register index, u32 accumulator_size) {
    Watch& watch = watch_of(index);
    if (watch.issued > done_until_ && watch.accumulator_size != accumulator_size)
        fail_in_flight(warp(0).party(0, instruction), watch);
    if (watch.toucher != nullptr && watch.fences_before_touch == fences_)
        throw Fault{FaultKind::missing_wgmma_fence,
                    {warp(0).party(0, instruction), party(watch.toucher_thread, *watch.toucher)}};
    watch = {&instruction, block_.ordering().now(), accumulator_size};
}

void Warpgroup::commit() { groups_.commit(block_.ordering().tick()); }

void Warpgroup::wait(u64 kept) {
    const Time done = groups_.retire(kept);
    if (done == 0 || !agent_) return;
    done_until_ = done;
    Clock news;
    news.advance(block_.number(), *agent_, done);
    for (u32 index = 0; index < warps_per_warpgroup; ++index)
        block_.ordering().learn(first_warp_ + index, all_lanes, news);
}

void Warpgroup::touch(const Warp& warp, Lane lane, const Instruction& instruction, Register index) {
    Watch& watch = watch_of(index);
    if (watch.issued > done_until_) fail_in_flight(warp.party(lane, instruction), watch);
    watch.toucher = &instruction;
    watch.toucher_thread = warp.thread(lane);
    watch.fences_before_touch = fences_;
}

void Warpgroup::fail_in_flight(const Party& toucher, const Watch& watch) const {
    throw Fault{FaultKind::register_in_flight,
                {toucher, warp(0).party(0, *watch.wgmma)},
                watch.accumulator_size != 0 ? 1U : 0U};
}

} // namespace dslc::sim
