// A block's shared memory goes with its last thread. So every copy, wgmma and peer that uses it must be known
// to be done by one of the block's threads.
#pragma once

#include "runtime/sim/memory/accessor.hpp"

#include <map>
#include <tuple>

namespace dslc::sim {

class Departure {
public:
    explicit Departure(Block& block) : block_(block) {}

    void start();
    /// A thread of another block accesses the memory now. Throws Fault if this block has left.
    void note_visit(const Warp& visitor, const Party& party);
    /// One of this block's threads acts on what an atomic load finds there. So a peer's atomic store to just
    /// those bytes has landed, whatever else that peer has done.
    void note_receipt(Address address, u32 size);
    /// One of this block's agents starts work on the memory.
    void note_flight(u32 agent, const Party& party);
    /// Throws Fault if this block has left.
    void require_presence(const Party& visitor) const;
    /// The last thread exits.
    void leave();

private:
    struct Visit {
        Time time = 0;
        Party party;
    };

    /// A block, a thread or an agent, and whether it only signals an mbarrier.
    using User = std::tuple<u32, u32, bool>;

    Block& block_;
    std::map<User, Visit> last_uses_;
    std::multimap<Address, std::pair<User, Visit>> unread_stores_; ///< The atomic ones of peers.
    bool has_left_ = false;
};

} // namespace dslc::sim
