#include "dsl/analysis/read_arrays.hpp"

namespace dslc::analysis {
namespace {

bool is_address_of(std::size_t parameter, const ir::Inst& inst) {
    if (inst.op == ir::Op::tensor_map) return inst.as<ir::view::TensorMap>().parameter == parameter;
    if (inst.op != ir::Op::parameter) return false;
    const auto part = inst.as<ir::view::Parameter>();
    return part.number == parameter && part.offset == 0; // Its strides follow.
}

/// The operand that says where an instruction stores, if it reads nothing there.
const ir::Value* destination_of(const ir::Function& function, ir::Value value) {
    const ir::Op op = function[value].op;
    if (op != ir::Op::store && op != ir::Op::tma_store) return nullptr;
    return &function.operands(value)[op == ir::Op::store ? 0 : 1];
}

} // namespace

bool may_read_through(std::size_t parameter, const ir::Function& function, const ir::LiveCode& live) {
    std::vector<char> is_derived(function.size());
    // A loop's argument comes before the value that is carried into it, so one sweep may not do.
    for (bool has_grown = true; std::exchange(has_grown, false);) {
        for (ir::Value value = ir::Function::first(); value != function.last(); ++value) {
            const ir::Inst& inst = function[value];
            if (!live[value] || is_derived[index(value)] != 0) continue;
            bool derives = is_address_of(parameter, inst);
            if (ir::is_merge(function, value))
                live.for_each_source(value,
                                     [&](ir::Value source) { derives |= is_derived[index(source)] != 0; });
            for (const ir::Value& operand : function.operands(value)) {
                if (is_derived[index(operand)] == 0 || ir::is_control(inst.op) ||
                    &operand == destination_of(function, value))
                    continue;
                if (!ir::is_pure(inst.op)) return true;
                derives = !ir::is_comparison(inst.op);
            }
            if (derives) is_derived[index(value)] = 1;
            has_grown = has_grown || derives;
        }
    }
    return false;
}

} // namespace dslc::analysis
