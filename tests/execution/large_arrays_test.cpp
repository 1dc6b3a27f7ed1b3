// Arrays whose indices and byte offsets don't fit in 32 bits. They are too large for the simulator.
#include "common/devices.hpp"

#include <gmock/gmock.h>

namespace dslc::test {
namespace {

constexpr const char* source = R"(
    // No two places that lie a power of two apart have the same mark.
    u8 mark(i64 at) { return u8(at % 251 + 1); }

    kernel fill(u8 x[n], i64 n) block(256) grid(ceil_div(n, 256)) {
        if (global_id() < n) x[global_id()] = mark(global_id());
    }

    kernel count_marks(restrict const u8 x[n], u64 right[1], i64 n) block(256) grid(1024) {
        u64 mine = 0;
        for (i64 i = global_id(); i < n; i += 256 * 1024) mine += x[i] == mark(i);
        atomic_add(&right[0], mine);
    }

    kernel flat(align(16) const u8 x[n], i64 y[5], i64 at, u32 low, i64 n) {
        y[0] = x[at];
        y[1] = x[low];
        y[2] = x[low + 1];
        y[3] = *(&x[n - 1] - low);
        y[4] = &x[at] - &x[1];
    }

    // Every index fits in an i32, and no offset does.
    kernel rows(align(16) const u8 x[m][k], i64 y[5], i32 row, i32 m, i32 k) {
        y[0] = x[row][5];
        y[1] = slice<2, 8>(x, row - 1, 16)[1][3];
        y[2] = as_vec<4>(x)[row][2].y;
        y[3] = ptr_cast<u32>(x)[row * (k / 4) + 1] & 255;
        for (i32 r = 0; r < m; r++) y[4] += x[r][7];
    })";

constexpr std::int64_t columns = 1 << 16;
constexpr std::int64_t rows = columns + 9;
constexpr std::int64_t count = rows * columns;

std::int64_t mark(std::int64_t at) { return at % 251 + 1; }

class LargeArrays : public OnGpu {
protected:
    void expect_marks(const Options& options) const {
        const Module module = load(source, options);
        auto x = device().zeros<std::uint8_t>(count);
        auto right = device().zeros<std::uint64_t>(1);
        module.kernel("fill")(x);
        module.kernel("count_marks")(x, right);
        EXPECT_EQ(right.download()[0], count);

        constexpr std::int64_t row = rows - 2;
        constexpr std::int64_t at = row * columns;
        constexpr std::int64_t low = 0xf0000001;
        auto y = device().zeros<std::int64_t>(5);
        module.kernel("flat")(x, y, at, low);
        EXPECT_THAT(y.download(),
                    testing::ElementsAre(mark(at), mark(low), mark(low + 1), mark(count - 1 - low), at - 1));

        std::int64_t column = 0;
        for (std::int64_t r = 0; r < rows; ++r) column += mark(r * columns + 7);
        y = device().zeros<std::int64_t>(5);
        module.kernel("rows")(x.view().reshape({rows, columns}), y, row);
        EXPECT_THAT(y.download(),
                    testing::ElementsAre(mark(at + 5), mark(at + 19), mark(at + 9), mark(at + 4), column));
    }
};

TEST_F(LargeArrays, AreIndexedPast32Bits) {
    if (device().info().memory_bytes < 2 * count) GTEST_SKIP() << "the GPU has less than 8 GiB";
    expect_marks({.checked = false});
    expect_marks({.optimize = false, .checked = false});
    expect_marks({.checked = true});
}

} // namespace
} // namespace dslc::test
