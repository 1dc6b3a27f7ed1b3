// setmaxnreg: a block's warpgroups give up registers, and wait for those that others have given up.
#pragma once

#include "runtime/sim/machine/async/warpgroup.hpp"

namespace dslc::sim {

/// All counts are of registers for each thread of a warpgroup.
class RegisterPool {
public:
    /// With a `count` of 0, every request is granted: ptxas ignores setmaxnreg in such a kernel.
    void start(u32 count, std::size_t warpgroups);
    /// Releases a gathered warpgroup once it has the new count.
    void request(Warpgroup& warpgroup, const Instruction& instruction, u32 count, bool grows);

private:
    struct Share {
        u32 count = 0, wanted = 0;
        Warpgroup* waiting = nullptr;
    };

    std::vector<Share> shares_;
    u32 spare_ = 0;
};

} // namespace dslc::sim
