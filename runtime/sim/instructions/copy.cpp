// cp.async, and the commits and waits of all copies that go by groups.
#include "runtime/sim/code/decoder.hpp"
#include "runtime/sim/instructions/table.hpp"
#include "runtime/sim/machine/async/range_access.hpp"
#include "runtime/sim/machine/block.hpp"
#include "runtime/sim/memory/access.hpp"

#include <cstring>
#include <utility>

namespace dslc::sim {
namespace {
namespace copies {

// A copy is two instructions, each with one address: a read into two registers, and a write of those.
enum Slot : u8 { low_slot, high_slot, source_size_slot };

using Bytes = std::array<u64, 2>;

void keep(Warp& warp, const Instruction& instruction, Lane lane, const std::byte* source, u32 size) {
    Bytes bytes{};
    if (size != 0) std::memcpy(bytes.data(), source, size);
    for (const Slot slot : {low_slot, high_slot}) warp.write(instruction.operands[slot])[lane] = bytes[slot];
}

Agent agent_of(const Warp& warp) { return warp.block().copy_groups().agent_of(warp, Series::copies); }

void read_part(Warp& warp, const Instruction& instruction, Lane lane, u32 size) {
    if (size == 0) return keep(warp, instruction, lane, nullptr, 0);
    const Address address = warp.address(lane, instruction.memory);
    RangeAccess access(warp, instruction, {.agent = agent_of(warp)});
    if (size > instruction.memory.size())
        throw Fault{FaultKind::bad_copy_size, {access.party(lane, address, instruction.memory.size())}, size};
    access.require_alignment(lane, address, instruction.memory.size());
    keep(warp, instruction, lane, access.touch(lane, address, size), size);
}

void read(Warp& warp, const Instruction& instruction, Mask lanes) {
    const u32 whole = instruction.memory.size();
    for (const Lane lane : Each(lanes)) {
        const auto size = static_cast<u32>(warp.read(instruction.operands[source_size_slot])[lane]);
        if (size == whole) continue;
        read_part(warp, instruction, lane, size);
        lanes &= ~only(lane);
    }
    if (lanes == 0) return;
    WarpAccess access(warp, instruction, agent_of(warp));
    std::array<const std::byte*, warp_size> places{};
    for (const Lane lane : Each(access.read(lanes, places)))
        keep(warp, instruction, lane, places[lane], whole);
    access.finish();
}

void write(Warp& warp, const Instruction& instruction, Mask lanes) {
    const Agent agent = agent_of(warp);
    WarpAccess access(warp, instruction, agent);
    for (const Lane lane : Each(lanes)) {
        const Bytes bytes{warp.read(instruction.operands[low_slot])[lane],
                          warp.read(instruction.operands[high_slot])[lane]};
        access.write(lane, std::as_bytes(std::span(bytes)).data());
        if (warp.block().ordering().is_off()) continue;
        const Access written{AccessKind::write, Space::shared,
                             within_block(warp.address(lane, instruction.memory)), 1, Engine::copy};
        warp.block().departure().note_flight(agent.first + lane, party_of(warp, lane, instruction, written));
    }
    access.finish();
}

/// `[to], [from], size{, source-size}{, cache-policy}`
void decode_copy(Decoder& decoder) {
    if (decoder.take_one_of({"ca", "cg"}).empty() || decoder.take_one_of({"shared", "shared::cta"}).empty())
        decoder.reject();
    decoder.require({"global"});
    decoder.take_one_of({"L2::64B", "L2::128B", "L2::256B"});
    const std::size_t fewest = decoder.take("L2::cache_hint") ? 4 : 3;
    const bool has_source_size = decoder.operand_count() > fewest;
    decoder.expect_operands(fewest + (has_source_size ? 1 : 0));
    const u64 size = decoder.number(2);
    if (size != 4 && size != 8 && size != 16) decoder.reject("it copies 4, 8 or 16 bytes");

    Register source_size = has_source_size ? decoder.source(3, word_type) : decoder.constant(size);
    if (has_source_size && decoder.is_predicate(decoder.operand(3))) {
        const Register ignores_source = std::exchange(source_size, decoder.scratch());
        decoder.emit_row("selp.b32",
                         {source_size, decoder.constant(0), decoder.constant(size), ignores_source});
    }
    MemoryOperand from{.space = Space::global, .element_size = static_cast<u8>(size)};
    MemoryOperand to{.space = Space::shared, .kind = AccessKind::write, .element_size = from.element_size};
    decoder.resolve_address(decoder.operand(1), from);
    decoder.resolve_address(decoder.operand(0), to);
    const std::array operands{decoder.scratch(), decoder.scratch(), source_size};
    decoder.emit(read, operands).memory = from;
    decoder.emit(write, operands).memory = to;
}

template <Series series>
void commit(Warp& warp, const Instruction&, Mask lanes) {
    warp.block().copy_groups().commit(warp, lanes, series);
}

template <Series series>
void wait(Warp& warp, const Instruction& instruction, Mask lanes) {
    warp.block().copy_groups().wait(warp, lanes, series, instruction.variant);
}

template <Series series>
void emit_wait(Decoder& decoder) {
    decoder.expect_operands(1);
    decoder.emit(wait<series>).variant = static_cast<u32>(decoder.number(0));
}

void decode_bulk(Decoder& decoder) {
    if (decoder.take("tensor")) return decode_tensor_copy(decoder);
    if (decoder.take("wait_group")) {
        emit_wait<Series::store_reads>(decoder);
        if (!decoder.take("read")) emit_wait<Series::store_writes>(decoder);
        return;
    }
    decoder.require({"commit_group"});
    decoder.expect_operands(0);
    decoder.emit(commit<Series::store_reads>);
    decoder.emit(commit<Series::store_writes>);
}

void decode(Decoder& decoder) {
    decoder.require({"async"});
    decoder.kernel().is_asynchronous = true;
    if (decoder.take("bulk")) return decode_bulk(decoder);
    if (decoder.take("wait_group")) return emit_wait<Series::copies>(decoder);
    const std::string_view action = decoder.take_one_of({"commit_group", "wait_all"});
    if (action.empty()) return decode_copy(decoder);
    decoder.expect_operands(0);
    decoder.emit(commit<Series::copies>);
    if (action == "wait_all") decoder.emit(wait<Series::copies>);
}

} // namespace copies
} // namespace

void add_copy_rows(InstructionTable& table) { table.add("cp", copies::decode); }

} // namespace dslc::sim
