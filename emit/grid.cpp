// What reaches beyond a block and its cluster: the grid's barrier, and the wait for the launch before.
//
// The driver gives each cooperative launch a counter, and passes its address in two special registers. So
// launches on different streams, or in graphs, share nothing. Its low 31 bits must be zero between barriers,
// and when the launch ends. One thread of each block adds the block's share, and waits for the top bit to
// flip, which takes all the shares.
#include "emit/body.hpp"

#include "dsl/support/format.hpp"

namespace dslc::emit {
namespace {

using ir::Type;

constexpr std::int64_t grid_counter_offset = 4;
constexpr std::string_view whole_grid = "0x80000000";

template <class... Operands>
Operand computed(Writer& out, Type type, std::string_view mnemonic, const Operands&... operands) {
    const Operand result = out.new_register(type);
    out.op(mnemonic, result, operands...);
    return result;
}

Operand special_register(Writer& out, std::string_view name) {
    return computed(out, Type::i32, "mov.u32", name);
}

} // namespace

/// The simulator knows the register by its name. Nothing reads it, so ptxas drops it.
void BodyEmitter::emit_bare_mark(std::string_view name) {
    out_.directive("{");
    out_.directive(formatted(".reg .b32 {};", name));
    out_.op("mov.b32", name, "0");
    out_.directive("}");
}

/// A barrier of the block, which gives a predicate that holds in its first thread that has not returned.
Operand BodyEmitter::elect_thread(Value barrier) {
    Operand thread = special_register(out_, "%tid.z");
    for (const char axis : {'y', 'x'}) {
        const Operand size = special_register(out_, formatted("%ntid.{}", axis));
        thread = computed(out_, Type::i32, "mad.lo.u32", thread, size,
                          special_register(out_, formatted("%tid.{}", axis)));
    }
    const Label again = new_label(barrier, "elect");
    place_label(again);
    const Operand is_first = computed(out_, Type::pred, "setp.eq.u32", thread, "0");
    const Operand is_there = computed(out_, Type::pred, "bar.red.or.pred", "0", is_first);
    out_.op("sub.u32", thread, thread, "1");
    out_.op(Guard{is_there, false}, "bra", again);
    return is_first;
}

Operand BodyEmitter::grid_counter() {
    const std::array halves{special_register(out_, "%envreg2"), special_register(out_, "%envreg1")};
    return computed(out_, Type::i64, "mov.b64", List{halves});
}

/// The first block's share makes up what the others' ones lack.
Operand BodyEmitter::share_of_grid() {
    Operand blocks = special_register(out_, "%nctaid.x"), index = special_register(out_, "%ctaid.x");
    for (const char axis : {'y', 'z'}) {
        blocks = computed(out_, Type::i32, "mul.lo.u32", blocks,
                          special_register(out_, formatted("%nctaid.{}", axis)));
        index =
            computed(out_, Type::i32, "or.b32", index, special_register(out_, formatted("%ctaid.{}", axis)));
    }
    const Operand rest = computed(out_, Type::i32, "sub.u32", "0x80000001", blocks);
    return computed(out_, Type::i32, "selp.b32", rest, "1",
                    computed(out_, Type::pred, "setp.eq.u32", index, "0"));
}

/// In a checked build a block with a failed thread never adds its share. The others then take theirs back,
/// unless the barrier is complete, so that the next launch finds the counter as it must be.
void BodyEmitter::emit_grid_barrier(Value value) {
    if (wind_down_.is_active()) wind_down_.block_barrier();
    const Operand is_first = elect_thread(value);
    const Label again = new_label(value, "grid"), passed = new_label(value, "grid_passed");
    out_.op(Guard{is_first, false}, "bra", passed);
    emit_bare_mark("%meets_grid");
    const Address counter{grid_counter(), grid_counter_offset};
    const Operand share = share_of_grid();
    const Operand before = computed(out_, Type::i32, "atom.release.gpu.add.u32", counter, share);
    place_label(again);
    const Operand now = computed(out_, Type::i32, "ld.acquire.gpu.u32", counter);
    const Operand has_flipped = computed(out_, Type::pred, "setp.ge.u32",
                                         computed(out_, Type::i32, "xor.b32", now, before), whole_grid);
    if (wind_down_.is_active()) {
        out_.op(Guard{has_flipped}, "bra", passed);
        out_.op(Guard{wind_down_.has_any_failed(), false}, "bra", again);
        const Operand found = computed(out_, Type::i32, "atom.relaxed.gpu.cas.b32", counter, now,
                                       computed(out_, Type::i32, "sub.u32", now, share));
        out_.op(Guard{computed(out_, Type::pred, "setp.ne.u32", found, now)}, "bra", again);
    } else {
        out_.op(Guard{has_flipped, false}, "bra", again);
    }
    place_label(passed);
    out_.op("bar.sync", "0");
    wind_down_.poll();
}

/// The next launch may start only after this, so no more than two ever overlap.
void BodyEmitter::emit_launch_wait(ir::LaunchWait kind) {
    if (settings_.target.arch < contract::first_overlapping_arch) return emit_bare_mark("%awaits_launch");
    out_.op("griddepcontrol.wait");
    if (kind == ir::LaunchWait::starts_next) out_.op("griddepcontrol.launch_dependents");
}

/// A kernel that ended without having waited would let the next one pass the one before.
void BodyEmitter::emit_last_launch_wait(std::optional<Guard> guard) {
    if (settings_.target.arch < contract::first_overlapping_arch) return;
    if (guard)
        out_.op(*guard, "griddepcontrol.wait");
    else
        out_.op("griddepcontrol.wait");
}

} // namespace dslc::emit
