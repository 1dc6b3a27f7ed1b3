// The marks of a `parallel for`, and of calls that a team makes together.
#include "runtime/sim/instructions/team_marks.hpp"

#include "runtime/sim/machine/cluster.hpp"
#include "runtime/sim/machine/grid.hpp"

#include <charconv>

namespace dslc::sim {
namespace {

void enter_iteration(Warp& warp, const Instruction& instruction, Mask lanes) {
    if (warp.grid().is_fast()) return;
    const u64* numbers = warp.read(instruction.operands[1]);
    for (const Lane lane : Each(lanes)) warp.iterations().enter(lane, static_cast<u32>(numbers[lane]));
}

void leave_iterations(Warp& warp, const Instruction& /*instruction*/, Mask lanes) {
    warp.iterations().leave(lanes);
}

// The variant is the size of the team, or 0 for the block.
void compare_in_team(Warp& warp, const Instruction& instruction, Mask lanes) {
    if (warp.grid().is_fast()) return;
    const u64* values = warp.read(instruction.operands[1]);
    const u32 size = instruction.variant != 0 ? instruction.variant : warp.grid().threads_per_block();
    for (const Lane lane : Each(lanes)) {
        const Party party = warp.party(lane, instruction);
        if (const auto first = warp.block().teams().arrive(party, warp.thread(lane), size, values[lane]))
            throw Fault{FaultKind::team_disagrees, {party, *first}};
    }
}

void compare_in_call(Warp& warp, const Instruction& instruction, Mask lanes) {
    if (warp.grid().is_fast()) return;
    const u64* values = warp.read(instruction.operands[1]);
    const u32 size = instruction.variant != 0 ? instruction.variant : warp.grid().threads_per_block();
    for (const Lane lane : Each(lanes))
        warp.block().joint_calls().arrive(warp, lane, instruction, size, values[lane]);
}

} // namespace

bool decode_team_mark(Decoder& decoder, std::string_view marker, ptx::Type type) {
    constexpr std::string_view of_team = "%same_in_team", of_call = "%same_in_call";
    static_assert(of_team.size() == of_call.size());
    const Handler run = marker == "%iteration"        ? enter_iteration
                        : marker == "%iterations_end" ? leave_iterations
                        : marker.starts_with(of_team) ? compare_in_team
                        : marker.starts_with(of_call) ? compare_in_call
                                                      : nullptr;
    if (run == nullptr) return false;
    Instruction& instruction = decoder.emit(run, {no_register, decoder.source(1, type)});
    if (run == compare_in_team || run == compare_in_call)
        std::from_chars(marker.data() + of_team.size(), marker.data() + marker.size(), instruction.variant);
    return true;
}

} // namespace dslc::sim
