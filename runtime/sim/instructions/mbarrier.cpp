// The mbarrier instructions.
#include "runtime/sim/code/decoder.hpp"
#include "runtime/sim/instructions/table.hpp"
#include "runtime/sim/machine/async/mbarriers.hpp"
#include "runtime/sim/machine/block.hpp"

#include <algorithm>

namespace dslc::sim {
namespace {
namespace mbarriers {

using User = Mbarrier::User;

enum Slot : u8 { value_slot, result_slot };
static_assert(awaited_phase_slot == result_slot + 1);

u32 value_of(const User& user) {
    return static_cast<u32>(user.warp.read(user.instruction.operands[value_slot])[user.lane]);
}

void give(const User& user, u64 result) {
    user.warp.write(user.instruction.operands[result_slot])[user.lane] = result;
}

SharedPlace place_of(const User& user) {
    const Address address = user.warp.address(user.lane, user.instruction.memory);
    return shared_place_of(user.warp, user.lane, user.instruction, mbarrier_access(address));
}

void initialize(Warp& warp, const Instruction& instruction, Mask lanes) {
    for (const Lane lane : Each(lanes)) {
        const User user{warp, lane, instruction};
        warp.block().mbarriers().initialize(user, place_of(user).address, value_of(user));
    }
}

template <void (*operation)(Mbarrier&, const User&)>
void use(Warp& warp, const Instruction& instruction, Mask lanes) {
    for (const Lane lane : Each(lanes)) {
        const User user{warp, lane, instruction};
        const auto [owner, address] = place_of(user);
        Mbarrier* barrier = owner.mbarriers().use(user, address);
        if (barrier == nullptr) continue;
        if (&owner != &warp.block())
            owner.departure().note_visit(
                warp, party_of(warp, lane, instruction, mbarrier_access(address, owner.rank())));
        operation(*barrier, user);
    }
}

void invalidate(Mbarrier& barrier, const User&) { barrier.invalidate(); }

void expect(Mbarrier& barrier, const User& user) { barrier.expect_bytes(user, value_of(user)); }

/// The state that an arrival gives is its phase, so a wait for a state is one for a parity.
void arrive(Mbarrier& barrier, const User& user) {
    const u32 count = value_of(user);
    give(user, barrier.state().phase);
    barrier.arrive(user, count);
}

void expect_and_arrive(Mbarrier& barrier, const User& user) {
    expect(barrier, user);
    give(user, barrier.state().phase);
    barrier.arrive(user, 1);
}

void test(Mbarrier& barrier, const User& user) {
    const bool has_ended = barrier.test(user, value_of(user));
    if (!has_ended) user.warp.note_poll(user.lane, user.instruction, Space::shared, place_of(user).address);
    give(user, has_ended ? 1 : 0);
}

/// A loop that starts by branching on the result does nothing but wait, so its thread may as well be held.
void try_to_wait(Mbarrier& barrier, const User& user) {
    const Instruction& next = (&user.instruction)[1];
    if (!user.instruction.heads_loop || next.role != Role::branch ||
        next.guard != user.instruction.operands[result_slot])
        return test(barrier, user);
    if (!barrier.test(user, value_of(user))) barrier.hold(user);
    give(user, 1);
}

struct Row {
    std::string_view name;
    Handler run;
    bool has_result, reaches_peers;
    std::size_t fewest_values, most_values; ///< After the address. A count that is left out is 1.
};

constexpr auto rows = std::to_array<Row>({
    {".init", initialize, false, false, 1, 1},
    {".inval", use<invalidate>, false, false, 0, 0},
    {".expect_tx", use<expect>, false, true, 1, 1},
    {".arrive", use<arrive>, true, true, 0, 1},
    {".arrive.expect_tx", use<expect_and_arrive>, true, true, 1, 1},
    {".test_wait", use<test>, true, false, 1, 1},
    {".try_wait", use<try_to_wait>, true, false, 1, 2},
});

void decode(Decoder& decoder) {
    decoder.require({"b64"});
    decoder.take("parity");
    const Scope scope = decoder.take_one_of({"cta", "cluster"}) == "cluster" ? Scope::cluster : Scope::block;
    const bool orders = decoder.take_one_of({"acquire", "release", "relaxed"}) != "relaxed";
    MemoryOperand memory = decoder.take_space_of({.element_size = mbarrier_size});
    const auto* row = std::ranges::find(rows, decoder.take_rest(), &Row::name);
    if (row == rows.end()) decoder.reject();
    memory.reaches_peers &= row->reaches_peers;

    const std::size_t value = row->has_result ? 2 : 1;
    decoder.expect_operands(
        std::clamp(decoder.operand_count(), value + row->fewest_values, value + row->most_values));
    decoder.resolve_address(decoder.operand(value - 1), memory);
    Instruction& instruction = decoder.emit(
        row->run, {value < decoder.operand_count() ? decoder.source(value, word_type) : decoder.constant(1),
                   row->has_result ? decoder.destination(0) : no_register,
                   decoder.register_if_declared("%awaited_phase")});
    instruction.memory = memory;
    instruction.semantics = {orders, orders, scope};
    if (row->name.ends_with("wait")) instruction.role = Role::mbarrier_wait;
    decoder.kernel().is_asynchronous = true;
}

} // namespace mbarriers
} // namespace

void add_mbarrier_rows(InstructionTable& table) { table.add("mbarrier", mbarriers::decode); }

} // namespace dslc::sim
