#include "runtime/sim/machine/async/mbarriers.hpp"

#include "runtime/sim/machine/async/range_access.hpp"
#include "runtime/sim/machine/cluster.hpp"
#include "runtime/sim/machine/grid.hpp"

#include <cstdlib>
#include <utility>

namespace dslc::sim {
namespace {

constexpr u32 largest_count = (1U << 20) - 1; ///< Of arrivals, and of bytes.

std::optional<s64> awaited_phase_of(const Warp& warp, Lane lane, const Instruction& instruction) {
    const Register number = instruction.operands[awaited_phase_slot];
    if (instruction.role != Role::mbarrier_wait || number == no_register) return std::nullopt;
    return static_cast<s32>(warp.read(number)[lane]);
}

} // namespace

Mbarrier::Mbarrier(Block& block, Address address)
    : block_(block), address_(address), agent_(block.ordering().add_agents(1)) {}

Party Mbarrier::party(const User& user) const {
    Party party = party_of(user.warp, user.lane, user.instruction,
                           mbarrier_access(address_, peer_rank(user.warp.block(), &block_)));
    party.mbarrier = state_;
    party.awaited_phase = awaited_phase_of(user.warp, user.lane, user.instruction);
    return party;
}

void Mbarrier::initialize(const User& user, u32 count) {
    if (count == 0 || count > largest_count) throw Fault{FaultKind::bad_mbarrier_count, {party(user)}, count};
    state_ = {.expected = count, .pending = count};
    last_end_ = end_before_last_ = 0;
    gathered_ = handed_over_ = {};
    brought_by_copies_ = {};
    expectations_.clear();
    last_waits_.clear();
}

bool Mbarrier::has_seen(const User& user, Time end) const {
    const Clock& known = user.warp.block().ordering().known_by(user.warp.thread(user.lane));
    return end == 0 || block_.ordering().is_off() || known.has_run(block_.number(), agent_, end);
}

/// The hazard that nearly always follows an early arrival tells more, so this is only suspected.
void Mbarrier::enter_phase(const User& user) {
    if (!has_seen(user, last_end_)) block_.cluster().suspect({FaultKind::early_arrival, {party(user)}});
    block_.cluster().note_change();
}

void Mbarrier::add_bytes(const User& user, s64 bytes) {
    enter_phase(user);
    state_.bytes += bytes;
    if (std::abs(state_.bytes) > largest_count) throw Fault{FaultKind::too_many_bytes, {party(user)}};
}

void Mbarrier::expect_bytes(const User& user, u32 bytes) {
    add_bytes(user, bytes);
    if (!block_.ordering().is_off()) expectations_.push_back(deed_of(user));
    settle();
}

void Mbarrier::complete_bytes(const User& user, u32 bytes) {
    add_bytes(user, -s64{bytes});
    // A copy releases none of its thread's accesses, but it does come after all that the thread waited for.
    hand_over(user.warp.block().ordering().progress_of(user.warp.thread(user.lane)));
    settle();
}

void Mbarrier::arrive(const User& user, u32 count) {
    if (count == 0 || count > largest_count) throw Fault{FaultKind::bad_mbarrier_count, {party(user)}, count};
    if (state_.pending == 0) {
        // This phase lacks only bytes, so the arrival is meant for the next.
        Party early = party(user);
        early.mbarrier = {.phase = state_.phase + 1, .expected = state_.expected};
        throw Fault{FaultKind::early_arrival, {early}};
    }
    if (count > state_.pending) throw Fault{FaultKind::too_many_arrivals, {party(user)}, count};
    enter_phase(user);
    state_.pending -= count;
    if (!block_.ordering().is_off()) release(user);
    settle();
}

void Mbarrier::release(const User& user) {
    Ordering& ordering = user.warp.block().ordering();
    const u32 thread = user.warp.thread(user.lane);
    const Semantics& semantics = user.instruction.semantics;
    const Scope needed = &user.warp.block() == &block_ ? Scope::block : Scope::cluster;
    if (needed != Scope::block || !semantics.releases) gathered_.for_block.join(ordering.progress_of(thread));
    if (semantics.scope < needed) return;
    const Release release =
        semantics.releases ? ordering.release_by(thread) : ordering.fenced_by(thread, needed);
    release.add_to(needed == Scope::block ? gathered_.for_block : gathered_.for_cluster, needed);
}

Mbarrier::Deed Mbarrier::deed_of(const User& user) const {
    Block& block = user.warp.block();
    return {block.number(), user.warp.thread(user.lane), block.ordering().now(), party(user)};
}

void Mbarrier::check_deeds() {
    Clock& known = gathered_.for_block;
    for (const Deed& expectation : std::exchange(expectations_, {}))
        if (!known.has_run(expectation.block, expectation.thread, expectation.time))
            block_.cluster().suspect({FaultKind::late_expectation, {expectation.party}});
    // The phase waits for copies only because their bytes were announced in time.
    known.join(std::exchange(brought_by_copies_, {}));
    for (const auto& [index, waits] : std::exchange(last_waits_, {})) {
        Warp& warp = block_.warp(index);
        for (Lane lane = 0; lane < warp_size; ++lane)
            if (!known.has_run(block_.number(), warp.thread(lane), waits.times[lane]))
                block_.cluster().suspect({FaultKind::late_wait, {party({warp, lane, *waits.instruction})}});
    }
}

void Mbarrier::settle() {
    if (state_.pending != 0 || state_.bytes != 0) return;
    check_deeds();
    ++state_.phase;
    state_.pending = state_.expected;
    end_before_last_ = std::exchange(last_end_, block_.ordering().tick());
    gathered_.for_block.advance(block_.number(), agent_, last_end_);
    if (!gathered_.for_cluster.is_empty()) gathered_.for_cluster.join(gathered_.for_block);
    handed_over_ = gathered_;
    for (const User& waiter : std::exchange(waiters_, {})) {
        acquire(waiter);
        waiter.warp.resume(only(waiter.lane));
    }
}

/// A thread that waits for a phase must know that the one before has ended.
void Mbarrier::check_earliness(const User& user, s64 phase) {
    const s64 lead = phase - static_cast<s64>(state_.phase);
    if (lead < -1 || (lead <= 0 && has_seen(user, lead == 0 ? last_end_ : end_before_last_))) return;
    Party waiter = party(user);
    waiter.awaited_phase = phase;
    block_.cluster().suspect({FaultKind::early_wait, {waiter}});
}

void Mbarrier::acquire(const User& user) {
    check_earliness(user, static_cast<s64>(state_.phase) - 1);
    Ordering& ordering = block_.ordering();
    if (ordering.is_off()) return;
    const u32 thread = user.warp.thread(user.lane);
    Waits& waits = last_waits_[user.warp.index()];
    waits.instruction = &user.instruction;
    waits.times[user.lane] = ordering.now();
    ordering.note_wait(thread);

    const Semantics& semantics = user.instruction.semantics;
    Clock news = handed_over_.for_block;
    if (!semantics.acquires) {
        ordering.learn_at_fence(thread, Scope::block, news);
        if (semantics.scope == Scope::cluster)
            ordering.learn_at_fence(thread, Scope::cluster, handed_over_.for_cluster);
        news = news.as_executed();
    } else if (semantics.scope == Scope::cluster && !handed_over_.for_cluster.is_empty()) {
        news = handed_over_.for_cluster;
    }
    ordering.learn(user.warp.index(), only(user.lane), news);
}

bool Mbarrier::test(const User& user, u32 parity) {
    if (const auto phase = awaited_phase_of(user.warp, user.lane, user.instruction))
        check_earliness(user, *phase);
    if (state_.phase % 2 == parity % 2) return false;
    acquire(user);
    return true;
}

void Mbarrier::hold(const User& user) {
    user.warp.suspend(only(user.lane));
    waiters_.push_back(user);
}

void Mbarriers::initialize(const Mbarrier::User& user, Address address, u32 count) {
    RangeAccess access(user.warp, user.instruction,
                       {.kind = AccessKind::write, .owner = &block_, .is_mbarrier = true});
    access.require_alignment(user.lane, address, mbarrier_size);
    access.touch(user.lane, address, mbarrier_size);
    barriers_.try_emplace(address, block_, address).first->second.initialize(user, count);
}

Mbarrier* Mbarriers::use(const Mbarrier::User& user, Address address) {
    // To the race detector every use is a read: uses race with the initialisation, but not with each other.
    RangeAccess access(user.warp, user.instruction, {.owner = &block_, .is_mbarrier = true});
    access.require_alignment(user.lane, address, mbarrier_size);
    if (&user.warp.block() != &block_)
        block_.departure().require_presence(access.party(user.lane, address, mbarrier_size));
    access.touch(user.lane, address, mbarrier_size);

    const auto found = barriers_.find(address);
    if (found != barriers_.end() && found->second.is_valid()) return &found->second;
    Fault fault{FaultKind::uninitialized, {access.party(user.lane, address, mbarrier_size)}};
    if (block_.grid().log().keeps_going()) throw Fault(std::move(fault));
    block_.cluster().suspect(std::move(fault));
    user.warp.suspend(only(user.lane));
    return nullptr;
}

u32 Mbarriers::multicast_agent(Address address, Mask ranks) {
    const auto [found, is_new] = multicast_agents_.try_emplace({address, ranks});
    if (is_new) found->second = block_.ordering().add_agents(1);
    return found->second;
}

void Mbarriers::explain_wait(const Warp& warp, Lane lane, const Instruction& wait, Party& party) const {
    const auto found = barriers_.find(within_block(warp.address(lane, wait.memory)));
    if (found == barriers_.end()) return;
    party.wait = Wait::mbarrier;
    party.access = mbarrier_access(found->first);
    party.mbarrier = found->second.state();
    party.awaited_phase = awaited_phase_of(warp, lane, wait);
}

u64 Mbarriers::state_hash(u64 hash) const {
    for (const auto& [address, barrier] : barriers_) {
        const MbarrierState& state = barrier.state();
        hash = mix(mix(mix(hash, state.phase % 2), state.pending), static_cast<u64>(state.bytes));
    }
    return hash;
}

} // namespace dslc::sim
