// Values that mean nothing where they end up: undefined ones, and pointers that have left their owner.
#include "source.hpp"

namespace dslc::sim::test {
namespace {

class Values : public Source {
protected:
    const std::array<Options, 2> builds{Options(), Options{.checked = false}};
};

TEST_F(Values, FromAnAbsentLaneMayBeDropped) {
    // Only 20 lanes exist, and `other` is undefined from lane 12 on.
    const std::string source = "block(20) { i32 me = lane_id(); i32 other = shfl_down(me, 8, 0xfffffu); @ }";
    for (const Options& options : builds) {
        for (const char* use :
             {"if (me < 12) y[me] = other;", "y[me] = me < 12 ? other : 0;",
              "if (me < 12 && other > 0) y[me] = 11;", "if (me >= 12 || other > 0) y[me] = 11;",
              "y[me] = shfl(other * 2 - 11, 3, 0xfffffu);", "if (me >= 12) other = 11; y[me] = other;"})
            EXPECT_EQ(result_of(with(source, use), options)[3], 11) << use;
    }
}

TEST_F(Values, FromAnAbsentLaneMayHaveNoEffect) {
    const std::string source =
        "block(20) { i32 me = lane_id(); i32 other = shfl_down(me, 8, 0xfffffu);\n @ }";
    for (const Options& options : builds) {
        for (const char* use : {"y[me] = other + 1;", "y[other & 31] = 1;", "if (other > 3) y[me] = 1;",
                                "y[me] = other > 3 ? 1 : 2;", "atomic_add(&y[0], other);",
                                "i32 far = shfl(other, 15, 0xfffffu); if (me == 0) y[0] = far;",
                                "u32 votes = ballot(other > 3, 0xfffffu); if (me == 0) y[0] = votes;",
                                "y[me] = sync_count(other > 3);", "printf(\"%.0d\", other);"})
            EXPECT_THAT(running(with(source, use), options),
                        faults("inactive-lane",
                               {"line 1: thread", "no thread for", "line 2: the value is undefined"}))
                << use;
    }
}

TEST_F(Values, AWidthMustBeAPowerOfTwo) {
    const std::string source =
        "block(32) { y[lane_id()] = shfl_down(lane_id(), 1, 0xffffffff, n - 256 + @); }";
    for (const Options& options : builds) {
        EXPECT_EQ(result_of(with(source, "8"), options)[7], 7);
        for (const std::string width : {"0", "3", "24", "64", "-8"})
            EXPECT_THAT(running(with(source, width), options), faults("inactive-lane", {width}));
    }
}

TEST_F(Values, APointerToALocalIsItsThreadsAlone) {
    const std::string source = R"(block(64) {
        shared Link links[64];
        i32 own[2] = {threadIdx.x, 1};
        links[threadIdx.x].to = &own[0];
        sync();
        y[threadIdx.x] = *links[threadIdx.x ^ @].to;
    }
    struct Link { i32* to; };)";
    for (const Options& options : builds) {
        EXPECT_EQ(result_of(with(source, "0"), options)[9], 9);
        for (const char* other : {"1", "32"})
            EXPECT_THAT(running(with(source, other), options),
                        faults("out-of-bounds", {"line 6", "another thread's local"}));
    }
}

TEST_F(Values, APointerToALocalEndsWithIt) {
    const std::string source = R"(block(32) {
        i32 outer[2] = {1, 2};
        i32* p = &outer[0];
        if (lane_id() < @) {
            i32 inner[2] = {3, 4};
            p = &inner[0];
            y[32 + lane_id()] = p[n / 256];
        }
        y[lane_id()] = p[n / 256];
    })";
    EXPECT_EQ(result_of(with(source, "n - 256"))[5], 2);
    EXPECT_THAT(running(with(source, "n - 255")), faults("out-of-bounds", {"line 9", "no longer exists"}));
}

TEST_F(Values, APointerToSharedMemoryIsItsBlocksAloneUnlessItIsAPeers) {
    const std::string source = R"(block(1) cluster(2) grid(2) {
        shared i32 own;
        shared Link link;
        own = 10 + cluster_rank();
        sync_cluster();
        peer(link, 1 - cluster_rank()).to = @;
        sync_cluster();
        y[blockIdx.x] = *link.to;
        sync_cluster();
    }
    struct Link { i32* to; };)";
    for (const Options& options : builds) {
        EXPECT_EQ(result_of(with(source, "&peer(own, cluster_rank())"), options)[0], 11);
        EXPECT_THAT(running(with(source, "&own"), options),
                    faults("shared-escape", {"line 8", "another block made"}));
    }
}

TEST_F(Values, DataThatLooksLikeASharedPointerIsData) {
    // The first launch takes a real pointer apart, and the second copies its bits.
    const Module module = load(R"(
        kernel look(u32 halves[2]) block(1) {
            shared i32 s;
            asm("{ .reg .b64 p; cvt.u64.u32 p, %2; cvta.shared.u64 p, p; mov.b64 {%0, %1}, p; }"
                : "=r"(halves[0]), "=r"(halves[1]) : "r"(shared_offset(&s)));
        }
        kernel copy(const u32 halves[2], u64 y[1], i32 z[1], i32 which) block(1) {
            shared i32 s;
            i32* p = which == 0 ? &s : &z[0];
            *p = 1;
            y[0] = u64(halves[1]) << 32 | halves[0] + (p == &z[0] ? 4 : 0);
        })");
    auto halves = device().zeros<std::uint32_t>(2);
    auto y = device().zeros<std::uint64_t>(1);
    auto z = device().zeros<int>(1);
    module.kernel("look")(halves);
    module.kernel("copy")(halves, y, z, 0);
    EXPECT_NE(y.download()[0] >> 32, 0);
}

} // namespace
} // namespace dslc::sim::test
