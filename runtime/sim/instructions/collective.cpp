// Operations that the lanes of a warp do together. Each first waits, in Warp::meet, for the lanes of its
// mask. They may wait at different instructions, so every lane's operands come from its own.
#include "runtime/sim/code/decoder.hpp"
#include "runtime/sim/instructions/lanewise.hpp"
#include "runtime/sim/machine/cluster.hpp"
#include "runtime/sim/machine/grid.hpp"

#include <algorithm>
#include <functional>

namespace dslc::sim {
namespace {
namespace collective {

// The places of the operands. Warp::meet reads the first.
enum Slot : u8 { mask_slot, result_slot, value_slot, lane_slot, limits_slot, predicate_slot };

u64 operand_of(Warp& warp, Lane lane, Slot slot) {
    return warp.read(warp.waiting_at(lane).operands[slot])[lane];
}

void set_operand(Warp& warp, Lane lane, Slot slot, u64 value) {
    warp.write(warp.waiting_at(lane).operands[slot])[lane] = value;
}

using Origin = UndefinedValues::Origin;

Origin origin_of(Warp& warp, Lane lane, Slot slot) {
    return warp.undefined().of(warp.waiting_at(lane).operands[slot], lane);
}

/// For an operation in which every lane's result depends on the values of all.
template <Handler complete>
void combine(Warp& warp, const Instruction& instruction, Mask lanes) {
    complete(warp, instruction, lanes);
    if (warp.undefined().is_empty()) return;
    Origin origin;
    for (const Lane lane : Each(lanes))
        if (!origin) origin = origin_of(warp, lane, value_slot);
    for (const Lane lane : Each(lanes))
        warp.undefined().set(warp.waiting_at(lane).operands[result_slot], lane, origin);
}

void broadcast(Warp& warp, Mask lanes, u64 result) {
    for (const Lane lane : Each(lanes)) set_operand(warp, lane, result_slot, result);
}

void meet(Warp& warp, const Instruction& instruction, Mask lanes) { warp.meet(instruction, lanes); }

void synchronize(Warp& warp, const Instruction&, Mask lanes) {
    warp.block().ordering().synchronize(warp.index(), lanes);
}

enum class Shuffle : u8 { up, down, butterfly, index };

constexpr s32 no_source = -1;

/// The formula of the PTX ISA. Gives `no_source` for a lane out of range.
s32 source_lane(Shuffle mode, s32 lane, s32 operand, s32 limits) {
    const s32 step = operand & 31, segment = limits >> 8 & 31;
    const s32 bound = (lane & segment) | (limits & 31 & ~segment);
    const s32 source = mode == Shuffle::up          ? lane - step
                       : mode == Shuffle::down      ? lane + step
                       : mode == Shuffle::butterfly ? lane ^ step
                                                    : (lane & segment) | (step & ~segment);
    const bool is_in_range = mode == Shuffle::up ? source >= bound : source <= bound;
    return is_in_range ? source : no_source;
}

using Sources = std::array<Lane, warp_size>;

/// `strays` are the lanes whose source has no part in the shuffle.
void follow_undefined(Warp& warp, Mask lanes, Mask strays, const Sources& sources) {
    std::array<Origin, warp_size> origins;
    for (const Lane lane : Each(lanes)) {
        const Lane source = sources[lane];
        const auto mask = static_cast<Mask>(operand_of(warp, lane, mask_slot));
        const FaultKind kind = !has(warp.present(), source) ? FaultKind::source_absent
                               : !has(mask, source)         ? FaultKind::source_outside_mask
                                                            : FaultKind::source_exited;
        origins[lane] = has(strays, lane) ? Origin{&warp.waiting_at(lane), kind, lane, source, mask}
                                          : origin_of(warp, source, value_slot);
        for (const Slot slot : {lane_slot, limits_slot})
            if (!origins[lane]) origins[lane] = origin_of(warp, lane, slot);
    }
    for (const Lane lane : Each(lanes))
        warp.undefined().set(warp.waiting_at(lane).operands[result_slot], lane, origins[lane]);
}

/// A width that is computed at run time stands in the operand as 32 less it, from bit 8 up.
void check_width(Warp& warp, Lane lane, s32 limits) {
    const Instruction& instruction = warp.waiting_at(lane);
    const auto width = static_cast<u32>(static_cast<s32>(warp_size) - (limits >> 8));
    if ((instruction.operands[limits_slot] & constant_bank) == 0 &&
        (width > warp_size || !std::has_single_bit(width)))
        warp.block().cluster().report({FaultKind::bad_shuffle_width, {warp.party(lane, instruction)}, width});
}

template <Shuffle mode>
void shuffle(Warp& warp, const Instruction&, Mask lanes) {
    std::array<u64, warp_size> values{};
    Sources sources{};
    Mask strays = 0;
    for (const Lane lane : Each(lanes)) values[lane] = operand_of(warp, lane, value_slot);
    for (const Lane lane : Each(lanes)) {
        const auto limits = from_bits<s32>(operand_of(warp, lane, limits_slot));
        check_width(warp, lane, limits);
        const s32 source = source_lane(mode, static_cast<s32>(lane),
                                       from_bits<s32>(operand_of(warp, lane, lane_slot)), limits);
        sources[lane] = source == no_source ? lane : static_cast<Lane>(source);
        strays |= has(lanes, sources[lane]) ? 0 : only(lane);
        set_operand(warp, lane, result_slot, values[sources[lane]]);
        set_operand(warp, lane, predicate_slot, source != no_source ? 1 : 0);
    }
    if (strays != 0 || !warp.undefined().is_empty()) follow_undefined(warp, lanes, strays, sources);
}

/// The usual shuffle needs no meeting: the whole warp is here, with a full mask and a constant width.
template <Shuffle mode>
DSLC_WIDE void shuffle_whole_warp(Warp& warp, const Instruction& instruction) {
    const auto& operands = instruction.operands;
    const u64 *values = warp.read(operands[value_slot]), *steps = warp.read(operands[lane_slot]);
    const auto limits = from_bits<s32>(warp.read(operands[limits_slot])[0]);
    std::array<s32, warp_size> sources;
    for (Lane lane = 0; lane < warp_size; ++lane)
        sources[lane] = source_lane(mode, static_cast<s32>(lane), from_bits<s32>(steps[lane]), limits);
    std::array<u64, warp_size> taken;
    for (Lane lane = 0; lane < warp_size; ++lane)
        taken[lane] = values[sources[lane] == no_source ? lane : static_cast<Lane>(sources[lane])];
    std::ranges::copy(taken, warp.write(operands[result_slot]));
    u64* is_in_range = warp.write(operands[predicate_slot]);
    for (Lane lane = 0; lane < warp_size; ++lane) is_in_range[lane] = sources[lane] != no_source ? 1 : 0;
}

template <Shuffle mode>
void start_shuffle(Warp& warp, const Instruction& instruction, Mask lanes) {
    if (!warp.is_whole_meeting(instruction, lanes) ||
        (instruction.operands[limits_slot] & constant_bank) == 0 || !warp.undefined().is_empty() ||
        !has_wide_vectors())
        return warp.meet(instruction, lanes);
    shuffle_whole_warp<mode>(warp, instruction);
    warp.block().ordering().converge(warp.index(), 1, lanes);
}

Mask votes_of(Warp& warp, Mask lanes) {
    Mask votes = 0;
    for (const Lane lane : Each(lanes))
        if (from_bits<bool>(operand_of(warp, lane, value_slot))) votes |= only(lane);
    return votes;
}

u32 ballot(Mask votes, Mask) { return votes; }
u32 all_agree(Mask votes, Mask lanes) { return votes == lanes ? 1 : 0; }
u32 any_agrees(Mask votes, Mask) { return votes != 0 ? 1 : 0; }
u32 unanimous(Mask votes, Mask lanes) { return votes == 0 || votes == lanes ? 1 : 0; }

template <u32 (*verdict)(Mask, Mask)>
void vote(Warp& warp, const Instruction&, Mask lanes) {
    broadcast(warp, lanes, verdict(votes_of(warp, lanes), lanes));
}

template <class T>
void match(Warp& warp, const Instruction&, Mask lanes) {
    std::array<T, warp_size> values{};
    for (const Lane lane : Each(lanes)) values[lane] = from_bits<T>(operand_of(warp, lane, value_slot));
    for (const Lane lane : Each(lanes)) {
        Mask alike = 0;
        for (const Lane other : Each(lanes)) alike |= values[other] == values[lane] ? only(other) : 0;
        set_operand(warp, lane, result_slot, alike);
    }
}

template <class T>
void match_all(Warp& warp, const Instruction&, Mask lanes) {
    const T first = from_bits<T>(operand_of(warp, first_of(lanes), value_slot));
    bool agree = true;
    for (const Lane lane : Each(lanes)) agree &= from_bits<T>(operand_of(warp, lane, value_slot)) == first;
    broadcast(warp, lanes, agree ? lanes : 0);
    for (const Lane lane : Each(lanes)) set_operand(warp, lane, predicate_slot, agree ? 1 : 0);
}

template <class T, class Operation>
void reduce(Warp& warp, const Instruction&, Mask lanes) {
    T total = from_bits<T>(operand_of(warp, first_of(lanes), value_slot));
    for (const Lane lane : Each(lanes & (lanes - 1)))
        total = Operation()(total, from_bits<T>(operand_of(warp, lane, value_slot)));
    broadcast(warp, lanes, to_bits(total));
}

void elect(Warp& warp, const Instruction&, Mask lanes) {
    broadcast(warp, lanes, first_of(lanes));
    for (const Lane lane : Each(lanes))
        set_operand(warp, lane, predicate_slot, lane == first_of(lanes) ? 1 : 0);
}

using Least = decltype([](auto a, auto b) { return std::min(a, b); });
using Greatest = decltype([](auto a, auto b) { return std::max(a, b); });

struct Row {
    std::string_view opcode; ///< Without `.sync`.
    Handler complete;
    std::size_t sources; ///< Between the result and the mask.
    Handler start = meet;
};

constexpr auto rows = std::to_array<Row>({
    {"shfl.up.b32", shuffle<Shuffle::up>, 3, start_shuffle<Shuffle::up>},
    {"shfl.down.b32", shuffle<Shuffle::down>, 3, start_shuffle<Shuffle::down>},
    {"shfl.bfly.b32", shuffle<Shuffle::butterfly>, 3, start_shuffle<Shuffle::butterfly>},
    {"shfl.idx.b32", shuffle<Shuffle::index>, 3, start_shuffle<Shuffle::index>},
    {"vote.ballot.b32", combine<vote<ballot>>, 1},
    {"vote.all.pred", combine<vote<all_agree>>, 1},
    {"vote.any.pred", combine<vote<any_agrees>>, 1},
    {"vote.uni.pred", combine<vote<unanimous>>, 1},
    {"elect", elect, 0},
    {"match.any.b32", combine<match<u32>>, 1},
    {"match.any.b64", combine<match<u64>>, 1},
    {"match.all.b32", combine<match_all<u32>>, 1},
    {"match.all.b64", combine<match_all<u64>>, 1},
    {"redux.add.u32", combine<reduce<u32, std::plus<>>>, 1},
    {"redux.add.s32", combine<reduce<u32, std::plus<>>>, 1},
    {"redux.min.u32", combine<reduce<u32, Least>>, 1},
    {"redux.min.s32", combine<reduce<s32, Least>>, 1},
    {"redux.max.u32", combine<reduce<u32, Greatest>>, 1},
    {"redux.max.s32", combine<reduce<s32, Greatest>>, 1},
    {"redux.and.b32", combine<reduce<u32, std::bit_and<>>>, 1},
    {"redux.or.b32", combine<reduce<u32, std::bit_or<>>>, 1},
    {"redux.xor.b32", combine<reduce<u32, std::bit_xor<>>>, 1},
});

void decode(Decoder& decoder) {
    if (!decoder.take("sync")) decoder.reject();
    const auto* row =
        std::ranges::find(rows, std::string(decoder.name()) + decoder.take_rest(), &Row::opcode);
    if (row == rows.end()) decoder.reject();
    decoder.expect_operands(row->sources + 2);

    const auto results = Decoder::elements_of(decoder.operand(0));
    std::array<Register, predicate_slot + 1> operands{};
    operands[mask_slot] = decoder.source(row->sources + 1, word_type);
    operands[result_slot] = decoder.destination(results[0]);
    operands[predicate_slot] = results.size() > 1 ? decoder.destination(results[1]) : decoder.scratch();
    for (std::size_t at = 0; at < row->sources; ++at)
        operands[value_slot + at] = decoder.source(1 + at, word_type);
    Instruction& instruction = decoder.emit(row->start, operands);
    instruction.inner = row->complete;
    instruction.operation = Operation::exchange;
}

/// All the lanes that meet must hold the same value.
void compare_lanes(Warp& warp, const Instruction& instruction, Mask lanes) {
    const auto value_of = [&](Lane lane) { return from_bits<u32>(operand_of(warp, lane, value_slot)); };
    for (const Lane lane : Each(lanes))
        if (value_of(lane) != value_of(first_of(lanes)))
            throw Fault{FaultKind::operands_vary, {warp.party(lane, instruction)}, warp_size};
}

/// Nothing keeps lanes together on a GPU, so under a schedule they may come here in any groups.
void active_mask(Warp& warp, const Instruction& instruction, Mask lanes) {
    Chance* chance = warp.block().cluster().chance();
    while (lanes != 0) {
        Mask group = warp.grid().kernel().parts_lanes ? only(first_of(lanes)) : lanes;
        while (chance != nullptr && count_of(group) > 1 && chance->below(2) == 0)
            group &= chance->below(u64{1} << warp_size) | only(first_of(group));
        for (const Lane lane : Each(group)) warp.write(instruction.operands[0])[lane] = group;
        lanes &= ~group;
    }
}

/// The compiler has put it there for ptxas alone, and the kernel may not count on it.
bool is_for_assembler(Decoder& decoder) {
    return decoder.register_if_declared("%parts_loops") != no_register;
}

void decode_active_mask(Decoder& decoder) {
    decoder.take("b32");
    decoder.expect_operands(1);
    if (is_for_assembler(decoder)) return;
    decoder.emit(active_mask, {decoder.destination(0)});
    decoder.kernel().asks_active_lanes = true;
}

} // namespace collective
} // namespace

void decode_warp_barrier(Decoder& decoder) {
    if (!decoder.take("sync")) decoder.reject();
    decoder.expect_operands(1);
    if (collective::is_for_assembler(decoder)) return;
    decoder.emit(collective::meet, {decoder.source(0, word_type)}).inner = collective::synchronize;
}

void emit_uniformity_check(Decoder& decoder, Register value) {
    decoder.emit(collective::meet, {decoder.constant(all_lanes), no_register, value}).inner =
        collective::compare_lanes;
}

void add_collective_rows(InstructionTable& table) {
    for (const std::string_view name : {"shfl", "vote", "match", "redux", "elect"})
        table.add(name, collective::decode);
    table.add("activemask", collective::decode_active_mask);
}

} // namespace dslc::sim
