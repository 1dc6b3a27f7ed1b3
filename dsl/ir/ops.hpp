// The IR's operations, and the one table that says what each may do.
#pragma once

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
inline constexpr Effects meets = signals | convergent;
} // namespace effect

/// Properties of pure operations.
enum class Trait : std::uint8_t {
    plain,
    commutes,
    costly, ///< Many machine instructions, so not to be run on a path that didn't ask for it.
};

// One row an operation: its name, effects, trait and, where a single instruction does it, the PTX. In that,
// `#` stands for the type with its sign (s32, u64, f32), `@` for the type as bits (b32, pred), and `~` for
// `.rn` on floats, which keeps ptxas from fusing. Operands follow in the comment, where they aren't obvious.
// clang-format off
#define DSLC_IR_OPS(ROW)                                                                                        \
    ROW(nop,            pinned,  plain,    "")                                                                  \
    ROW(constant,       none,    plain,    "")           /* imm: the bits */                                    \
    ROW(parameter,      none,    plain,    "")           /* imm: number << 32 | offset; kind: read-only */      \
    ROW(special,        none,    plain,    "")           /* imm: a Special */                                   \
    ROW(symbol,         none,    plain,    "")           /* imm: a shared region, or a table's number */        \
    ROW(local,          pinned,  plain,    "")           /* imm: a slot, whose life begins here */              \
    ROW(add,            none,    commutes, "add~.#")                                                            \
    ROW(subtract,       none,    plain,    "sub~.#")                                                            \
    ROW(multiply,       none,    commutes, "mul~.#")                                                            \
    ROW(multiply_high,  none,    commutes, "mul.hi.#")                                                          \
    ROW(multiply_wide,  none,    commutes, "mul.wide.#") /* two i32, giving i64 */                              \
    ROW(divide,         none,    costly,   "div~.#")                                                            \
    ROW(remainder,      none,    costly,   "rem.#")                                                             \
    ROW(ceil_divide,    none,    costly,   "")           /* the builder expands this */                         \
    ROW(negate,         none,    plain,    "neg.#")                                                             \
    ROW(abs,            none,    plain,    "abs.#")                                                             \
    ROW(min,            none,    commutes, "min.#")                                                             \
    ROW(max,            none,    commutes, "max.#")                                                             \
    ROW(bit_and,        none,    commutes, "and.@")                                                             \
    ROW(bit_or,         none,    commutes, "or.@")                                                              \
    ROW(bit_xor,        none,    commutes, "xor.@")                                                             \
    ROW(bit_not,        none,    plain,    "not.@")                                                             \
    ROW(shift_left,     none,    plain,    "shl.@")      /* the count is i32, and clamps to the width */        \
    ROW(shift_right,    none,    plain,    "shr.#")                                                             \
    ROW(count_ones,     none,    plain,    "popc.@")                                                            \
    ROW(leading_zeros,  none,    plain,    "clz.@")                                                             \
    ROW(reverse_bits,   none,    plain,    "brev.@")                                                            \
    ROW(fma,            none,    plain,    "fma.rn.#")                                                          \
    ROW(sqrt,           none,    costly,   "sqrt.rn.#")                                                         \
    ROW(floor,          none,    plain,    "cvt.rmi.#.#")                                                       \
    ROW(ceil,           none,    plain,    "cvt.rpi.#.#")                                                       \
    ROW(trunc,          none,    plain,    "cvt.rzi.#.#")                                                       \
    ROW(rint,           none,    plain,    "cvt.rni.#.#")                                                       \
    ROW(round,          none,    plain,    "")           /* halves away from zero; the builder expands this */  \
    ROW(near_exp2,      none,    plain,    "ex2.approx.f32")                                                    \
    ROW(near_exp2_ftz,  none,    plain,    "ex2.approx.ftz.f32")                                                \
    ROW(near_log2,      none,    plain,    "lg2.approx.f32")                                                    \
    ROW(near_sin,       none,    plain,    "sin.approx.f32")                                                    \
    ROW(near_cos,       none,    plain,    "cos.approx.f32")                                                    \
    ROW(near_tanh,      none,    plain,    "tanh.approx.f32")                                                   \
    ROW(near_rsqrt,     none,    plain,    "rsqrt.approx.f32")                                                  \
    ROW(near_rsqrt_ftz, none,    plain,    "rsqrt.approx.ftz.f32")                                              \
    ROW(near_rcp_ftz,   none,    plain,    "rcp.approx.ftz.f32")                                                \
    ROW(near_divide,    none,    plain,    "div.approx.f32")                                                    \
    ROW(permute_bytes,  none,    plain,    "prmt.b32")                                                          \
    ROW(dot_signed,     none,    plain,    "dp4a.s32.s32")                                                      \
    ROW(dot_unsigned,   none,    plain,    "dp4a.u32.u32")                                                      \
    ROW(half_add,       none,    commutes, "")           /* on both halves of a word, of type `scalar` */       \
    ROW(half_subtract,  none,    plain,    "")                                                                  \
    ROW(half_multiply,  none,    commutes, "")                                                                  \
    ROW(half_fma,       none,    plain,    "")                                                                  \
    ROW(pack,           none,    plain,    "")           /* the low 16 bits of two words: low, high */          \
    ROW(lane,           none,    plain,    "")           /* the `scalar` at byte imm of a word */               \
    ROW(with_sign,      none,    plain,    "copysign.#") /* sign, magnitude */                                  \
    ROW(equal,          none,    commutes, "setp.eq.#")                                                         \
    ROW(not_equal,      none,    commutes, "")                                                                  \
    ROW(less,           none,    plain,    "setp.lt.#")                                                         \
    ROW(less_equal,     none,    plain,    "setp.le.#")                                                         \
    ROW(select,         none,    plain,    "")           /* condition, if true, if false */                     \
    ROW(extend,         none,    plain,    "")           /* i32 to i64 */                                       \
    ROW(truncate,       none,    plain,    "cvt.u32.u64")                                                       \
    ROW(narrow,         none,    plain,    "")           /* an i32 to the range of `scalar`, wrapping */        \
    ROW(int_to_float,   none,    plain,    "")                                                                  \
    ROW(float_to_int,   none,    plain,    "")           /* saturates; NaN gives what the hardware gives */     \
    ROW(resize_float,   none,    plain,    "")                                                                  \
    ROW(half_to_float,  none,    plain,    "")           /* the `scalar` at byte imm of a word */               \
    ROW(float_to_half,  none,    plain,    "")           /* the low half, and perhaps the high one */           \
    ROW(float_to_tf32,  none,    plain,    "cvt.rna.tf32.f32")                                                  \
    ROW(bit_cast,       none,    plain,    "mov.@")                                                             \
    ROW(to_generic,     none,    plain,    "")           /* an address in `space` */                            \
    ROW(from_generic,   none,    plain,    "")                                                                  \
    ROW(pointer_add,    none,    plain,    "add.s64")    /* a generic address, bytes */                         \
    ROW(pointer_bits,   none,    plain,    "mov.b64")    /* a generic address, as an integer */                 \
    ROW(peer,           none,    plain,    "")           /* an address in `space`, a block's rank */            \
    ROW(tensor_map,     none,    plain,    "")           /* the generic address of parameter imm */             \
    ROW(load,           reads,   plain,    "")           /* address; imm: offset; results if lanes > 1 */       \
    ROW(store,          writes,  plain,    "")           /* address, one value a lane; imm: offset */           \
    ROW(atomic,         writes | effect::ordered, plain, "") /* address, values; imm: offset; kind: Atomic */   \
    ROW(fence,          writes | effect::ordered, plain, "")                                                    \
    ROW(barrier,        meets,   plain,    "")           /* kind: Barrier */                                    \
    ROW(shuffle,        convergent, plain, "")           /* value, lane, clamp, mask; kind: Shuffle */          \
    ROW(vote,           convergent, plain, "")           /* predicate, mask; kind: Vote */                      \
    ROW(sleep,          ordered, plain,    "nanosleep.u32")                                                     \
    ROW(clock,          ordered, plain,    "")                                                                  \
    ROW(print,          ordered, plain,    "")           /* generic addresses: the format, its values */        \
    ROW(assembly,       meets,   plain,    "")           /* imm: its text; kind: how many results follow */     \
    ROW(load_matrices,  reads | effect::convergent, plain, "") /* address; imm: whether transposed */           \
    ROW(store_matrices, meets,   plain,    "")           /* address, words; imm: likewise */                    \
    ROW(mma,            convergent, plain,    "")        /* 4 left and 2 right words of `scalar`, 4 sums */     \
    ROW(wgmma,          meets,   plain,    "")           /* sums, left, right, whether to add; imm: columns */  \
    ROW(wgmma_fence,    meets,   plain,    "")                                                                  \
    ROW(copy_async,     signals, plain,    "")           /* to, from, the bytes to read; imm: to write */       \
    ROW(tma_load,       signals, plain,    "")           /* to, map, mbarrier, indices; imm: whose, or 0 */     \
    ROW(tma_store,      signals, plain,    "")           /* from, map, indices, innermost first */              \
    ROW(commit,         signals, plain,    "")           /* kind: Queue */                                      \
    ROW(await,          signals, plain,    "")           /* how many groups may be left; kind: Queue */         \
    ROW(mbarrier_init,  signals, plain,    "")           /* address, arrivals */                                \
    ROW(arrive,         signals, plain,    "")           /* address[, bytes]; scope: whose; imm: its array */   \
    ROW(wait_phase,     signals, plain,    "")           /* address, parity, phase */                           \
    ROW(init_fence,     signals, plain,    "")           /* shows new mbarriers to the cluster */               \
    ROW(proxy_fence,    signals, plain,    "")                                                                  \
    ROW(set_registers,  meets,   plain,    "")           /* how many; kind: whether that is more */             \
    ROW(check,          faults,  plain,    "")           /* what must hold, numbers to report; imm: site */     \
    ROW(poll,           faults,  plain,    "")           /* ends the thread if another has faulted */           \
    ROW(mark,           writes,  plain,    "")           /* tells the simulator something; kind: Mark */        \
    ROW(if_then,        pinned,  plain,    "")           /* condition; link: its end; imm: its else */          \
    ROW(if_else,        pinned,  plain,    "")                                                                  \
    ROW(block,          pinned,  plain,    "")           /* link: its end */                                    \
    ROW(loop,           pinned,  plain,    "")           /* first arguments; link: end; imm: its repeat */      \
    ROW(end,            pinned,  plain,    "")           /* link: its header; imm: how many results follow */   \
    ROW(argument,       pinned,  plain,    "")           /* link: the loop; imm: its number */                  \
    ROW(result,         pinned,  plain,    "")           /* link: a header or a load; imm: its number */        \
    ROW(exit,           pinned,  plain,    "")           /* the results of the if or block in link */           \
    ROW(repeat,         pinned,  plain,    "")           /* condition, next arguments, results; link: loop */   \
    ROW(ret,            pinned,  plain,    "")
// clang-format on

enum class Op : std::uint8_t {
#define DSLC_ROW(name, effects, trait, ptx) name,
    DSLC_IR_OPS(DSLC_ROW)
#undef DSLC_ROW
};

struct OpInfo {
    std::string_view name;
    Effects effects;
    Trait trait;
    std::string_view ptx;
};

inline constexpr std::array op_table{
// NOLINTNEXTLINE(bugprone-macro-parentheses): `effects` continues a qualified name.
#define DSLC_ROW(name, effects, trait, ptx) OpInfo{#name, effect::effects, Trait::trait, ptx},
    DSLC_IR_OPS(DSLC_ROW)
#undef DSLC_ROW
};

constexpr const OpInfo& info(Op op) { return op_table[static_cast<std::size_t>(op)]; }
constexpr bool has_effect(Op op, Effects any_of) { return (info(op).effects & any_of) != 0; }

/// Whether an operation may be moved, merged with its twin or dropped when unused.
constexpr bool is_pure(Op op) { return info(op).effects == effect::none; }
constexpr bool is_comparison(Op op) { return op >= Op::equal && op <= Op::less_equal; }
constexpr bool is_access(Op op) { return op >= Op::load && op <= Op::atomic; }
/// Whether `kind` says how many results follow the instruction.
constexpr bool has_results(Op op) { return op == Op::assembly || op == Op::load_matrices || op == Op::mma; }
constexpr bool is_matrix_operation(Op op) { return op >= Op::load_matrices && op <= Op::wgmma_fence; }
constexpr bool is_asynchronous(Op op) { return op >= Op::copy_async && op <= Op::set_registers; }
constexpr bool is_header(Op op) { return op == Op::if_then || op == Op::block || op == Op::loop; }

enum class Special : std::uint8_t {
    thread_x,
    thread_y,
    thread_z,
    block_x,
    block_y,
    block_z,
    block_dim_x,
    block_dim_y,
    block_dim_z,
    grid_dim_x,
    grid_dim_y,
    grid_dim_z,
    lane,
    dynamic_shared_bytes,
    sm_count,
    cluster_rank,
};
constexpr Special along(Special x, int axis) { return static_cast<Special>(static_cast<int>(x) + axis); }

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
    increment
};
/// Operands: none; a predicate for count, all and any; id and threads for group and pass; a mask for warp.
enum class Barrier : std::uint8_t { block, count, all, any, group, warp, pass, cluster };
/// Work that a thread starts, commits in groups, and later waits for.
enum class Queue : std::uint8_t { copies, tma_stores, tma_store_reads, wgmmas };
/// That the life of slot `imm` is over; that the operand must be the same in all lanes of the warp.
enum class Mark : std::uint8_t { local_ends, same_in_warp };
enum class Shuffle : std::uint8_t { index, up, down, butterfly };
enum class Vote : std::uint8_t { ballot, any, all };
enum class Order : std::uint8_t { relaxed, acquire, release, acq_rel, seq_cst };
enum class Scope : std::uint8_t { block, cluster, device, system };

/// Bits of a wgmma's `kind`. An operand in shared memory is a descriptor, and one in registers an address.
namespace wgmma_form {
inline constexpr std::uint8_t left_in_registers = 1;
inline constexpr std::uint8_t left_by_columns = 2;
inline constexpr std::uint8_t right_by_rows = 4;
} // namespace wgmma_form

} // namespace dslc::ir
