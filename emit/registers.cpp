#include "emit/registers.hpp"

#include "dsl/ir/views.hpp"
#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"

#include <dslc/error.hpp>

namespace dslc::emit {
namespace {

/// What ptxas 13.0 asks for: the instruction's operands, and some to spare.
int registers_needed(const ir::Inst& inst) {
    if (inst.op == ir::Op::mma) return 28;
    if (inst.op != ir::Op::wgmma) return 0;
    const auto wgmma = inst.as<ir::view::Wgmma>();
    return static_cast<int>(wgmma.columns / 2) + (wgmma.left_in_registers ? 30 : 26);
}

} // namespace

int register_bound(const contract::Contract& contract, const ir::Function& function, const Limits& limits) {
    constexpr int most = 256, granule = 8, registers_in_quarter = 16'384, warp = 32;
    int threads = volume(function.context().block);
    if (threads == 0 && contract.min_blocks) threads = contract.max_threads.value_or(1024);
    if (threads == 0 && !contract.max_registers) threads = contract.max_threads.value_or(0);
    // ptxas ignores a number of blocks that no SM holds.
    int blocks = contract.min_blocks.value_or(1);
    if (threads * blocks > limits.threads_per_sm || blocks > limits.blocks_per_sm) blocks = 1;
    // Each quarter of an SM has its own registers, and holds whole warps.
    const int warps = std::max(1, ((threads + warp - 1) / warp * blocks + 3) / 4);
    return std::min({registers_in_quarter / (warps * warp) / granule * granule, most,
                     contract.max_registers.value_or(most)});
}

void check_register_needs(const contract::Contract& contract, const ir::Function& function,
                          const Limits& limits, const Sources& sources) {
    const int bound = register_bound(contract, function, limits);
    for (ir::Value value = ir::Function::first(); value != function.last(); ++value) {
        const ir::Inst& inst = function[value];
        if (registers_needed(inst) <= bound) continue;
        throw CompileError(Diagnostic{
            .code = to_string(Code::limit),
            .message =
                formatted("this product needs {} registers, and a thread of '{}' starts with at most {}",
                          registers_needed(inst), contract.name, bound),
            .location = sources.locate(function.context().origins[inst.origin].span),
            .notes = {{contract.location,
                       "that follows from the block's size, 'min_blocks' and 'max_registers'"}}});
    }
}

bool may_move_registers(const ir::Function& function) {
    std::int64_t most_grown = 0;
    std::int64_t most_kept = 0;
    for (ir::Value value = ir::Function::first(); value != function.last(); ++value) {
        if (function[value].op != ir::Op::set_registers) continue;
        const auto request = function.as<ir::view::SetRegisters>(value);
        std::int64_t& most = request.grows ? most_grown : most_kept;
        most = std::max(most, ir::bits_of(function[request.count]));
    }
    return most_grown == 0 || most_kept <= most_grown;
}

} // namespace dslc::emit
