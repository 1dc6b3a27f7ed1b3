// Sizes keep all their bits, and a pointer is read-only only if it leads into a `restrict const` array.
#include "common/devices.hpp"
#include "common/errors.hpp"

#include <gmock/gmock.h>

namespace dslc::test {
namespace {

using testing::ElementsAre;

class Addresses : public OnEachDevice {};
DSLC_ON_EACH_DEVICE(Addresses);

std::string reading_through(const std::string& statements) {
    return "kernel k(restrict const u8 x[4], u8 y[4], i32 n) block(1) {\n" + statements +
           "\ny[2] = *p; y[n] = 7; y[1] = *p; }";
}

TEST_P(Addresses, AnOffsetMadeOfAddressesMayLeadIntoAnotherArray) {
    for (const char* pointer : {
             "u8* z = &y[n]; const u8* p = y + ((x - z) + (z - x));",
             "u8* z = null; const u8* p = y + ((x - z) + (z - x));",
             "const u8* p = x + (y - x);",
             "const u8* p = x - (x - y);",
             "const u8* p = x + (u64(y) - u64(x));",
             "const u8* p = x; p += y - p;",
             "i64 step = 0; const u8* p = x; for (i32 i = n; i < 2; i++) p += step, step = y - x;",
             "i64 steps[2] = {y - x, 0}; const u8* p = x + steps[n];",
             "const u8* p = x + shfl(y - x, 0);",
             "shared u8 s[1]; const u8* p = s + (y - s);",
             "u8 mine[1]; const u8* p = mine + (y - mine);",
             "shared u8 s[1]; const u8* p = s; for (i32 i = n; i < 2; i++) p += y - p;",
         }) {
        for (const Options& options :
             {Options{.checked = false}, Options{.optimize = false, .checked = false},
              Options{.checked = true}}) {
            const Program program = compile(reading_through(pointer), options);
            EXPECT_THAT(program.ptx(), testing::Not(testing::HasSubstr(".nc"))) << pointer;
            const auto x = device().zeros<std::uint8_t>(4);
            auto y = device().zeros<std::uint8_t>(4);
            device().load(program).kernel("k")(x, y, 0);
            EXPECT_THAT(y.download(), ElementsAre(7, 7, 0, 0)) << pointer;
        }
    }
}

TEST(ReadOnly, PlainOffsetsKeepIt) {
    for (const char* pointer :
         {"const u8* p = x + n;", "const u8* p = x + y[3];", "const u8* p = x + u64(x) % 4;",
          "const u8* p = x; while (p < x + n) p++;", "const u8* p = n ? &x[1] : x + (x < y);"})
        EXPECT_THAT(compile(reading_through(pointer)).ptx(), testing::HasSubstr("ld.global.nc")) << pointer;
}

TEST_P(Addresses, AnUnsizedArrayHasNoRowThatDoesNotFit) {
    const Kernel rows =
        load("kernel k(i64 y[1], i64 n) { extern shared i32 s[][n]; y[0] = len(s); }").kernel("k");
    for (const auto& [columns, count] :
         std::vector<std::pair<std::int64_t, std::int64_t>>{{0, 0},
                                                            {1, 16},
                                                            {5, 3},
                                                            {17, 0},
                                                            {1 << 29, 0},
                                                            {1 << 30, 0},
                                                            {(1 << 30) + 1, 0},
                                                            {(1LL << 32) + 1, 0}}) {
        auto y = device().zeros<std::int64_t>(1);
        rows.launch({.shared = 64}, y, columns);
        EXPECT_EQ(y.download()[0], count) << columns;
    }
}

// An array with no rows takes no memory, however long they are.
TEST_P(Addresses, ExtentsAndSizesKeep64Bits) {
    const std::string source = R"(
        i64 length(const u8x4 a[][]) { return len(a, 1); }
        i64 columns(const u8 a[][]) { return len(a, 1); }
        i64 fixed<i64 N>(const u8 a[][N]) { return N; }
        kernel k(i64 y[9], align(4) const u8 x[0][n], align(4) const u8 z[0][5000000000], u64 n, u32 m)
            grid(n / 4294967296) requires(n > 4294967296 && m > 2147483648) {
            extern shared u8 s[0][m];
            y[0] = len(x, 1), y[1] = columns(x), y[2] = length(as_vec<4>(x));
            y[3] = len(z, 1), y[4] = fixed(z), y[5] = length(as_vec<4>(z));
            y[6] = len(s, 1), y[7] = columns(s), y[8] = gridDim.x;
        })";
    constexpr std::int64_t n = 6'000'000'000;
    constexpr std::int64_t fixed = 5'000'000'000;
    constexpr std::int64_t m = 4'000'000'000;
    for (const bool checked : {false, true}) {
        auto y = device().zeros<std::int64_t>(9);
        load(source, {.checked = checked})
            .kernel("k")(y, device().zeros<std::uint8_t>({0, n}), device().zeros<std::uint8_t>({0, fixed}), n,
                         m);
        EXPECT_THAT(y.download(), ElementsAre(n, n, n / 4, fixed, fixed, fixed / 4, m, m, 1));
    }
    EXPECT_NO_THROW(compile("kernel k(f32 x[3000000000]) { static_assert(sizeof(x) == 12000000000); }"));
}

TEST(Sizes, ThatPass32BitsAreRefusedAndNotCut) {
    const auto planning = [](const std::string& kernel) {
        return [kernel] {
            plan_launch(compile(kernel).build("k", Target::named("sm_90")),
                        {.values = {{"n", (std::int64_t{1} << 32) + 1}}});
        };
    };
    EXPECT_THAT(planning("kernel k(i64 n) grid(n) {}"), throws("launch", {"4294967297"}));
    EXPECT_THAT(planning("kernel k(u64 n) grid(1, n) {}"), throws("launch", {"4294967297"}));
    EXPECT_THAT(planning("kernel k(i64 n) block(n) {}"), throws("launch", {"4294967297"}));
    EXPECT_THAT(planning("kernel k(u32 n) {}"), throws("launch", {"4294967297"}));
    EXPECT_THAT(planning("kernel k(i64 n) { extern shared u8 s[n]; }"), throws("shared-limit"));
    EXPECT_THAT(planning("kernel k(i64 n) { extern shared u8 s[n][n][n]; }"), throws("shared-limit"));
    EXPECT_THAT(planning("kernel k(i64 n) { shared u8 s[4294967297]; }"), throws("shared-limit"));
    EXPECT_THAT(planning("kernel k(i64 n) { u8 mine[4294967297]; }"), throws("limit"));
    EXPECT_THAT(planning("kernel k(i64 n) block(4294967297) {}"), throws("type", {"4294967297"}));
    EXPECT_THAT(planning("void f<i32 N>(u8 a[N]) {} kernel k(u8 x[4294967297], i64 n) { f(x); }"),
                throws("type", {"4294967297"}));
}

} // namespace
} // namespace dslc::test
