// Misuses of asynchronous instructions that the language has no way to make, but `asm` and other compilers
// do.
#include "common/errors.hpp"
#include "hopper.hpp"

namespace dslc::sim::test {
namespace {

class AsyncPtx : public dslc::test::OnSimulator {
protected:
    auto running(const std::string& body, const HopperLaunch& launch = {.threads = 128}) const {
        return [=, this] { run_hopper(device(), launch, body, launch.zeros()); };
    }

    static auto faults(const std::string& code, const std::vector<std::string>& pieces = {}) {
        return dslc::test::throws<dslc::Fault>(code, pieces);
    }

    /// After it, %bar waits for this many arrivals, thread 0 has %p1, and thread 32 has %p2.
    static std::string with_barrier(int arrivals) {
        return formatted("setp.eq.u32 %p1, %t, 0; setp.eq.u32 %p2, %t, 32; @%p1 mbarrier.init.shared.b64 "
                         "[%bar], {}; bar.sync 0;",
                         arrivals);
    }

    const std::string fence = "wgmma.fence.sync.aligned;";
    const std::string finish = "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;";
    /// Its descriptor is for the start of the tile.
    const std::string multiply = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%x0, %x1, %x2, %x3}, "
                                 "{%x4, %x5, %x6, %x7}, 64, 1, 1, 1, 0;";
    const std::string load = "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
                             "[%tile], [%map, {0, 0, 0}], [%bar];";
    const std::string wait =
        "{ again: mbarrier.try_wait.parity.shared.b64 %p3, [%bar], 0; @!%p3 bra again; }";
};

TEST_F(AsyncPtx, AWgmmaNeedsAFenceAfterItsRegistersAreTouched) {
    EXPECT_NO_THROW(running(fence + multiply + multiply + finish + multiply + finish)());
    EXPECT_THAT(running(multiply + finish), faults("async-hazard", {"no wgmma.fence"}));
    for (const std::string touch : {"mov.b32 %x1, 0;", "mov.b32 %x5, 0;", "mov.b32 %r0, %x1;"}) {
        EXPECT_THAT(running(fence + touch + multiply + finish),
                    faults("async-hazard", {"after the last fence"}));
        EXPECT_NO_THROW(running(touch + fence + multiply + finish)());
    }
}

TEST_F(AsyncPtx, WgmmasInFlightShareOnlyAnAccumulatorOfOneShape) {
    const std::string start = "wgmma.mma_async.sync.aligned.m64n";
    EXPECT_THAT(
        running(fence + multiply + start +
                "16k16.f32.f16.f16 {%x0, %x1, %x2, %x3, %x8, %x9, %x10, %x11}, 64, 64, 1, 1, 1, 0, 0;" +
                finish),
        faults("async-hazard", {"touches an accumulator"}));
    EXPECT_THAT(running(fence + multiply + start +
                        "8k16.f32.f16.f16 {%x8, %x9, %x10, %x11}, {%x0, %x1, %x2, %x3}, 64, 1, 1, 1, 0;" +
                        finish),
                faults("async-hazard", {"touches an accumulator"}));
}

TEST_F(AsyncPtx, AGroupMustBeWholeAndAgree) {
    EXPECT_THAT(running(fence, {.threads = 96}), faults("inactive-lane", {"whole warpgroup"}));
    EXPECT_THAT(running("setp.lt.u32 %p1, %t, 32; @%p1 " + fence + finish),
                faults("inactive-lane", {"wait at another"}));
    EXPECT_THAT(running("setp.lt.u32 %p1, %t, 32; @%p1 " + fence),
                faults("deadlock", {"the rest of its warpgroup"}));
    EXPECT_THAT(running("cvt.u64.u32 %d1, %t; add.u64 %d1, %d1, 64;" + fence +
                        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%x0, %x1, %x2, %x3}, 64, %d1, 1, "
                        "1, 1, 0, 0;" +
                        finish),
                faults("inactive-lane", {"thread (1, 0, 0)", "other operands"}));
    EXPECT_THAT(running("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%x0}, [%tile];", {.threads = 16}),
                faults("inactive-lane", {"whole warp"}));
}

TEST_F(AsyncPtx, CountsCanOverflow) {
    EXPECT_THAT(running(with_barrier(0)), faults("divergent-barrier", {"a count of 0"}));
    EXPECT_THAT(running(with_barrier(2) + "@%p1 mbarrier.arrive.shared.b64 _, [%bar], 3;"),
                faults("divergent-barrier", {"makes 3 arrivals", "lacks 2 of its 2"}));
    EXPECT_THAT(running(with_barrier(1) + "mbarrier.expect_tx.shared.b64 [%bar], 10000;"),
                faults("divergent-barrier", {"1,048,575 bytes"}));
}

TEST_F(AsyncPtx, BytesMustBeAnnouncedBeforeThePhaseCanEnd) {
    const std::string start = with_barrier(1) + "@%p1 mbarrier.expect_tx.shared.b64 [%bar], 16; @%p1 " + load;
    const std::string arrival = "@%p2 mbarrier.arrive.shared.b64 _, [%bar];";
    EXPECT_NO_THROW(running(start + "bar.sync 0;" + arrival + wait)());
    EXPECT_THAT(running(start + arrival + wait), faults("race", {"announces bytes", "may have ended"}));
}

TEST_F(AsyncPtx, AWrongByteCountNeverEnds) {
    const auto announcing = [&](int bytes) {
        return running(with_barrier(1) +
                       formatted("@%p1 mbarrier.arrive.expect_tx.shared.b64 _, [%bar], {}; @%p1 ", bytes) +
                       load + wait);
    };
    EXPECT_THAT(announcing(48), faults("deadlock", {"phase 0 lacks 32 bytes"}));
    EXPECT_THAT(announcing(12), faults("deadlock", {"4 bytes too many"}));
}

TEST_F(AsyncPtx, APollingLoopWaitsToo) {
    const std::string poll =
        "{ again: mbarrier.test_wait.parity.shared.b64 %p3, [%bar], 0; @!%p3 bra again; }";
    const std::string arrival = "@%p2 mbarrier.arrive.shared.b64 _, [%bar];";
    EXPECT_NO_THROW(running(with_barrier(1) + arrival + poll)());
    EXPECT_THAT(running(with_barrier(2) + arrival + poll), faults("deadlock", {"lacks 1 of its 2 arrivals"}));
}

TEST_F(AsyncPtx, ACopyNeedsValidOperands) {
    EXPECT_THAT(running(with_barrier(1) + "mov.b64 %map, %image;" + load),
                faults("address-space", {"no valid tensor map"}));
    EXPECT_THAT(running(with_barrier(1) + "add.u32 %tile, %tile, 64;" + load),
                faults("misaligned", {"a multiple of 128"}));
    EXPECT_THAT(running("cp.async.cg.shared.global [%tile], [%image], 16, 17;"),
                faults("out-of-bounds", {"17 bytes"}));
}

TEST_F(AsyncPtx, OnlyAClusterAddressReachesAPeer) {
    const HopperLaunch pair{.blocks = 2};
    EXPECT_THAT(running("mapa.shared::cluster.u32 %r0, %tile, 1; ld.shared.u32 %x0, [%r0];", pair),
                faults("address-space", {"tile[0] in the block of rank 1", "only its own block's"}));
    EXPECT_THAT(running("barrier.cluster.arrive;", pair), faults("divergent-barrier", {"twice"}));
}

} // namespace
} // namespace dslc::sim::test
