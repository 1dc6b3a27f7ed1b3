// How a channel's slots are filled and read. What a channel needs beside its ring is named after it:
// `_source` is what copies fetch, `_copy` takes what TMA reads out, and `_outbox` and `_inbox` are the tiles
// through which a team reaches a ring in global memory.
#include "writer.hpp"

namespace dslc::differential::sync {
namespace {

Text matrix(const char* kind, const Type& element, int rows, int columns) {
    return spell("$0<$1, $2, $3>", {kind, element.name(), rows, columns});
}

Text tile_of(const Channel& channel) {
    return matrix("tile", channel.element, channel.rows, channel.columns);
}

int pieces_in_row(const Channel& channel, int bytes) {
    return channel.columns * channel.element.size() / bytes;
}

/// The piece of `bytes` that has this index in a slot.
Text piece(const Channel& channel, const Text& place, int bytes, const Text& index) {
    return spell("as_vec<$0>($1)[$2 / $3][$2 % $3]",
                 {bytes / channel.element.size(), place, index, pieces_in_row(channel, bytes)});
}

Text strip(const Channel& channel, const Text& place, const Text& number) {
    return spell("slice<16, $0>($1, $2 % $3 * 16, 0)", {channel.columns, place, number, channel.rows / 16});
}

Text in_flight(int groups) { return spell("`count:$0|$1|$2`", {groups, groups + 1, groups + 2}); }

} // namespace

void Writer::add_slots(const Channel& channel) {
    const Text& name = channel.name;
    const Type one = channel.element.array_of(channel.columns).array_of(channel.rows);
    const auto add_mapped = [&](const char* suffix, const Type& type, Contents contents, int map_rows) {
        add_array(spell("$0$1", {name, suffix}), type, contents);
        if (map_rows > 0) add_map(spell("$0$1_map", {name, suffix}), map_rows);
    };
    if (channel.home == Home::global)
        add_mapped("", one.array_of(channel.stages).array_of(blocks_), Contents::zeros,
                   channel.fills_by_proxy() || channel.reads_by_proxy() ? channel.rows : 0);
    else if (channel.home == Home::own_block)
        declare(spell("shared $0 $1[$2];", {tile_of(channel), name, channel.stages}));
    else
        declare(spell("align(16) shared $0 $1[$2][$3][$4];",
                      {channel.element.name(), name, channel.stages, channel.rows, channel.columns}));

    if (channel.fill == Fill::copy_async || channel.fill_signals())
        add_mapped("_source", one.array_of(rounds_ + blocks_), Contents::random,
                   channel.fill_signals() ? channel.rows / blocks_in(channel.reach) : 0);
    if (channel.fill == Fill::tma_store) declare(spell("shared $0 $1_outbox;", {tile_of(channel), name}));
    if (channel.read == Read::tma_store)
        add_mapped("_copy", one.array_of(rounds_).array_of(blocks_), Contents::zeros, channel.rows);
    if (channel.read == Read::copy_async || channel.read == Read::tma_load)
        declare(spell("shared $0 $1_inbox;", {tile_of(channel), name}));

    const Type sum = channel.element.is_float() ? ScalarType::f32 : ScalarType::i32;
    if (channel.read == Read::mma) declare(spell("$0 $1_sums;", {matrix("fragment", sum, 16, 16), name}));
    if (channel.read == Read::wgmma)
        declare(spell("$0 $1_sums;", {matrix("accumulator", sum, 64, 16), name}));
}

Text Writer::slot(const Channel& channel, const Turn& turn, bool is_producer) const {
    const int towards = is_producer ? channel.shift : blocks_in(channel.reach) - channel.shift;
    Text ring = channel.name;
    if (channel.home == Home::global)
        ring = spell("$0[$1]", {ring, block_at(channel.reach, is_producer ? towards : 0)});
    else if (channel.home == (is_producer ? Home::consumer_block : Home::producer_block))
        ring = spell("peer($0, (cluster_rank() + $1) % $2)", {ring, towards, cluster_});
    return spell("$0[$1 % $2]", {ring, turn.round, channel.stages});
}

/// The head of a loop in which a team shares out a slot's pieces `i`.
Text Writer::each_piece(const Channel& channel, const Team& team, int bytes) const {
    return spell("unroll(1) for (u32 i = tid - $0; i < $1; i += $2)",
                 {team.first, channel.rows * pieces_in_row(channel, bytes), team.size});
}

/// A permutation of the pieces `i`.
Text Writer::shuffled(const Channel& channel, int bytes) {
    if (channel.reach == Reach::warp) return spell("(i ^ $0)", {random_.one_of({0, 1, 16, 31})});
    const int count = channel.rows * pieces_in_row(channel, bytes);
    return spell("((i * $0 + $1) % $2)", {random_.one_of({1, 1, 5, 33}), random_.below(count), count});
}

void Writer::store_all(const Channel& channel, const Turn& turn, const Text& place) {
    const int bytes = channel.fill_bytes;
    const Text value = spell("made<vec<$0, $1>>(h + 4099 * r + i)",
                             {channel.element.name(), bytes / channel.element.size()});
    const bool has_hint = channel.home == Home::global && channel.fill == Fill::store && random_.percent(20);
    emit(turn, Role::statement,
         spell(has_hint ? "$0 store(&$1, $2, cache.$3);" : "$0 $1 = $2;",
               {each_piece(channel, turn.side.team, bytes), piece(channel, place, bytes, "i"), value,
                random_.one_of({"l2", "streaming"})}));
}

void Writer::load_all(const Channel& channel, const Turn& turn, const Text& place, const Text& index) {
    const bool has_hint = channel.home == Home::global && channel.read == Read::load && random_.percent(15);
    emit(turn, Role::statement,
         spell(has_hint ? "$0 see(h, load(&$1, cache.$2));" : "$0 see(h, $1);",
               {each_piece(channel, turn.side.team, channel.read_bytes),
                piece(channel, place, channel.read_bytes, index), random_.one_of({"l2", "streaming"})}));
}

void Writer::proxy_fence(const Channel& channel, const Turn& turn) {
    const bool is_wide = channel.home == Home::global || random_.percent(15);
    emit(turn, Role::ordering, is_wide ? "proxy_fence(`scope:scope.device|scope.block`);" : "proxy_fence();");
}

void Writer::start_fill(const Channel& channel, const Turn& turn) {
    const Text& name = channel.name;
    const Team& team = turn.side.team;
    const Text place = slot(channel, turn, true);
    // The consumers make the fence that their reads need. This one takes over if theirs is dropped.
    if (channel.fills_by_proxy() && !channel.reads_by_proxy() && random_.percent(40))
        proxy_fence(channel, turn);
    switch (channel.fill) {
    case Fill::store: return store_all(channel, turn, place);
    case Fill::store_matrix:
        return emit(turn, Role::statement,
                    spell("for (i32 s = (tid - $0) / 32; s < $1; s += $2) { $3 f; "
                          "for (i32 i = 0; i < len(f); i++) for (i32 j = 0; j < len(f, 1); j++) "
                          "f[i][j] = $4((h + 7 * r + s + i + 3 * j) % 64); store_matrix($5, f); }",
                          {team.first, channel.rows / 16, team.size / 32,
                           matrix("fragment", channel.element, 16, channel.columns), channel.element.name(),
                           strip(channel, place, "s")}));
    case Fill::copy_async:
        emit(turn, Role::statement,
             spell("$0 copy_async(&$1, &$2$3);",
                   {each_piece(channel, team, channel.fill_bytes),
                    piece(channel, place, channel.fill_bytes, "i"),
                    piece(channel, spell("$0_source[r + blockIdx.x]", {name}), channel.fill_bytes, "i"),
                    random_.percent(20) ? ", (i + r) % 5 != 0" : ""}));
        return emit({turn.side}, Role::ordering, "copy_commit();");
    case Fill::tma_load:
    case Fill::tma_multicast:
        return emit_by_leader(turn, Role::statement,
                              spell("$0($1, $2_source_map, r + blockIdx.x / $3, 0, 0, $4[r % $5]);",
                                    {channel.fill == Fill::tma_load ? "tma_load" : "tma_multicast", place,
                                     name, blocks_in(channel.reach), channel.full.name, channel.stages}));
    case Fill::tma_store:
        store_all(channel, turn, spell("$0_outbox", {name}));
        emit(turn, Role::ordering, "proxy_fence();");
        gather(turn, Agents::leader);
        emit_by_leader(turn, Role::statement,
                       spell("tma_store($0_map, $1, r % $2, 0, 0, $0_outbox);",
                             {name, block_at(channel.reach, channel.shift), channel.stages}));
        return emit_by_leader(turn, Role::ordering, "tma_commit();");
    }
}

void Writer::end_fill(const Channel& channel, const Turn& turn) {
    if (channel.fill == Fill::copy_async)
        emit(turn, Role::ordering, spell("copy_wait<$0>();", {in_flight(channel.fill_lag)}));
    if (channel.fill == Fill::tma_store) {
        emit_by_leader(turn, Role::ordering, spell("`wait:tma_wait|tma_wait_read`<$0>();", {in_flight(0)}));
        gather(turn, Agents::leader);
    }
    if (channel.reads_by_proxy() && !channel.fills_by_proxy()) proxy_fence(channel, turn);
}

void Writer::start_read(const Channel& channel, const Turn& turn) {
    const Text& name = channel.name;
    const Text place = slot(channel, turn, false);
    const Text inbox = spell("$0_inbox", {name});
    const int bytes = channel.read_bytes;
    // Likewise, the producers have made the fence that their writes need.
    if (channel.reads_by_proxy() && !channel.fills_by_proxy() && random_.percent(40))
        proxy_fence(channel, turn);
    switch (channel.read) {
    case Read::load: return load_all(channel, turn, place, shuffled(channel, bytes));
    case Read::mma:
        return emit(
            turn, Role::statement,
            spell("{ $0 a; $1 b; load_matrix(a, $2); load_matrix(b, transposed($3)); mma($4_sums, a, b); }",
                  {matrix("fragment", channel.element, 16, channel.columns),
                   matrix("right_fragment", channel.element, channel.columns, 16),
                   strip(channel, place, "tid / 32"), strip(channel, place, "(tid / 32 + 1)"), name}));
    case Read::wgmma:
        emit(turn, Role::statement,
             spell("wgmma($0_sums, $1, transposed($2));",
                   {name, place, strip(channel, place, random_.below(4))}));
        return emit({turn.side}, Role::ordering, "wgmma_commit();");
    case Read::copy_async:
        emit(turn, Role::statement,
             spell("$0 copy_async(&$1, &$2);",
                   {each_piece(channel, turn.side.team, bytes), piece(channel, inbox, bytes, "i"),
                    piece(channel, place, bytes, shuffled(channel, bytes))}));
        emit(turn, Role::ordering, "copy_commit();");
        emit(turn, Role::ordering, spell("copy_wait<$0>();", {in_flight(0)}));
        return load_all(channel, turn, inbox, "i");
    case Read::tma_load: {
        const Text landed = add_mbarriers(1, 1);
        emit_by_leader(turn, Role::statement,
                       spell("tma_load($0, $1_map, blockIdx.x, $2 % $3, 0, 0, $4[0]);",
                             {inbox, name, turn.round, channel.stages, landed}));
        emit(turn, Role::ordering, spell("wait($0[0], $1`phase:| - 1| - 2| + 1`);", {landed, turn.round}));
        load_all(channel, turn, inbox, shuffled(channel, bytes));
        emit(turn, Role::ordering, "proxy_fence();");
        return gather(turn, Agents::leader);
    }
    case Read::tma_store:
        emit_by_leader(turn, Role::statement,
                       spell("tma_store($0_copy_map, blockIdx.x, $1, 0, 0, $2);", {name, turn.round, place}));
        return emit_by_leader({turn.side}, Role::ordering, "tma_commit();");
    }
}

void Writer::end_read(const Channel& channel, const Turn& turn) {
    if (channel.read == Read::wgmma)
        emit(turn, Role::ordering, spell("wgmma_wait<$0>();", {in_flight(channel.read_lag)}));
    if (channel.read == Read::tma_store)
        emit_by_leader(
            turn, Role::ordering,
            spell(random_.percent(70) ? "tma_wait_read<$0>();" : "`wait:tma_wait|tma_wait_read`<$0>();",
                  {in_flight(channel.read_lag)}));
    if (channel.fills_by_proxy() && !channel.reads_by_proxy()) proxy_fence(channel, turn);
}

void Writer::read_sums(const Channel& channel) {
    if (channel.read != Read::mma && channel.read != Read::wgmma) return;
    const Turn once{channel.consumer};
    if (channel.read == Read::wgmma) emit(once, Role::ordering, spell("wgmma_wait<$0>();", {in_flight(0)}));
    emit(once, Role::statement,
         spell("for (i32 i = 0; i < len($0_sums); i++) for (i32 j = 0; j < len($0_sums, 1); j++) see(h, "
               "$0_sums[i][j]);",
               {channel.name}));
}

} // namespace dslc::differential::sync
