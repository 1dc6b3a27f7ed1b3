// The random choices of a schedule. They are the same on every machine, as <random>'s distributions are not.
#pragma once

#include "runtime/sim/ptx/basics.hpp"

namespace dslc::sim {

class Chance {
public:
    explicit Chance(u64 seed) : seed_(mix(mix(seed, 1), 0)) {}

    u32 below(u64 limit) { return static_cast<u32>((mix(mix(seed_, ++draws_), 0) >> 32) * limit >> 32); }

    /// From 1 to 2^bits, with each order of magnitude as likely as any other.
    u32 length(u32 bits) { return 1 + below(u64{2} << below(bits)); }

    Lane one_of(Mask lanes) {
        for (u32 skipped = below(count_of(lanes)); skipped > 0; --skipped) lanes &= lanes - 1;
        return first_of(lanes);
    }

private:
    u64 seed_;
    u64 draws_ = 0;
};

} // namespace dslc::sim
