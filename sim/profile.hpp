// What each memory instruction would cost on a GPU: passes through the shared banks, and global sectors.
#pragma once

#include "sim/kernel.hpp"

#include <map>

namespace dslc::sim {

/// The addresses of one access by one warp. Those of other lanes mean nothing.
struct Request {
    Mask lanes = 0;
    std::array<Address, warp_size> addresses{};
};

/// Wavefronts in shared memory, 32-byte sectors in global memory.
struct Cost {
    u64 actual = 0;
    u64 ideal = 0;
};

Cost shared_cost(const Request& request, u32 size, AccessKind kind);
Cost global_cost(const Request& request, u32 size);

/// The total for one instruction in one space.
struct AccessCost {
    u32 line = 0;
    Space space = Space::global;
    AccessKind kind = AccessKind::read;
    u32 size = 0;
    u64 requests = 0;
    Cost cost;
    /// In shared memory: the first few different requests, and each that was worse than all before it.
    /// They let a caller try other layouts.
    std::vector<Request> samples;
    u64 worst_excess = 0;
};

class Profiler {
public:
    explicit Profiler(const Kernel& kernel) : code_(kernel.code.data()) {}

    void add(const Instruction& instruction, Space space, Request request);
    /// In the order of the code.
    std::vector<AccessCost> costs() const;

private:
    const Instruction* code_;
    std::map<std::pair<Pc, Space>, AccessCost> costs_;
};

} // namespace dslc::sim
