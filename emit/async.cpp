// Asynchronous copies, mbarriers, and the way to another block of the cluster.
#include "emit/body.hpp"

#include "dsl/support/format.hpp"
#include "emit/registers.hpp"

namespace dslc::emit {

using ir::Op;
using ir::Type;
using ir::Value;

void BodyEmitter::emit_asynchronous(Value value) {
    const ir::Inst& inst = function_[value];
    const auto address = [&] { return address_at(value, 0); };
    switch (inst.op) {
    case Op::copy_async:
        // Only 16 bytes can go past the L1 cache.
        return out_.op(inst.imm == 16 ? "cp.async.cg.shared.global.L2::128B"
                                      : "cp.async.ca.shared.global.L2::128B",
                       address(), Address{in_register(function_.operand(value, 1))}, Operand::i32(inst.imm),
                       operand(value, 2));
    case Op::tma_load:
    case Op::tma_store: return emit_tma(value);
    case Op::commit:
    case Op::await: return emit_queue_operation(value);
    case Op::mbarrier_init: return out_.op("mbarrier.init.shared::cta.b64", address(), operand(value, 1));
    case Op::arrive: return emit_arrival(value);
    case Op::wait_phase: return emit_phase_wait(value);
    case Op::init_fence: return out_.op("fence.mbarrier_init.release.cluster");
    case Op::proxy_fence:
        return out_.op(inst.scope == ir::Scope::block ? "fence.proxy.async.shared::cta"
                                                      : "fence.proxy.async");
    default: return emit_register_move(value);
    }
}

void BodyEmitter::emit_register_move(Value value) {
    if (!moves_registers_) moves_registers_ = may_move_registers(function_);
    if (!*moves_registers_) return;
    const bool grows = function_[value].kind != 0;
    wind_down_.before_register_move(operand(value, 0), grows);
    out_.op(grows ? "setmaxnreg.inc.sync.aligned.u32" : "setmaxnreg.dec.sync.aligned.u32", operand(value, 0));
}

void BodyEmitter::emit_tma(Value value) {
    const ir::Inst& inst = function_[value];
    const bool loads = inst.op == Op::tma_load;
    const Address tile = address_at(value, 0);
    const std::vector<Operand> indices = in_registers(function_.operands(value).subspan(loads ? 3 : 2));
    const TensorAddress box{operand(value, 1), {indices}};
    mnemonic_ = formatted("cp.async.bulk.tensor.{}d", indices.size());
    if (!loads) return out_.op(mnemonic_ + ".global.shared::cta.bulk_group", box, tile);

    const Address barrier = address_at(value, 2);
    // For sm_120, ptxas makes a call into the driver of a load that may go to another block. Only PTX 8.6 has
    // the other form, and sm_90 does without it for the sake of older drivers.
    mnemonic_ += inst.imm == 0 && settings_.target.arch >= 100 ? ".shared::cta" : ".shared::cluster";
    mnemonic_ += ".global.mbarrier::complete_tx::bytes";
    if (inst.imm == 0) return out_.op(mnemonic_, tile, box, barrier);
    out_.op(mnemonic_ + ".multicast::cluster", tile, box, barrier,
            in_register(Operand{Type::b16, true, inst.imm}));
}

void BodyEmitter::emit_queue_operation(Value value) {
    constexpr std::array<std::array<std::string_view, 2>, 4> mnemonics{{
        {"cp.async.commit_group", "cp.async.wait_group"},
        {"cp.async.bulk.commit_group", "cp.async.bulk.wait_group"},
        {"", "cp.async.bulk.wait_group.read"},
        {"wgmma.commit_group.sync.aligned", "wgmma.wait_group.sync.aligned"},
    }};
    const ir::Inst& inst = function_[value];
    if (inst.is(ir::Queue::wgmmas)) wind_down_.gather_warpgroup();
    if (inst.op == Op::commit) return out_.op(mnemonics.at(inst.kind)[0]);
    out_.op(mnemonics.at(inst.kind)[1], operand(value, 0));
}

void BodyEmitter::emit_arrival(Value value) {
    const ir::Inst& inst = function_[value];
    const Address barrier = address_at(value, 0);
    const std::string_view order = cluster_mbarriers_.contains(inst.imm) ? ".release.cluster" : "";
    if (inst.operand_count > 1)
        return out_.op(formatted("mbarrier.arrive.expect_tx{}.shared::cta.b64", order), "_", barrier,
                       operand(value, 1));
    out_.op(formatted("mbarrier.arrive{}.shared::{}.b64", order,
                      inst.scope == ir::Scope::cluster ? "cluster" : "cta"),
            "_", barrier);
}

void BodyEmitter::emit_phase_wait(Value value) {
    const Address barrier = address_at(value, 0);
    const Operand is_over = out_.new_register(Type::pred);
    const std::string again = new_label(value, "wait");
    // The hardware takes only the parity. The simulator reads the whole number here, and ptxas drops it.
    out_.directive("{");
    out_.directive(".reg .b32 %awaited_phase;");
    out_.op("mov.b32", "%awaited_phase", operand(value, 2));
    out_.label(again);
    out_.op(cluster_mbarriers_.empty() ? "mbarrier.try_wait.parity.shared::cta.b64"
                                       : "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64",
            is_over, barrier, operand(value, 1));
    if (wind_down_.is_active()) {
        // The thread that should arrive may have faulted.
        const std::string over = new_label(value, "over");
        out_.op(Guard{is_over}, "bra", over);
        wind_down_.poll_in_loop();
        out_.op("bra", again);
        out_.label(over);
    } else {
        out_.op(Guard{is_over, false}, "bra", again);
    }
    out_.directive("}");
}

void BodyEmitter::emit_peer(Value value) {
    const Operand own = in_register(function_.operand(value, 0));
    out_.op(own.type == Type::i64 ? "mapa.u64" : "mapa.shared::cluster.u32", define(value), own,
            operand(value, 1));
}

void BodyEmitter::emit_tensor_map(Value value) {
    const Operand address = define(value);
    out_.op("mov.b64", address,
            parameter_symbol(contract_.parameters[static_cast<std::size_t>(function_[value].imm)]));
    out_.op("cvta.param.u64", address, address);
}

} // namespace dslc::emit
