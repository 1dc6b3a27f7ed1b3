// mov, and the conversions between a space's addresses and generic ones.
#include "runtime/sim/code/decoder.hpp"
#include "runtime/sim/instructions/lanewise.hpp"
#include "runtime/sim/instructions/team_marks.hpp"
#include "runtime/sim/machine/grid.hpp"

#include <algorithm>

namespace dslc::sim {
namespace {
namespace moves {

u64 copy(u64 value) { return value; }

/// One step of packing: puts the low `width` bits of `part` below what is packed so far.
u64 append(u64 packed, u64 part, u8 width) { return packed << width | (part & ((u64{1} << width) - 1)); }

// The instruction's variant is the space.
void to_generic(Warp& warp, const Instruction& instruction, Mask lanes) {
    const auto space = static_cast<Space>(instruction.variant);
    const u64* addresses = warp.read(instruction.operands[1]);
    u64* results = warp.write(instruction.operands[0]);
    for (const Lane lane : Each(lanes))
        results[lane] = warp.window(lane, space) + static_cast<u32>(addresses[lane]);
}

/// A pointer into another space, or into another's memory, becomes an address that is in no array.
void from_generic(Warp& warp, const Instruction& instruction, Mask lanes) {
    const auto space = static_cast<Space>(instruction.variant);
    const u64* pointers = warp.read(instruction.operands[1]);
    u64* results = warp.write(instruction.operands[0]);
    for (const Lane lane : Each(lanes)) {
        const bool is_valid = space_of(pointers[lane]) == space && warp.may_use(lane, pointers[lane]);
        results[lane] = is_valid ? within_space(pointers[lane]) : 1U << 31;
    }
}

// The variant is the number of a local variable.
void begin_life(Warp& warp, const Instruction& instruction, Mask lanes) {
    warp.lanes_past(instruction.variant) &= ~lanes;
}
void end_life(Warp& warp, const Instruction& instruction, Mask lanes) {
    warp.lanes_past(instruction.variant) |= lanes;
}

void mark_union(Warp& warp, const Instruction& instruction, Mask lanes) {
    for (const Lane lane : Each(lanes))
        warp.union_mark(lane, instruction.variant) =
            static_cast<u8>(warp.read(instruction.operands[0])[lane]);
}

bool lies_in(u64 generic, u8 space) { return space_of(generic) == static_cast<Space>(space); }

void read_clock(Warp& warp, const Instruction& instruction, Mask lanes) {
    const u64 now = warp.grid().advance_clock(1000);
    for (const Lane lane : Each(lanes)) warp.write(instruction.operands[0])[lane] = now;
}

u64 part_width(Decoder& decoder, const ptx::Operand& list, ptx::Type type) {
    if (list.elements.size() != 2 && list.elements.size() != 4) decoder.reject("a list has 2 or 4 elements");
    return 8 * type.size / list.elements.size();
}

void decode_pack(Decoder& decoder, ptx::Type type) {
    const auto& parts = decoder.operand(1).elements;
    const Register width = decoder.constant(part_width(decoder, decoder.operand(1), type));
    const Register partial = decoder.scratch();
    Register packed = decoder.source(parts.back(), type);
    for (std::size_t at = parts.size() - 1; at-- > 0; packed = partial) {
        const Register result = at == 0 ? decoder.destination(0) : partial;
        decoder.compute(row_of<append>.run, {result, packed, decoder.source(parts[at], type), width});
    }
}

void decode_unpack(Decoder& decoder, ptx::Type type) {
    const u64 width = part_width(decoder, decoder.operand(0), type);
    const Register packed = decoder.source(1, type);
    u64 shift = 0;
    for (const ptx::Operand& part : decoder.operand(0).elements) {
        decoder.emit_row("shr.b64", {decoder.destination(part), packed, decoder.constant(shift)});
        shift += width;
    }
}

void decode_life_marker(Decoder& decoder, Handler run) {
    const Kernel& kernel = decoder.kernel();
    const auto& variables = kernel.local.variables;
    const auto variable = std::ranges::find(variables, decoder.operand(1).name, &Variable::name);
    if (variable == variables.end()) decoder.reject("it must name a local variable");
    decoder.emit(run).variant = static_cast<u32>(variable - variables.begin());
}

/// A move to a register with one of these names tells the simulator what PTX has no words for. ptxas drops
/// it.
void decode_mov(Decoder& decoder) {
    const ptx::Type type = decoder.take_type();
    decoder.expect_operands(2);
    const std::string_view marker = decoder.operand(0).name;
    if (marker == "%local_begins") return decode_life_marker(decoder, begin_life);
    if (marker == "%local_ends") return decode_life_marker(decoder, end_life);
    if (decode_launch_marker(decoder, marker)) return;
    if (marker == "%union_tag" || marker == "%left_union_tag") {
        decoder.emit(mark_union, {decoder.source(1, type)}).variant = marker == "%union_tag" ? 0 : 1;
        return;
    }
    if (marker == "%same_in_warp") return emit_uniformity_check(decoder, decoder.source(1, type));
    if (decode_team_mark(decoder, marker, type)) return;
    if (decoder.operand(0).kind == ptx::Operand::Kind::list) return decode_unpack(decoder, type);
    if (decoder.operand(1).kind == ptx::Operand::Kind::list) return decode_pack(decoder, type);

    const std::string_view name = decoder.operand(1).name;
    if (name == "%clock" || name == "%clock64" || name == "%globaltimer")
        decoder.compute(read_clock, {decoder.destination(0)});
    else
        decoder.compute(common_row<copy>().run, {decoder.destination(0), decoder.source(1, type)});
}

Space take_required_space(Decoder& decoder) {
    const auto space = decoder.take_space();
    if (!space) decoder.reject();
    decoder.expect_operands(2);
    return *space;
}

void decode_cvta(Decoder& decoder) {
    const bool makes_generic = !decoder.take("to");
    const Space space = take_required_space(decoder);
    if (!decoder.take("u64")) decoder.reject();
    const Handler run = space == Space::global ? common_row<copy>().run
                        : makes_generic        ? to_generic
                                               : from_generic;
    Instruction& instruction = decoder.compute(run, {decoder.destination(0), decoder.source(1, {})});
    instruction.variant = static_cast<u32>(space);
    if (makes_generic && space == Space::shared) instruction.operation = Operation::shared_pointer;
}

void decode_isspacep(Decoder& decoder) {
    const Register space = decoder.constant(static_cast<u64>(take_required_space(decoder)));
    decoder.compute(row_of<lies_in>.run, {decoder.destination(0), decoder.source(1, {}), space});
}

} // namespace moves
} // namespace

void add_move_rows(InstructionTable& table) {
    table.add("mov", moves::decode_mov);
    table.add("cvta", moves::decode_cvta);
    table.add("isspacep", moves::decode_isspacep);
    table.add("copy", "b64", common_row<moves::copy>()); // A step of other instructions.
}

} // namespace dslc::sim
