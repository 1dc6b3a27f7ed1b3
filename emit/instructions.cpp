// Chooses the PTX for each operation. Most have a pattern in the table of operations.
#include "emit/body.hpp"

#include "dsl/contract/launch/sm_count.hpp"
#include "dsl/ir/fold.hpp"
#include "dsl/support/format.hpp"

#include <bit>

namespace dslc::emit {
namespace {

bool is_minus_zero(Operand operand) { return operand == Operand{ir::Type::f32, true, 0x80000000}; }

/// Fills in a pattern of the table of operations, for a first operand of that type.
void spell_pattern(std::string& text, std::string_view pattern, const ir::Inst& inst, ir::Type type) {
    for (const char c : pattern) {
        if (c == '#')
            text += typed_suffix(type, inst.has(ir::flag::is_unsigned));
        else if (c == '@')
            text += bits_suffix(type);
        else if (c == '~')
            text += ir::is_float(type) ? ".rn" : inst.op == ir::Op::multiply ? ".lo" : "";
        else
            text += c;
    }
}

} // namespace

using ir::Op;
using ir::Type;
using ir::Value;

void BodyEmitter::emit_instruction(Value value) {
    const ir::Inst& inst = function_[value];
    body_.operations.set(static_cast<std::size_t>(inst.op));
    if (inst.op == Op::multiply && ir::is_integer(inst.type)) {
        // ptxas folds a shift into the add that follows, but not a 64-bit multiply.
        const auto product = function_.as<view::Binary>(value);
        const Operand factor = use(product.right);
        if (const auto bits = static_cast<std::uint64_t>(factor.value);
            factor.is_constant && std::has_single_bit(bits))
            return out_.op(inst.type == Type::i32 ? "shl.b32" : "shl.b64", define(value), use(product.left),
                           Operand::i32(std::countr_zero(bits)));
    }
    if (inst.op == Op::divide && (inst.type == Type::f32 || inst.type == Type::f64)) {
        const auto division = function_.as<view::Binary>(value);
        if (const Operand top = use(division.left);
            top.is_constant && ir::float_value(inst.type, top.value) == 1)
            return out_.op(inst.type == Type::f32 ? "rcp.rn.f32" : "rcp.rn.f64", define(value),
                           in_register(use(division.right)));
    }
    if (inst.op == Op::abs && inst.type == Type::i32) {
        // ptxas 13.0 shifts before it negates in `(-abs(x) >> 2) + y`, however the negation is spelt.
        emit_by_pattern(value, ir::info(inst.op).ptx);
        return disguise(use(value));
    }
    // The video instructions take no constants.
    if (inst.op == Op::byte_distances || inst.op == Op::add_distances) {
        const std::vector<Operand> in = in_registers(function_.operands(value));
        return out_.op(ir::info(inst.op).ptx, define(value), in[0], in[1], in[2]);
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
    case Op::select: return emit_select(value);
    case Op::extend:
    case Op::narrow:
    case Op::int_to_float:
    case Op::float_to_int:
    case Op::resize_float: return emit_conversion(value);
    case Op::pack: return emit_pack(value);
    case Op::lane: return emit_lane(value);
    case Op::half_to_float:
    case Op::float_to_half: return emit_half_conversion(value);
    case Op::half_add:
    case Op::half_subtract:
    case Op::half_multiply:
    case Op::half_fma: return emit_half_arithmetic(value);
    case Op::float_to_fp8:
    case Op::halves_to_fp8:
    case Op::fp8_to_halves: return emit_fp8_conversion(value);
    case Op::add_with_carry:
    case Op::carry_out: return emit_carry_operation(value);
    case Op::active_mask: return out_.op("activemask.b32", define(value));
    case Op::prefetch:
        return out_.op(inst.has(ir::flag::skips_l1) ? "prefetch.L2" : "prefetch.L1",
                       address_at(function_.operand(value, 0)));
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
    case Op::await_launch: return emit_launch_wait(static_cast<ir::LaunchWait>(inst.kind));
    case Op::shuffle: return emit_shuffle(value);
    case Op::vote: return emit_vote(value);
    case Op::mark: return emit_mark(value);
    case Op::check: return emit_check(value);
    case Op::poll: return wind_down_.poll_in_loop();
    default: throw InternalError(formatted("there is no PTX for '{}'", ir::info(inst.op).name));
    }
}

void BodyEmitter::emit_by_pattern(Value value, std::string_view pattern) {
    const ir::Inst& inst = function_[value];
    const std::span<const Value> in = function_.operands(value);
    Operand first = use(in[0]);
    // ptxas refuses to divide constants by zero, where the language only faults if that is reached.
    if (first.is_constant && (in.size() == 1 || (in.size() == 2 && use(in[1]).is_constant)))
        first = in_register(first);

    const std::string_view mnemonic =
        mnemonics_.find({inst.op, first.type, inst.flags},
                        [&](std::string& text) { spell_pattern(text, pattern, inst, first.type); });
    if (inst.type == Type::none)
        out_.op(mnemonic, first);
    else if (in.size() == 1)
        out_.op(mnemonic, define(value), first);
    else if (in.size() == 2)
        out_.op(mnemonic, define(value), first, use(in[1]));
    else
        out_.op(mnemonic, define(value), first, use(in[1]), use(in[2]));
}

/// Leaves a register as it is, by one instruction that ptxas does not see through.
void BodyEmitter::disguise(Operand integer) {
    if (integer.type == Type::i32) return out_.op("prmt.b32", integer, integer, integer, "0x7610");
    const std::array words{out_.new_register(Type::i32), out_.new_register(Type::i32)};
    out_.op("mov.b64", List{words}, integer);
    disguise(words[0]);
    out_.op("mov.b64", integer, List{words});
}

void BodyEmitter::emit_select(Value value) {
    const auto select = function_.as<view::Select>(value);
    const Operand if_true = use(select.if_true), if_false = use(select.if_false);
    // In a choice of floats between 1 and -0, ptxas 13.0 takes -0 for 0.
    const Type type = function_[value].type;
    const std::string_view mnemonic = is_minus_zero(if_true) || is_minus_zero(if_false)
                                          ? "selp.b32"
                                          : mnemonics_.find({Op::select, type}, [&](std::string& text) {
                                                text.append("selp.").append(typed_suffix(type, false));
                                            });
    out_.op(mnemonic, define(value), if_true, if_false, use(select.condition));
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
    const ir::Special which = function_.as<view::Special>(value).which;
    // %nsmid may count SMs that are switched off, so it only serves where there is no device to ask.
    if (which == ir::Special::sm_count && settings_.target.limits.sm_count > 0)
        return out_.move(define(value), Operand::i32(settings_.target.limits.sm_count));
    if (which == ir::Special::sm_count) return out_.op("mov.u32", define(value), contract::sm_count_operand);
    out_.op("mov.u32", define(value), ir::info(which).ptx);
    if (which == ir::Special::dynamic_shared_bytes && window_shift_ != 0)
        out_.op("sub.s32", use(value), use(value), Operand::i32(window_shift_));
}

void BodyEmitter::emit_barrier(Value value) {
    const auto barrier = function_.as<view::Barrier>(value);
    const auto reduce = [&](std::string_view mnemonic) {
        const Operand predicate = in_register(barrier.predicate);
        out_.op(mnemonic, define(value), "0", predicate);
        if (wind_down_.is_active()) wind_down_.block_barrier();
    };
    switch (barrier.kind) {
    case ir::Barrier::block:
        return wind_down_.is_active() ? wind_down_.block_barrier() : out_.op("bar.sync", "0");
    case ir::Barrier::warp:
        out_.op("bar.warp.sync", use(barrier.mask));
        // The other lanes may have come by another path, with checks of its own.
        wind_down_.forget_presence();
        return wind_down_.after_lanes_met(use(barrier.mask));
    case ir::Barrier::group:
    case ir::Barrier::pass: return emit_group_barrier(value);
    case ir::Barrier::cluster:
        out_.op("barrier.cluster.arrive");
        out_.op("barrier.cluster.wait");
        return wind_down_.poll();
    case ir::Barrier::grid: return emit_grid_barrier(value);
    case ir::Barrier::count: return reduce("bar.red.popc.u32");
    case ir::Barrier::all: return reduce("bar.red.and.pred");
    case ir::Barrier::any: return reduce("bar.red.or.pred");
    }
}

/// The groups of a block may wait at different instructions, which `bar.sync` does not allow.
void BodyEmitter::emit_group_barrier(Value value) {
    const auto barrier = function_.as<view::Barrier>(value);
    // ptxas refuses a bad constant, where the language only faults if that is reached.
    Operand id = use(barrier.id);
    Operand threads = use(barrier.threads);
    if (id.value < 0 || id.value > 15) id = in_register(id);
    if (threads.value <= 0 || threads.value > 1024 || threads.value % 32 != 0) threads = in_register(threads);
    const bool waits = barrier.kind == ir::Barrier::group;
    wind_down_.gather_group(id, threads, waits);
    // The barrier waits for the whole warp anyway, but what ptxas 13.0 makes of it hangs if the lanes come
    // apart.
    out_.op("bar.warp.sync", "0xffffffff");
    out_.op(waits ? "barrier.sync" : "barrier.arrive", id, threads);
}

/// The simulator knows these registers by name. Nothing reads them, so ptxas drops them.
void BodyEmitter::emit_mark(Value value) {
    const auto mark = function_.as<view::Mark>(value);
    if (mark.kind == ir::Mark::local_ends) {
        if (body_.slots.contains(mark.slot)) emit_life_mark("%local_ends", mark.slot);
        return;
    }
    const bool is_of_call = mark.kind == ir::Mark::same_in_call;
    const bool is_of_team = is_of_call || mark.kind == ir::Mark::same_in_team;
    const std::string name = is_of_team ? formatted("%same_in_{}{}", is_of_call ? "call" : "team", mark.team)
                             : mark.kind == ir::Mark::iteration ? "%iteration"
                             : mark.kind == ir::Mark::union_tag
                                 ? (mark.slot == 0 ? "%union_tag" : "%left_union_tag")
                             : mark.kind == ir::Mark::same_in_warp ? "%same_in_warp"
                                                                   : "%iterations_end";
    out_.directive("{");
    out_.directive(formatted(".reg .b{} {};", is_of_team ? 64 : 32, name));
    out_.op(is_of_team ? "mov.b64" : "mov.b32", std::string_view(name), use(mark.value));
    out_.directive("}");
}

void BodyEmitter::emit_life_mark(std::string_view name, std::size_t slot) {
    out_.directive("{");
    out_.directive(formatted(".reg .b64 {};", name));
    out_.op("mov.u64", name, local_symbol(function_.context(), slot));
    out_.directive("}");
}

} // namespace dslc::emit
