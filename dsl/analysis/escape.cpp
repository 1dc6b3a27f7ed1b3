// Finds shared pointers that leave their block.
#include "dsl/analysis/diagnose.hpp"
#include "dsl/analysis/provenance.hpp"
#include "dsl/support/format.hpp"

namespace dslc::analysis {

std::vector<Remark> calls_leading_to(const ir::Context& context, std::uint32_t origin) {
    std::vector<Remark> notes;
    for (const ir::Origin* at = &context.origins[origin]; at->caller != 0; at = &context.origins[at->caller])
        notes.push_back({context.origins[at->caller].span,
                         formatted("in '{}', called here", context.functions[at->function])});
    return notes;
}

void report_shared_escapes(const ir::Function& function, const ir::LiveCode& live, Diagnostics& diagnostics) {
    using ir::Op;
    using ir::Space;
    if (!function.contains(Op::to_generic)) return;
    const std::vector<Provenance> provenance = find_provenance(function, live);
    for (ir::Value value = ir::Function::first(); value != function.last(); ++value) {
        const ir::Inst& inst = function[value];
        const auto leads_to = [&](std::size_t operand, Space space) {
            return provenance[index(function.operand(value, operand))].space == space;
        };
        const bool is_stored =
            inst.op == Op::store && inst.has(ir::flag::pointer) && leads_to(1, Space::shared) &&
            (inst.space == Space::global || (inst.space == Space::generic && leads_to(0, Space::global)));
        if (!is_stored && !(inst.op == Op::pointer_bits && leads_to(0, Space::shared))) continue;

        std::vector<Remark> notes = calls_leading_to(function.context(), inst.origin);
        notes.insert(notes.begin(),
                     {{},
                      is_stored ? "it means something else in every other block; store the data, or an index"
                                : "'shared_offset(p)' gives its address within the block"});
        diagnostics.error(Code::shared_escape, function.context().origins[inst.origin].span,
                          is_stored ? "this stores a pointer to shared memory in global memory"
                                    : "a pointer to shared memory can't become an integer",
                          notes);
    }
}

} // namespace dslc::analysis
