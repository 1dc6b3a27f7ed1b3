// The checks of a `parallel for` that the race detector can't make: that the iterations which fall to one
// thread are independent too, and that a team agrees on what it shares out. Marks in the code say where those
// are.
#pragma once

#include "runtime/sim/machine/fault.hpp"

#include <map>
#include <unordered_map>

namespace dslc::sim {

/// What each lane of a warp has touched in its iterations of the present loop.
class Iterations {
public:
    struct Use {
        Space space;
        Address address;
        u32 size;
        AccessKind kind;
        u32 line;
        const std::byte* old;
        const std::byte* value; ///< Null if it only reads.
        /// A bit for each byte that a copy fills, or that is taken from another member of a union. Those
        /// conflict with any access, whatever their values.
        u32 seized;
    };
    /// An earlier access of another iteration.
    struct Dependence {
        Address byte;
        AccessKind kind;
        u32 line;
    };

    bool is_inside(Lane lane) const { return has(inside_, lane); }
    bool has_any() const { return inside_ != 0; }
    void enter(Lane lane, u32 iteration);
    void leave(Mask lanes);
    std::optional<Dependence> note(Lane lane, const Use& use);

private:
    /// An access by a later iteration that conflicts with none of the first one's can only be of the same
    /// kind as those, so it needs no owner of its own.
    struct Byte {
        u32 owner = 0; ///< The first iteration to touch it.
        u8 by_owner = 0;
        u8 by_others = 0;
    };
    struct Word {
        std::array<Byte, 4> bytes;
        std::array<u32, 3> lines; ///< Of the last access in each manner.
    };
    struct OfLane {
        u32 iteration = 0;
        std::unordered_map<u64, Word> words;
    };

    Mask inside_ = 0;
    std::vector<OfLane> lanes_;
};

/// Compares the value that each thread of a team brings to a loop with that of the first to come.
class TeamAgreement {
public:
    void start() { arrivals_.clear(); }
    /// Gives the first thread of the team, if this one differs from it.
    std::optional<Party> arrive(const Party& party, u32 thread, u32 team_size, u64 value);

private:
    struct Arrivals {
        Party first;
        u64 value = 0;
        u32 count = 0;
    };

    std::map<std::pair<u32, u32>, Arrivals> arrivals_; ///< By the size and the number of the team.
};

} // namespace dslc::sim
