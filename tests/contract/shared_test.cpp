// Shared layout, its map and its limit.
#include "builders.hpp"
#include "common/errors.hpp"
#include "dsl/contract/launch/evaluate.hpp"
#include "dsl/contract/shared/limit.hpp"

#include <dslc/shared_map.hpp>

#include <random>

namespace dslc::contract::build {
namespace {

using enum ScalarType;
using test::throws;
using testing::ElementsAre;
using testing::HasSubstr;

PartialLaunch with_n(std::int64_t value) { return {.values = {{"n", value}}}; }

KernelImage mixed_kernel() {
    return image_of(contract_with(
        {static_array("odd", u8, {fixed(5)}), static_array("big", f32, {fixed(128), fixed(128)}),
         dynamic_array("flags", u8, {n()}), dynamic_array("weights", f64, {block_x()})},
        {n()}));
}

TEST(SharedLayout, PadsTheStaticPartOnlyBeforeAWindow) {
    EXPECT_EQ(lay_out_shared({static_array("a", u8, {fixed(3)})}).window_start, 3);

    SharedArray aligned = dynamic_array("b", u8, {n()});
    EXPECT_EQ(lay_out_shared({static_array("a", u8, {fixed(3)}), aligned}).window_start, 16);
    aligned.alignment = 1024;
    EXPECT_EQ(lay_out_shared({static_array("a", u8, {fixed(3)}), aligned}).window_start, 1024);
}

TEST(SharedLayout, MovesOnlyTheStaticArraysThatDoNotFit) {
    const SharedLayout layout =
        lay_out_shared({static_array("a", u8, {fixed(49'150)}), static_array("b", u8, {fixed(3)}),
                        static_array("c", u16, {}), static_array("d", f64, {})});
    std::vector<std::pair<SharedRegion, std::int64_t>> places;
    for (const PlacedArray& placed : layout.arrays) places.emplace_back(placed.region, placed.offset.value);
    EXPECT_THAT(places,
                ElementsAre(std::pair(SharedRegion::fixed, 0), std::pair(SharedRegion::window, 0),
                            std::pair(SharedRegion::fixed, 49'150), std::pair(SharedRegion::window, 8)));
    EXPECT_EQ(layout.fixed_bytes, static_shared_limit);
    EXPECT_EQ(layout.window_bytes.value, 16);
}

TEST(SharedLayout, DoesNotRoundAnOffsetThatIsAlwaysAligned) {
    const SharedLayout layout =
        lay_out_shared({dynamic_array("a", f32, {n(), fixed(2)}), dynamic_array("b", f64, {n()})});
    EXPECT_EQ(layout.arrays[1].offset.op, ExprOp::multiply);
}

std::vector<SharedArray> random_arrays(std::mt19937& random) {
    const auto below = [&](unsigned end) { return static_cast<unsigned>(random() % end); };
    constexpr std::array types{u8, i16, f32, f64};
    std::vector<SharedArray> arrays;
    const unsigned static_count = below(6);
    const unsigned count = static_count + below(6);
    for (unsigned at = 0; at < count; ++at) {
        SharedArray array = static_array(std::to_string(at), types.at(below(4)), {});
        array.is_dynamic = at >= static_count;
        array.is_unsized = array.is_dynamic && at + 1 == count && below(2) == 0;
        if (below(3) == 0) array.alignment = std::max(array.alignment, std::uint64_t{1} << below(11));
        for (unsigned rank = below(3); rank > 0; --rank)
            array.extents.push_back(array.is_dynamic && below(2) == 0 ? n() : fixed(1 + below(150)));
        arrays.push_back(array);
    }
    return arrays;
}

std::uint64_t declared_bytes(const SharedArray& array, std::int64_t n_value) {
    std::uint64_t bytes = array.element.size;
    for (const SourceExpr& extent : array.extents)
        bytes *= static_cast<std::uint64_t>(extent.text == "n" ? n_value : extent.expr.value);
    return bytes;
}

TEST(SharedLayout, RandomDeclarationsAreAlignedDisjointAndTight) {
    for (unsigned seed = 0; seed < 2000; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const std::vector<SharedArray> arrays = random_arrays(random);
        const auto n_value = static_cast<std::int64_t>(random() % 100);
        PartialLaunch known = with_n(n_value);
        if (!arrays.empty() && arrays.back().is_unsized) known.shared = random() % 1000;

        const KernelImage image = image_of(contract_with(arrays));
        const SharedLayout& layout = image.internal()->contract.shared;
        const SharedMap map = map_shared(image, known);
        ASSERT_EQ(map.arrays.size(), arrays.size());
        ASSERT_LE(map.static_bytes, static_shared_limit);

        std::uint64_t end = 0;
        for (const SharedMap::Array& row : map.arrays) {
            const SharedArray& declared = arrays.at(std::stoul(row.name));
            const bool is_fixed = row.storage == SharedMap::Storage::fixed;
            ASSERT_EQ(row.offset,
                      align_up(is_fixed ? end : std::max(end, map.static_bytes), declared.alignment));
            ASSERT_EQ(row.bytes, declared.is_unsized ? known.shared : declared_bytes(declared, n_value));
            ASSERT_GE(is_fixed ? layout.fixed_alignment : layout.window_alignment, declared.alignment);
            end = *row.offset + *row.bytes;
        }
        ASSERT_EQ(map.total_bytes(), end);

        const std::array<std::optional<Int128>, 1> values{n_value};
        ASSERT_TRUE(evaluate(layout.window_bytes, {.parameters = values}).value + known.shared.value_or(0) ==
                    map.dynamic_bytes);
    }
}

TEST(SharedMap, ReadsAtAGlance) {
    EXPECT_EQ(to_string(map_shared(mixed_kernel(), with_n(999))), R"(kernel k on sm_90
     array    type  shape       kind     padding  offset   bytes
  A  odd      u8    [5]         static         0       0       5
  B  big      f32   [128][128]  static*       11      16  65,536
  C  flags    u8    [999]       dynamic        0  65,552     999
  D  weights  f64   [999]       dynamic        1  66,552   7,992
     * does not fit in the 48 KiB of static memory, so dslc places it in dynamic memory

  [ABBBBBBBBBBBBBBBBCDD........................................]
  74,544 of 232,448 bytes (157,904 free): 16 static + 74,528 dynamic, with 12 of padding
  an SM holds 2 blocks of 999 threads, limited by threads (2,048 an SM)
  (registers may lower that)
)");
}

TEST(SharedMap, ShowsWhatItCanWhenAParameterIsMissing) {
    const SharedMap map = map_shared(mixed_kernel());
    EXPECT_THAT(map.missing, ElementsAre("n"));
    EXPECT_EQ(map.arrays[2].offset, 65'552);
    EXPECT_EQ(map.arrays[3].offset, std::nullopt);
    EXPECT_EQ(map.arrays[3].shape, "[blockDim.x]");
    EXPECT_THAT(to_string(map), testing::AllOf(HasSubstr("at least 65,552 of"), HasSubstr("depend on: n\n"),
                                               HasSubstr("at most 3 blocks")));

    const KernelImage open =
        image_of(contract_with({dynamic_array("a", u8, {block_x()}), unsized_array("b", f32, {fixed(2)})}));
    EXPECT_THAT(map_shared(open).missing, ElementsAre("block", "shared"));
    EXPECT_EQ(map_shared(open, {.block = 3, .shared = 20}).arrays[1].shape, "[2][2]");
}

TEST(SharedMap, NamesWhatLimitsOccupancy) {
    using Bound = SharedMap::Occupancy::Bound;
    const auto occupancy = [](const char* arch, int threads, std::size_t bytes) {
        const KernelImage image = image_of(contract_with({unsized_array("a", u8)}), arch);
        const SharedMap map = map_shared(image, {.block = threads, .shared = bytes});
        return std::pair(map.occupancy.blocks_per_sm, map.occupancy.limited_by);
    };
    EXPECT_EQ(occupancy("sm_90", 32, 0), std::pair(32, Bound::blocks));
    EXPECT_EQ(occupancy("sm_90", 65, 0), std::pair(21, Bound::threads)); // Three whole warps.
    EXPECT_EQ(occupancy("sm_90", 32, 115'712), std::pair(2, Bound::shared_memory));
    EXPECT_EQ(occupancy("sm_90", 32, 115'713), std::pair(1, Bound::shared_memory));
    EXPECT_EQ(occupancy("sm_90", 32, 232'449), std::pair(0, Bound::shared_memory));
    EXPECT_EQ(occupancy("sm_75", 32, 21'761), std::pair(2, Bound::shared_memory)); // Rounded up to 22,016.
    EXPECT_EQ(occupancy("sm_75", 32, 0), std::pair(16, Bound::blocks));
}

TEST(SharedLimit, TheConstantPartIsCheckedToTheByte) {
    const auto check = [](std::int64_t bytes) {
        check_constant_shared_limit(
            contract_with({static_array("few", u8, {fixed(3)}), dynamic_array("some", u8, {n()}),
                           dynamic_array("many", u8, {fixed(bytes)})}),
            Target::named("sm_86"));
    };
    EXPECT_NO_THROW(check(101'360));
    EXPECT_THAT([&] { check(101'361); },
                throws<CompileError>("shared-limit", {"at least 101,377", "101,376", "few", "some", "many",
                                                      "13 of padding", "1 too many"}));
}

TEST(SharedLimit, BytesTooManyToCountAreStillAnError) {
    const SourceExpr huge = fixed(INT32_MAX);
    const Contract contract = contract_with({static_array("vast", f64, {huge, huge, huge})});
    EXPECT_THAT([&] { check_constant_shared_limit(contract, Target::named("sm_90")); },
                throws<CompileError>("shared-limit", {"'vast'"}));

    const KernelImage image =
        image_of(contract_with({dynamic_array("cube", f64, {n(), n(), n()}), unsized_array("rest", u8)}));
    const auto plan = [&](std::int64_t n_value, std::size_t shared) {
        return [=] { plan_launch(image, {.values = {{"n", n_value}}, .shared = shared}); };
    };
    EXPECT_THAT(plan(INT32_MAX, 0), throws<LaunchError>("shared-limit", {"'cube'"}));
    EXPECT_THAT(plan(1024, 0), throws<LaunchError>("shared-limit", {"8,589,934,592"}));
    EXPECT_THAT(plan(1, SIZE_MAX), throws<LaunchError>("shared-limit", {"'rest'"}));
    EXPECT_THAT(plan(-1, 0), throws<LaunchError>("launch", {"'cube'", "negative"}));
}

} // namespace
} // namespace dslc::contract::build
