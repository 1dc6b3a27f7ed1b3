// The limits that only a whole process shows: its stack, its memory and its files.
#include "common/oversized.hpp"
#include "workspace.hpp"

namespace dslc::test {
namespace {

using CliLimits = InWorkspace;

TEST_F(CliLimits, TheDeepestLaunchRunsOnASmallStack) {
    write("k.dsl", "kernel k(i32 y[1], i32 n) block(1) { extern shared { u8 first[" + repeated("~", 990) +
                       "n];" + repeated("f64 b#[n]; u8 a#[n];\n", 127) + "} a126[0] = 7; y[0] = a126[0]; }");
#ifdef __SANITIZE_ADDRESS__ // Its frames are several times as large.
    const std::string small_stack = "ulimit -s 4096; ";
#else
    const std::string small_stack = "ulimit -s 512; ";
#endif
    EXPECT_THAT(shell(small_stack + "dslc run k.dsl --device sim n=1 --print y"), prints("y = [7]\n"));
    EXPECT_THAT(shell(small_stack + "dslc layout k.dsl n=1"), prints(HasSubstr("2,033 of")));
}

TEST_F(CliLimits, ArraysThatDoNotFitTogetherAreRefusedBeforeTheyAreFilled) {
    // Linux does not enforce `ulimit -m`, but dslc keeps to it. Each array fits alone.
    for (const std::string values : {"n=10000000 x=iota", "x=iota/10000000"})
        EXPECT_THAT(shell("ulimit -m 100000; dslc run examples/saxpy.dsl --device sim a=1 " + values),
                    fails(1, "the array 'y', f32[10000000], does not fit in this machine's memory"));
    write("k.dsl", "kernel k(f32* p) block(1) {}");
    EXPECT_THAT(simulate("k.dsl p=zeros/1e15"), fails(1, "holds a copy of each [limit]"));
}

TEST_F(CliLimits, TheSimulatorStopsBeforeItFillsTheMachine) {
    EXPECT_THAT(shell("ulimit -m 10000; dslc run examples/saxpy.dsl --device sim a=1 x=iota/500000"),
                fails(1, "half of this machine's memory; try a smaller launch [limit]"));
}

TEST_F(CliLimits, ImportsNestOnlySoDeep) {
    for (int number = 0; number <= 64; ++number)
        write(std::to_string(number) + ".dsl", "import \"" + std::to_string(number + 1) + ".dsl\";");
    write("65.dsl", "kernel k() {}");
    EXPECT_THAT(shell("dslc check 1.dsl"), prints(""));
    EXPECT_THAT(shell("dslc check 0.dsl"), fails(1, "imports nest more than 64 deep [limit]"));
}

TEST_F(CliLimits, ASourceThatNeverEndsIsCutOff) {
    EXPECT_THAT(shell("dslc check /dev/zero"), fails(1, "larger than 64 MiB [limit]"));
    EXPECT_THAT(shell("dslc check - </dev/zero"), fails(1, "longer than 64 MiB [limit]"));
}

} // namespace
} // namespace dslc::test
