// Random declarations: what dslc computes is what the driver reports and what the kernel sees, and no
// array is misaligned or overlaps another.
#include "dsl/support/format.hpp"
#include "fixture.hpp"

#include <algorithm>
#include <random>

namespace dslc::test {
namespace {

struct Declared {
    std::string name;
    std::string type;
    std::int64_t alignment = 1;
    std::vector<std::string> extents;
    std::int64_t bytes = 0;
    bool is_dynamic = false;

    std::string declaration() const {
        return formatted("align({}) {}{} {}[{}];\n", alignment, is_dynamic ? "" : "shared ", type, name,
                         joined(extents, "]["));
    }
    std::string first_byte() const {
        return formatted("ptr_cast<u8>(&{}{})", name, joined(extents, "", [](const auto&) { return "[0]"; }));
    }
    std::string size_in_kernel() const {
        return formatted("sizeof({}) * len({}){}", type, name,
                         extents.size() > 1 ? formatted(" * len({}, 1)", name) : "");
    }
};

class RandomKernel {
public:
    RandomKernel(unsigned seed, std::int64_t limit) : random_(seed) {
        n = 1 + below(40);
        const std::int64_t static_count = below(5);
        const std::int64_t count = static_count + (static_count == 0 ? 1 : 0) + below(5);
        // Each array's share leaves room for the most padding.
        for (std::int64_t at = 0; at < count; ++at) add_array(at >= static_count, limit / count - 2048);
        if (Declared& last = arrays.back(); last.is_dynamic && below(2) == 0) {
            last.extents.front().clear();
            shared = last.bytes;
        }
    }

    /// Fills each array with a pattern of its own; then y holds how many bytes were spoilt, and each
    /// array's address and size.
    std::string source() const {
        std::string statics;
        std::string members;
        std::string fills;
        std::string reports;
        for (std::size_t at = 0; at < arrays.size(); ++at) {
            const Declared& array = arrays[at];
            (array.is_dynamic ? members : statics) += array.declaration();
            fills += formatted("fill({}, {}, {});\n", array.first_byte(), array.size_in_kernel(), at);
            reports += formatted("report(y, {}, {}, {});\n", array.first_byte(), array.size_in_kernel(), at);
        }
        return formatted("{}\nkernel k(i64 y[{}], i32 n) block(128) {{\n{}{}{}sync();\n{}}}\n", helpers,
                         1 + 2 * arrays.size(), statics,
                         members.empty() ? "" : "extern shared {\n" + members + "}\n", fills, reports);
    }

    std::int64_t n = 0;
    std::optional<std::size_t> shared;
    std::vector<Declared> arrays;

private:
    static constexpr std::string_view helpers = R"(
        struct Rgb { u8 r; u8 g; u8 b; };
        struct Wide { f64 value; u8 tag; f64 more; };
        void fill(u8* p, i32 bytes, i32 tag) {
            for (i32 i = threadIdx.x; i < bytes; i += blockDim.x) p[i] = 16 * tag + i % 13;
        }
        void report(i64 y[], const u8* p, i32 bytes, i32 tag) {
            for (i32 i = blockDim.x - 1 - threadIdx.x; i < bytes; i += blockDim.x)
                if (p[i] != 16 * tag + i % 13) atomic_add(&y[0], 1);
            if (threadIdx.x == 0) { y[1 + 2 * tag] = shared_offset(p); y[2 + 2 * tag] = bytes; }
        })";

    std::int64_t below(std::int64_t end) {
        return static_cast<std::int64_t>(random_() % static_cast<unsigned>(end));
    }

    void add_array(bool is_dynamic, std::int64_t most_bytes) {
        struct Type {
            const char* name;
            std::int64_t size, alignment;
        };
        constexpr std::array<Type, 7> types{{{"u8", 1, 1},
                                             {"i16", 2, 2},
                                             {"f32", 4, 4},
                                             {"f64", 8, 8},
                                             {"f32x4", 16, 16},
                                             {"Rgb", 3, 1},
                                             {"Wide", 24, 8}}};
        const Type& type = types.at(below(types.size()));
        Declared array{.name = formatted("a{}", arrays.size()),
                       .type = type.name,
                       .alignment = type.alignment,
                       .bytes = type.size,
                       .is_dynamic = is_dynamic};
        if (below(3) == 0) array.alignment = std::max(array.alignment, std::int64_t{1} << below(11));
        if (below(2) == 0) {
            array.extents.push_back(is_dynamic ? "n" : std::to_string(n));
            array.bytes *= n;
        }
        const std::int64_t rows = 1 + below(below(2) == 0 ? 3 : most_bytes / array.bytes);
        array.extents.insert(array.extents.begin(), std::to_string(rows));
        array.bytes *= rows;
        arrays.push_back(array);
    }

    std::mt19937 random_;
};

class RandomShared : public SharedMemoryTest {};
DSLC_ON_EACH_DEVICE(RandomShared);

TEST_P(RandomShared, TheMapIsWhatTheDriverAndTheKernelSee) {
    for (unsigned seed = 0; seed < 40; ++seed) {
        const RandomKernel random(seed, limit());
        SCOPED_TRACE(formatted("seed {}, n = {}:\n{}", seed, random.n, random.source()));
        const Kernel kernel = load(random.source(), {.checked = seed % 2 == 0}).kernel("k");
        const SharedMap map =
            map_shared(kernel.image(), {.values = {{"n", random.n}}, .shared = random.shared});
        ASSERT_EQ(map.arrays.size(), random.arrays.size());
        EXPECT_EQ(kernel.resources().static_shared_bytes, map.static_bytes);
        EXPECT_EQ(kernel.shared_bytes({.shared = random.shared}, Argument(), random.n), map.total_bytes());

        std::vector<std::int64_t> expected{0};
        for (const Declared& array : random.arrays) {
            const auto row = std::ranges::find(map.arrays, array.name, &SharedMap::Array::name);
            const std::int64_t address = base() + static_cast<std::int64_t>(row->offset.value());
            EXPECT_EQ(address % array.alignment, 0) << array.name;
            EXPECT_EQ(row->bytes, array.bytes) << array.name;
            expected.insert(expected.end(), {address, array.bytes});
        }
        expect_both_ways(expected, kernel, {.shared = random.shared}, random.n);
    }
}

} // namespace
} // namespace dslc::test
