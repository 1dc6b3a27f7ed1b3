// What asynchronous copies move, and what the blocks of a cluster see. The GPU confirms the expected values.
#include "hopper.hpp"

#include <numeric>

namespace dslc::sim::test {
namespace {

class Copies : public OnHopper<dslc::test::OnEachDevice> {
protected:
    static HopperState numbered(const HopperLaunch& launch) {
        HopperState state = launch.zeros();
        std::iota(state.tensor.begin(), state.tensor.end(), u16{1});
        std::iota(state.tile.begin(), state.tile.end(), u16{30000});
        return state;
    }

    /// Calls `visit` with each element of a box: its place in the tile, and in the tensor or null.
    template <class Visit>
    static void for_box(const HopperLaunch& launch, HopperState& state, u32 tile_start,
                        std::array<int, 3> start, Visit visit) {
        const auto& box = launch.box;
        const auto swizzle = static_cast<u32>(launch.swizzle);
        for (int at = 0; at < box[0] * box[1] * box[2]; ++at) {
            const s64 z = start[0] + at / box[2] / box[1], y = start[1] + at / box[2] % box[1],
                      x = start[2] + at % box[2];
            auto byte = static_cast<u32>(tile_start + at / box[2] * std::max<s64>(2 * box[2], swizzle) +
                                         at % box[2] * 2);
            if (swizzle != 0) byte ^= byte / 128 % (swizzle / 16) * 16;
            const Shape& shape = launch.tensor;
            const bool is_inside = std::min({x, y, z}) >= 0 && z < shape[0] && y < shape[1] && x < shape[2];
            visit(state.tile[byte / 2],
                  is_inside ? &state.tensor[(z * shape[1] + y) * shape[2] + x] : nullptr);
        }
    }

    static void expect_load(u16& in_tile, const u16* in_tensor) {
        in_tile = in_tensor != nullptr ? *in_tensor : 0;
    }

    /// Thread 0, which has %p1, announces the bytes and runs `copy`; then all wait.
    static std::string loading(s64 bytes, const std::string& copy) {
        return formatted(
            "setp.eq.u32 %p1, %t, 0; @%p1 mbarrier.init.shared::cta.b64 [%bar], 1;"
            "fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed; barrier.cluster.wait;"
            "@%p1 mbarrier.arrive.expect_tx.shared::cta.b64 _, [%bar], {}; {};"
            "{{ again: mbarrier.try_wait.parity.shared::cta.b64 %p2, [%bar], 0; @!%p2 bra again; }}",
            bytes, copy);
    }
    static constexpr std::string_view load =
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes";

    void check_load(const HopperLaunch& launch, u32 tile_start, std::array<int, 3> start) const {
        HopperState state = numbered(launch);
        const std::string copy =
            formatted("prefetch.tensormap [%map]; @%p1 {} [%tile+{}], [%map, {{{}, {}, {}}}], [%bar]", load,
                      tile_start, start[2], start[1], start[0]);
        const HopperState after =
            run(launch, loading(2 * launch.box[0] * launch.box[1] * launch.box[2], copy), state);
        for_box(launch, state, tile_start, start, expect_load);
        EXPECT_TRUE(after.tile == state.tile) << copy << " with a swizzle of " << launch.swizzle;
    }
};
DSLC_ON_EACH_DEVICE(Copies);

TEST_P(Copies, ACopyFillsWhatItDoesNotReadWithZeros) {
    for (const u32 size : {4, 8, 16}) {
        HopperState state = numbered({});
        for (u32 thread = 0; thread < 32; ++thread) state.x(thread, 0) = thread % (size + 1);
        // Each thread copies from further on in the tile's image, or from null if it reads nothing.
        const HopperState after =
            run({},
                formatted(
                    "mad.lo.u32 %r0, %t, 16, %tile; mad.wide.u32 %d1, %t, 16, %image; add.u64 %d1, %d1, 1024;"
                    "setp.eq.u32 %p1, %x0, 0; @%p1 mov.b64 %d1, 0; cp.async.ca.shared.global.L2::128B [%r0], "
                    "[%d1], {}, %x0; cp.async.wait_all;",
                    size),
                state);
        const auto bytes = std::as_writable_bytes(std::span(state.tile));
        for (u32 thread = 0; thread < 32; ++thread)
            for (u32 at = 0; at < size; ++at)
                bytes[16 * thread + at] =
                    at < state.x(thread, 0) ? bytes[1024 + 16 * thread + at] : std::byte{};
        EXPECT_TRUE(after.tile == state.tile) << size;
    }
}

TEST_P(Copies, ALoadSwizzlesAndGivesZerosOutside) {
    for (const int swizzle : {0, 32, 64, 128}) {
        const HopperLaunch launch{
            .tensor = {3, 20, 72}, .box = {2, 12, swizzle == 0 ? 24 : swizzle / 2}, .swizzle = swizzle};
        check_load(launch, 1024, {0, 3, 8});
        check_load(launch, 0, {-1, -5, -8});
        check_load(launch, 0, {2, 15, 64});
    }
}

TEST_P(Copies, TheSwizzleFollowsTheAddress) {
    check_load({.tensor = {1, 20, 72}, .box = {1, 12, 64}, .swizzle = 128}, 384, {0, 0, 0});
}

TEST_P(Copies, RowsNarrowerThanTheSwizzleArePadded) {
    check_load({.tensor = {1, 20, 72}, .box = {1, 12, 16}, .swizzle = 128}, 0, {0, 0, 0});
}

TEST_P(Copies, AStoreIsClipped) {
    for (const int swizzle : {0, 32, 64, 128}) {
        const HopperLaunch launch{
            .tensor = {3, 20, 72}, .box = {2, 12, swizzle == 0 ? 24 : swizzle / 2}, .swizzle = swizzle};
        HopperState state = numbered(launch);
        const HopperState after =
            run(launch,
                "elect.sync _|%p1, -1; @%p1 cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%map, "
                "{64, 15, 1}], [%tile+1024];"
                "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;",
                state);
        for_box(launch, state, 1024, {1, 15, 64}, [](u16 in_tile, u16* in_tensor) {
            if (in_tensor != nullptr) *in_tensor = in_tile;
        });
        EXPECT_EQ(after.tensor, state.tensor) << swizzle;
    }
}

TEST_P(Copies, AMulticastReachesEveryBlock) {
    const HopperLaunch launch{.blocks = 2, .tensor = {1, 16, 64}, .box = {1, 8, 64}, .swizzle = 128};
    HopperState state = numbered(launch);
    const HopperState after =
        run(launch,
            loading(2048, formatted("mad.lo.u32 %r0, %rank, 1024, %tile; shl.b32 %r1, %rank, 3; .reg .b16 "
                                    "%both; mov.b16 %both, 3;"
                                    "@%p1 {}.multicast::cluster [%r0], [%map, {{0, %r1, 0}}], [%bar], %both",
                                    load)),
            state);
    for (const u32 block : {0, 1})
        for (const int half : {0, 1})
            for_box(launch, state, block * 2 * HopperState::tile_halves + half * 1024, {0, 8 * half, 0},
                    expect_load);
    EXPECT_TRUE(after.tile == state.tile);
}

TEST_P(Copies, BlocksOfAClusterReachEachOther) {
    const HopperLaunch launch{.blocks = 4};
    HopperState state = numbered(launch);
    const HopperState after = run(
        launch,
        "mov.u32 %x0, %cluster_nctarank; mov.u32 %x1, %nclusterid.x; mov.u32 %x2, %cluster_ctaid.x; "
        "elect.sync %x3|%p1, -1;"
        "xor.b32 %r1, %rank, 1; mad.lo.u32 %r0, %t, 4, %tile; mapa.shared::cluster.u32 %r2, %r0, %r1; "
        "ld.shared::cluster.u32 %x4, [%r2];"
        "cvt.u64.u32 %d1, %r0; cvta.shared.u64 %d1, %d1; mapa.u64 %d2, %d1, %r1; st.u32 [%d2+128], %rank;"
        "mapa.shared::cluster.u32 %r2, %tile, 3; red.relaxed.cluster.shared::cluster.add.u32 [%r2+256], 1;",
        state);
    constexpr u32 halves = HopperState::tile_halves;
    state.tile[3 * halves + 128] += 128;
    for (u32 thread = 0; thread < 128; ++thread) {
        const u32 rank = thread / 32, place = (rank ^ 1) * halves + thread % 32 * 2;
        state.x(thread, 0) = 4;
        state.x(thread, 1) = 1;
        state.x(thread, 2) = rank;
        state.x(thread, 4) = u32{state.tile[place + 1]} << 16 | state.tile[place];
        state.tile[place + 64] = static_cast<u16>(rank);
        state.tile[place + 65] = 0;
    }
    EXPECT_EQ(after.registers, state.registers);
    EXPECT_TRUE(after.tile == state.tile);
}

TEST_P(Copies, APhaseEndsWithItsLastArrival) {
    HopperState after = run({.threads = 1},
                            "mbarrier.init.shared.b64 [%bar], 3; mbarrier.test_wait.parity.shared.b64 %p1, "
                            "[%bar], 1; selp.u32 %x0, 1, 0, %p1;"
                            "mbarrier.arrive.shared.b64 %d1, [%bar], 2; mbarrier.test_wait.shared.b64 %p1, "
                            "[%bar], %d1; selp.u32 %x1, 1, 0, %p1;"
                            "mbarrier.arrive.shared.b64 _, [%bar]; mbarrier.test_wait.shared.b64 %p1, "
                            "[%bar], %d1; selp.u32 %x2, 1, 0, %p1;"
                            "mbarrier.test_wait.parity.shared.b64 %p1, [%bar], 1; selp.u32 %x3, 1, 0, %p1; "
                            "mbarrier.inval.shared.b64 [%bar];",
                            HopperLaunch{.threads = 1}.zeros());
    EXPECT_THAT(std::span(after.registers).first(4), testing::ElementsAre(1, 0, 1, 0));
}

} // namespace
} // namespace dslc::sim::test
