// Episodes in which threads compete for an atomic. Who wins changes no result.
#include "writer.hpp"

namespace dslc::differential::sync {
namespace {

void mark_contended(std::vector<Line>& lines, std::size_t first) {
    for (std::size_t at = first; at < lines.size(); ++at) lines[at].is_contended = true;
}

} // namespace

/// One thread sets a cell, all combine into it, and all read it.
void Writer::tally_episode() {
    const Reach reach = cluster_ > 1 && random_.percent(70) ? Reach::cluster : Reach::block;
    const Type type = random_.one_of({ScalarType::u32, ScalarType::i32, ScalarType::u64, ScalarType::i64,
                                      ScalarType::f16, ScalarType::f32, ScalarType::f64});
    const Text operation = type.is_float() ? random_.one_of({"add", "sub", "min", "max"})
                                           : random_.one_of({"add", "sub", "min", "max", "and", "or", "xor"});
    constexpr int rounds = 4;
    const Text name = fresh("tally");
    const bool is_global = random_.percent(25);
    if (is_global)
        add_array(name, type.array_of(rounds).array_of(blocks_), Contents::zeros);
    else
        declare(spell("shared $0 $1[$2];", {type.name(), name, rounds}));
    const Text cell = spell(is_global                 ? "$0[blockIdx.x / $1][r]"
                            : reach == Reach::cluster ? "peer($0, 0)[r]"
                                                      : "$0[r]",
                            {name, blocks_in(reach)});
    line(Role::fixed, spell("unroll(1) for (r = 0; r < $0; r++) {", {rounds}));
    // On a cell that already has a value, an atomic store could come late without a fault.
    const bool is_plain = is_global || random_.percent(50);
    line(Role::statement,
         spell(is_plain ? "if (blockIdx.x % $0 == 0 && tid == $1) $2 = $3(31 - r);"
                        : "if (blockIdx.x % $0 == 0 && tid == $1) atomic_store(&$2, $3(31 - r));",
               {blocks_in(reach), random_.below(threads_), cell, type.name()}));
    line(Role::ordering, barrier(reach));
    // The sum stays within 2048, so it is exact in every order, even as an f16.
    line(Role::statement, spell("if (tid % 16 == $0) atomic_$1(&$2, $3((h >> r) % 32), order.relaxed, $4);",
                                {random_.below(16), operation, cell, type.name(), scope(reach)}));
    line(Role::ordering, barrier(reach));
    line(Role::statement, spell("see(h, i32($0));", {cell}));
    line(Role::fixed, "}");
}

/// Plain additions under a spin lock.
void Writer::lock_episode() {
    const Reach reach = random_reach();
    const Type words = Type(ScalarType::u32).array_of(blocks_);
    const Text group = spell("[blockIdx.x / $0]", {blocks_in(reach)});
    const Text lock = spell("&$0$1", {add_array(fresh("lock"), words, Contents::zeros), group});
    const Text total = spell("$0$1", {add_array(fresh("total"), words, Contents::zeros), group});
    const std::size_t first = body_.size();
    line(Role::fixed,
         spell("unroll(1) for (r = 0; r < 2 && tid % $0 == 3; r++) {", {random_.one_of({16, 32, 64, 256})}));
    const bool fences_after = random_.percent(40);
    const bool compares = random_.percent(60);
    line(Role::ordering,
         spell(compares ? "while (atomic_cas($0, 0, 1, $1, $2) != 0) nanosleep(40);"
                        : "while (atomic_exch($0, 1, $1, $2) != 0) nanosleep(40);",
               {lock,
                fences_after ? "order.relaxed"
                             : order({"seq_cst", "acq_rel", "acquire", "release", "relaxed"}, 3),
                scope(reach)}));
    if (fences_after) line(Role::ordering, fence(false, reach));
    line(Role::statement, spell("$0 += h + r;", {total}));
    const bool fences_before = random_.percent(40);
    if (fences_before) line(Role::ordering, fence(true, reach));
    line(Role::ordering,
         spell("atomic_store($0, 0, $1, $2);",
               {lock, fences_before ? "order.relaxed" : order({"seq_cst", "release", "relaxed"}, 2),
                scope(reach)}));
    line(Role::fixed, "}");
    mark_contended(body_, first);
}

/// The block that draws the last ticket adds up what all have written. Their parts share sectors, so adding
/// to its own leaves the others' stale in a block's L1.
void Writer::ticket_episode() {
    const Reach reach = blocks_in(Reach::cluster) > 1 && random_.percent(30) ? Reach::cluster : Reach::device;
    const int blocks = blocks_in(reach);
    const Type word = ScalarType::u32;
    const Text parts =
        add_array(fresh("parts"), word.array_of(blocks_).array_of(threads_).array_of(2), Contents::zeros);
    const Text sums = add_array(fresh("sums"), word.array_of(threads_).array_of(blocks_), Contents::zeros);
    const Text tickets = add_array(fresh("tickets"), word.array_of(2).array_of(blocks_), Contents::zeros);
    const Text is_last = fresh("is_last");
    declare(spell("shared bool $0[2];", {is_last}));
    const Text by_leader = spell("if (tid == $0)", {random_.below(threads_)});
    enum class Fences : std::uint8_t { none, in_leader, in_all };
    const Fences fences = random_.one_of({Fences::none, Fences::in_leader, Fences::in_all});

    const std::size_t first = body_.size();
    line(Role::fixed, "unroll(1) for (r = 0; r < 2; r++) {");
    line(Role::statement, spell("$0[r][tid][blockIdx.x] += h + r;", {parts}));
    if (fences == Fences::in_all) line(Role::ordering, full_fence(reach));
    line(Role::ordering, barrier(Reach::block));
    if (fences == Fences::in_leader) line(Role::ordering, spell("$0 $1", {by_leader, fence(true, reach)}));
    line(Role::statement,
         spell("$0 $1[r] = atomic_add(&$2[blockIdx.x / $3][r], 1, $4, $5) == $3 - 1;",
               {by_leader, is_last, tickets, blocks,
                fences == Fences::none ? order({"seq_cst", "acq_rel", "release", "acquire", "relaxed"}, 2)
                                       : "order.relaxed",
                scope(reach)}));
    if (fences == Fences::in_leader) line(Role::ordering, spell("$0 $1", {by_leader, fence(false, reach)}));
    line(Role::ordering, barrier(Reach::block));
    if (fences == Fences::in_all) line(Role::ordering, full_fence(reach));
    line(Role::statement, spell("for (i32 i = 0; i < $0 && $1[r]; i++) atomic_add(&$2[blockIdx.x / $0][tid], "
                                "$3[r][(tid + $4) % $5][blockIdx.x / $0 * $0 + i]);",
                                {blocks, is_last, sums, parts, random_.below(threads_), threads_}));
    line(Role::fixed, "}");
    mark_contended(body_, first);
}

} // namespace dslc::differential::sync
