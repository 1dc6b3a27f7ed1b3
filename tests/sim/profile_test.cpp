// Bank conflicts and coalescing: the counts for one request, and the profile of a kernel.
#include "runtime/sim/memory/profile.hpp"
#include "source.hpp"

namespace dslc::sim::test {
namespace {

using testing::FieldsAre;

/// A request for the element `index(lane)` in each lane.
Request request_for(u32 size, u32 (*index)(Lane), Mask lanes = all_lanes) {
    Request request{lanes};
    for (const Lane lane : Each(lanes)) request.addresses[lane] = Address{index(lane)} * size;
    return request;
}

Cost loading(u32 size, u32 (*index)(Lane), Mask lanes = all_lanes) {
    return shared_cost(request_for(size, index, lanes), size, AccessKind::read);
}

template <u32 stride>
u32 every(Lane lane) {
    return lane * stride;
}

TEST(Banks, ServeWordsAWarpAtATime) {
    EXPECT_THAT(loading(4, every<1>), FieldsAre(1, 1));
    EXPECT_THAT(loading(4, every<0>), FieldsAre(1, 1));
    EXPECT_THAT(loading(4, every<2>), FieldsAre(2, 1));
    EXPECT_THAT(loading(4, every<32>), FieldsAre(32, 1));
    EXPECT_THAT(loading(4, every<33>), FieldsAre(1, 1));
    EXPECT_THAT(loading(4, every<32>, 0x111), FieldsAre(3, 1));
    EXPECT_THAT(loading(1, every<1>), FieldsAre(1, 1));
    EXPECT_THAT(shared_cost(request_for(4, every<0>), 4, AccessKind::update), FieldsAre(32, 1));
}

TEST(Banks, ServeWiderAccessesByHalvesAndQuarters) {
    EXPECT_THAT(loading(8, every<1>), FieldsAre(2, 2));
    EXPECT_THAT(loading(8, every<2>), FieldsAre(4, 2));
    EXPECT_THAT(loading(8, every<1>, 0xffff), FieldsAre(1, 1));
    EXPECT_THAT(loading(8, [](Lane lane) { return lane / 2; }), FieldsAre(1, 1));
    EXPECT_THAT(loading(8, [](Lane lane) { return lane % 16; }), FieldsAre(2, 2));
    EXPECT_THAT(loading(16, every<1>), FieldsAre(4, 4));
    EXPECT_THAT(loading(16, every<3>), FieldsAre(4, 4));
    EXPECT_THAT(loading(16, every<8>), FieldsAre(32, 4));
    EXPECT_THAT(loading(16, every<0>), FieldsAre(2, 2));
}

TEST(Sectors, AreCountedAgainstTheBytesUsed) {
    EXPECT_THAT(global_cost(request_for(4, every<1>), 4), FieldsAre(4, 4));
    EXPECT_THAT(global_cost(request_for(4, [](Lane lane) { return lane + 1; }), 4), FieldsAre(5, 4));
    EXPECT_THAT(global_cost(request_for(4, every<8>), 4), FieldsAre(32, 4));
    EXPECT_THAT(global_cost(request_for(4, every<0>), 4), FieldsAre(1, 1));
    EXPECT_THAT(global_cost(request_for(16, every<1>), 16), FieldsAre(16, 16));
}

class Profiles : public Source {
protected:
    Profile profile_of(const std::string& rest) const {
        auto y = device().zeros<int>(1024);
        return load("kernel k(i32 y[n], i32 n) " + rest).kernel("k").profile({}, y);
    }
};

TEST_F(Profiles, PutTheWorstLineFirstAndSuggestPadding) {
    const std::string source = R"(block(32, 32) {
        shared i32 tile[32][32 + @];
        *(tile[threadIdx.y] + threadIdx.x) = 1; // The pointer keeps the tile from being swizzled.
        sync();
        i32 value = tile[threadIdx.x][threadIdx.y];
        y[threadIdx.x * 32 + threadIdx.y] = value;
    })";
    const Profile plain = profile_of(with(source, "0"));
    ASSERT_EQ(plain.lines.size(), 3);
    EXPECT_THAT(plain.lines[0], FieldsAre(testing::Field(&SourceLocation::line, 5), 32, 1024, 32, "tile", 1,
                                          0, 0, 0, testing::_));
    EXPECT_THAT(plain.lines[1], FieldsAre(testing::Field(&SourceLocation::line, 6), 0, 0, 0, "", 0, 32, 1024,
                                          128, testing::_));
    EXPECT_THAT(plain.lines[2],
                FieldsAre(testing::Field(&SourceLocation::line, 3), 32, 32, 32, "", 0, 0, 0, 0, testing::_));
    for (const LineProfile& line : profile_of(with(source, "1")).lines) EXPECT_EQ(line.bank_conflicts(), 0);
}

TEST_F(Profiles, SuggestOnlyPaddingThatKeepsAccessesAligned) {
    const Profile profile = profile_of(R"(block(32) {
        align(16) shared f32 rows[32][32];
        *ptr_cast<f32x4>(&rows[threadIdx.x][0]) = f32x4(1);
    })");
    EXPECT_EQ(profile.lines.at(0).bank_conflicts(), 28);
    EXPECT_EQ(profile.lines.at(0).suggested_padding, 4);
}

TEST_F(Profiles, SuggestPaddingThatPartsMergedNeighbours) {
    const Profile profile = profile_of(R"(block(32) {
        shared i32 s[32][32];
        i32* row = s[threadIdx.x / 8];
        unroll for (i32 i = 0; i < 4; i++) row[threadIdx.x % 8 * 4 + i] = i;
        sync();
        s[threadIdx.x][0] = 1;
    })");
    EXPECT_EQ(profile.lines.at(0).bank_conflicts(), 31);
    EXPECT_EQ(profile.lines.at(0).suggested_padding, 1);
}

TEST_F(Profiles, CountNeighboursThatPtxasMergesAsOneWideAccess) {
    const std::string source = R"(block(32) {
        align(16) shared i32 s[132];
        unroll for (i32 i = 0; i < 4; i++) s[4 * threadIdx.x + i + @] = i;
    })";
    EXPECT_THAT(profile_of(with(source, "0")).lines.at(0),
                FieldsAre(testing::_, 1, 4, 4, "", 0, 0, 0, 0, testing::_));
    // Out of step by one, only the middle two make a pair.
    EXPECT_EQ(profile_of(with(source, "1")).lines.at(0).shared_requests, 3);
}

TEST_F(Profiles, SuggestNoPaddingWhereNoneHelps) {
    const Profile profile = profile_of("block(32) { shared i32 s[2][64]; s[1][2 * threadIdx.x] = 1; }");
    EXPECT_EQ(profile.lines.at(0).conflicting_array, "s");
    EXPECT_EQ(profile.lines.at(0).suggested_padding, 0);
}

} // namespace
} // namespace dslc::sim::test
