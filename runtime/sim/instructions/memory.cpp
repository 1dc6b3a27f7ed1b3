// Loads, stores, atomics and fences. WarpAccess does their checking.
#include "runtime/sim/code/decoder.hpp"
#include "runtime/sim/instructions/float.hpp"
#include "runtime/sim/instructions/half.hpp"
#include "runtime/sim/instructions/lanewise.hpp"
#include "runtime/sim/machine/cluster.hpp"
#include "runtime/sim/machine/grid.hpp"
#include "runtime/sim/memory/access.hpp"
#include "runtime/sim/memory/host_words.hpp"
#include "runtime/sim/memory/places.hpp"

#include <algorithm>

namespace dslc::sim {
namespace {
namespace memory {

constexpr std::size_t most_elements = 4;

template <class T>
void fetch(Warp& warp, const Instruction& instruction, Mask lanes, const std::byte* const* places) {
    for (u32 at = 0; at < instruction.memory.elements; ++at) {
        u64* result = warp.write(instruction.operands[at]);
        for_lanes(lanes,
                  [=](Lane lane) { result[lane] = to_bits(load_word<T>(places[lane] + at * sizeof(T))); });
    }
}

template <class T>
void load(Warp& warp, const Instruction& instruction, Mask lanes) {
    if (Places places; find_places(warp, instruction.memory, lanes, places))
        return fetch<T>(warp, instruction, lanes, places.data());
    WarpAccess access(warp, instruction);
    std::array<const std::byte*, warp_size> places;
    fetch<T>(warp, instruction, access.read(lanes, places), places.data());
    access.finish();
}

template <class T>
void deposit(Warp& warp, const Instruction& instruction, Mask lanes, const Places& places, Space space) {
    T changes = 0;
    for (u32 at = 0; at < instruction.memory.elements; ++at) {
        const u64* values = warp.read(instruction.operands[at]);
        const auto put = [=, &places](Lane lane) {
            store_word(places[lane] + at * sizeof(T), from_bits<T>(values[lane]));
        };
        // No one waits for local memory to change.
        for (const Lane lane : Each(space == Space::local ? 0 : lanes))
            if (changes |= load_word<T>(places[lane] + at * sizeof(T)) ^ from_bits<T>(values[lane]);
                changes != 0)
                break;
        for_lanes(lanes, put);
    }
    if (changes != 0) note_change(warp, space);
}

template <class T>
void store(Warp& warp, const Instruction& instruction, Mask lanes) {
    Places places;
    if (const auto space = find_places(warp, instruction.memory, lanes, places))
        return deposit<T>(warp, instruction, lanes, places, *space);
    WarpAccess access(warp, instruction);
    std::array<T, most_elements> values{};
    for (const Lane lane : Each(lanes)) {
        for (u32 at = 0; at < instruction.memory.elements; ++at)
            values[at] = from_bits<T>(warp.read(instruction.operands[at])[lane]);
        access.write(lane, std::as_bytes(std::span(values)).data());
    }
    access.finish();
}

void read_modify_write(Warp& warp, const Instruction& instruction, Mask lanes) {
    WarpAccess access(warp, instruction);
    const u64* first = warp.read(instruction.operands[1]);
    const u64* second = warp.read(instruction.operands[2]);
    // Any lane may win.
    Chance* chance = warp.block().cluster().chance();
    while (lanes != 0) {
        const Lane lane = chance != nullptr ? chance->one_of(lanes) : first_of(lanes);
        if (const auto old = access.update(lane, {first[lane], second[lane]})) {
            warp.write(instruction.operands[0])[lane] = (*old)[0];
            if (instruction.memory.elements > 1) warp.write(instruction.operands[2])[lane] = (*old)[1];
        }
        lanes &= ~only(lane);
    }
    access.finish();
}

void fence(Warp& warp, const Instruction& instruction, Mask lanes) {
    warp.end_record();
    if (instruction.semantics.is_sequential) warp.grid().stale_values().note_seq_cst_fence();
    warp.block().ordering().fence(warp.index(), lanes, instruction.semantics);
}

template <Space space>
void fence_proxy(Warp& warp, const Instruction&, Mask lanes) {
    warp.block().ordering().fence_proxy(warp.index(), lanes, space);
}

void fence_initialization(Warp& warp, const Instruction&, Mask lanes) {
    warp.block().ordering().fence_initialization(warp.index(), lanes);
}

// clang-format off
template <class T> T sum(T old, T value, T) { return old + value; }
template <class T> T least(T old, T value, T) { return std::min(old, value); }
template <class T> T greatest(T old, T value, T) { return std::max(old, value); }
template <class T> T compare_and_swap(T old, T expected, T value) { return old == expected ? value : old; }
// clang-format on
u64 exchange(u64, u64 value, u64) { return value; }
u64 both(u64 old, u64 value, u64) { return old & value; }
u64 either(u64 old, u64 value, u64) { return old | value; }
u64 differ(u64 old, u64 value, u64) { return old ^ value; }
u32 increment(u32 old, u32 limit, u32) { return old >= limit ? 0 : old + 1; }
u32 decrement(u32 old, u32 limit, u32) { return old == 0 || old > limit ? limit : old - 1; }

template <auto function>
u64 combine(u64 old, u64 first, u64 second, Space) {
    using T = decltype(function({}, {}, {}));
    return to_bits(function(from_bits<T>(old), from_bits<T>(first), from_bits<T>(second)));
}

/// In global memory, and only there, the GPU flushes subnormals.
u64 add_single(u64 old, u64 value, u64, Space space) {
    const auto a = from_bits<f32>(old), b = from_bits<f32>(value);
    return to_bits(space == Space::global ? flush_subnormal(flush_subnormal(a) + flush_subnormal(b)) : a + b);
}

template <ScalarType format>
u32 sum_of_halves(u32 old, u32 value, u32) {
    return add_halves<format>(old, value);
}

struct AtomicRow {
    std::string_view suffix;
    Combine combine;
};

constexpr auto atomic_rows = std::to_array<AtomicRow>({
    {".add.u32", combine<sum<u64>>},
    {".add.s32", combine<sum<u64>>},
    {".add.u64", combine<sum<u64>>},
    {".add.f32", add_single},
    {".add.f64", combine<sum<f64>>},
    {".add.noftz.f16", combine<sum_of_halves<ScalarType::f16>>},
    {".add.noftz.f16x2", combine<sum_of_halves<ScalarType::f16>>},
    {".add.noftz.bf16", combine<sum_of_halves<ScalarType::bf16>>},
    {".add.noftz.bf16x2", combine<sum_of_halves<ScalarType::bf16>>},
    {".min.u32", combine<least<u32>>},
    {".min.s32", combine<least<s32>>},
    {".min.u64", combine<least<u64>>},
    {".min.s64", combine<least<s64>>},
    {".max.u32", combine<greatest<u32>>},
    {".max.s32", combine<greatest<s32>>},
    {".max.u64", combine<greatest<u64>>},
    {".max.s64", combine<greatest<s64>>},
    {".inc.u32", combine<increment>},
    {".dec.u32", combine<decrement>},
    {".and.b32", combine<both>},
    {".and.b64", combine<both>},
    {".or.b32", combine<either>},
    {".or.b64", combine<either>},
    {".xor.b32", combine<differ>},
    {".xor.b64", combine<differ>},
    {".exch.b32", combine<exchange>},
    {".exch.b64", combine<exchange>},
    {".cas.b16", combine<compare_and_swap<u16>>},
    {".cas.b32", combine<compare_and_swap<u32>>},
    {".cas.b64", combine<compare_and_swap<u64>>},
});

struct Order {
    bool is_given = false;
    Semantics semantics;
};

Order take_order(Decoder& decoder) {
    const auto scope = decoder.take_one_of({"cta", "cluster", "gpu", "gl", "sys"});
    const auto order = decoder.take_one_of({"relaxed", "volatile", "acquire", "release", "acq_rel", "sc"});
    const bool is_both = order == "acq_rel" || order == "sc";
    const Scope reach = scope == "cta" ? Scope::block : scope == "cluster" ? Scope::cluster : Scope::device;
    return {!order.empty(),
            {is_both || order == "acquire", is_both || order == "release", reach, order == "sc"}};
}

void take_cache_hints(Decoder& decoder) {
    decoder.take("weak");
    decoder.take("nc");
    decoder.take_one_of({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
    decoder.take_one_of(
        {"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last", "L1::no_allocate"});
    decoder.take_one_of({"L2::64B", "L2::128B", "L2::256B"});
}

Handler loader_of(ptx::Type type) {
    const bool is_signed = type.kind == ptx::Type::Kind::signed_integer;
    switch (type.size) {
    case 1: return is_signed ? load<s8> : load<u8>;
    case 2: return is_signed ? load<s16> : load<u16>;
    case 4: return is_signed ? load<s32> : load<u32>;
    default: return load<u64>;
    }
}

Handler storer_of(ptx::Type type) {
    return type.size == 1   ? store<u8>
           : type.size == 2 ? store<u16>
           : type.size == 4 ? store<u32>
                            : store<u64>;
}

Instruction& emit_access(Decoder& decoder, Handler run, std::span<const Register> operands,
                         const ptx::Operand& address, MemoryOperand memory, Semantics semantics) {
    decoder.resolve_address(address, memory);
    Instruction& instruction = decoder.emit(run, operands);
    instruction.role = Role::access;
    instruction.memory = memory;
    instruction.semantics = semantics;
    return instruction;
}

void decode_load_or_store(Decoder& decoder) {
    const bool loads = decoder.name() != "st";
    decoder.expect_operands(2);
    if (decoder.is_call_parameter(decoder.operand(loads ? 1 : 0))) return decode_call_parameter(decoder);
    take_cache_hints(decoder);
    const Order order = take_order(decoder);
    const ptx::Type type = decoder.take_type();
    const MemoryOperand memory = decoder.take_space_of({
        .kind = order.is_given ? (loads ? AccessKind::atomic_read : AccessKind::atomic_write)
                               : (loads ? AccessKind::read : AccessKind::write),
        .element_size = type.size,
        .elements = static_cast<u8>(decoder.take("v4")   ? 4
                                    : decoder.take("v2") ? 2
                                                         : 1),
    });

    std::vector<Register> values;
    if (loads)
        decoder.add_destinations(0, memory.elements, values);
    else
        decoder.add_sources(1, memory.elements, type, values);
    emit_access(decoder, loads ? loader_of(type) : storer_of(type), values, decoder.operand(loads ? 1 : 0),
                memory, order.semantics);
}

/// The elements go into two registers of 64 bits, which the access replaces with what it finds.
void emit_vector_atomic(Decoder& decoder, const MemoryOperand& memory, ptx::Type type, Combine add,
                        Semantics semantics) {
    const std::size_t address = memory.can_acquire ? 1 : 0;
    std::vector<Register> values, results;
    decoder.add_sources(address + 1, memory.elements, type, values);
    if (address > 0) decoder.add_destinations(0, memory.elements, results);
    const std::array words{decoder.scratch(), decoder.scratch()};
    const u64 width = u64{8} * type.size;
    for (const Register word : words) decoder.emit_row("copy.b64", {word, decoder.constant(0)});
    for (std::size_t at = 0; at < values.size(); ++at) {
        const Register word = words.at(at * width / 64);
        decoder.emit_row(
            "bfi.b64", {word, values[at], word, decoder.constant(at * width % 64), decoder.constant(width)});
    }
    emit_access(decoder, read_modify_write, std::array{words[0], words[0], words[1]},
                decoder.operand(address), memory, semantics)
        .combine = add;
    for (std::size_t at = 0; at < results.size(); ++at)
        decoder.emit_row("shr.u64",
                         {results[at], words.at(at * width / 64), decoder.constant(at * width % 64)});
}

void decode_atomic(Decoder& decoder) {
    const bool has_result = decoder.name() == "atom";
    const Order order = take_order(decoder);
    MemoryOperand memory = decoder.take_space_of({.kind = AccessKind::update, .can_acquire = has_result});
    const std::string_view vector = decoder.take_one_of({"v2", "v4", "v8"});
    // The modifiers may stand in any order.
    std::string suffix = decoder.take("add") ? ".add" : "";
    suffix += decoder.take("noftz") ? ".noftz" : "";
    suffix += decoder.take_rest();
    const auto* row = std::ranges::find(atomic_rows, suffix, &AtomicRow::suffix);
    const auto type = ptx::type_named(std::string_view(suffix).substr(suffix.rfind('.') + 1));
    if (row == atomic_rows.end() || !type) decoder.reject();

    const std::size_t address = has_result ? 1 : 0;
    const std::size_t values = suffix.starts_with(".cas") ? 2 : 1;
    decoder.expect_operands(address + 1 + values);
    memory.kind_if_unused = suffix.starts_with(".exch") ? AccessKind::atomic_write : AccessKind::reduction;
    memory.element_size = type->size;
    if (!vector.empty()) {
        memory.elements = static_cast<u8>(vector[1] - '0');
        if ((suffix != ".add.f32" && !suffix.starts_with(".add.noftz")) || memory.size() > 16 ||
            !(memory.space == Space::global || memory.space == Space::generic))
            decoder.reject();
        return emit_vector_atomic(decoder, memory, *type, row->combine, order.semantics);
    }
    const std::array operands{has_result ? decoder.destination(0) : decoder.scratch(),
                              decoder.source(address + 1, *type), decoder.source(address + values, *type)};
    Instruction& instruction =
        emit_access(decoder, read_modify_write, operands, decoder.operand(address), memory, order.semantics);
    instruction.combine = row->combine;
    if (values == 2) instruction.operation = Operation::compare_and_swap;
}

void decode_proxy_fence(Decoder& decoder) {
    if (!decoder.take("async")) decoder.reject();
    const std::optional<Space> space = decoder.take_space();
    if (space != Space::global) decoder.emit(fence_proxy<Space::shared>);
    if (space != Space::shared) decoder.emit(fence_proxy<Space::global>);
}

void decode_fence(Decoder& decoder) {
    decoder.expect_operands(0);
    if (decoder.take("proxy")) return decode_proxy_fence(decoder);
    if (decoder.take("mbarrier_init")) {
        decoder.require({"release", "cluster"});
        decoder.emit(fence_initialization);
        return;
    }
    auto [is_given, semantics] = take_order(decoder);
    if (!is_given) semantics = {true, true, semantics.scope, decoder.name() == "membar"};
    // Before PTX 8.6 a fence does both, so a register declared in its scope says if only one was asked for.
    if (decoder.register_if_declared("%only_releases") != no_register) semantics.acquires = false;
    if (decoder.register_if_declared("%only_acquires") != no_register) semantics.releases = false;
    Instruction& instruction = decoder.emit(fence);
    instruction.role = Role::fence;
    instruction.semantics = semantics;
}

/// It accesses nothing, so any address will do.
void decode_prefetch(Decoder& decoder) {
    if (decoder.take_one_of({"tensormap", "L1", "L2", "L2::evict_last", "L2::evict_normal"}).empty())
        decoder.reject();
    MemoryOperand memory = decoder.take_space_of({});
    decoder.expect_operands(1);
    decoder.resolve_address(decoder.operand(0), memory);
}

/// There is no cache, so any policy will do.
void decode_cache_policy(Decoder& decoder) {
    decoder.take_rest();
    decoder.emit_row("copy.b64", {decoder.destination(0), decoder.constant(0)});
}

} // namespace memory
} // namespace

void add_memory_rows(InstructionTable& table) {
    for (const std::string_view name : {"ld", "ldu", "st"}) table.add(name, memory::decode_load_or_store);
    for (const std::string_view name : {"atom", "red"}) table.add(name, memory::decode_atomic);
    for (const std::string_view name : {"fence", "membar"}) table.add(name, memory::decode_fence);
    for (const std::string_view name : {"prefetch", "prefetchu"}) table.add(name, memory::decode_prefetch);
    table.add("createpolicy", memory::decode_cache_policy);
}

} // namespace dslc::sim
