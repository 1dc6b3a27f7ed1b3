// Asynchronous copies, mbarriers, and the way to another block of the cluster.
#include "emit/body.hpp"

#include "dsl/support/format.hpp"
#include "emit/registers.hpp"

namespace dslc::emit {
namespace {

struct QueueMnemonics {
    std::string_view commit;
    std::string_view wait;
};

QueueMnemonics mnemonics_of(ir::Queue queue) {
    switch (queue) {
    case ir::Queue::copies: return {"cp.async.commit_group", "cp.async.wait_group"};
    case ir::Queue::tma_stores: return {"cp.async.bulk.commit_group", "cp.async.bulk.wait_group"};
    case ir::Queue::tma_store_reads: return {"cp.async.bulk.commit_group", "cp.async.bulk.wait_group.read"};
    case ir::Queue::wgmmas: return {"wgmma.commit_group.sync.aligned", "wgmma.wait_group.sync.aligned"};
    }
    return {};
}

} // namespace

using ir::Op;
using ir::Type;
using ir::Value;

void BodyEmitter::emit_asynchronous(Value value) {
    const ir::Inst& inst = function_[value];

    switch (inst.op) {
    case Op::copy_async: return emit_copy(value);
    case Op::tma_load: return emit_tma_load(value);
    case Op::tma_store: return emit_tma_store(value);
    case Op::commit:
    case Op::await: return emit_queue_operation(value);
    case Op::mbarrier_init: {
        const auto init = function_.as<view::MbarrierInit>(value);
        return out_.op("mbarrier.init.shared::cta.b64", address_at(init.mbarrier), use(init.arrivals));
    }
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
    const auto request = function_.as<view::SetRegisters>(value);
    wind_down_.before_register_move(use(request.count), request.grows);
    out_.op(request.grows ? "setmaxnreg.inc.sync.aligned.u32" : "setmaxnreg.dec.sync.aligned.u32",
            use(request.count));
}

void BodyEmitter::emit_copy(Value value) {
    const auto copy = function_.as<view::CopyAsync>(value);
    const Address from = address_in(value, 1);
    const Address to = address_in(value, 0);
    // Only 16 bytes can go past the L1 cache.
    out_.op(copy.bytes == 16 ? "cp.async.cg.shared.global.L2::128B" : "cp.async.ca.shared.global.L2::128B",
            to, from, Operand::i32(copy.bytes), use(copy.bytes_read));
}

void BodyEmitter::emit_tma_load(Value value) {
    const auto load = function_.as<view::TmaLoad>(value);
    const Address tile = address_at(load.tile);
    const std::vector<Operand> indices = in_registers(load.indices);
    const TensorAddress box{use(load.map), {indices}};
    const Address barrier = address_at(load.mbarrier);
    // For sm_120, ptxas makes a call into the driver of a load that may go to another block. Only PTX 8.6 has
    // the other form, and sm_90 does without it for the sake of older drivers.
    mnemonic_ =
        formatted("cp.async.bulk.tensor.{}d.shared::{}.global.mbarrier::complete_tx::bytes", indices.size(),
                  load.multicast == 0 && settings_.target.arch >= 100 ? "cta" : "cluster");
    if (load.multicast == 0) return out_.op(mnemonic_, tile, box, barrier);
    out_.op(mnemonic_ + ".multicast::cluster", tile, box, barrier,
            in_register(Operand{Type::b16, true, load.multicast}));
}

void BodyEmitter::emit_tma_store(Value value) {
    const auto store = function_.as<view::TmaStore>(value);
    const Address tile = address_at(store.tile);
    const std::vector<Operand> indices = in_registers(store.indices);
    out_.op(formatted("cp.async.bulk.tensor.{}d.global.shared::cta.bulk_group", indices.size()),
            TensorAddress{use(store.map), {indices}}, tile);
}

void BodyEmitter::emit_queue_operation(Value value) {
    const bool commits = function_[value].op == Op::commit;
    const ir::Queue queue =
        commits ? function_.as<view::Commit>(value).queue : function_.as<view::Await>(value).queue;
    if (queue == ir::Queue::wgmmas) wind_down_.gather_warpgroup();
    if (commits) return out_.op(mnemonics_of(queue).commit);
    out_.op(mnemonics_of(queue).wait, use(function_.as<view::Await>(value).groups_left));
}

void BodyEmitter::emit_arrival(Value value) {
    const auto arrival = function_.as<view::Arrive>(value);
    const Address barrier = address_at(arrival.mbarrier);
    const std::string_view order = cluster_mbarriers_.contains(arrival.array) ? ".release.cluster" : "";
    if (arrival.expected_bytes != Value::none)
        return out_.op(formatted("mbarrier.arrive.expect_tx{}.shared::cta.b64", order), "_", barrier,
                       use(arrival.expected_bytes));
    out_.op(formatted("mbarrier.arrive{}.shared::{}.b64", order,
                      arrival.scope == ir::Scope::cluster ? "cluster" : "cta"),
            "_", barrier);
}

void BodyEmitter::emit_phase_wait(Value value) {
    const auto wait = function_.as<view::WaitPhase>(value);
    const Address barrier = address_at(wait.mbarrier);
    const Operand is_over = out_.new_register(Type::pred);
    const Label again = new_label(value, "wait");
    // The hardware takes only the parity. The simulator reads the whole number here, and ptxas drops it.
    out_.directive("{");
    out_.directive(".reg .b32 %awaited_phase;");
    out_.op("mov.b32", "%awaited_phase", use(wait.phase));
    out_.label(again);
    // Another block may also signal by a multicast, which this thread may go on to read.
    const bool spans_blocks = cluster_mbarriers_.contains(wait.array) ||
                              (!cluster_mbarriers_.empty() && function_.context().touches_multicast_tiles);
    out_.op(spans_blocks ? "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64"
                         : "mbarrier.try_wait.parity.shared::cta.b64",
            is_over, barrier, use(wait.parity));
    if (wind_down_.is_active()) {
        // The thread that should arrive may have faulted.
        const Label over = new_label(value, "over");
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
    const auto peer = function_.as<view::Peer>(value);
    const Operand own = in_register(peer.address);
    out_.op(own.type == Type::i64 ? "mapa.u64" : "mapa.shared::cluster.u32", define(value), own,
            use(peer.rank));
}

void BodyEmitter::emit_tensor_map(Value value) {
    const Operand address = define(value);
    out_.op("mov.b64", address,
            parameter_symbol(contract_.parameters[function_.as<view::TensorMap>(value).parameter]));
    out_.op("cvta.param.u64", address, address);
}

} // namespace dslc::emit
