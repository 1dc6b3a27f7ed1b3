// dslc bench: on the fake driver, where each block takes a microsecond, and on a GPU.
#include "common/devices.hpp"
#include "workspace.hpp"

namespace dslc::test {
namespace {

constexpr std::string_view tiled_copy = R"(
    const i32 TILE = 32;
    const i32 PAD = 0;
    kernel copy(const f32 x[n], f32 y[n], i32 n) block(TILE) grid(n / TILE) {
        shared f32 s[TILE + PAD];
        s[threadIdx.x] = x[blockIdx.x * TILE + threadIdx.x];
        sync();
        y[blockIdx.x * TILE + threadIdx.x] = s[TILE - 1 - threadIdx.x];
    })";

class CliBench : public InWorkspace {
protected:
    void SetUp() override { write("k.dsl", tiled_copy); }

    Outcome bench(const std::string& arguments) const {
        return shell("LD_LIBRARY_PATH=$1/tests/fake_cuda dslc bench " + arguments);
    }
};

TEST_F(CliBench, GivesTheTimeOfOneLaunchAndTheKernelsResources) {
    const Outcome outcome = bench("k.dsl n=6400");
    EXPECT_THAT(outcome,
                prints("variant     median  spread  vs best  GB/s  registers  local bytes  shared bytes\n"
                       "copy     200.00 us    0.0%    1.00x   0.3        128           24           128\n"));
    EXPECT_EQ(outcome.err, "dslc: note: timing copy on gpu:0, Fake H100 (sm_90)\n");
    EXPECT_THAT(bench("k.dsl x=iota n=32 --grid 2000000"), prints(HasSubstr(" 2.000 s ")));
    EXPECT_THAT(bench("k.dsl n=0"), prints(HasSubstr(" 0.00 us ")));
}

TEST_F(CliBench, RanksASweepAndGoesOnPastVariantsThatFail) {
    const Outcome outcome = bench("- n=65536 -D TILE=32,2048,64 -D 'PAD=max(0, 1),1000000' < k.dsl");
    EXPECT_THAT(outcome,
                prints(testing::MatchesRegex("variant [^\n]*\n"
                                             "PAD=max.0, 1. TILE=64 +1.024 ms +0.0% +1.00x [^\n]* 260\n"
                                             "PAD=max.0, 1. TILE=32 +2.048 ms +0.0% +2.00x [^\n]* 132\n")));
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("left out PAD=max(0, 1) TILE=2048: "),
                                   HasSubstr("left out PAD=1000000 TILE=64: "), HasSubstr("[shared-limit]")));
}

TEST_F(CliBench, FailsIfNothingCanBeTimed) {
    EXPECT_THAT(bench("k.dsl -D TILE=32,64"), fails(1, "needs a value for 'n'"));
    EXPECT_THAT(bench("k.dsl n=32 m=1"), fails(1, "no parameter 'm'"));
    EXPECT_THAT(bench("k.dsl n=32 -D TILE=nope"), fails(1, "nope"));
    EXPECT_THAT(bench("k.dsl n=32 -D TILE=32,"), fails(2, "has an empty value"));
    EXPECT_THAT(bench("k.dsl n=32 --device sim"), fails(2, "needs a GPU"));
    EXPECT_THAT(shell("CUDA_VISIBLE_DEVICES= dslc bench k.dsl n=32"), fails(3, "needs a GPU"));
}

class CliBenchOnGpu : public OnGpu, protected Workspace {};

TEST_F(CliBenchOnGpu, RanksLessWorkFirstAndReportsAFault) {
    write("k.dsl", R"(const i32 STEPS = 1;
        kernel spin(f32 x[n], i32 n) block(n) {
            assert(STEPS > 0 && x[0] + x[1] > 0);
            f32 y = x[threadIdx.x];
            for (i32 step = 0; step < STEPS; step++) y = y * 0.5 + 1;
            x[threadIdx.x] = y;
        })");
    const Outcome outcome = shell("dslc bench k.dsl n=32 -D STEPS=100000,1");
    EXPECT_THAT(outcome,
                prints(testing::MatchesRegex("variant [^\n]*\nSTEPS=1 [^\n]*\nSTEPS=100000 [^\n]*\n")));

    const Outcome faulty = shell("dslc bench k.dsl n=32 -D STEPS=0,1 --checked");
    EXPECT_EQ(faulty.status, 1);
    EXPECT_THAT(faulty.err, HasSubstr("left out STEPS=0: "));
    EXPECT_THAT(faulty.out, HasSubstr("STEPS=1 "));
}

} // namespace
} // namespace dslc::test
