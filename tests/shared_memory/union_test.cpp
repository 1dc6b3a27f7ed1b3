// Unions: where their arrays lie, and what the simulator finds when members don't take turns.
#include "common/files.hpp"
#include "dsl/support/format.hpp"
#include "fixture.hpp"

#include <dslc/manifest.hpp>
#include <dslc/shared_map.hpp>

namespace dslc::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* union_places = R"(
    u32 where<T>() {
        shared union { T a[3]; struct { u8 b; T c; } }
        return shared_offset(&c) - shared_offset(a) + 100 * (shared_offset(&b) - shared_offset(a));
    }
    kernel fixed(i64 y[6]) block(1) {
        shared u8 before;
        shared union {
            f32 a[5], b[2];
            struct { u8 c[3]; f64 d[2]; };
        };
        shared u8 after;
        y[0] = shared_offset(a), y[1] = shared_offset(b), y[2] = shared_offset(d), y[3] = shared_offset(&after);
        y[4] = where<u16>(), y[5] = where<f64>();
    }
    kernel dynamic(i64 y[4], i32 m, i32 n) block(1) {
        extern shared {
            u8 before[m];
            union {
                struct { u8 a[m]; align(32) u16 b[n]; }
                f32 c[m][n];
            }
            u16 after[2];
        }
        y[0] = shared_offset(a), y[1] = shared_offset(b), y[2] = shared_offset(c), y[3] = shared_offset(after);
    }
    kernel large(i64 y[3]) block(1) {
        shared union { u8 a[16]; f32 b[13000]; }
        shared u8 after;
        y[0] = shared_offset(a), y[1] = shared_offset(b), y[2] = shared_offset(&after);
    })";

using Unions = SharedMemoryTest;
DSLC_ON_EACH_DEVICE(Unions);

TEST_P(Unions, StartTheirMembersTogetherAndTakeTheLargest) {
    const Module module = device().load(compile(union_places));
    // The two instances of `where` take bytes 0 to 6, and 8 to 32.
    expect_both_ways({base() + 40, base() + 40, base() + 48, base() + 64, 2, 8}, module.kernel("fixed"), {});
    expect_both_ways({base() + 32, base() + 64, base() + 32, base() + 68}, module.kernel("dynamic"), {}, 1,
                     2);
    expect_both_ways({base() + 32, base() + 64, base() + 32, base() + 152}, module.kernel("dynamic"), {}, 3,
                     10);
    expect_both_ways({base() + 16, base() + 16, base()}, module.kernel("large"), {});
    auto y = device().zeros<std::int64_t>(4);
    EXPECT_EQ(module.kernel("dynamic").shared_bytes(y, 3, 10), 156U);
}

// If `a` and `b` did not alias, the stores to `a` could pass the one to `b`, and be merged.
TEST_P(Unions, KeepTheOrderOfTheirMembersAccesses) {
    const Module module = device().load(compile(R"(
        kernel k(i64 y[3], i32 zero) block(1) {
            shared union { i32 a[4]; i32 b[4]; }
            b[0] = 1;
            y[0] = b[zero];
            a[0] = 2;
            y[1] = a[zero];
            b[0] = 3;
            a[1] = 4;
            b[1] = 5;
            sync();
            y[2] = b[zero] * 10 + b[zero + 1];
        })",
                                                {.checked = false}));
    expect_both_ways({1, 2, 35}, module.kernel("k"), {}, 0);
}

TEST_P(Unions, LetAnEpilogueReuseTheTilesOfAProduct) {
    if (device().info().capability != 90) GTEST_SKIP() << "wgmma needs sm_90a";
    const auto a = device().upload(std::vector<f16>(64UL * 64, f16(2)), {64, 64});
    auto c = device().zeros<float>({64, 64});
    device().load(compile_file("tests/prove/pairs/union_factors_overlap.dsl")).kernel("fixed")(a, a, c);
    EXPECT_THAT(c.download(), testing::Each(256));
}

TEST(Union, ShowsInTheMapAndInAManifestOfFormat2) {
    const std::string text =
        to_json(Manifest{.kernels = {compile(union_places).build("dynamic", Target::named("sm_90"))}});
    EXPECT_THAT(text, HasSubstr("\"format\": 2"));
    const KernelImage image = parse_manifest(text).kernel("dynamic");
    const SharedMap map = map_shared(image, {.values = {{"m", std::int64_t{3}}, {"n", std::int64_t{10}}}});
    std::vector<std::string> rows;
    for (const SharedMap::Array& array : map.arrays)
        rows.push_back(testing::PrintToString(
            std::tuple(array.union_number, array.union_member, *array.padding, *array.offset)));
    EXPECT_THAT(rows, ElementsAre("(0, 0, 0, 0)", "(1, 1, 29, 32)", "(1, 1, 29, 64)", "(1, 2, 0, 32)",
                                  "(0, 0, 0, 152)"));
    EXPECT_EQ(map.total_bytes(), 156U);
    EXPECT_THAT(to_string(map), HasSubstr("the members of a union take turns with its bytes: B C | D\n"));
    EXPECT_THAT(map_shared(image).missing, ElementsAre("m", "n"));
}

class UnionFaults : public OnSimulator {
protected:
    /// The body starts on line 2, and has the thread's number in `t`.
    void run(const std::string& body, std::uint64_t schedule = 0, const std::string& clauses = "") const {
        const Device simulator = Device::simulator({.schedule = schedule});
        auto y = simulator.zeros<int>(64);
        simulator
            .load(compile("struct Padded { u8 tag; i32 count; }; kernel k(i32 y[64]) block(64) " + clauses +
                          " { i32 t = threadIdx.x; shared union { i32 a[64]; "
                          "struct { i16 b[64]; i32 c[32]; } Padded d[4]; i32 e[64]; }\n" +
                          body + "}"))
            .kernel("k")(y);
        simulator.synchronize();
    }

    void expect_fault(const std::string& body, const std::string& code,
                      const std::vector<std::string>& pieces) const {
        EXPECT_THAT([&] { run(body); }, throws<Fault>(code, pieces)) << body;
        for (std::uint64_t schedule = 1; schedule <= 4; ++schedule)
            EXPECT_THROW(run(body, schedule), Fault) << body;
    }
};

TEST_F(UnionFaults, AReadOfWhatAnotherMemberHasWritten) {
    expect_fault("a[t] = t; sync();\nif (t == 0) b[9] = 1; sync();\ny[t] = a[t];", "uninitialized",
                 {"line 4: thread (4, 0, 0) of block (0, 0, 0) reads a[4], whose bytes hold another member",
                  "line 3: they were last written here, as b[9]"});
    expect_fault("a[t] = t; y[t] = e[t];", "uninitialized", {"reads e[0]", "as a[0]"});
    expect_fault("a[t] = t; sync(); atomic_add(&e[3], 1);", "uninitialized", {"e[3]", "as a[3]"});
    expect_fault("if (t == 0) y[0] = c[1];", "uninitialized",
                 {"reads c[1], which no thread of its block has written"});
    // That is padding in `d`.
    expect_fault("b[0] = 1; sync(); y[t] = b[1];", "uninitialized", {"reads b[1]"});
}

TEST_F(UnionFaults, FollowPointersAndPeers) {
    expect_fault("a[t] = t; i32* p = y[t] == 0 && t == 7 ? e : a; y[t] = p[t];", "uninitialized",
                 {"reads e[7]"});
    EXPECT_THAT(
        [&] { run("a[t] = t; sync_cluster(); y[t] = peer(e, 0)[t]; sync_cluster();", 0, "cluster(1)"); },
        throws<Fault>("uninitialized", {"reads e["}));
}

TEST_F(UnionFaults, AMissingBarrierBetweenMembers) {
    expect_fault("a[t] = t; sync();\ny[t] = a[63 - t];\nif (t == 1) c[0] = 1;", "race",
                 {"c[0]", "a[32]", "a union gives the same bytes"});
    // Neither an equal value nor being atomic says whose the bytes then are.
    expect_fault("if (t == 0) a[0] = 5; if (t == 32) e[0] = 5;", "race", {"e[0]", "a[0]"});
    expect_fault("a[t] = 0; sync(); if (t == 32) atomic_store(&e[0], 0); if (t == 0) atomic_add(&e[0], 1);",
                 "uninitialized", {"e[0]"});
}

TEST_F(UnionFaults, AtomicsOnTwoMembersRaceWhicheverComesFirst) {
    for (const char* first :
         {"atomic_add(&a[0], 1);", "y[0] = atomic_load(&a[0]);", "atomic_store(&a[0], 1);",
          "atomic_store(&a[0], 1), atomic_store(&e[0], 1);",
          "{ atomic_store(&a[0], 1), atomic_store(&e[0], 1); if (atomic_add(&e[0], 0) == 9) y[0] = 1; }",
          "for (i32 i = 0; i < 99; i++) atomic_store(i == 0 ? &a[0] : &e[0], 1);"})
        for (const std::string thread : {"0", "32"}) {
            const std::string body =
                formatted("a[t] = 0; sync(); if (t == {0}) {1} if (t == 32 - {0}) atomic_store(&e[0], 1);",
                          thread, first);
            SCOPED_TRACE(body);
            expect_fault(body, "race", {"e[0]", "a[0]", "put a sync() between the two accesses\n"});
        }
}

TEST_F(UnionFaults, NoneWhereMembersTakeTurnsOrLeaveEachOtherAlone) {
    for (const char* body : {
             "for (i32 i = 0; i < 3; i++) { a[t] = t; sync(); y[t] = a[63 - t]; sync(); b[t] = 1; c[t / 2] = "
             "2; sync(); y[t] = b[63 - t] + c[0]; sync(); }",
             "a[t] = t; sync(); b[t] = 1; sync(); y[t] = a[32 + t / 2] + b[0];",
             "a[t] = t; y[t] = a[t]; e[t] = 1; y[t] = e[t];",
             "a[t] = t; sync(); atomic_store(&e[0], 0); sync(); atomic_add(&e[0], 1);",
             "if (t % 2 == 0) a[0] = 0; else e[1] = 0; sync(); atomic_add((t + t / 32) % 2 == 0 ? &a[0] : "
             "&e[1], 1);",
             "a[t] = t; parallel for (i32 j = 0; j < 999; j++) atomic_store(&e[0], j);",
             "a[t] = t; parallel for (i32 j = 0; j < 999; j++) b[1] = 1;",
             "a[t] = t; sync(); d[0] = {1, 2}; sync(); y[t] = i32(*ptr_cast<i64>(&d[0]) >> 32);",
             "shared i32 other[64]; a[t] = 1; other[t] = 2; e[t] = 3; i32* p = t % 2 == 0 ? other : e; y[t] "
             "= p[t];",
             "shared i32* kept; a[t] = 1; kept = e; sync(); kept[t] = 2; y[t] = e[t];",
         })
        for (const std::uint64_t schedule : {0U, 1U}) EXPECT_NO_THROW(run(body, schedule)) << body;
}

} // namespace
} // namespace dslc::test
