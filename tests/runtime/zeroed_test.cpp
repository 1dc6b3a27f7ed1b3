// A launch clears its `zeroed` arrays, in the same way on every device.
#include "common/devices.hpp"
#include "common/errors.hpp"

#include <dslc/typed.hpp>

namespace dslc::test {
namespace {

using testing::ElementsAre;

class Zeroed : public OnEachDevice {
protected:
    /// Each block counts itself in every element of `counts`.
    Kernel counter() const {
        return load(R"(kernel k(zeroed i32 counts[n], const i32* other, i32 blocks, i32 n)
                           block(1) grid(blocks) requires(blocks != 13) {
            for (i32 i = 0; i < n; i++) atomic_add(&counts[i], 1);
        })")
            .kernel("k");
    }
    Buffer<int> nines(std::size_t count) const { return device().upload(std::vector(count, 9)); }
};
DSLC_ON_EACH_DEVICE(Zeroed);

TEST_P(Zeroed, EachLaunchClearsJustItsView) {
    const Kernel k = counter();
    EXPECT_TRUE(k.image().parameters()[0].is_zeroed);
    EXPECT_FALSE(k.image().parameters()[1].is_zeroed);
    auto all = nines(6);
    k(all.view().slice(1, 2), nullptr, 3);
    k(all.view().slice(1, 2), nullptr, 3);
    EXPECT_THAT(all.download(), ElementsAre(9, 3, 3, 9, 9, 9));
    k(all.view().slice(3, 2), nullptr, 3);
    k(all.view().slice(5, 0), nullptr, 3);
    EXPECT_THAT(all.download(), ElementsAre(9, 3, 3, 3, 3, 9));
}

TEST_P(Zeroed, AnEmptyGridClearsToo) {
    auto counts = nines(2);
    counter()(counts, nullptr, 0);
    EXPECT_THAT(counts.download(), ElementsAre(0, 0));
}

TEST_P(Zeroed, ARefusedLaunchClearsNothing) {
    const Kernel k = counter();
    auto all = nines(4);
    const auto from = [&](std::size_t first) { return all.view().slice(first, 2); };
    const auto overlaps = throws<LaunchError>("launch", {"'counts' is 'zeroed'", "overlaps that of 'other'"});
    EXPECT_THAT([&] { k(from(0), from(1), 1); }, overlaps);
    EXPECT_THAT([&] { k(from(0), from(2), 13); }, throws<LaunchError>("launch", {"blocks != 13"}));
    EXPECT_THAT([&] { k(std::as_const(all), nullptr, 1); }, throws<LaunchError>("launch", {"read-only"}));
    EXPECT_THAT(all.download(), testing::Each(9));

    k(from(0), from(2), 1);
    EXPECT_THAT([&] { k(from(1), from(2), 1); }, overlaps); // It differs from the last in one address.
    EXPECT_THAT(all.download(), ElementsAre(1, 1, 9, 9));
}

TEST_P(Zeroed, AGraphClearsEachTimeItRuns) {
    const Kernel k = counter();
    const Stream stream = device().create_stream();
    auto counts = nines(2), idle = nines(1);
    const Graph graph = stream.capture([&] {
        k(counts, nullptr, 5);
        k(counts, nullptr, 2);
        k(idle, nullptr, 0);
    });
    EXPECT_THAT(counts.download(), ElementsAre(9, 9));
    EXPECT_THAT(idle.download(), ElementsAre(9));
    for (int round = 0; round < 2; ++round) {
        idle.upload(std::vector{7});
        graph.launch(stream);
        EXPECT_THAT(counts.download(), ElementsAre(2, 2));
        EXPECT_THAT(idle.download(), ElementsAre(0));
    }
}

TEST_P(Zeroed, ItGoesWithOtherQualifiersAndAnyElement) {
    const Module module = load(R"(
        struct Mixed { u8 tag; i32 sum; };
        kernel k<T>(zeroed align(16) restrict vec<T, 4> a[1], restrict zeroed Mixed b[1][1], align(8) zeroed T c[2])
            block(1) { a[0][1] += 1; b[0][0].sum += 2; c[1] += 3; })");
    auto a = device().upload(std::vector<Vector<int, 4>>{{{9, 9, 9, 9}}});
    auto b = device().upload(std::vector<std::array<int, 2>>{{9, 9}}, {1, 1});
    auto c = nines(2);
    module.kernel("k<i32>")(a, b, c);
    EXPECT_THAT(a.download(), ElementsAre(Vector<int, 4>{{0, 1, 0, 0}}));
    EXPECT_THAT(b.download(), ElementsAre(ElementsAre(0, 2)));
    EXPECT_THAT(c.download(), ElementsAre(0, 3));
}

TEST_P(Zeroed, TheWordStillServesAsAName) {
    const Module module = load(R"(
        using zeroed = i32;
        struct Pair { zeroed a, b; };
        zeroed twice(zeroed x) { zeroed y{x}; zeroed z = y; zeroed w; w = z; return w + x; }
        kernel k(zeroed a[1], zeroed restrict b[1], zeroed const restrict c[1], zeroed* d, zeroed zeroed e[1],
                 zeroed f, zeroed const g) block(1) {
            i32 zeroed = a[0] + b[0] + c[0] + *d + f + g;
            zeroed = twice(zeroed);
            e[0] += zeroed;
        })");
    auto a = nines(1), b = nines(1), c = nines(1), d = nines(1), e = nines(1);
    module.kernel("k")(a, b, c, d, e, 1, 2);
    EXPECT_THAT(e.download(), ElementsAre(78));
}

TEST_F(OnSimulator, AProfileClearsZeroedArrays) {
    const Kernel k = load("kernel k(zeroed i32 y[1], i32 n) block(1) grid(n) { y[0] += 1; }").kernel("k");
    auto y = device().upload(std::vector{9});
    for (const int blocks : {1, 0}) {
        EXPECT_EQ(k.profile({}, y, blocks).lines.size(), blocks);
        EXPECT_THAT(y.download(), ElementsAre(blocks));
    }
}

} // namespace
} // namespace dslc::test
