// Finds the accesses to accumulators that name no fixed register.
#include "dsl/analysis/diagnose.hpp"
#include "dsl/ir/views.hpp"

namespace dslc::analysis {

void report_indexed_accumulators(const ir::Function& function, Diagnostics& diagnostics) {
    for (ir::Value value = ir::Function::first(); value != function.last(); ++value) {
        const ir::Inst& inst = function[value];
        const auto is_constant = [&](ir::Value address) { return function[address].op == ir::Op::constant; };
        if (std::ranges::all_of(function.operands(value).first(ir::register_addresses(inst)), is_constant))
            continue;
        std::vector<Remark> notes = calls_leading_to(function.context(), inst.origin);
        notes.insert(notes.begin(),
                     {{}, "constants will do, and so will the counters of loops with constant bounds"});
        diagnostics.error(Code::type, function.context().origins[inst.origin].span,
                          "an accumulator lives in registers, so its indices must be known at compile time",
                          notes);
    }
}

} // namespace dslc::analysis
