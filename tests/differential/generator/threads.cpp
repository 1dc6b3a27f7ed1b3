// What threads do together: barriers, warp operations and atomics.
#include "generator.hpp"

namespace dslc::differential {

using enum ScalarType;

Expr Generator::thread_in_block() const {
    const char* text = sample_.block.z > 1
                           ? "i32(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z))"
                       : sample_.block.y > 1 ? "i32(threadIdx.y * blockDim.x + threadIdx.x)"
                                             : "i32(threadIdx.x)";
    return {text, i32, {0, block_threads_ - 1}};
}

void Generator::add_thread_values() {
    const auto add = [&](const Text& text, Range range, bool is_uniform, bool varies,
                         const Type& type = i32) {
        top_level_places_.push_back({{text, type, range, varies}, false, false, is_uniform, true});
    };
    const auto named = [](const char* name) { return spell({"$0", "i32($0)"}, {name}); };
    const Dim3& block = sample_.block;
    add(named("threadIdx.x"), {0, block.x - 1}, false, true);
    add(named("blockIdx.x"), {0, sample_.grid.x - 1}, true, true);
    if (block.y > 1) add(named("threadIdx.y"), {0, block.y - 1}, false, true);
    if (random_.percent(30)) add(named("blockDim.x"), {block.x, block.x}, true, false);
    if (random_.percent(20)) add(named("gridDim.x"), {sample_.grid.x, sample_.grid.x}, true, false);
    if (random_.percent(30)) add("global_id()", {0, sample_.grid.x * block.x - 1}, false, true, i64);
    if (random_.percent(30)) add("lane_id()", {0, 31}, false, true);
    if (random_.percent(20)) add("warp_id()", {0, (block_threads_ - 1) / 32}, false, true);
}

/// Between two barriers nobody writes, so each thread may read another's arrays.
bool Generator::exchange() {
    const auto has_peers = [](const Place& place) { return !place.of_peer.empty(); };
    std::optional<Place> theirs = frame_.is_together ? find(has_peers, has_peers, 0) : std::nullopt;
    if (!theirs) return false;
    const bool has_warps = live_threads_ % 32 == 0;
    const int kind = random_.below(has_warps ? 6 : 4);
    const Text barrier = kind < 4    ? Text("sync();", "__syncthreads();")
                         : kind == 4 ? Text("sync_warp();", "__syncwarp(~0u);")
                                     : spell("sync_group($0, $1);", {random_.between(1, 15), live_threads_});
    const Text peer = fresh("peer");
    if (kind == 4)
        line("const i32 $0 = $1 ^ $2;", {peer, thread_in_block().text, fit(value(i32, 1), {0, 31}).text});
    else
        line("const i32 $0 = $1;", {peer, fit(value(i32, 1), {0, live_threads_ - 1}).text});
    theirs->text = spell(theirs->of_peer, {peer});

    if (theirs->is_writable && random_.percent(60)) {
        const auto is_mine = [&](const Place& place) { return place.of_peer.dsl == theirs->of_peer.dsl; };
        if (const std::optional<Place> mine = find(
                is_mine, [](const Place& place) { return !place.type.is_array(); }, 1))
            assign_to(*mine, 1);
    }
    line(barrier);
    for (int count = random_.between(1, 2); count > 0; --count) {
        Place read = *theirs;
        while (read.type.is_array()) read = part(read, index(read.type.extents[0], 1));
        define(read);
    }
    line(barrier);
    return true;
}

/// Half the threads read a place twice, and the others change it meanwhile, in a branch of their own. Only
/// the barriers tell the readers that it may have changed.
bool Generator::hand_over() {
    const auto is_wanted = [](const Place& place) { return !place.of_peer.empty() && place.is_writable; };
    const std::optional<Place> mine =
        frame_.is_together && live_threads_ % 32 == 0 ? find(is_wanted, is_wanted, 0) : std::nullopt;
    if (!mine) return false;
    const int role = live_threads_ == 64 && random_.percent(70) ? 32 : 1 << random_.below(5);
    const Text barrier = role == 32 ? spell("sync_group($0, 64);", {random_.between(1, 15)})
                                    : Text("sync_warp();", "__syncwarp(~0u);");
    const Expr at = literal(i32, random_.below(mine->type.extents[0]));
    Place theirs = *mine;
    theirs.text = spell(mine->of_peer, {spell("($0 ^ $1)", {thread_in_block().text, role})});

    line(barrier);
    line("if ($0 & $1) {", {thread_in_block().text, role});
    nested(false, [&] {
        observe(part(theirs, at));
        line(barrier);
        line(barrier);
        observe(part(theirs, at));
    });
    line("} else {");
    nested(false, [&] {
        line(barrier);
        assign_to(part(*mine, at), 1);
        line(barrier);
    });
    line("}");
    line(barrier);
    return true;
}

bool Generator::shuffle() {
    if (!frame_.is_together || live_threads_ % 32 != 0) return false;
    Expr moved = value(random_element(), 1);
    const Text name = random_.one_of({"shfl", "shfl_up", "shfl_down", "shfl_xor"});
    const Text lane = index(32, 1).text;
    const Text rest = random_.percent(60) ? "" : spell(", 0xffffffffu, $0", {1 << random_.below(6)});
    moved.text = spell("$0($1, i32($2)$3)", {name, moved.text, lane, rest});
    // It is another thread's, so nothing is kept of what was known of the value.
    define({moved.text, moved.type});
    return true;
}

bool Generator::vote() {
    if (!frame_.is_together) return false;
    const int kind = random_.below(live_threads_ % 32 == 0 ? 7 : 3);
    static constexpr std::array names{"sync_count", "sync_all", "sync_any", "warp_any",
                                      "warp_all",   "ballot",   "ballot"};
    const Type type = kind == 0 ? i32 : kind < 5 ? boolean : u32;
    define({spell("$0($1)", {names.at(kind), cast(condition(1), boolean).text}), type,
            kind == 0 ? Range{0, live_threads_} : type.range()});
    frame_.places.back().is_uniform = kind < 3;
    return true;
}

/// Some lanes of each warp take a branch, and work together in it.
bool Generator::masked_warp() {
    if (!frame_.is_together || live_threads_ % 32 != 0) return false;
    const Text mask = fresh("mask");
    line("const u32 $0 = ballot($1);", {mask, cast(condition(1), boolean).text});
    line("if ($0 >> lane_id() & 1) {", {mask});
    nested(false, [&] {
        const Expr moved = value(random_element(), 1);
        define({spell(random_.one_of({"shfl($0, ffs($1) - 1, $1)", "shfl($0, 31 - clz($1), $1)"}),
                      {moved.text, mask}),
                moved.type});
        if (random_.percent(30)) line({"sync_warp($0);", "__syncwarp($0);"}, {mask});
        const std::string name = random_.one_of({"ballot", "warp_any", "warp_all"});
        define({spell("$0($1, $2)", {name, cast(condition(1), boolean).text, mask}),
                name == "ballot" ? u32 : boolean});
    });
    line("}");
    return true;
}

/// The arguments that may follow an atomic's operands. They change no result here.
Text Generator::memory_order() {
    if (random_.percent(70)) return "";
    return {std::string(", order.") + random_.one_of({"relaxed", "seq_cst, scope.system", "seq_cst"}), ""};
}

/// On the thread's own memory, any atomic has one right result.
bool Generator::own_atomic() {
    const std::optional<Place> place = target([](const Place& one) {
        return one.space != Space::local && one.space != Space::any && one.is_addressable && one.is_free() &&
               one.type.is_scalar() && (one.type.is_float() || one.type.bits() >= 32);
    });
    if (!place) return false;
    const Type& type = place->type;
    std::string name = type.is_float() ? random_.one_of({"add", "sub", "min", "max", "exch", "load", "store"})
                                       : random_.one_of({"add", "sub", "min", "max", "exch", "load", "store",
                                                         "cas", "and", "or", "xor", "inc"});
    const bool may_flush = type == f32 && (name == "add" || name == "sub");
    if ((name == "inc" && type != u32) || (may_flush && place->space == Space::global_or_shared))
        name = "exch";
    std::vector<Text> arguments{spell("&$0", {place->text})};
    if (name == "cas") arguments.push_back(random_.percent(50) ? place->text : value(type, 0).text);
    if (name != "load") arguments.push_back(value(type, 1).text);
    const Text function("atomic_" + name,
                        (may_flush && place->space == Space::global ? "flushing_" : "atomic_") + name);
    const Text made = spell("$0($1$2)", {function, listed(arguments), memory_order()});
    if (name == "store" || random_.percent(30))
        line("$0;", {made});
    else
        define({made, type});
    if (random_.percent(10)) line({"fence();", ";"});
    return true;
}

void Generator::add_totals(Space space) {
    const Type type = random_.one_of({i32, u32, i64, u64, f32, f64, f16, bf16});
    const std::string name = fresh("total");
    const std::string operation = type.is_half() ? random_.one_of({"min", "max"})
                                  : type.is_float()
                                      ? random_.one_of({"add", "min", "max"})
                                      : random_.one_of({"add", "sub", "min", "max", "and", "or", "xor"});
    Place place{{name, type.array_of(2)}};
    place.space = space;
    if (space == Space::global) {
        const std::size_t offset = allocate(place.type, 16, type.range(), true);
        if (type.is_float()) std::fill_n(&sample_.memory[offset], place.type.size(), std::byte{0});
        add_array_parameter(name, place.type, offset, spell("$0 $1[2]", {type.name(), name}));
    } else {
        line({"shared $0 $1[2];", "__shared__ $0 $1[2];"}, {type.name(), name});
        line("if ($0 == 0) $1[0] = $1[1] = $2;",
             {thread_in_block().text, name, cast(literal(i32, 77), type).text});
        line({"sync();", "__syncthreads();"});
    }
    totals_.push_back({place, operation});
}

void Generator::read_totals() {
    for (const Total& total : totals_) {
        if (total.place.space != Space::shared) continue;
        line({"sync();", "__syncthreads();"});
        observe(total.place);
    }
}

/// Floats add up exactly, in any order, as long as they are small whole numbers.
bool Generator::contended_atomic() {
    if (totals_.empty() || frame_.function != nullptr) return false;
    const Total& total = random_.one_of(totals_);
    const Type type = total.place.type.element();
    const Expr amount =
        type.is_float() && total.operation == "add" ? cast(fit(value(i32, 1), {0, 7}), type) : value(type, 1);
    line("atomic_$0(&$1, $2$3);",
         {total.operation, part(total.place, index(2, 0)).text, amount.text, memory_order()});
    return true;
}

} // namespace dslc::differential
