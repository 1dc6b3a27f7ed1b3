// The mbarriers in one block's shared memory.
//
// Each is an agent whose time is the end of its last phase. A copy's bytes count at once, but the race
// detector takes the copy to be under way for every thread that has not seen the phase end. Which phase an
// operation falls into must not be left to the schedule: each must know that the phase before its own has
// ended.
//
// An arrival and a wait order their threads' accesses only if the one releases, the other acquires, and the
// scope of each includes the other's thread. Any other pair still shows how far work has got.
#pragma once

#include "runtime/sim/memory/accessor.hpp"
#include "runtime/sim/races/ordering.hpp"

#include <map>

namespace dslc::sim {

inline constexpr u32 mbarrier_size = 8;

inline Access mbarrier_access(Address address, std::optional<u32> peer = {}) {
    return {AccessKind::read, Space::shared, address, mbarrier_size, Engine::thread, true, peer};
}

/// A wait has only a parity. But where its scope declares `%awaited_phase`, that holds the whole number, and
/// is this operand.
inline constexpr std::size_t awaited_phase_slot = 2;

class Mbarrier {
public:
    /// One thread's operation.
    struct User {
        Warp& warp;
        Lane lane;
        const Instruction& instruction;
    };

    Mbarrier(Block& block, Address address);

    void initialize(const User& user, u32 count);
    void invalidate() { state_ = {}; }
    bool is_valid() const { return state_.expected != 0; }
    const MbarrierState& state() const { return state_; }
    /// What stands for a copy that the lane starts.
    Agent agent_for(Lane lane) const { return {Engine::tensor_load, agent_ - lane, &block_}; }

    void expect_bytes(const User& user, u32 bytes);
    /// Whoever sees this phase end learns the news, which a copy brings.
    void hand_over(const Clock& news) { brought_by_copies_.join(news); }
    void complete_bytes(const User& user, u32 bytes);
    void arrive(const User& user, u32 count);
    /// Says whether the last phase to end had this parity. If so, the thread learns all that it hands over.
    bool test(const User& user, u32 parity);
    /// Suspends the thread until this phase ends.
    void hold(const User& user);

private:
    /// Something that must come before the end of this phase.
    struct Deed {
        u32 block = 0, thread = 0;
        Time time = 0;
        Party party;
    };

    /// Those of one warp's lanes.
    struct Waits {
        const Instruction* instruction = nullptr;
        std::array<Time, warp_size> times{}; ///< 0 for a lane that has not waited.
    };
    struct Handover {
        Clock for_block;   ///< For a wait of any scope.
        Clock for_cluster; ///< With what other blocks have released, if they have, for a wait of that scope.
    };

    Party party(const User& user) const;
    bool has_seen(const User& user, Time end) const;
    void enter_phase(const User& user);
    void add_bytes(const User& user, s64 bytes);
    Deed deed_of(const User& user) const;
    void release(const User& user);
    void check_deeds();
    void check_earliness(const User& user, s64 phase);
    void settle();
    void acquire(const User& user);

    Block& block_;
    Address address_;
    u32 agent_;
    MbarrierState state_;
    Time last_end_ = 0, end_before_last_ = 0; ///< 0 for phases that there have not been.
    Handover gathered_, handed_over_;         ///< By the arrivals so far, and by those of the ended phases.
    Clock brought_by_copies_;
    std::vector<Deed> expectations_;  ///< In this phase.
    std::map<u32, Waits> last_waits_; ///< For the phase before this one, by warp.
    std::vector<User> waiters_;
};

class Mbarriers {
public:
    explicit Mbarriers(Block& block) : block_(block) {}

    void start() {
        barriers_.clear();
        multicast_agents_.clear();
    }
    /// Checks a write of the barrier's bytes.
    void initialize(const Mbarrier::User& user, Address address, u32 count);
    /// Checks a use by any thread of the cluster. If the barrier is not initialised, it stops the thread and
    /// gives null.
    Mbarrier* use(const Mbarrier::User& user, Address address);
    /// What stands for the reads of this block's multicasts that signal one mbarrier in each of these blocks.
    u32 multicast_agent(Address address, Mask ranks);

    void explain_wait(const Warp& warp, Lane lane, const Instruction& wait, Party& party) const;
    u64 state_hash(u64 hash) const;

private:
    Block& block_;
    std::map<Address, Mbarrier> barriers_;
    std::map<std::pair<Address, Mask>, u32> multicast_agents_;
};

} // namespace dslc::sim
