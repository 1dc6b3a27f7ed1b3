// Large shared memory: past 48 KiB, up to the device's limit, and to the byte.
#include "dsl/support/format.hpp"
#include "fixture.hpp"

namespace dslc::test {
namespace {

constexpr std::int64_t default_limit = 48 * 1024;

class LargeShared : public SharedMemoryTest {};
DSLC_ON_EACH_DEVICE(LargeShared);

/// Each thread reads back what others wrote. Every kernel adds up `index % 100` over its array.
constexpr std::string_view sequence_source = R"(
    const i32 BYTES = 0;
    struct Cell { u8 tag; f64 value; };

    void sum_line<T>(T a[], i64 y[]) {
        for (i32 i = threadIdx.x; i < len(a); i += blockDim.x) a[i] = T(i % 100);
        sync();
        i64 sum = 0;
        for (i32 i = threadIdx.x; i < len(a); i += blockDim.x) sum += i64(a[len(a) - 1 - i]);
        atomic_add(&y[0], sum);
    }
    kernel bytes(i64 y[1]) block(256) { shared u8 a[BYTES]; sum_line(a, y); }
    kernel same_again(i64 y[1]) block(256) { shared u8 a[BYTES]; sum_line(a, y); }
    kernel signed_bytes(i64 y[1]) block(256) { shared i8 a[BYTES + 1]; sum_line(a, y); }
    kernel floats(i64 y[1]) block(256) { shared f32 a[BYTES / 4]; sum_line(a, y); }
    kernel doubles(i64 y[1]) block(256) { extern shared f64 a[BYTES / 8]; sum_line(a, y); }
    kernel table(i64 y[1]) block(64) {
        shared f32 a[BYTES / 256][64];
        for (i32 r = 0; r < len(a); ++r) a[r][threadIdx.x] = (64 * r + threadIdx.x) % 100;
        sync();
        i64 sum = 0;
        for (i32 r = 0; r < len(a); ++r) sum += i64(a[r][63 - threadIdx.x]);
        atomic_add(&y[0], sum);
    }
    kernel cells(i64 y[1]) block(16) {
        shared Cell a[BYTES / 256][16];
        for (i32 r = 0; r < len(a); ++r) a[r][threadIdx.x] = Cell{1, (16 * r + threadIdx.x) % 100 - 1};
        sync();
        i64 sum = 0;
        for (i32 r = 0; r < len(a); ++r) sum += a[r][15 - threadIdx.x].tag + i64(a[r][15 - threadIdx.x].value);
        atomic_add(&y[0], sum);
    }
    kernel none(i64 y[1]) block(1) { y[0] = 0; })";

std::int64_t sum_of_remainders(std::int64_t count) {
    std::int64_t sum = 0;
    for (std::int64_t index = 0; index < count; ++index) sum += index % 100;
    return sum;
}

TEST_P(LargeShared, KernelsOfOneFileEachGetTheirOwnBytes) {
    const std::int64_t bytes = (limit() / 2 / 256 + 1) * 256;
    const Module module = load(sequence_source, {.defines = {{"BYTES", std::to_string(bytes)}}});
    struct Row {
        const char* name;
        std::int64_t bytes;
        std::int64_t element_size;
    };
    const std::vector<Row> rows{
        {"bytes", bytes, 1},  {"same_again", bytes, 1}, {"signed_bytes", bytes + 1, 1},
        {"floats", bytes, 4}, {"doubles", bytes, 8},    {"table", bytes, 4},
        {"cells", bytes, 16}, {"none", 0, 1},           {"bytes", bytes, 1}};
    for (const Row& row : rows) {
        const Kernel kernel = module.kernel(row.name);
        EXPECT_EQ(kernel.shared_bytes(device().zeros<std::int64_t>(1)), row.bytes) << row.name;
        expect_both_ways({sum_of_remainders(row.bytes / row.element_size)}, kernel, {});
    }
}

/// Reports both offsets and the bytes that the kernel finds in its dynamic array, and uses the last byte.
constexpr std::string_view edge_source = R"(
    const i32 STATIC = 1;
    const i32 ALIGN = 1;
    kernel edge(i64 y[4]) block(2) {
        shared u8 fixed[STATIC];
        extern shared { align(ALIGN) u8 rest[]; }
        if (threadIdx.x == 1) {
            fixed[STATIC - 1] = 1;
            rest[len(rest) - 1] = 2;
        }
        sync();
        if (threadIdx.x == 1) return;
        y[0] = shared_offset(&fixed[0]);
        y[1] = shared_offset(&rest[0]);
        y[2] = len(rest);
        y[3] = 10 * fixed[STATIC - 1] + rest[len(rest) - 1];
    })";

TEST_P(LargeShared, SizesAndOffsetsHoldToTheByteAtBothLimits) {
    struct Row {
        std::int64_t static_bytes;
        std::int64_t alignment;
        std::int64_t reported; ///< The static size that the driver counts.
        std::int64_t offset;   ///< Of the dynamic array.
    };
    const std::vector<Row> rows{{3, 1, 16, 16},
                                {3, 128, 128, 128},
                                {1025, 1024, 2048, 2048},
                                {1024, 1, 1024, 1024},
                                {default_limit - 17, 1, default_limit - 16, default_limit - 16},
                                {default_limit, 1, default_limit, default_limit},
                                {default_limit + 1, 8, 0, default_limit + 8}};
    for (const Row& row : rows) {
        const Options options{.defines = {{"STATIC", std::to_string(row.static_bytes)},
                                          {"ALIGN", std::to_string(row.alignment)}}};
        const Kernel edge = load(edge_source, options).kernel("edge");
        SCOPED_TRACE(formatted("{} static bytes, then alignment {}", row.static_bytes, row.alignment));
        EXPECT_EQ(edge.resources().static_shared_bytes, row.reported);

        auto y = device().zeros<std::int64_t>(4);
        for (const std::int64_t total : {default_limit, default_limit + 1, limit(), row.offset + 1}) {
            if (total <= row.offset) continue;
            const LaunchOptions launch{.shared = total - row.offset};
            EXPECT_EQ(edge.shared_bytes(launch, y), total);
            expect_both_ways({base(), base() + row.offset, total - row.offset, 12}, edge, launch);
        }

        const LaunchOptions too_much{.shared = limit() + 1 - row.offset};
        EXPECT_EQ(edge.shared_bytes(too_much, y), limit() + 1);
        const auto past_limit =
            throws<LaunchError>("shared-limit", {"fixed", "rest", with_commas(limit()), "1 too many"});
        EXPECT_THAT([&] { edge.launch(too_much, y); }, past_limit);
        EXPECT_THAT([&] { device().create_stream().capture([&] { edge.launch(too_much, y); }); }, past_limit);
    }
}

TEST_P(LargeShared, AStaticArrayMayFillTheDeviceAndNoMore) {
    const auto kernel_with = [&](std::int64_t bytes) {
        return load(R"(const i32 BYTES = 1;
            kernel k(i64 y[2]) block(2) {
                shared u8 all[BYTES];
                if (threadIdx.x == 1) all[BYTES - 1] = 9;
                sync();
                if (threadIdx.x == 0) { y[0] = shared_offset(&all[BYTES - 1]); y[1] = all[BYTES - 1]; }
            })",
                    {.defines = {{"BYTES", std::to_string(bytes)}}, .arch = device().target().name()})
            .kernel("k");
    };
    for (const std::int64_t bytes : {default_limit, default_limit + 1, limit()}) {
        const Kernel kernel = kernel_with(bytes);
        EXPECT_EQ(kernel.resources().static_shared_bytes, bytes == default_limit ? bytes : 0);
        expect_both_ways({base() + bytes - 1, 9}, kernel, {});
    }
    EXPECT_THAT([&] { kernel_with(limit() + 1); },
                throws<CompileError>("shared-limit", {"all", with_commas(limit())}));
}

TEST_P(LargeShared, SeveralLargeArraysStandBesideSmallAndDynamicOnes) {
    if (limit() < 160'000) GTEST_SKIP() << "this GPU has no room for three arrays past 48 KiB";
    const Kernel kernel = load(R"(kernel k(i64 y[1], i32 n) block(256) {
        shared i32 a[12544];
        shared u8 small[3];
        shared i32 b[112][112];
        shared f32 c[12544];
        extern shared i16 d[n];
        for (i32 i = threadIdx.x; i < 12544; i += 256) {
            a[i] = i;
            b[i / 112][i % 112] = 2 * i;
            c[i] = 4 * i;
            if (i < 3) small[i] = 1;
            if (i < n) d[i] = 2;
        }
        sync();
        i64 sum = 0;
        for (i32 i = 255 - threadIdx.x; i < 12544; i += 256)
            sum += a[i] + b[i / 112][i % 112] + i32(c[i]) + (i < 3 ? small[i] : 0) + (i < n ? d[i] : 0);
        atomic_add(&y[0], sum);
    })")
                              .kernel("k");
    EXPECT_EQ(kernel.shared_bytes(Argument(), 100), 16 + 3 * 50'176 + 200);
    expect_both_ways({7 * (12'544LL * 12'543 / 2) + 3 + 200}, kernel, {}, 100);
}

TEST_P(LargeShared, TheRuntimeCutsUpADynamicDeclaration) {
    const Kernel kernel = load(R"(kernel k(i64 y[6], i32 n) block(33) {
        shared u8 odd[5];
        extern shared {
            u8 flags[n];
            f64 weights[n][2];
            u16 ids[blockDim.x];
            align(64) f32 rest[];
        }
        if (threadIdx.x == 32) {
            odd[4] = 1; flags[n - 1] = 2; weights[n - 1][1] = 4; ids[32] = 8; rest[len(rest) - 1] = 16;
        }
        sync();
        if (threadIdx.x > 0) return;
        y[0] = shared_offset(&flags[0]);
        y[1] = shared_offset(&weights[0][0]);
        y[2] = shared_offset(&ids[0]);
        y[3] = shared_offset(&rest[0]);
        y[4] = len(rest);
        y[5] = i64(odd[4] + flags[n - 1] + weights[n - 1][1] + ids[32] + rest[len(rest) - 1]);
    })")
                              .kernel("k");
    expect_both_ways({base() + 64, base() + 72, base() + 120, base() + 192, 10, 31}, kernel, {.shared = 40},
                     3);
    expect_both_ways({base() + 64, base() + 3072, base() + 51'088, base() + 51'200, 1, 31}, kernel,
                     {.shared = 4}, 3001);
    EXPECT_EQ(kernel.shared_bytes({.shared = 4}, Argument(), 3001), 51'204);
}

TEST_P(LargeShared, AHostPicksTheLargestTileThatFitsAndReadsItsSize) {
    const std::string_view source = R"(const i32 TILE = 32;
        const i32 CELLS = TILE * TILE;
        kernel k(i64 y[1], i32 layers) block(1) {
            extern shared f32 s[layers][TILE][TILE];
            s[layers - 1][TILE - 1][TILE - 1] = CELLS;
            y[0] = i64(s[layers - 1][TILE - 1][TILE - 1]);
        })";
    const auto with_tile = [&](int tile) {
        return load(source, {.defines = {{"TILE", std::to_string(tile)}}});
    };
    int tile = 512;
    while (with_tile(tile).kernel("k").shared_bytes(Argument(), 3) > device().limits().shared_per_block)
        tile /= 2;

    const Module module = with_tile(tile);
    const int cells = module.program().constant<int>("CELLS");
    EXPECT_EQ(cells, tile * tile);
    EXPECT_GT(4 * 12 * cells, limit());
    EXPECT_EQ(module.kernel("k").shared_bytes(Argument(), 3), 12 * cells);
    expect_both_ways({cells}, module.kernel("k"), {}, 3);
}

} // namespace
} // namespace dslc::test
