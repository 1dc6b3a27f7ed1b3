// The kernel around the episodes: its launch, its memory and its first and last barriers.
#include "writer.hpp"

#include <cstring>

namespace dslc::differential::sync {
namespace {

/// Each half of a word is a moderate number as an f16 and as a bf16, so products of them stay finite.
constexpr std::uint32_t free_bits = 0x83ff83ff, set_bits = 0x3c003c00;

constexpr const char* helpers = R"(u32 mixed(u32 x) { x *= 0x9e3779b1u; return x ^ x >> 15; }
u32 word(u32 x) { return mixed(x) & $0u | $1u; }
V made<V>(u32 x) {
    static if (sizeof(V) == 4) return bit_cast<V>(word(x));
    else static if (sizeof(V) == 8) return bit_cast<V>(u32x2(word(x), word(~x)));
    else return bit_cast<V>(u32x4(word(x), word(~x), word(~x), word(x)));
}
void see<V>(u32& h, V v) {
    static if (sizeof(V) == 4) h = h * 31 + bit_cast<u32>(v);
    else for (i32 i = 0; i < sizeof(V) / 4; i++) h = h * 31 + bit_cast<vec<u32, (sizeof(V) / 4)>>(v)[i];
}
void stall(u32 salt, u32 x) {
    x = mixed(salt * (x + 1009 * blockIdx.x));
    if (x % 4 == 1) nanosleep(x >> 20);
}
)";

constexpr std::size_t array_alignment = 256;

} // namespace

Writer::Writer(std::uint64_t seed) : random_(seed) {
    is_hopper_ = random_.percent(85);
    threads_ = random_.one_of({32, 64, 64, 96, 128, 128, 128, 160, 256, 256});
    cluster_ = is_hopper_ ? random_.one_of({1, 1, 2, 2, 2, 4}) : 1;
    // Blocks wait for each other, so the grid must be small enough for any GPU to hold all of it.
    const int most_clusters = cluster_ == 1 ? 4 : threads_ * cluster_ > 256 ? 1 : 2;
    blocks_ = cluster_ * random_.between(1, most_clusters);
    sample_.seed = seed;
    sample_.arch = is_hopper_ ? "sm_90" : "sm_80";
}

Draft Writer::run() {
    parameters_.emplace_back("u32 salt");
    sample_.inputs.push_back({.name = "salt", .scalar = std::uint64_t{0}});
    add_array("out", Type(ScalarType::u32).array_of(threads_).array_of(blocks_), Contents::zeros);
    declare("const i32 tid = threadIdx.x, warpgroup = warpgroup_id();");
    declare("u32 h = mixed(1 + tid + 1024 * blockIdx.x);");
    declare("i32 r = 0;");

    for (int count = random_.one_of({1, 1, 2}); count > 0; --count) channel_episode();
    if (random_.percent(20)) tally_episode();
    // Whoever wins a lock or a ticket is ordered by luck, which must not decide whether a block may leave.
    const bool competes = random_.percent(25);
    if (competes) {
        if (cluster_ > 1) line(Role::fixed, "sync_cluster();");
        if (random_.percent(50))
            lock_episode();
        else
            ticket_episode();
    } else if (cluster_ > 1) {
        line(Role::ordering, barrier(Reach::cluster));
    }
    line(Role::statement, "out[blockIdx.x][tid] = h;");

    Script script{.lines = declarations_, .threads = threads_, .blocks = blocks_};
    script.lines.insert(script.lines.end(), initialisations_.begin(), initialisations_.end());
    script.lines.push_back({barrier(cluster_ > 1 ? Reach::cluster : Reach::block).dsl, Role::ordering});
    script.lines.insert(script.lines.end(), body_.begin(), body_.end());
    script.head =
        spell(helpers, {std::to_string(free_bits), std::to_string(set_bits)}).dsl +
        spell("kernel k($0)\n    block($1) grid($2)$3\n{\n",
              {listed(parameters_), threads_, blocks_, cluster_ > 1 ? spell(" cluster($0)", {cluster_}) : ""})
            .dsl;
    sample_.dsl = script.source();
    return {sample_, script};
}

Text Writer::add_array(const Text& name, const Type& type, Contents contents) {
    const std::size_t offset = sample_.memory.size();
    const auto bytes = static_cast<std::size_t>(type.size());
    sample_.memory.resize(offset + (bytes + array_alignment - 1) / array_alignment * array_alignment);
    for (std::size_t at = offset; at < offset + bytes; at += sizeof(std::uint32_t)) {
        if (contents == Contents::zeros) {
            sample_.results.push_back({at, ScalarType::u32});
            continue;
        }
        const std::uint32_t word = (static_cast<std::uint32_t>(random_.bits()) & free_bits) | set_bits;
        std::memcpy(&sample_.memory[at], &word, sizeof word);
    }
    sample_.inputs.push_back({name.dsl,
                              std::nullopt,
                              offset,
                              ElementType::of(type.scalar),
                              {type.extents.begin(), type.extents.end()}});
    Text parameter = spell("align(16) $0 $1", {Type(type.scalar).name(), name});
    for (const int extent : type.extents) parameter += spell("[$0]", {extent});
    parameters_.push_back(parameter);
    return name;
}

/// A tensor map of the array that was added last.
void Writer::add_map(const Text& name, int tile_rows) {
    Input map = sample_.inputs.back();
    map.name = name.dsl;
    Text parameter =
        spell("tensor_map<$0, $1, $2> $3", {Type(map.element.scalar.value_or(ScalarType::u8)).name(),
                                            tile_rows, std::to_string(map.shape.back()), name});
    for (const std::int64_t extent : map.shape) parameter += spell("[$0]", {std::to_string(extent)});
    parameters_.push_back(parameter);
    sample_.inputs.push_back(map);
}

Text Writer::add_mbarriers(int count, int arrivals) {
    Text name = fresh("bar");
    declare(spell("shared mbarrier $0[$1];", {name, count}));
    const Text fewer = arrivals > 1 ? spell("|$0|$1", {arrivals - 1, arrivals / 2}) : "";
    initialisations_.push_back({spell("if (tid == $0) mbarrier_init($1, `count:$2$3|$4`);",
                                      {random_.below(threads_), name, arrivals, fewer, arrivals + 1})
                                    .dsl,
                                Role::statement});
    return name;
}

void Writer::line(Role role, const Text& text) {
    if (role != Role::fixed && random_.percent(15)) body_.push_back({stall().dsl, Role::statement});
    body_.push_back({text.dsl, role});
}

/// Mostly whole warps stall, and sometimes their halves part.
Text Writer::stall() {
    return spell("stall(salt, $0 + 64 * r + tid / $1);",
                 {random_.below(100'000), random_.one_of({32, 32, 32, 16})});
}

int Writer::blocks_in(Reach reach) const {
    return reach == Reach::device ? blocks_ : reach == Reach::cluster ? cluster_ : 1;
}

Reach Writer::random_reach() {
    const Reach reach =
        random_.one_of({Reach::block, Reach::block, Reach::cluster, Reach::cluster, Reach::device});
    return blocks_in(reach) > 1 ? reach : Reach::block;
}

Draft draft(std::uint64_t seed) { return Writer(seed).run(); }

} // namespace dslc::differential::sync
