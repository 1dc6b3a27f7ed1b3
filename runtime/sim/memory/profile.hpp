// What each memory instruction would cost on a GPU: passes through the shared banks, and global sectors.
#pragma once

#include "runtime/sim/code/merging.hpp"

#include <map>
#include <tuple>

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

/// The banks deliver 128 bytes at a time, so 8-byte accesses go by half-warps and 16-byte ones by quarters.
/// Twice as many lanes can load together if neighbours pair up on their addresses.
u32 lanes_per_phase(const Request& request, u32 size, AccessKind kind);
Cost shared_cost(const Request& request, u32 size, AccessKind kind);
Cost global_cost(const Request& request, u32 size);

/// The total for one instruction in one space, at one size.
struct AccessCost {
    u32 line = 0;
    Space space = Space::global;
    AccessKind kind = AccessKind::read;
    u32 size = 0; ///< Of the whole, if the instruction leads a merged access.
    u64 requests = 0;
    Cost cost;
    /// In shared memory: the first few different requests, and each that was worse than all before it.
    /// They let a caller try other layouts.
    std::vector<Request> samples;
    u64 worst_excess = 0;
    u8 union_tag = 0;
    u32 part_size = 0; ///< Of the instruction alone.
};

class Profiler {
public:
    explicit Profiler(const Kernel& kernel) : code_(kernel.code.data()), merges_(find_merges(kernel.code)) {}

    void add(const Instruction& instruction, Space space, Request request, u8 union_tag);
    /// In the order of the code.
    std::vector<AccessCost> costs() const;

private:
    const Instruction* code_;
    std::vector<Merge> merges_;
    std::map<std::tuple<Pc, Space, u32>, AccessCost> costs_;
};

} // namespace dslc::sim
