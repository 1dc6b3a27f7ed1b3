// The simulator's vocabulary: integers by PTX's names, lanes and their masks, and address spaces.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace dslc::sim {

static_assert(std::endian::native == std::endian::little, "device memory is read and written with memcpy");

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;
using f32 = float;
using f64 = double;

using Triple = std::array<u32, 3>; ///< x, y and z.

using Lane = u32;
using Mask = u32; ///< A set of lanes, or of a block's warps.
inline constexpr u32 warp_size = 32;
inline constexpr u32 warps_per_warpgroup = 4;
inline constexpr u32 warpgroup_size = warps_per_warpgroup * warp_size;
inline constexpr Mask all_lanes = 0xffffffff;

constexpr Mask only(Lane lane) { return Mask{1} << lane; }
constexpr bool has(Mask mask, Lane lane) { return (mask >> lane & 1) != 0; }
constexpr Lane first_of(Mask mask) { return static_cast<Lane>(std::countr_zero(mask)); }
constexpr u32 count_of(Mask mask) { return static_cast<u32>(std::popcount(mask)); }
constexpr Mask lanes_below(u32 count) { return count >= warp_size ? all_lanes : only(count) - 1; }

/// The members of a mask, lowest first: `for (Lane lane : Each(mask))`.
class Each {
public:
    explicit constexpr Each(Mask mask) : rest_(mask) {}
    constexpr Each begin() const { return *this; }
    static constexpr Each end() { return Each(0); }
    constexpr Lane operator*() const { return first_of(rest_); }
    constexpr void operator++() { rest_ &= rest_ - 1; }
    constexpr bool operator==(const Each&) const = default;

private:
    Mask rest_;
};

using Address = u64;

enum class Space : u8 { global, shared, local, constant, parameter, generic };

// A global address is its own generic one. The other spaces have windows of 4 GiB, at improbable places. Each
// block has its own for shared memory, and each thread for local memory, so a pointer tells whose it is.
inline constexpr Address window_mark = 0x35;
inline constexpr u32 window_mark_shift = 58, space_shift = 56, owner_shift = 32;
inline constexpr u32 owner_mask = (1U << (space_shift - owner_shift)) - 1;
inline constexpr u32 any_owner = 1; ///< Of an address that leads to the memory of whoever uses it.

/// What a window holds of the number of a block, or of a thread. One step to either side changes no other
/// bit.
constexpr u32 owner_numbered(u64 number) {
    constexpr u64 unround = 0x9c5a71; // Data is often a round number.
    return any_owner + 1 + static_cast<u32>((number + unround) % (owner_mask - 2));
}

constexpr Address window_of(Space space, u32 owner = any_owner) {
    if (space == Space::global) return 0;
    return window_mark << window_mark_shift | (static_cast<Address>(space) - 1) << space_shift |
           Address{owner} << owner_shift;
}

constexpr Space space_of(Address generic) {
    return generic >> window_mark_shift == window_mark ? static_cast<Space>((generic >> space_shift & 3) + 1)
                                                       : Space::global;
}
constexpr u32 owner_of(Address generic) { return generic >> owner_shift & owner_mask; }
constexpr Address within_space(Address generic) {
    return space_of(generic) == Space::global ? generic : static_cast<u32>(generic);
}

/// The address of a block's first static shared byte, as on Hopper.
inline constexpr Address shared_base = 1024;

/// A shared address means the block's own memory, unless its top byte is 1 more than a rank in the cluster.
inline constexpr u32 rank_shift = 24;
constexpr Address within_block(Address shared) { return shared & ((Address{1} << rank_shift) - 1); }
constexpr Address in_block_of_rank(Address shared, u32 rank) {
    return within_block(shared) | (Address{rank} + 1) << rank_shift;
}

/// Where a swizzle of 32, 64 or 128 bytes puts a shared address: it permutes the 16-byte pieces of each 128.
constexpr Address swizzled(Address shared, u32 swizzle_bytes) {
    return swizzle_bytes == 0 ? shared : shared ^ (shared >> 3 & (swizzle_bytes - 16));
}

enum class AccessKind : u8 {
    read,
    write,
    atomic_read,
    atomic_write,
    reduction, ///< A read-modify-write whose result nothing uses.
    update,    ///< A read-modify-write whose result is used.
};

constexpr bool is_atomic(AccessKind kind) { return kind != AccessKind::read && kind != AccessKind::write; }
constexpr bool is_load(AccessKind kind) {
    return kind == AccessKind::read || kind == AccessKind::atomic_read;
}
constexpr bool is_store(AccessKind kind) {
    return kind == AccessKind::write || kind == AccessKind::atomic_write;
}

/// What a thread can do with the result of an atomic. The more, the more it can know of who came before it.
enum class Use : u8 {
    none,
    kept,     ///< It is stored, and has no further effect.
    value,    ///< It reaches an address, or something else that takes a number.
    steering, ///< It is compared with something, and so can decide what the thread does.
};

/// What makes an access: a thread, or a unit that works on while the thread goes its way.
enum class Engine : u8 {
    thread,
    copy, ///< cp.async
    tensor_load,
    tensor_store,
    wgmma,
};

/// Whether it sees ordinary writes only after a proxy fence.
constexpr bool is_in_async_proxy(Engine engine) { return engine >= Engine::tensor_load; }

enum class Scope : u8 { block, cluster, device };

/// How an atomic or a fence orders other accesses.
struct Semantics {
    bool acquires = false;
    bool releases = false;
    Scope scope = Scope::device;
    bool is_sequential = false; ///< A seq_cst fence.
};

/// Folds a value into a running hash.
constexpr u64 mix(u64 hash, u64 value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

inline u64 mix_bytes(u64 hash, std::span<const std::byte> bytes) {
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return mix(hash, std::hash<std::string_view>()(text));
}

} // namespace dslc::sim
