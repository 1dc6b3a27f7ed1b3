#include "runtime/sim/machine/warp.hpp"

#include "runtime/sim/machine/cluster.hpp"
#include "runtime/sim/machine/grid.hpp"
#include "runtime/sim/ptx/vectors.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

namespace dslc::sim {
namespace {

constexpr Pc nowhere = std::numeric_limits<Pc>::max();

/// The instructions that a warp may run in one turn. It bounds the wait for a cancellation, and for a warp
/// that another awaits in a way that does not look like polling.
constexpr s64 turn_length = 1 << 17;
constexpr s64 loop_overhead = 16;

Mask true_lanes(const u64* predicate) {
    u64 holds = 0;
#pragma GCC unroll 1 // Unrolled first, it would not be vectorised.
    for (Lane lane = 0; lane < warp_size; ++lane) holds |= -(predicate[lane] & 1) & lane_bits<u64>[lane];
    return static_cast<Mask>(holds);
}

DSLC_WIDE Mask true_lanes_wide(const u64* predicate) { return true_lanes(predicate); }

} // namespace

Warp::Warp(Grid& grid, Block& block, u32 index)
    : grid_(grid), block_(block), index_(index), code_(grid.kernel().code.data()),
      constants_(grid.kernel().constant_registers.data()),
      registers_(std::size_t{grid.kernel().register_count} * warp_size),
      local_(grid.kernel().local.size * warp_size), lanes_past_(grid.kernel().local.variables.size()),
      present_(lanes_below(grid.threads_per_block() - index * warp_size)) {
    for (const SpecialRegister& special : grid.kernel().special_registers)
        for (const Lane lane : Each(special.is_of_lane ? present_ : 0))
            write(special.where)[lane] =
                special.value({.thread = grid.thread_index(thread(lane)), .lane = lane});
}

void Warp::start() {
    live_ = ready_ = present_;
    have_awaited_launch_ = 0;
    pcs_.fill(0);
    std::ranges::fill(lanes_past_, 0);
    undefined_.clear();
    iterations_.leave(all_lanes);
    const ThreadFacts facts = grid_.facts(block_.number(), index_);
    for (const SpecialRegister& special : grid_.kernel().special_registers)
        if (!special.is_of_lane) std::fill_n(write(special.where), warp_size, special.value(facts));
}

void Warp::begin_turn() {
    time_left_ = turn_length;
    last_polls_.fill({});
    wake();
}

bool Warp::wake() {
    have_polled_ = 0;
    polls_last_round_.fill(0);
    if (yielded_ == 0 || is_out_of_time()) return false;
    ready_ |= std::exchange(yielded_, 0);
    return true;
}

inline Mask Warp::guarded(const Instruction& instruction) const {
    const u64* guard = read(instruction.guard);
    const Mask holds = has_wide_vectors() ? true_lanes_wide(guard) : true_lanes(guard);
    return active_ & (instruction.guard_is_negated ? ~holds : holds);
}

u64 Warp::run(u64 most_steps, Chance* chance) {
    constexpr u32 odds_against_overtaking = 4;
    Mask leaders = all_lanes;
    if (chance != nullptr && chance->below(odds_against_overtaking) == 0)
        leaders = only(chance->one_of(ready_));
    u64 steps = 0;
    most_steps_ = most_steps;
    while (ready_ != 0 && (steps < most_steps_ || (alone_ & ready_) != 0)) {
        choose_lanes(leaders);
        do {
            const Instruction& instruction = code_[pc_++];
            Mask lanes = instruction.guard == no_register ? active_ : guarded(instruction);
            if (!undefined_.is_empty()) lanes = undefined_.follow(*this, instruction, active_, lanes);
            if (lanes != 0) instruction.run(*this, instruction, lanes);
        } while (++steps < most_steps_ && active_ != 0 && pc_ < join_);
        leave_at(pc_, active_);
    }
    return steps;
}

/// The leader that is furthest behind runs, with all the lanes that stand where it does.
void Warp::choose_lanes(Mask leaders) {
    const Mask candidates = (alone_ & ready_) != 0 ? alone_ : ready_;
    const Pc pc = pc_ = earliest_of((candidates & leaders) != 0 ? candidates & leaders : candidates);
    Mask here = 0, ahead = 0;
    for (Lane lane = 0; lane < warp_size; ++lane) {
        here |= lane_bits<Mask>[lane] & -Mask{pcs_[lane] == pc};
        ahead |= lane_bits<Mask>[lane] & -Mask{pcs_[lane] > pc};
    }
    active_ |= here & candidates;
    join_ = (ahead & candidates) == 0 ? nowhere : earliest_of(ahead & candidates);
}

Pc Warp::earliest_of(Mask lanes) const {
    Pc earliest = nowhere;
    for (Lane lane = 0; lane < warp_size; ++lane)
        earliest = std::min(earliest, pcs_[lane] | -Pc{(lanes & lane_bits<Mask>[lane]) == 0});
    return earliest;
}

void Warp::leave_at(Pc pc, Mask lanes) {
    for (Lane lane = 0; lane < warp_size; ++lane) {
        const Pc stays = -Pc{(lanes & lane_bits<Mask>[lane]) == 0};
        pcs_[lane] = (pcs_[lane] & stays) | (pc & ~stays);
    }
    active_ &= ~lanes;
}

void Warp::branch(const Instruction& instruction, Mask lanes) {
    const Pc target = instruction.target;
    if (instruction.polls) block_.ordering().repeat_poll(index_, lanes);
    if (instruction.leads_to_stop) {
        leave_at(target, lanes);
        run_alone(first_of(lanes));
    } else if (target < pc_ && should_yield(pc_ - target, lanes)) {
        leave_at(target, lanes);
        ready_ &= ~lanes;
        yielded_ |= lanes;
    } else if (lanes == active_) {
        pc_ = target;
    } else {
        leave_at(target, lanes);
        join_ = std::min(join_, target);
    }
}

/// A loop that polls the same places twice running is waiting for someone else.
bool Warp::should_yield(Pc loop_length, Mask lanes) {
    time_left_ -= loop_length + loop_overhead;
    const Mask pollers = lanes & have_polled_;
    have_polled_ &= ~lanes;
    bool is_waiting = pollers != 0;
    for (const Lane lane : Each(pollers))
        is_waiting &= std::exchange(polls_last_round_[lane], polls_[lane]) == polls_[lane];
    return is_waiting || is_out_of_time();
}

void Warp::note_poll(Lane lane, const Instruction& instruction, Space space, Address address) {
    polls_[lane] = mix(has(have_polled_, lane) ? polls_[lane] : 0, address);
    have_polled_ |= only(lane);
    last_polls_[lane] = {&instruction, space, address};
}

void Warp::run_alone(Lane lane) {
    alone_ = only(lane);
    join_ = 0;
}

void Warp::end_record() {
    if (std::exchange(alone_, 0) == 0) return;
    join_ = 0;
    Fault fault{.kind = FaultKind::recorded, .record = grid_.memory().take_stop_record()};
    std::memcpy(&fault.value, fault.record.data(), std::min(fault.record.size(), sizeof(u32)));
    if (fault.value != 0) block_.cluster().report(std::move(fault));
}

void Warp::exit(Mask lanes) {
    if (alone_ != 0) block_.cluster().note_lost_thread();
    end_record();
    live_ &= ~lanes;
    ready_ &= ~lanes;
    active_ &= ~lanes;
    // Whoever waited for these lanes alone may now go on.
    conclude_meetings();
    block_.note_exit(*this);
}

void Warp::suspend(Mask lanes) {
    leave_at(pc_, lanes);
    ready_ &= ~lanes;
}

void Warp::resume(Mask lanes) {
    ready_ |= lanes;
    join_ = 0; // They may stand behind the active lanes: choose again.
}

Mask Warp::meeting_mask(Lane lane) const {
    return static_cast<Mask>(read(waiting_at(lane).operands[0])[lane]);
}

void Warp::meet(const Instruction& instruction, Mask lanes) {
    if (is_whole_meeting(instruction, lanes)) {
        pcs_.fill(pc_);
        instruction.inner(*this, instruction, lanes);
        return block_.ordering().converge(index_, 1, lanes);
    }
    suspend(lanes);
    for (const Lane lane : Each(lanes))
        if (!has(meeting_mask(lane), lane))
            throw Fault{FaultKind::caller_outside_mask, {party(lane, instruction)}, lane, meeting_mask(lane)};
    meeting_ |= lanes;
    conclude_meetings();
}

void Warp::conclude_meetings() {
    for (Mask rest = meeting_; rest != 0;) {
        const Instruction& instruction = waiting_at(first_of(rest));
        const Mask mask = meeting_mask(first_of(rest));
        Mask come = 0;
        for (const Lane lane : Each(rest & mask))
            if (meeting_mask(lane) == mask && waiting_at(lane).inner == instruction.inner) come |= only(lane);
        rest &= ~come;
        if (come != (mask & live_)) continue;
        instruction.inner(*this, instruction, come);
        block_.ordering().converge(index_, 1, come);
        meeting_ &= ~come;
        resume(come);
    }
}

Address Warp::window(Lane lane, Space space) const {
    const u64 block = block_.number();
    if (space == Space::local)
        return window_of(space, owner_numbered(block * grid_.threads_per_block() + thread(lane)));
    return window_of(space, space == Space::shared ? owner_numbered(block) : any_owner);
}

bool Warp::may_use(Lane lane, Address generic) const {
    const Space space = space_of(generic);
    const Address address = within_space(generic);
    // One that has stepped below the start of its window is out of bounds, whoever owns it.
    if (owner_of(generic) == any_owner || generic - address == window(lane, space) || address >> 31 != 0)
        return true;
    if (space != Space::shared || address == within_block(address)) return false;
    for (u32 rank = 0; rank < block_.cluster().size(); ++rank)
        if (owner_of(generic) == owner_numbered(block_.cluster().block(rank).number())) return true;
    return false;
}

std::span<const Register> Warp::list(const Instruction& instruction) const {
    return grid_.kernel().register_lists[instruction.list];
}

Party Warp::party(Lane lane, const Instruction& instruction) const {
    return {instruction.line, grid_.thread(block_.number(), index_, lane)};
}

Party Warp::waiting_party(Lane lane) const {
    if (has(ready_, lane)) return party(lane, code_[pcs_[lane]]);
    const Poll& poll = last_polls_[lane];
    const bool loops = has(yielded_, lane), polls = loops && poll.instruction != nullptr;
    Party waiter = party(lane, polls ? *poll.instruction : loops ? code_[pcs_[lane]] : waiting_at(lane));
    waiter.wait = loops ? Wait::loop : has(meeting_, lane) ? Wait::warp_operation : Wait::barrier;
    if (polls) {
        const MemoryOperand& memory = poll.instruction->memory;
        waiter.access = {memory.kind, poll.space, poll.address, memory.size()};
    }
    if (polls || waiter.wait == Wait::barrier)
        block_.explain_wait(*this, lane, polls ? *poll.instruction : waiting_at(lane), waiter);
    return waiter;
}

void Warp::list_places(std::vector<Party>& parties) const {
    for (Mask rest = live_; rest != 0;) {
        const Lane first = first_of(rest);
        Mask alike = 0;
        for (const Lane lane : Each(rest)) alike |= pcs_[lane] == pcs_[first] ? only(lane) : 0;
        parties.push_back(waiting_party(first));
        parties.back().threads = count_of(alike);
        rest &= ~alike;
    }
}

u64 Warp::state_hash(u64 hash) const {
    for (const Mask lanes : {live_, yielded_, meeting_}) hash = mix(hash, lanes);
    for (const Pc pc : pcs_) hash = mix(hash, pc);
    return mix_bytes(mix_bytes(hash, std::as_bytes(registers_.items())), local_.items());
}

} // namespace dslc::sim
