// Chooses the PTX for each operation. Most have a pattern in the table of operations.
#include "emit/body.hpp"

#include "dsl/contract/launch/sm_count.hpp"
#include "dsl/support/format.hpp"

#include <bit>
#include <utility>

namespace dslc::emit {
namespace {

bool is_minus_zero(Operand operand) { return operand == Operand{ir::Type::f32, true, 0x80000000}; }

} // namespace

using ir::Op;
using ir::Type;
using ir::Value;

void BodyEmitter::emit_instruction(Value value) {
    const ir::Inst& inst = function_[value];
    body_.operations.set(static_cast<std::size_t>(inst.op));
    if (inst.op == Op::multiply && ir::is_integer(inst.type)) {
        // ptxas folds a shift into the add that follows, but not a 64-bit multiply.
        const Operand factor = operand(value, 1);
        if (const auto bits = static_cast<std::uint64_t>(factor.value);
            factor.is_constant && std::has_single_bit(bits))
            return out_.op(inst.type == Type::i32 ? "shl.b32" : "shl.b64", define(value), operand(value, 0),
                           Operand::i32(std::countr_zero(bits)));
    }
    if (const std::string_view pattern = ir::info(inst.op).ptx; !pattern.empty())
        return emit_by_pattern(value, pattern);
    if (ir::is_matrix_operation(inst.op)) return emit_matrix_operation(value);
    if (ir::is_asynchronous(inst.op)) return emit_asynchronous(value);
    if (inst.space == ir::Space::registers) return emit_register_access(value);
    switch (inst.op) {
    case Op::peer: return emit_peer(value);
    case Op::tensor_map: return emit_tensor_map(value);
    case Op::parameter: return emit_parameter(value);
    case Op::special: return emit_special(value);
    case Op::symbol: return emit_symbol(value);
    case Op::local: return emit_local(value);
    // C's != is true for NaN, and PTX's `ne` is not.
    case Op::not_equal:
        return emit_by_pattern(value, ir::is_float(operand(value, 0).type) ? "setp.neu.#" : "setp.ne.#");
    case Op::select:
        // In a choice of floats between 1 and -0, ptxas 13.0 takes -0 for 0.
        mnemonic_.assign("selp.").append(is_minus_zero(operand(value, 1)) || is_minus_zero(operand(value, 2))
                                             ? "b32"
                                             : typed_suffix(inst.type, false));
        return out_.op(mnemonic_, define(value), operand(value, 1), operand(value, 2), operand(value, 0));
    case Op::extend:
    case Op::narrow:
    case Op::int_to_float:
    case Op::float_to_int:
    case Op::resize_float: return emit_conversion(value);
    case Op::pack: return out_.op("prmt.b32", define(value), operand(value, 0), operand(value, 1), "0x5410");
    case Op::lane: return emit_lane(value);
    case Op::half_to_float:
    case Op::float_to_half: return emit_half_conversion(value);
    case Op::half_add:
    case Op::half_subtract:
    case Op::half_multiply:
    case Op::half_fma: return emit_half_arithmetic(value);
    case Op::clock: return out_.op("mov.u64", define(value), "%clock64");
    case Op::print: return emit_print(value);
    case Op::assembly: return emit_assembly(value);
    case Op::to_generic:
    case Op::from_generic: return emit_space_conversion(value);
    case Op::load: return emit_load(value);
    case Op::store: return emit_store(value);
    case Op::atomic: return emit_atomic(value);
    case Op::fence: return emit_fence(inst.order, inst.scope);
    case Op::barrier: return emit_barrier(value);
    case Op::shuffle:
    case Op::vote: return emit_lane_exchange(value);
    case Op::mark: return emit_mark(value);
    case Op::check: return emit_check(value);
    case Op::poll: return wind_down_.poll_in_loop();
    default: throw InternalError(formatted("there is no PTX for '{}'", ir::info(inst.op).name));
    }
}

void BodyEmitter::emit_by_pattern(Value value, std::string_view pattern) {
    const ir::Inst& inst = function_[value];
    std::array<Operand, 3> in{};
    for (std::size_t number = 0; number < inst.operand_count; ++number)
        in.at(number) = operand(value, number);
    // ptxas refuses to divide constants by zero, where the language only faults if that is reached.
    if (in[0].is_constant && (inst.operand_count == 1 || in[1].is_constant) && inst.operand_count < 3)
        in[0] = in_register(function_.operand(value, 0));

    // No character of a pattern stands for more than four.
    constexpr std::size_t longest_pattern =
        std::ranges::max(ir::op_table, {}, [](const ir::OpInfo& row) { return row.ptx.size(); }).ptx.size();
    std::array<char, 4 * longest_pattern> letters; // NOLINT(cppcoreguidelines-pro-type-member-init)
    char* end = letters.data();
    const auto add = [&](std::string_view text) {
        for (const char c : text) *end++ = c;
    };
    for (const char c : pattern) {
        if (c == '#')
            add(typed_suffix(in[0].type, inst.has(ir::flag::is_unsigned)));
        else if (c == '@')
            add(bits_suffix(in[0].type));
        else if (c == '~')
            add(ir::is_float(inst.type) ? ".rn" : inst.op == Op::multiply ? ".lo" : "");
        else
            *end++ = c;
    }
    const std::string_view mnemonic(letters.data(), end);
    if (inst.type == Type::none)
        out_.op(mnemonic, in[0]);
    else if (inst.operand_count == 1)
        out_.op(mnemonic, define(value), in[0]);
    else if (inst.operand_count == 2)
        out_.op(mnemonic, define(value), in[0], in[1]);
    else
        out_.op(mnemonic, define(value), in[0], in[1], in[2]);
}

void BodyEmitter::emit_conversion(Value value) {
    const ir::Inst& inst = function_[value];
    const Operand from = in_register(function_.operand(value, 0));
    const bool is_unsigned =
        inst.op == Op::narrow ? dslc::is_unsigned(inst.scalar) : inst.has(ir::flag::is_unsigned);
    const bool rounds =
        inst.op == Op::int_to_float || (inst.op == Op::resize_float && inst.type == Type::f32);
    mnemonic_.assign(inst.op == Op::float_to_int ? "cvt.rzi." : rounds ? "cvt.rn." : "cvt.");
    mnemonic_.append(typed_suffix(inst.type, is_unsigned)).append(".");
    mnemonic_.append(inst.op == Op::narrow ? memory_suffix(inst.scalar)
                                           : typed_suffix(from.type, is_unsigned));
    out_.op(mnemonic_, define(value), from);
}

void BodyEmitter::emit_special(Value value) {
    constexpr std::array<std::string_view, 16> registers{
        "%tid.x",  "%tid.y",          "%tid.z",    "%ctaid.x",  "%ctaid.y",  "%ctaid.z", "%ntid.x",
        "%ntid.y", "%ntid.z",         "%nctaid.x", "%nctaid.y", "%nctaid.z", "%laneid",  "%dynamic_smem_size",
        "%nsmid",  "%cluster_ctarank"};
    const auto which = static_cast<ir::Special>(function_[value].imm);
    // %nsmid may count SMs that are switched off, so it only serves where there is no device to ask.
    if (which == ir::Special::sm_count && settings_.target.limits.sm_count > 0)
        return out_.move(define(value), Operand::i32(settings_.target.limits.sm_count));
    if (which == ir::Special::sm_count) return out_.op("mov.u32", define(value), contract::sm_count_operand);
    out_.op("mov.u32", define(value), registers.at(static_cast<std::size_t>(which)));
    if (which == ir::Special::dynamic_shared_bytes && window_shift_ != 0)
        out_.op("sub.s32", use(value), use(value), Operand::i32(window_shift_));
}

void BodyEmitter::emit_barrier(Value value) {
    constexpr std::array<std::string_view, 4> reductions{"", "bar.red.popc.u32", "bar.red.and.pred",
                                                         "bar.red.or.pred"};
    const ir::Inst& inst = function_[value];
    switch (static_cast<ir::Barrier>(inst.kind)) {
    case ir::Barrier::block:
        return wind_down_.is_active() ? wind_down_.block_barrier() : out_.op("bar.sync", "0");
    case ir::Barrier::warp:
        out_.op("bar.warp.sync", operand(value, 0));
        // The other lanes may have come by another path, with checks of its own.
        wind_down_.forget_presence();
        return wind_down_.after_lanes_met(operand(value, 0));
    case ir::Barrier::group:
    case ir::Barrier::pass: return emit_group_barrier(value);
    case ir::Barrier::cluster:
        out_.op("barrier.cluster.arrive");
        out_.op("barrier.cluster.wait");
        return wind_down_.poll();
    case ir::Barrier::count:
    case ir::Barrier::all:
    case ir::Barrier::any: {
        const Operand predicate = in_register(function_.operand(value, 0));
        out_.op(reductions.at(inst.kind), define(value), "0", predicate);
        if (wind_down_.is_active()) wind_down_.block_barrier();
    }
    }
}

/// The groups of a block may wait at different instructions, which `bar.sync` does not allow.
void BodyEmitter::emit_group_barrier(Value value) {
    // ptxas refuses a bad constant, where the language only faults if that is reached.
    Operand id = operand(value, 0);
    Operand threads = operand(value, 1);
    if (id.value < 0 || id.value > 15) id = in_register(id);
    if (threads.value <= 0 || threads.value > 1024 || threads.value % 32 != 0) threads = in_register(threads);
    const bool waits = function_[value].is(ir::Barrier::group);
    wind_down_.gather_group(id, threads, waits);
    // The barrier waits for the whole warp anyway, but what ptxas 13.0 makes of it hangs if the lanes come
    // apart.
    out_.op("bar.warp.sync", "0xffffffff");
    out_.op(waits ? "barrier.sync" : "barrier.arrive", id, threads);
}

void BodyEmitter::emit_lane_exchange(Value value) {
    constexpr std::array<std::string_view, 4> shuffles{"shfl.sync.idx.b32", "shfl.sync.up.b32",
                                                       "shfl.sync.down.b32", "shfl.sync.bfly.b32"};
    constexpr std::array<std::string_view, 3> votes{"vote.sync.ballot.b32", "vote.sync.any.pred",
                                                    "vote.sync.all.pred"};
    const ir::Inst& inst = function_[value];
    const Operand first = in_register(function_.operand(value, 0));
    // The result may take over the register of a loop's argument, and so that of the mask.
    Operand mask = operand(value, inst.operand_count - 1);
    if (wind_down_.is_active() && !mask.is_constant) {
        const Operand copy = out_.new_register(Type::i32);
        out_.move(copy, std::exchange(mask, copy));
    }
    if (inst.op == Op::vote)
        out_.op(votes.at(inst.kind), define(value), first, mask);
    else
        out_.op(shuffles.at(inst.kind), define(value), first, operand(value, 1), operand(value, 2), mask);
    wind_down_.after_lanes_met(mask);
}

/// The simulator knows these registers by name. Nothing reads them, so ptxas drops them.
void BodyEmitter::emit_mark(Value value) {
    const ir::Inst& inst = function_[value];
    if (inst.is(ir::Mark::local_ends)) {
        const auto slot = static_cast<std::size_t>(inst.imm);
        if (body_.slots.contains(slot)) emit_life_mark("%local_ends", slot);
        return;
    }
    out_.directive("{");
    out_.directive(".reg .b32 %same_in_warp;");
    out_.op("mov.b32", "%same_in_warp", operand(value, 0));
    out_.directive("}");
}

void BodyEmitter::emit_life_mark(std::string_view name, std::size_t slot) {
    out_.directive("{");
    out_.directive(formatted(".reg .b64 {};", name));
    out_.op("mov.u64", name, local_symbol(function_.context(), slot));
    out_.directive("}");
}

} // namespace dslc::emit
