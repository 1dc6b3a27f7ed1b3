// What a checked build does when a check fails. The first thread to fail fills the module's fault record, and
// every failing thread exits: `trap` would leave the whole process without a usable GPU.
#include "emit/body.hpp"

#include "support/format.hpp"

#include <cstddef>

namespace dslc::emit {
namespace {

using contract::FaultRecord;
using ir::Type;

constexpr ir::Bits barrier_ids = 16;
constexpr ir::Bits threads_in_warp = 32;
constexpr ir::Bits most_warps = 32;
constexpr ir::Bits settling_nanoseconds =
    50'000; ///< By then, a warp that saw no fault is inside its barrier.

std::string record_field(std::size_t offset) {
    return formatted("[{}+{}]", contract::fault_record_symbol, offset);
}
std::string handler_label(std::size_t site) { return formatted("$fault_{}", site); }

/// Holds if any thread has faulted.
Guard read_fault(Writer& out) {
    const Operand site = out.new_register(Type::i32);
    const Operand has_faulted = out.new_register(Type::pred);
    out.op("ld.relaxed.gpu.global.u32", site, record_field(offsetof(FaultRecord, site)));
    out.op("setp.ne.u32", has_faulted, site, "0");
    return {has_faulted};
}

Operand active_lanes(Writer& out) {
    const Operand lanes = out.new_register(Type::i32);
    out.op("activemask.b32", lanes);
    return lanes;
}

Guard whole_warp_if(Writer& out, Operand condition, Operand lanes) {
    const Operand holds = out.new_register(Type::pred);
    out.op("setp.eq.u32", holds, lanes, "0xffffffff");
    out.op("and.pred", holds, holds, condition);
    return {holds};
}

/// The threads that each group barrier counts, by its id. The GPU stops with an error, which is still better
/// than a hang, if warps wait with another number.
std::map<ir::Bits, ir::Bits> group_sizes(const ir::Function& function) {
    std::map<ir::Bits, ir::Bits> sizes;
    for (ir::Value value = ir::Function::first(); value != function.last(); ++value) {
        if (function[value].op != ir::Op::barrier || !function[value].is(ir::Barrier::group)) continue;
        const ir::Inst& id = function[function.operand(value, 0)];
        const ir::Inst& threads = function[function.operand(value, 1)];
        const ir::Bits size = threads.op == ir::Op::constant ? threads.imm : threads_in_warp;
        if (id.op == ir::Op::constant)
            sizes[id.imm] = size;
        else
            for (ir::Bits any = 1; any < barrier_ids; ++any) sizes.try_emplace(any, size);
    }
    return sizes;
}

} // namespace

void BodyEmitter::emit_check(ir::Value check) {
    checks_.push_back(check);
    out_.op(Guard{in_register(function_.operand(check, 0)), false}, "bra", handler_label(checks_.size()));
}

void BodyEmitter::emit_poll() {
    if (!has_checks_) return;
    const Guard has_faulted = read_fault(out_);
    if (has_groups_)
        out_.op(whole_warp_if(out_, has_faulted.predicate, active_lanes(out_)), "bra", "$release");
    out_.op(has_faulted, "exit");
}

void BodyEmitter::emit_group_barrier(ir::Value barrier) {
    if (has_groups_) out_.op(read_fault(out_), "bra", "$release");
    out_.op("barrier.sync", operand(barrier, 0), operand(barrier, 1));
}

/// A barrier that counts its threads would wait for ever for a warp that has left. So no thread enters one
/// after a fault, and a warp that leaves first arrives at each until those inside are free. Part of a warp
/// just exits: the rest still counts as the warp.
void BodyEmitter::emit_release() {
    const Operand word = out_.new_register(Type::i32);
    const Operand test = out_.new_register(Type::pred);
    out_.label("$release");
    out_.op("nanosleep.u32", Operand::i32(settling_nanoseconds));
    out_.op("mov.u32", word, Operand::i32(most_warps));
    out_.label("$arrive");
    for (const auto& [id, threads] : group_sizes(function_))
        out_.op("barrier.arrive", Operand::i32(id), Operand::i32(threads));
    out_.op("sub.u32", word, word, "1");
    out_.op("setp.ne.u32", test, word, "0");
    out_.op(Guard{test}, "bra", "$arrive");
    out_.op("exit");
}

void BodyEmitter::emit_fault_handlers() {
    if (checks_.empty()) return;
    const Operand site = out_.new_register(Type::i32);
    std::vector<Operand> numbers;
    for (const ir::Value check : checks_) {
        const ir::Inst& inst = function_[check];
        const ir::Site& reported = function_.context().sites[static_cast<std::size_t>(inst.imm)];
        body_.fault_sites.push_back({reported.code, reported.message, inst.origin});
        out_.label(handler_label(body_.fault_sites.size()));
        locate(check);
        out_.move(site, Operand::i32(static_cast<ir::Bits>(body_.fault_sites.size())));
        for (std::size_t number = 0; number + 1 < inst.operand_count; ++number) {
            if (number == numbers.size()) numbers.push_back(out_.new_register(Type::i64));
            const Operand held = operand(check, number + 1);
            out_.op(held.type == Type::i32 && !held.is_constant ? "cvt.s64.s32" : "mov.b64", numbers[number],
                    held);
        }
        out_.op("bra", "$fault");
    }

    const Operand word = out_.new_register(Type::i32);
    const Operand is_taken = out_.new_register(Type::pred);
    out_.set_origin(0);
    out_.label("$fault");
    const Operand lanes = has_groups_ ? active_lanes(out_) : Operand{};
    out_.op("atom.relaxed.gpu.global.cas.b32", word, record_field(offsetof(FaultRecord, site)), "0", site);
    out_.op("setp.ne.u32", is_taken, word, "0");
    if (has_groups_) out_.op(whole_warp_if(out_, is_taken, lanes), "bra", "$release");
    out_.op(Guard{is_taken}, "exit");
    for (std::size_t axis = 0; axis < 6; ++axis) {
        static_assert(offsetof(FaultRecord, thread) == offsetof(FaultRecord, block) + 12);
        out_.op("mov.u32", word, formatted("%{}.{}", axis < 3 ? "ctaid" : "tid", "xyz"[axis % 3]));
        out_.op("st.global.u32", record_field(offsetof(FaultRecord, block) + 4 * axis), word);
    }
    for (std::size_t number = 0; number < numbers.size(); ++number)
        out_.op("st.global.u64", record_field(offsetof(FaultRecord, values) + 8 * number), numbers[number]);
    out_.op("exit");
    if (has_groups_) emit_release();
}

} // namespace dslc::emit
