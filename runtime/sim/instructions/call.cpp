// The one function that can be called: the driver's vprintf. A call's parameters are registers.
#include "runtime/sim/code/decoder.hpp"
#include "runtime/sim/instructions/printf.hpp"
#include "runtime/sim/instructions/table.hpp"
#include "runtime/sim/machine/block.hpp"
#include "runtime/sim/machine/grid.hpp"

#include <cstring>

namespace dslc::sim {
namespace {
namespace calls {

/// Only the range is checked: what is printed takes no part in races.
u64 peek(Warp& warp, const Instruction& instruction, Lane lane, Address generic, u32 size) {
    const Space space = space_of(generic);
    const Address address = within_space(generic);
    const Area* area = warp.grid().memory().find(space, address, size);
    if (area == nullptr) {
        Party party = warp.party(lane, instruction);
        party.access = {AccessKind::read, space, address, size};
        throw Fault{FaultKind::out_of_bounds, {party}};
    }
    const std::byte* bytes = area->bytes;
    if (space == Space::shared) bytes = warp.block().shared().bytes().data() + area->offset;
    if (space == Space::local)
        bytes = warp.local_bytes() + lane * warp.grid().kernel().local.size + area->offset;
    u64 value = 0;
    std::memcpy(&value, bytes + (address - area->address), size);
    return value;
}

void print(Warp& warp, const Instruction& instruction, Mask lanes) {
    for (const Lane lane : Each(lanes)) {
        const Printed printed = print_formatted(
            [&](Address address, u32 size) { return peek(warp, instruction, lane, address, size); },
            warp.read(instruction.operands[1])[lane], warp.read(instruction.operands[2])[lane]);
        warp.grid().print(printed.text);
        warp.write(instruction.operands[0])[lane] = printed.argument_count;
    }
}

/// `call (count), vprintf, (format, arguments)`.
void decode(Decoder& decoder) {
    decoder.take("uni");
    if (decoder.operand_count() != 3 || decoder.operand(1).name != "vprintf")
        decoder.reject("the only function that it knows is vprintf");
    const auto arguments = Decoder::elements_of(decoder.operand(2));
    if (arguments.size() != 2) decoder.reject("vprintf takes 2 arguments");
    decoder.kernel().prints = true;
    decoder.emit(print, {decoder.destination(Decoder::elements_of(decoder.operand(0))[0]),
                         decoder.source(arguments[0], {}), decoder.source(arguments[1], {})});
}

} // namespace calls
} // namespace

void decode_call_parameter(Decoder& decoder) {
    const bool loads = decoder.name() == "ld";
    const ptx::Type type = decoder.take_type();
    ptx::Operand parameter = decoder.operand(loads ? 1 : 0);
    if (!decoder.take("param") || parameter.literal.bits != 0) decoder.reject();
    parameter.kind = ptx::Operand::Kind::name;
    decoder.emit_row("copy.b64", {decoder.destination(loads ? decoder.operand(0) : parameter),
                                  decoder.source(loads ? parameter : decoder.operand(1), type)});
}

void add_call_rows(InstructionTable& table) { table.add("call", calls::decode); }

} // namespace dslc::sim
