#include "dsl/analysis/thread_use.hpp"

namespace dslc::analysis {
namespace {

bool is_about_threads(const ir::Inst& inst) {
    using ir::Special;
    if (inst.op == ir::Op::barrier) return !inst.is(ir::Barrier::block);
    if (inst.op != ir::Op::special) return ir::has_effect(inst.op, ir::effect::convergent);
    const auto which = static_cast<Special>(inst.imm);
    return which <= Special::thread_z || which == Special::lane ||
           (which >= Special::block_dim_x && which <= Special::block_dim_z);
}

} // namespace

bool tells_threads_apart(const ir::Function& function) {
    for (ir::Value value = ir::Function::first(); value != function.last(); ++value)
        if (is_about_threads(function[value])) return true;
    return false;
}

} // namespace dslc::analysis
