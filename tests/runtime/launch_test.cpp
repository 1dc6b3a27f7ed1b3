// A launch is held to its kernel's contract, in the same way on every device.
#include "common/devices.hpp"
#include "common/errors.hpp"

#include <cmath>
#include <numeric>
#include <random>

namespace dslc::test {
namespace {

using testing::Each;
using testing::ElementsAre;

auto refused(const std::vector<std::string>& pieces) { return throws<LaunchError>("launch", pieces); }

class Launch : public OnEachDevice {
protected:
    Kernel kernel(std::string_view source) const { return load(source).kernel("k"); }

    Kernel saxpy() const {
        return kernel(R"(kernel k(f32 a, const f32 x[n], f32 y[n], i32 n) block(256) grid(ceil_div(n, 256)) {
            i32 i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n) y[i] = a * x[i] + y[i];
        })");
    }

    /// Stores gridDim and blockDim.
    Kernel geometry(const std::string& clauses) const {
        return kernel("kernel k(i32 y[6], i32 n) " + clauses + R"( {
            if (threadIdx.x + threadIdx.y + threadIdx.z + blockIdx.x + blockIdx.y + blockIdx.z > 0) return;
            y[0] = gridDim.x; y[1] = gridDim.y; y[2] = gridDim.z;
            y[3] = blockDim.x; y[4] = blockDim.y; y[5] = blockDim.z;
        })");
    }
};
DSLC_ON_EACH_DEVICE(Launch);

TEST_P(Launch, ExtentsBlockAndSharedBytesFollowFromAnArray) {
    const Kernel reverse = kernel(R"(kernel k(f32 a[n], i32 n) block(n) grid(1) {
        extern shared f32 s[n];
        s[threadIdx.x] = a[threadIdx.x];
        sync();
        a[threadIdx.x] = s[n - 1 - threadIdx.x];
    })");
    auto a = device().upload(std::vector<float>{1, 2, 3});
    reverse(a);
    EXPECT_THAT(a.download(), ElementsAre(3, 2, 1));
    EXPECT_EQ(reverse.shared_bytes(a), 12);
}

TEST_P(Launch, HalvesAreElementsAndAnyNumberFitsAHalfParameter) {
    const Module module = load(R"(const f16 THIRD = 1.0 / 3;
        kernel k(f16 a, bf16 b, f16 x[2], bf16 y[1]) { x[0] = a; x[1] += THIRD; y[0] = b; })");
    auto x = device().upload(std::vector{f16(7), f16(0)});
    auto y = device().zeros<bf16>(1);
    module.kernel("k")(2049.0000001, f16(-2.5), x, y);
    EXPECT_THAT(x.download(),
                ElementsAre(f16::from_bits(0x6801), f16(module.program().constant<float>("THIRD"))));
    EXPECT_EQ(static_cast<float>(y.download()[0]), -2.5F);
    module.kernel("k")(1e9, 3, x, y);
    EXPECT_EQ(x.download()[0].bits(), 0x7c00);
    EXPECT_EQ(y.download()[0].bits(), 0x4040);

    auto words = device().zeros<std::uint16_t>(1);
    EXPECT_THAT([&] { module.kernel("k")(1, 1, x, words); }, refused({"array of bf16", "array of u16"}));
    EXPECT_THAT([&] { module.kernel("k")(1, 1, y, y); }, refused({"array of f16", "array of bf16"}));
}

TEST_P(Launch, AnExtentMayComeBeforeItsArrayAndBeLeftOut) {
    const Kernel shape =
        kernel("kernel k(u8 rows, i64 y[rows][cols], u64 cols) { y[0][0] = rows; y[0][1] = cols; }");
    auto y = device().zeros<std::int64_t>({1, 3});
    shape(Argument(), y);
    EXPECT_THAT(y.download(), ElementsAre(1, 3, 0));

    auto tall = device().zeros<std::int64_t>({256, 2});
    EXPECT_THAT([&] { shape(Argument(), tall); }, refused({"'rows' is u8", "256"}));
}

TEST_P(Launch, WrongArraysAreRefusedByNameAndNothingRuns) {
    const Kernel k = saxpy();
    const auto x = device().upload(std::vector<float>{1, 2, 3});
    auto y = device().zeros<float>(3);
    auto shorter = device().zeros<float>(2);
    auto integers = device().zeros<std::int32_t>(3);
    auto foreign = Device::simulator().zeros<float>(3);

    EXPECT_THAT([&] { k(2, x, shorter); },
                refused({"'y'", "n = 3", "[2]", "'n' comes from the shape of 'x'"}));
    EXPECT_THAT([&] { k(2, x, y, 2); }, refused({"'x'", "n = 2", "[3]"}));
    EXPECT_THAT([&] { k(2, x, integers); }, refused({"'y' is an array of f32", "i32"}));
    EXPECT_THAT([&] { k(2, x.view().reshape({1, 3}), y); }, refused({"'x'", "rank 1", "rank 2"}));
    EXPECT_THAT([&] { k(2, y, x); }, refused({"'y'", "const"}));
    EXPECT_THAT([&] { k(2, y, x.view()); }, refused({"'y'", "const"}));
    EXPECT_THAT([&] { k(2, foreign, y); }, refused({"'x'", "simulator"}));
    EXPECT_THAT([&] { k(2, View<float>(nullptr, 3), y); }, refused({"'x'", "null"}));
    EXPECT_THAT([&] { k(2, nullptr, y); }, refused({"'x'", "null"}));
    EXPECT_THAT([&] { k(2, 1, y); }, refused({"'x'", "a scalar"}));
    EXPECT_THAT([&] { k(x, x, y); }, refused({"'a' is f32", "an array"}));
    EXPECT_THAT([&] { k(2, x); }, refused({"no argument for 'y'"}));
    EXPECT_THAT([&] { k(2, x, y, 3, 4); }, refused({"4 parameters", "5 arguments"}));
    EXPECT_THAT([&] { k.launch({.stream = Device::simulator().create_stream()}, 2, x, y); },
                refused({"'stream'"}));
    EXPECT_THAT(y.download(), Each(0));

    k(2, x, y);
    EXPECT_THAT(y.download(), ElementsAre(2, 4, 6));
}

TEST_P(Launch, ScalarsConvertIfTheyFit) {
    const Kernel k = kernel(R"(kernel k(f64 y[7], bool a, i8 b, u16 c, f32 d, i64 e, u64 f, f64 g) {
        y[0] = a ? 1 : 0; y[1] = b; y[2] = c; y[3] = d; y[4] = f64(e); y[5] = f64(f); y[6] = g;
    })");
    auto y = device().zeros<double>(7);
    k(y, true, -128, 65535.0, 0.1, INT64_MIN, UINT64_MAX, 3);
    EXPECT_THAT(y.download(), ElementsAre(1, -128, 65535, 0.1F, -0x1p63, 0x1p64, 3));
    k(y, 0, 0, 0, 1e300, 0, 0, 0);
    EXPECT_EQ(y.download()[3], INFINITY);

    EXPECT_THAT([&] { k(y, 2, 0, 0, 0, 0, 0, 0); }, refused({"'a' is bool", "2"}));
    EXPECT_THAT([&] { k(y, 0, 128, 0, 0, 0, 0, 0); }, refused({"'b' is i8", "128"}));
    EXPECT_THAT([&] { k(y, 0, 0, 2.5, 0, 0, 0, 0); }, refused({"'c' is u16", "2.5"}));
    EXPECT_THAT([&] { k(y, 0, 0, NAN, 0, 0, 0, 0); }, refused({"'c' is u16", "nan"}));
    EXPECT_THAT([&] { k(y, 0, 0, 0, 0, UINT64_MAX, 0, 0); }, refused({"'e' is i64"}));
    EXPECT_THAT([&] { k(y, 0, 0, 0, 0, 0, -1, 0); }, refused({"'f' is u64", "-1"}));
    EXPECT_THAT([&] { k(y, 0, 0, 0, 0, 0, 0x1p64, 0); }, refused({"'f' is u64"}));
}

TEST_P(Launch, StructsGoBySizeAndAlignmentAndVectorsBySize) {
    struct Item {
        std::uint8_t tag;
        double weight;
    };
    const Kernel k = kernel(R"(struct Item { u8 tag; f64 weight; };
        kernel k(u8 first, Item item, f32x4 v, Item y[1]) { y[0] = Item{item.tag + first, item.weight + v.w}; })");
    const std::array<float, 4> four{1, 2, 3, 4};
    auto y = device().zeros<Item>(1);
    k(1, Item{6, 0.5}, four, y);
    EXPECT_EQ(y.download()[0].tag, 7);
    EXPECT_EQ(y.download()[0].weight, 4.5);

    auto loosely_aligned = device().zeros<std::array<float, 4>>(1);
    EXPECT_THAT([&] { k(1, four, four, y); }, refused({"'item'", "aligned to 8", "aligned to 4"}));
    EXPECT_THAT([&] { k(1, Item{}, std::array<float, 2>{}, y); }, refused({"'v'", "16 bytes", "8 bytes"}));
    EXPECT_THAT([&] { k(1, Item{}, four, loosely_aligned); }, refused({"'y'", "aligned to 8"}));
    EXPECT_THAT([&] { k(Item{}, Item{}, four, y); }, refused({"'first'", "a struct"}));
}

TEST_P(Launch, APointerTakesAnyRankOrNull) {
    const Kernel k = kernel("kernel k(i32 y[1], const i32* p) { y[0] = p == null ? -1 : p[3]; }");
    auto y = device().zeros<int>(1);
    k(y, device().upload(std::vector{1, 2, 3, 4}, {2, 2}));
    EXPECT_THAT(y.download(), ElementsAre(4));
    k(y, nullptr);
    EXPECT_THAT(y.download(), ElementsAre(-1));
}

TEST_P(Launch, AlignmentAndRestrictAreChecked) {
    const Kernel k =
        kernel(R"(kernel k(align(16) const f32 a[4], restrict const f32 b[4], f32 y[4]) block(4) {
        y[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
    })");
    auto all = device().upload(std::vector<float>{1, 2, 3, 4, 0, 0, 0, 0});
    const auto from = [&](std::size_t first) { return all.view().slice(first, 4); };

    EXPECT_THAT([&] { k(from(1), from(0), from(4)); }, refused({"'a'", "aligned to 16"}));
    EXPECT_THAT([&] { k(from(0), from(1), from(4)); }, refused({"'b' is 'restrict'", "'y'"}));
    k(from(0), from(0), from(4)); // Readers may overlap, and a writer may touch them.
    EXPECT_THAT(all.download(), ElementsAre(1, 2, 3, 4, 2, 4, 6, 8));
}

/// A kernel reuses what it worked out for its last launch. Here each launch differs from that in one thing.
TEST_P(Launch, EarlierLaunchesChangeNeitherResultNorRefusal) {
    const Kernel used = kernel(R"(
        kernel k(restrict f32 y[8], align(8) const f32 x[n], const f32* p, f32 scale, i32 m, i32 n)
            grid(m) requires(m != 3)
        {
            extern shared f32 rest[];
            if (threadIdx.x + blockIdx.x > 0) return;
            y[0] = x[n - 1]; y[1] = p == null ? -1 : *p; y[2] = scale; y[3] = m; y[4] = n;
            y[5] = gridDim.x; y[6] = blockDim.x; y[7] = len(rest);
        })");
    std::vector<float> start(24);
    std::iota(start.begin(), start.end(), 0);
    auto all = device().upload(start);
    auto integers = device().zeros<int>(2);
    const auto part = [&](int first, int count) { return all.view().slice(first, count); };
    const std::array views{part(8, 8), part(16, 8), part(0, 8), part(0, 2),
                           part(2, 2), part(4, 4),  part(1, 2)};
    const std::array<std::vector<Argument>, 6> choices{{
        {views[0], views[1], views[2]},
        {views[3], views[4], views[5], views[6], integers},
        {views[3], nullptr, views[5]},
        {0.5, 2},
        {1, 2, 2.0, 3},
        {Argument(), Argument(), 2},
    }};
    const std::array<LaunchOptions, 4> options{{{.block = 1, .shared = 8},
                                                {.block = 2, .shared = 8},
                                                {.block = 1, .shared = 16},
                                                {.grid = 3, .block = 1, .shared = 8}}};

    std::array<std::size_t, 7> picks{};
    const auto outcome = [&](const Kernel& k) -> std::string {
        std::vector<Argument> arguments;
        for (std::size_t index = 0; index < choices.size(); ++index)
            arguments.push_back(choices[index][picks[index] % choices[index].size()]);
        all.upload(start);
        try {
            k.launch_with(options[picks.back() % options.size()], arguments);
            return testing::PrintToString(all.download());
        } catch (const LaunchError& error) {
            return error.what();
        }
    };
    std::mt19937 random(1);
    int passed = 0;
    for (int round = 0; round < 300; ++round) {
        const auto before = picks;
        picks[random() % picks.size()] = random();
        const std::string expected = outcome(device().load(used.image()));
        ASSERT_EQ(outcome(used), expected);
        if (expected.starts_with('{'))
            ++passed;
        else
            picks = before;
        outcome(used);
    }
    EXPECT_THAT(passed, testing::AllOf(testing::Gt(150), testing::Lt(280)));
}

TEST_P(Launch, TheGridMayBeOverriddenAndTheBlockMayNot) {
    const Kernel k = geometry("block(n, 2) grid(ceil_div(100, blockDim.x), 1, 2)");
    auto y = device().zeros<int>(6);
    k(y, 32);
    EXPECT_THAT(y.download(), ElementsAre(4, 1, 2, 32, 2, 1));
    k.launch({.grid = {2, 3}}, y, 8);
    EXPECT_THAT(y.download(), ElementsAre(2, 3, 1, 8, 2, 1));
    EXPECT_THAT([&] { k.launch({.block = 8}, y, 8); }, refused({"(8, 2, 1)", "(8, 1, 1)"}));
}

TEST_P(Launch, WithoutABlockClauseTheLaunchGivesOne) {
    const Kernel k = geometry("max_threads(64)");
    auto y = device().zeros<int>(6);
    k.launch({.block = {4, 2, 8}}, y, 0);
    EXPECT_THAT(y.download(), ElementsAre(1, 1, 1, 4, 2, 8));
    EXPECT_THAT([&] { k(y, 0); }, refused({"must give 'block'"}));
    EXPECT_THAT([&] { k.launch({.block = 65}, y, 0); }, refused({"65 threads", "'max_threads' allows 64"}));
}

TEST_P(Launch, AKernelThatCannotTellItsThreadsApartGetsOne) {
    auto count = device().zeros<int>(1);
    for (const bool checked : {false, true})
        load("kernel k(i32 count[1], i32 at) { atomic_add(&count[at], 1); }", {.checked = checked})
            .kernel("k")(count, 0);
    EXPECT_THAT(count.download(), ElementsAre(2));

    for (const std::string value :
         {"blockDim.y", "lane_id()", "global_id()", "ballot(true)", "sync_count(true)"})
        EXPECT_THAT([&] { kernel("kernel k(i32 y[1]) { y[0] = i32(" + value + "); }")(count); },
                    refused({"'block'"}));
}

TEST_P(Launch, TheGridAndBlockKeepToTheDevicesLimits) {
    const Kernel k = geometry("");
    auto y = device().zeros<int>(6);
    const auto launch = [&](Dim3 grid, Dim3 block) {
        return [&, grid, block] { k.launch({grid, block}, y, 0); };
    };
    EXPECT_THAT(launch(1, 1025), refused({"block's x is 1025", "1,024"}));
    EXPECT_THAT(launch(1, {1, 1, 65}), refused({"block's z is 65", "64"}));
    EXPECT_THAT(launch(1, {33, 32}), refused({"1,056 threads", "1,024"}));
    EXPECT_THAT(launch(1, 0), refused({"no threads"}));
    EXPECT_THAT(launch({1, 65'536}, 1), refused({"grid's y is 65536", "65,535"}));
    EXPECT_THAT(launch((1LL << 32) + 1, 1), refused({"grid's x is 4294967297"}));
    EXPECT_THAT(launch(-1, 1), refused({"grid's x is -1", "negative"}));
    launch(1, {16, 1, 64})();
    EXPECT_THAT(y.download(), ElementsAre(1, 1, 1, 16, 1, 64));
}

TEST_P(Launch, AnEmptyGridDoesNothingAndSucceeds) {
    auto y = device().zeros<int>(6);
    geometry("block(min(n, 256)) grid(ceil_div(n, 256))")(y, 0);
    geometry("block(1)").launch({.grid = {4, 0}}, y, 0);
    EXPECT_THAT(y.download(), Each(0));

    auto empty = device().zeros<float>(0);
    saxpy()(1, empty, empty);
    EXPECT_TRUE(empty.download().empty());
}

TEST_P(Launch, RequiresIsCheckedAfterAnOverride) {
    const Kernel k = geometry("block(1) grid(n) requires(n % 4 == 0 && gridDim.x <= n)");
    auto y = device().zeros<int>(6);
    EXPECT_THAT([&] { k(y, 6); }, refused({"n % 4 == 0", "n = 6"}));
    EXPECT_THAT([&] { k.launch({.grid = 5}, y, 4); }, refused({"gridDim.x <= n", "gridDim.x = 5"}));
    k(y, 4);
    EXPECT_EQ(y.download()[0], 4);
}

TEST_P(Launch, LaunchExpressionsKnowTheDeviceAndFailCleanly) {
    auto y = device().zeros<int>(6);
    geometry("block(1) grid(2 * sm_count)")(y, 0);
    EXPECT_EQ(y.download()[0], 2 * device().limits().sm_count);

    EXPECT_THAT([&] { geometry("block(1) grid(n * n)")(y, 65'536); },
                refused({"'n * n' overflows i32", "n = 65536"}));
    EXPECT_THAT([&] { geometry("block(64 / n)")(y, 0); }, refused({"divides by zero"}));
}

TEST_P(Launch, SharedIsTheBytesOfTheUnsizedArrayAlone) {
    const Kernel k = kernel(R"(kernel k(i32 y[1], i32 n) block(1) {
        extern shared { u8 head[n]; f64 rest[]; }
        head[0] = 1;
        rest[0] = 2;
        y[0] = len(rest);
    })");
    auto y = device().zeros<int>(1);
    k.launch({.shared = 40}, y, 3);
    EXPECT_THAT(y.download(), ElementsAre(5));
    EXPECT_EQ(k.shared_bytes({.shared = 40}, y, 3), 48);
    EXPECT_THAT([&] { k(y, 3); }, refused({"'rest'", "'shared'"}));
    EXPECT_THAT([&] { k.launch({.shared = 8}, y, -3); }, refused({"'head'", "negative"}));

    auto x = device().zeros<float>(1);
    EXPECT_NO_THROW(saxpy().launch({.shared = 0}, 1, x, x));
    EXPECT_THAT([&] { saxpy().launch({.shared = 4}, 1, x, x); }, refused({"'shared'", "no unsized"}));
}

TEST_P(Launch, TypesMayBeChosenAtRunTime) {
    const Kernel k = saxpy();
    const std::array<float, 2> values{1, 2};
    const ElementType element = ElementType::of(k.image().parameters()[1].type);
    AnyBuffer x = device().upload(element, 2, std::as_bytes(std::span(values)));
    AnyBuffer y = device().zeros(element, 2);
    k.launch_with({}, std::vector<Argument>{Scalar(3.0), x, y});

    std::array<float, 2> result{};
    y.download_bytes(std::as_writable_bytes(std::span(result)));
    EXPECT_THAT(result, ElementsAre(3, 6));
}

TEST(PlanLaunch, WorksOutWhatWasLeftOutAndNamesWhatIsMissing) {
    const KernelImage image = compile(R"(
        kernel k(const f32 a[m][n], f32 y[m + pad], f32 scale, i32 m, i32 n, i32 pad) block(32) grid(m) {
            extern shared f32 s[n];
            s[threadIdx.x] = a[0][0];
            y[0] = scale * s[0];
        })")
                                  .build("k", Target::named("sm_90"));
    const auto plan = [&](const PartialLaunch& known) { return [=] { return plan_launch(image, known); }; };

    const LaunchPlan full = plan({.values = {{"pad", 2.0}}, .shapes = {{"a", {3, 5}}}})();
    EXPECT_EQ(full.shapes.at("y"), Shape(5));
    EXPECT_EQ(full.values.at("n"), Scalar(std::int64_t{5}));
    EXPECT_EQ(full.grid, Dim3(3));
    EXPECT_EQ(full.block, Dim3(32));
    EXPECT_EQ(full.shared_bytes, 20);

    EXPECT_THAT(plan({}), refused({"needs a value for 'm'"}));
    EXPECT_THAT(plan({.shapes = {{"a", {3, 5}}}}), refused({"needs a value for 'pad'"}));
    EXPECT_THAT(plan({.values = {{"pad", 2.0}}, .shapes = {{"a", {3, 5}}, {"y", 4}}}),
                refused({"'y'", "[4]"}));
    EXPECT_THAT(plan({.values = {{"size", 1.0}}}), refused({"no parameter 'size'", "a, y, scale"}));
    EXPECT_THAT(plan({.values = {{"a", 1.0}}}), refused({"'a' is not a scalar"}));
    EXPECT_THAT(plan({.shapes = {{"m", 1}}}), refused({"'m'", "an array"}));
}

} // namespace
} // namespace dslc::test
