// The counts are those that `ptxas -v` reports for the same instructions.
#include "dsl/contract/barriers.hpp"

#include <gtest/gtest.h>

namespace dslc::contract {
namespace {

TEST(BarriersUsed, AreOneMoreThanTheHighestId) {
    EXPECT_EQ(barriers_used("ret;"), 0);
    EXPECT_EQ(barriers_used("bar.sync\t0;"), 1);
    EXPECT_EQ(barriers_used("barrier.sync 5, 32; bar.sync 0;"), 6);
    EXPECT_EQ(barriers_used("{@!%p1 barrier.cta.arrive.aligned 0xa,64;}"), 11);
    EXPECT_EQ(barriers_used("bar.red.popc.u32 %r1, 7, %p1;"), 8);
    EXPECT_EQ(barriers_used("barrier.sync %r2, 32;"), 16);
}

TEST(BarriersUsed, LeaveOutWhatOnlyLooksLikeOne) {
    EXPECT_EQ(
        barriers_used("bar.warp.sync %r1; mbarrier.arrive.shared.b64 _, [%r2]; barrier.cluster.arrive;"), 0);
    EXPECT_EQ(barriers_used(".file 1 \"bar.sync 3\" // bar.sync 4\n/* bar.sync 5 */ bar.sync 1; /*"), 2);
}

} // namespace
} // namespace dslc::contract
