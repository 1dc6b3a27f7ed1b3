// A kernel after decoding: instructions that need no further look at their text, and its variables.
#pragma once

#include "runtime/sim/ptx/basics.hpp"

#include <optional>
#include <string>
#include <vector>

namespace dslc::sim {

class Warp;
struct Instruction;

/// The index of a register, which holds 64 bits for each lane. Immediates are registers too, in a bank that
/// all warps share. A value's readers ignore the bits above its type; a predicate is bit 0.
using Register = u32;
inline constexpr Register constant_bank = 1U << 31;
inline constexpr Register no_register = 0xffffffff;

/// What the driver gives a cooperative launch, and names in %envreg1 and %envreg2.
inline constexpr Address grid_workspace = Address{0x6f} << 56;
/// Here its barriers take two of those by turns. With one, a block that is slow to leave a barrier would
/// acquire what a quick one released at the next, and their races in between would go unseen.
inline constexpr Address grid_workspace_bytes = 16;

using Pc = u32; ///< The index of an instruction.

/// Runs an instruction for some of a warp's lanes; at least one.
using Handler = void (*)(Warp&, const Instruction&, Mask);

/// The value that a read-modify-write leaves in memory.
using Combine = u64 (*)(u64 old, u64 first, u64 second, Space space);

struct MemoryOperand {
    Space space = Space::generic;
    AccessKind kind = AccessKind::read;
    AccessKind kind_if_unused = AccessKind::reduction; ///< What an update is when nothing reads its result.
    Use use = Use::none;                               ///< Of an atomic's result.
    u8 element_size = 0;
    u8 elements = 1;
    bool can_acquire = true;              ///< False for `red`, whose read no fence turns into an acquire.
    bool reaches_peers = false;           ///< Whether a shared address may be another block's.
    bool may_hold_shared_pointer = false; ///< Whether the value stored can be one.
    Register base = no_register;
    Address offset = 0;
    Address address_mask = 0; ///< A sum with a 32-bit register wraps in 32 bits.

    u32 size() const { return u32{element_size} * elements; }
};

/// What those who read the code, rather than run it, need to know of an instruction.
enum class Role : u8 {
    computation, ///< It writes no register but its first operand.
    access,
    fence,
    pause,
    branch,
    barrier, ///< For a block, or a group of its warps.
    mbarrier_wait,
    cluster_wait,
    warpgroup, ///< The four warps of a warpgroup run it together.
    other,
};

/// What those who follow values need to know of it.
enum class Operation : u8 {
    other,
    copy,
    equality,
    comparison,
    selection,
    conjunction, ///< Of predicates.
    disjunction,
    shared_pointer, ///< It makes a generic address of shared memory.
    compare_and_swap,
    exchange, ///< The lanes of a mask shuffle, vote or reduce.
};

struct Instruction {
    Handler run = nullptr;
    Role role = Role::other;
    Operation operation = Operation::other;
    u8 operand_count = 0;
    Register guard = no_register;
    bool guard_is_negated = false;
    bool leads_to_stop = false; ///< It uses the stop symbol, or branches to code that will write it.
    bool heads_loop = false;    ///< A later branch leads to it.
    bool polls = false; ///< It is the read, or the backward branch, of a loop that keeps only its last read.
    Semantics semantics;
    u32 variant = 0; ///< Its meaning is the handler's own.
    Pc target = 0;
    u32 line = 0;
    u32 list = 0; ///< If its registers are too many for `operands`: which of the kernel's lists has them.
    u32 sources =
        0; ///< Unless it is a computation: the list of what its statement reads. That of its results follows.
    std::array<Register, 6> operands{};
    MemoryOperand memory;
    Handler inner = nullptr; ///< For a handler that is a wrapper, or that first waits for other lanes.
    Combine combine = nullptr;
};

struct Variable {
    std::string name;
    Address address = 0; ///< In its space.
    u64 size = 0;
    u64 offset = 0; ///< In its segment's bytes.
};

/// The variables of one space, by address.
struct Segment {
    std::vector<Variable> variables;
    u64 size = 0;
    std::vector<std::byte> initial_bytes; ///< For constants and globals.
};

/// What a special register such as %tid.x can depend on.
struct ThreadFacts {
    Triple thread, block_size, block, grid_size, cluster_size;
    u32 warp, lane, dynamic_shared_bytes, sm_count;
};

struct SpecialRegister {
    Register where = 0;
    u32 (*value)(const ThreadFacts&) = nullptr;
    bool is_of_lane = false; ///< It differs between lanes, and then is the same in every block.
};

struct Kernel {
    std::vector<Instruction> code; ///< It ends with an exit.
    u32 register_count = 0;
    std::vector<u64> constant_registers; ///< warp_size values each.
    std::vector<SpecialRegister> special_registers;
    std::vector<std::vector<Register>> register_lists;

    Triple cluster{1, 1, 1};
    /// The registers of each thread before any setmaxnreg; 0 if the launch bounds leave that open.
    u32 registers_at_start = 0;

    Segment parameters, shared, local, constants, globals;
    Address dynamic_shared_address = shared_base;
    std::optional<Variable> stop_symbol;

    bool prints = false;
    bool asks_active_lanes = false;
    bool parts_lanes = false; ///< Each lane comes to an `activemask` alone.

    // What the code never does needs no watching.
    bool hands_over = false; ///< Whether one thread's atomic can acquire what another's releases.
    u32 narrowest_shared_store = 4, narrowest_global_store = 4; ///< In bytes, and 4 for any wider.
    bool is_asynchronous = false; ///< Whether any engine but its threads makes accesses.

    std::span<const Register> sources_of(const Instruction& instruction) const {
        if (instruction.role != Role::computation) return register_lists[instruction.sources];
        return std::span(instruction.operands).subspan(1, instruction.operand_count - 1);
    }
    std::span<const Register> results_of(const Instruction& instruction) const {
        if (instruction.role != Role::computation) return register_lists[instruction.sources + 1];
        return std::span(instruction.operands).first(1);
    }

    u32 cluster_size() const { return cluster[0] * cluster[1] * cluster[2]; }
    bool has_peers() const { return cluster_size() > 1; }
};

} // namespace dslc::sim
