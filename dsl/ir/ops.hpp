// The IR's operations, and the one table that says what each may do.
#pragma once

#include "dsl/support/integer_faults.hpp"

#include <array>
#include <cstdint>
#include <string_view>

namespace dslc::ir {

/// What an operation does besides giving a value. Passes ask these, and never name barriers themselves.
using Effects = std::uint8_t;
namespace effect {
inline constexpr Effects none = 0;
inline constexpr Effects reads = 1; ///< Its value depends on memory.
inline constexpr Effects writes = 2;
inline constexpr Effects ordered = 4;     ///< Other threads' writes may show after it.
inline constexpr Effects faults = 8;      ///< It may end the thread.
inline constexpr Effects convergent = 16; ///< Threads meet at it, so they must meet at one copy of it.
inline constexpr Effects pinned = 32; ///< It belongs where it stands: control flow, and what defines storage.
inline constexpr Effects signals = writes | ordered;
inline constexpr Effects gathers = reads | convergent;
inline constexpr Effects meets = signals | convergent;
} // namespace effect

/// Properties of pure operations.
enum class Trait : std::uint8_t {
    plain,
    commutes,
    costly, ///< Many machine instructions, so not to be run on a path that didn't ask for it.
};

/// What sort of operation it is. Each has one family, and a mask of several asks for any of them.
using Families = std::uint16_t;
namespace family {
inline constexpr Families leaf = 1 << 0; ///< It has no operands: a constant, an input or storage.
inline constexpr Families arithmetic = 1 << 1;
inline constexpr Families halves = 1 << 2; ///< Arithmetic on a pair of `scalar`s in a word.
inline constexpr Families comparison = 1 << 3;
inline constexpr Families choice = 1 << 4;
inline constexpr Families conversion = 1 << 5;
inline constexpr Families address = 1 << 6;
inline constexpr Families access = 1 << 7; ///< A load, store or atomic at an address.
inline constexpr Families thread = 1 << 8; ///< Synchronisation, checks and other effects of a thread.
inline constexpr Families matrix = 1 << 9;
inline constexpr Families async = 1 << 10;
inline constexpr Families header = 1 << 11;   ///< It opens a construct.
inline constexpr Families boundary = 1 << 12; ///< It closes a region.
inline constexpr Families phi = 1 << 13;      ///< A value that the instruction in `link` defines.
inline constexpr Families terminator = 1 << 14;
inline constexpr Families arrays = 1 << 15; ///< It speaks of an array, and is gone once those are flattened.
inline constexpr Families control = header | boundary | phi | terminator;
} // namespace family

// One row an operation: its name, family, effects, trait and, where a single instruction does it, the PTX. In
// that, `#` stands for the type with its sign (s32, u64, f32), `@` for the type as bits (b32, pred), and `~`
// for `.rn` on floats, which keeps ptxas from fusing. views.hpp names the operands and attributes. Nothing
// depends on the order of the rows.
// clang-format off
#define DSLC_IR_OPS(ROW)                                                                                     \
    ROW(nop,            leaf,       pinned,     plain,    "")                                                \
    ROW(constant,       leaf,       none,       plain,    "")                                                \
    ROW(parameter,      leaf,       none,       plain,    "")                                                \
    ROW(special,        leaf,       none,       plain,    "")                                                \
    ROW(symbol,         leaf,       none,       plain,    "")                                                \
    ROW(local,          leaf,       pinned,     plain,    "")                                                \
    ROW(add,            arithmetic, none,       commutes, "add~.#")                                          \
    ROW(subtract,       arithmetic, none,       plain,    "sub~.#")                                          \
    ROW(multiply,       arithmetic, none,       commutes, "mul~.#")                                          \
    ROW(multiply_high,  arithmetic, none,       commutes, "mul.hi.#")                                        \
    ROW(multiply_wide,  arithmetic, none,       commutes, "mul.wide.#") /* two i32, giving i64 */            \
    ROW(divide,         arithmetic, none,       costly,   "div~.#")                                          \
    ROW(remainder,      arithmetic, none,       costly,   "rem.#")                                           \
    ROW(ceil_divide,    arithmetic, none,       costly,   "") /* the builder expands this */                 \
    ROW(negate,         arithmetic, none,       plain,    "neg.#")                                           \
    ROW(abs,            arithmetic, none,       plain,    "abs.#")                                           \
    ROW(min,            arithmetic, none,       commutes, "min.#")                                           \
    ROW(max,            arithmetic, none,       commutes, "max.#")                                           \
    ROW(bit_and,        arithmetic, none,       commutes, "and.@")                                           \
    ROW(bit_or,         arithmetic, none,       commutes, "or.@")                                            \
    ROW(bit_xor,        arithmetic, none,       commutes, "xor.@")                                           \
    ROW(bit_not,        arithmetic, none,       plain,    "not.@")                                           \
    ROW(shift_left,     arithmetic, none,       plain,    "shl.@") /* the count clamps to the width */       \
    ROW(shift_right,    arithmetic, none,       plain,    "shr.#")                                           \
    ROW(count_ones,     arithmetic, none,       plain,    "popc.@")                                          \
    ROW(leading_zeros,  arithmetic, none,       plain,    "clz.@")                                           \
    ROW(reverse_bits,   arithmetic, none,       plain,    "brev.@")                                          \
    ROW(fma,            arithmetic, none,       plain,    "fma.rn.#")                                        \
    ROW(sqrt,           arithmetic, none,       costly,   "sqrt.rn.#")                                       \
    ROW(floor,          arithmetic, none,       plain,    "cvt.rmi.#.#")                                     \
    ROW(ceil,           arithmetic, none,       plain,    "cvt.rpi.#.#")                                     \
    ROW(trunc,          arithmetic, none,       plain,    "cvt.rzi.#.#")                                     \
    ROW(rint,           arithmetic, none,       plain,    "cvt.rni.#.#")                                     \
    ROW(round,          arithmetic, none,       plain,    "") /* halves away from zero; expanded */          \
    ROW(near_exp2,      arithmetic, none,       plain,    "ex2.approx.f32")                                  \
    ROW(near_exp2_ftz,  arithmetic, none,       plain,    "ex2.approx.ftz.f32")                              \
    ROW(near_log2,      arithmetic, none,       plain,    "lg2.approx.f32")                                  \
    ROW(near_sin,       arithmetic, none,       plain,    "sin.approx.f32")                                  \
    ROW(near_cos,       arithmetic, none,       plain,    "cos.approx.f32")                                  \
    ROW(near_tanh,      arithmetic, none,       plain,    "tanh.approx.f32")                                 \
    ROW(near_rsqrt,     arithmetic, none,       plain,    "rsqrt.approx.f32")                                \
    ROW(near_rsqrt_ftz, arithmetic, none,       plain,    "rsqrt.approx.ftz.f32")                            \
    ROW(near_rcp_ftz,   arithmetic, none,       plain,    "rcp.approx.ftz.f32")                              \
    ROW(near_divide,    arithmetic, none,       plain,    "div.approx.f32")                                  \
    ROW(permute_bytes,  arithmetic, none,       plain,    "prmt.b32")                                        \
    ROW(dot_signed,     arithmetic, none,       plain,    "dp4a.s32.s32")                                    \
    ROW(dot_unsigned,   arithmetic, none,       plain,    "dp4a.u32.u32")                                    \
    ROW(dot2_signed,    arithmetic, none,       plain,    "dp2a.lo.s32.s32")                                 \
    ROW(dot2_unsigned,  arithmetic, none,       plain,    "dp2a.lo.u32.u32")                                 \
    ROW(dot2_hi_signed, arithmetic, none,       plain,    "dp2a.hi.s32.s32")                                 \
    ROW(dot2_hi_unsigned,arithmetic, none,       plain,    "dp2a.hi.u32.u32")                                \
    ROW(byte_distances, arithmetic, none,       plain,    "vabsdiff4.u32.u32.u32") /* a, b, 0 */             \
    ROW(add_distances,  arithmetic, none,       plain,    "vabsdiff4.u32.u32.u32.add")                       \
    ROW(saturating_add, arithmetic, none,       plain,    "") /* lowering expands these two */               \
    ROW(saturating_sub, arithmetic, none,       plain,    "")                                                \
    ROW(add_with_carry, arithmetic, none,       plain,    "") /* two integers and a pred */                  \
    ROW(carry_out,      arithmetic, none,       plain,    "") /* of the same sum, as a pred */               \
    ROW(half_add,       halves,     none,       commutes, "") /* on both halves of a word */                 \
    ROW(half_subtract,  halves,     none,       plain,    "")                                                \
    ROW(half_multiply,  halves,     none,       commutes, "")                                                \
    ROW(half_fma,       halves,     none,       plain,    "")                                                \
    ROW(pack,           arithmetic, none,       plain,    "") /* the low 16 bits of two words */             \
    ROW(lane,           arithmetic, none,       plain,    "")                                                \
    ROW(with_sign,      arithmetic, none,       plain,    "copysign.#") /* sign, magnitude */                \
    ROW(equal,          comparison, none,       commutes, "setp.eq.#")                                       \
    ROW(not_equal,      comparison, none,       commutes, "")                                                \
    ROW(less,           comparison, none,       plain,    "setp.lt.#")                                       \
    ROW(less_equal,     comparison, none,       plain,    "setp.le.#")                                       \
    ROW(select,         choice,     none,       plain,    "")                                                \
    ROW(extend,         conversion, none,       plain,    "") /* i32 to i64 */                               \
    ROW(truncate,       conversion, none,       plain,    "cvt.u32.u64")                                     \
    ROW(narrow,         conversion, none,       plain,    "") /* wraps an i32 to `scalar` */                 \
    ROW(int_to_float,   conversion, none,       plain,    "")                                                \
    ROW(float_to_int,   conversion, none,       plain,    "") /* saturates */                                \
    ROW(resize_float,   conversion, none,       plain,    "")                                                \
    ROW(half_to_float,  conversion, none,       plain,    "")                                                \
    ROW(float_to_half,  conversion, none,       plain,    "") /* the low half[, the high one] */             \
    ROW(float_to_fp8,   conversion, none,       plain,    "") /* the low byte[, the next] */                 \
    ROW(halves_to_fp8,  conversion, none,       plain,    "") /* two f16, giving two bytes */                \
    ROW(fp8_to_halves,  conversion, none,       plain,    "") /* two bytes, giving two f16 */                \
    ROW(float_to_tf32,  conversion, none,       plain,    "cvt.rna.tf32.f32")                                \
    ROW(bit_cast,       conversion, none,       plain,    "mov.@")                                           \
    ROW(to_generic,     address,    none,       plain,    "") /* an address in `space` */                    \
    ROW(from_generic,   address,    none,       plain,    "")                                                \
    ROW(pointer_add,    address,    none,       plain,    "add.s64") /* a generic address, bytes */          \
    ROW(pointer_bits,   address,    none,       plain,    "mov.b64") /* a generic address as an integer */   \
    ROW(peer,           address,    none,       plain,    "")                                                \
    ROW(tensor_map,     address,    none,       plain,    "")                                                \
    ROW(array,          arrays,     pinned,     plain,    "")                                                \
    ROW(array_room,     arrays,     pinned,     plain,    "")                                                \
    ROW(element,        arrays,     pinned,     plain,    "")                                                \
    ROW(check_pointer,  arrays,     faults,     plain,    "")                                                \
    ROW(load,           access,     reads,      plain,    "")                                                \
    ROW(store,          access,     writes,     plain,    "")                                                \
    ROW(atomic,         access,     signals,    plain,    "")                                                \
    ROW(fence,          thread,     signals,    plain,    "")                                                \
    ROW(barrier,        thread,     meets,      plain,    "")                                                \
    ROW(await_launch,   thread,     signals,    plain,    "") /* the one before this in its stream */        \
    ROW(shuffle,        thread,     convergent, plain,    "")                                                \
    ROW(vote,           thread,     convergent, plain,    "")                                                \
    ROW(active_mask,    thread,     convergent, plain,    "")                                                \
    ROW(prefetch,       thread,     reads,      plain,    "") /* a generic address; it is `kept` */          \
    ROW(sleep,          thread,     ordered,    plain,    "nanosleep.u32")                                   \
    ROW(clock,          thread,     ordered,    plain,    "")                                                \
    ROW(print,          thread,     ordered,    plain,    "")                                                \
    ROW(assembly,       thread,     meets,      plain,    "")                                                \
    ROW(load_matrices,  matrix,     gathers,    plain,    "")                                                \
    ROW(store_matrices, matrix,     meets,      plain,    "")                                                \
    ROW(mma,            matrix,     convergent, plain,    "")                                                \
    ROW(wgmma,          matrix,     meets,      plain,    "")                                                \
    ROW(wgmma_fence,    matrix,     meets,      plain,    "")                                                \
    ROW(copy_async,     async,      signals,    plain,    "")                                                \
    ROW(tma_load,       async,      signals,    plain,    "")                                                \
    ROW(tma_store,      async,      signals,    plain,    "")                                                \
    ROW(commit,         async,      signals,    plain,    "")                                                \
    ROW(await,          async,      signals,    plain,    "")                                                \
    ROW(mbarrier_init,  async,      signals,    plain,    "")                                                \
    ROW(arrive,         async,      signals,    plain,    "")                                                \
    ROW(wait_phase,     async,      signals,    plain,    "")                                                \
    ROW(init_fence,     async,      signals,    plain,    "") /* shows new mbarriers to the cluster */       \
    ROW(proxy_fence,    async,      signals,    plain,    "")                                                \
    ROW(set_registers,  async,      meets,      plain,    "")                                                \
    ROW(check,          thread,     faults,     plain,    "")                                                \
    ROW(poll,           thread,     faults,     plain,    "") /* ends the thread if another has faulted */   \
    ROW(mark,           thread,     writes,     plain,    "")                                                \
    ROW(if_then,        header,     pinned,     plain,    "")                                                \
    ROW(if_else,        boundary,   pinned,     plain,    "")                                                \
    ROW(block,          header,     pinned,     plain,    "")                                                \
    ROW(loop,           header,     pinned,     plain,    "")                                                \
    ROW(end,            boundary,   pinned,     plain,    "")                                                \
    ROW(argument,       phi,        pinned,     plain,    "")                                                \
    ROW(result,         phi,        pinned,     plain,    "")                                                \
    ROW(exit,           terminator, pinned,     plain,    "")                                                \
    ROW(repeat,         terminator, pinned,     plain,    "")                                                \
    ROW(ret,            terminator, pinned,     plain,    "")
// clang-format on

enum class Op : std::uint8_t {
#define DSLC_ROW(name, sort, effects, trait, ptx) name,
    DSLC_IR_OPS(DSLC_ROW)
#undef DSLC_ROW
};

struct OpInfo {
    std::string_view name;
    Trait trait;
    std::string_view ptx;
};

inline constexpr std::array op_table{
#define DSLC_ROW(name, sort, effects, trait, ptx) OpInfo{#name, Trait::trait, ptx},
    DSLC_IR_OPS(DSLC_ROW)
#undef DSLC_ROW
};

/// The two columns that passes ask of every instruction, packed so that asking is a single load.
struct OpClass {
    Families family;
    Effects effects;
};

inline constexpr std::array op_classes{
// NOLINTNEXTLINE(bugprone-macro-parentheses): `sort` and `effects` continue qualified names.
#define DSLC_ROW(name, sort, effects, trait, ptx) OpClass{family::sort, effect::effects},
    DSLC_IR_OPS(DSLC_ROW)
#undef DSLC_ROW
};

constexpr const OpInfo& info(Op op) { return op_table[static_cast<std::size_t>(op)]; }
constexpr const OpClass& op_class(Op op) { return op_classes[static_cast<std::size_t>(op)]; }
constexpr bool has_effect(Op op, Effects any_of) { return (op_class(op).effects & any_of) != 0; }
constexpr bool is_in(Op op, Families any_of) { return (op_class(op).family & any_of) != 0; }

/// Whether an operation may be moved, merged with its twin or dropped when unused.
constexpr bool is_pure(Op op) { return op_class(op).effects == effect::none; }
constexpr bool is_comparison(Op op) { return is_in(op, family::comparison); }
constexpr bool is_equality(Op op) { return op == Op::equal || op == Op::not_equal; }
/// Add, subtract and multiply: the low bits of the result depend only on the low bits of the operands.
constexpr bool is_ring_operation(Op op) { return op == Op::add || op == Op::subtract || op == Op::multiply; }
constexpr bool is_half_arithmetic(Op op) { return is_in(op, family::halves); }
constexpr bool is_access(Op op) { return is_in(op, family::access); }
/// Whether view::Several describes the instruction.
constexpr bool has_results(Op op) { return op == Op::assembly || op == Op::load_matrices || op == Op::mma; }
constexpr bool is_matrix_operation(Op op) { return is_in(op, family::matrix); }
constexpr bool is_asynchronous(Op op) { return is_in(op, family::async); }
/// Whether it is part of the structure: a header, `if_else`, `end`, an argument, a result or a terminator.
constexpr bool is_control(Op op) { return is_in(op, family::control); }
constexpr bool is_header(Op op) { return is_in(op, family::header); }
constexpr bool is_phi(Op op) { return is_in(op, family::phi); }
constexpr bool is_terminator(Op op) { return is_in(op, family::terminator); }

/// Which of the rules of integer faults applies to an operation.
constexpr Hazard hazard_of(Op op) {
    switch (op) {
    case Op::add: return Hazard::sum;
    case Op::subtract: return Hazard::difference;
    case Op::multiply: return Hazard::product;
    case Op::negate:
    case Op::abs: return Hazard::negation;
    case Op::divide:
    case Op::remainder:
    case Op::ceil_divide: return Hazard::division;
    case Op::shift_left:
    case Op::shift_right: return Hazard::shift;
    default: return Hazard::none;
    }
}

/// What a special register tells.
enum class Quantity : std::uint8_t { thread_index, block_index, block_size, grid_size, other };

// One row a special register: its name, quantity, axis and name in PTX.
// clang-format off
#define DSLC_IR_SPECIALS(ROW)                                          \
    ROW(thread_x,             thread_index, 0, "%tid.x")               \
    ROW(thread_y,             thread_index, 1, "%tid.y")               \
    ROW(thread_z,             thread_index, 2, "%tid.z")               \
    ROW(block_x,              block_index,  0, "%ctaid.x")             \
    ROW(block_y,              block_index,  1, "%ctaid.y")             \
    ROW(block_z,              block_index,  2, "%ctaid.z")             \
    ROW(block_dim_x,          block_size,   0, "%ntid.x")              \
    ROW(block_dim_y,          block_size,   1, "%ntid.y")              \
    ROW(block_dim_z,          block_size,   2, "%ntid.z")              \
    ROW(grid_dim_x,           grid_size,    0, "%nctaid.x")            \
    ROW(grid_dim_y,           grid_size,    1, "%nctaid.y")            \
    ROW(grid_dim_z,           grid_size,    2, "%nctaid.z")            \
    ROW(lane,                 other,        0, "%laneid")              \
    ROW(dynamic_shared_bytes, other,        0, "%dynamic_smem_size")   \
    ROW(sm_count,             other,        0, "%nsmid")               \
    ROW(resident_blocks,      other,        0, "") /* the host's */    \
    ROW(cluster_rank,         other,        0, "%cluster_ctarank")
// clang-format on

enum class Special : std::uint8_t {
#define DSLC_ROW(name, quantity, axis, ptx) name,
    DSLC_IR_SPECIALS(DSLC_ROW)
#undef DSLC_ROW
};

struct SpecialInfo {
    std::string_view name;
    Quantity quantity;
    std::size_t axis;
    std::string_view ptx;
};

inline constexpr std::array special_table{
#define DSLC_ROW(name, quantity, axis, ptx) SpecialInfo{#name, Quantity::quantity, axis, ptx},
    DSLC_IR_SPECIALS(DSLC_ROW)
#undef DSLC_ROW
};

constexpr const SpecialInfo& info(Special which) { return special_table[static_cast<std::size_t>(which)]; }

/// The register of the same quantity for another axis.
constexpr Special along(Special x, int axis) {
    for (std::size_t row = 0; row < special_table.size(); ++row)
        if (special_table[row].quantity == info(x).quantity &&
            static_cast<int>(special_table[row].axis) == axis)
            return info(x).quantity == Quantity::other ? x : static_cast<Special>(row);
    return x;
}

constexpr bool differs_between_threads(Special which) {
    return info(which).quantity == Quantity::thread_index || which == Special::lane;
}

enum class Atomic : std::uint8_t {
    load,
    store,
    add,
    min,
    max,
    bit_and,
    bit_or,
    bit_xor,
    exchange,
    compare_exchange,
    increment,
    add_f16_pair, ///< On both halves of a u32.
    add_bf16_pair
};
constexpr bool is_load_or_store(Atomic kind) { return kind == Atomic::load || kind == Atomic::store; }
constexpr bool is_min_or_max(Atomic kind) { return kind == Atomic::min || kind == Atomic::max; }
constexpr bool is_bitwise(Atomic kind) {
    return kind == Atomic::bit_and || kind == Atomic::bit_or || kind == Atomic::bit_xor;
}

/// Whether the launch behind may start once the wait for the one ahead is over.
enum class LaunchWait : std::uint8_t { starts_next, plain };

/// `count`, `all` and `any` also reduce a predicate over the block. `pass` arrives at a group's barrier and
/// does not wait.
enum class Barrier : std::uint8_t { block, count, all, any, group, warp, pass, cluster, grid };
constexpr bool is_reduction(Barrier kind) {
    return kind == Barrier::count || kind == Barrier::all || kind == Barrier::any;
}
constexpr bool is_block_wide(Barrier kind) {
    return kind == Barrier::block || kind == Barrier::grid || is_reduction(kind);
}
constexpr bool is_counted(Barrier kind) { return kind == Barrier::group || kind == Barrier::pass; }

/// Work that a thread starts, commits in groups, and later waits for.
enum class Queue : std::uint8_t { copies, tma_stores, tma_store_reads, wgmmas };
enum class Mark : std::uint8_t {
    local_ends,   ///< The life of a slot is over.
    same_in_warp, ///< The operand must be the same in all lanes of the warp.
    union_tag, ///< Which array of a union the next access is to; with slot 1, the next wgmma's left factor.
    same_in_call, ///< The whole team makes this call with the same operand, and nobody waits for another.
    // Of a `parallel for`.
    same_in_team, ///< The whole team comes here, with the same operand.
    iteration,    ///< What follows belongs to the iteration with this number.
    iterations_end,
    // These two give a value, and stand only in code for a proof.
    shared_counter, ///< Its operand: the counter of a loop whose trips the team shares out.
    team_result,    ///< Anything that the whole team has.
};
enum class Shuffle : std::uint8_t { index, up, down, butterfly };
/// The first three take a predicate, `match` an integer, and the others combine the lanes' i32s.
enum class Vote : std::uint8_t {
    ballot,
    any,
    all,
    match,
    add,
    min,
    max,
    unsigned_min,
    unsigned_max,
    bit_and,
    bit_or,
    bit_xor
};
constexpr bool is_reduction(Vote kind) { return kind > Vote::match; }
enum class Order : std::uint8_t { relaxed, acquire, release, acq_rel, seq_cst };
enum class Scope : std::uint8_t { block, cluster, device, system };

/// Bits of a wgmma's `kind`. An operand in shared memory is a descriptor, and one in registers an address.
namespace wgmma_form {
inline constexpr std::uint8_t left_in_registers = 1;
inline constexpr std::uint8_t left_by_columns = 2;
inline constexpr std::uint8_t right_by_rows = 4;
inline constexpr std::uint8_t is_mixed = 8;
} // namespace wgmma_form

} // namespace dslc::ir
