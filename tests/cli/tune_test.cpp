// dslc tune on the simulator, and the commands that follow its results.
#include "common/scratch_folder.hpp"
#include "workspace.hpp"

namespace dslc::test {
namespace {

class CliTune : public InWorkspace {
protected:
    CliTune() {
        write("k.dsl", ScratchFolder::text_of("tests/tune/stored/format1.dsl"));
        write("k.tune.json", ScratchFolder::text_of("tests/tune/stored/format1.tune.json"));
    }
};

TEST_F(CliTune, TheSimulatorGivesAVerdictAndWritesNothing) {
    const std::string before = read("k.tune.json");
    EXPECT_THAT(shell("dslc tune k.dsl n=6 -D THREADS=4 --device sim --ignore chosen"),
                prints(HasSubstr("WIDE=false     checked\nWIDE=true      skipped  kernel 'fill' requires")));
    const Outcome differing = shell("dslc tune k.dsl n=8 --device sim");
    EXPECT_EQ(differing.status, 1);
    EXPECT_THAT(differing.err, HasSubstr("5 variants faulted or gave other results"));
    EXPECT_EQ(shell("dslc tune k.dsl n=8 --device sim --tolerance i32=3").status, 0);
    EXPECT_EQ(read("k.tune.json"), before);
}

TEST_F(CliTune, OnlyNamesTheVariantsToTry) {
    const std::string command = "dslc tune k.dsl n=8 --device sim --ignore chosen --only ";
    EXPECT_THAT(shell(command + "'WIDE=true THREADS=64' --only THREADS=32 | tr -s ' '"),
                prints("variant us\nTHREADS=32 WIDE=false checked\nTHREADS=64 WIDE=true checked\n"));
    EXPECT_THAT(shell(command + "THREADS=5"), fails(1, "the choices of 'THREADS' are 32, "));
    EXPECT_THAT(shell(command + "TILE=5"), fails(1, "uses no tuned constant 'TILE'"));
    EXPECT_THAT(shell(command + "WIDE"), fails(2, "--only takes one value for each constant"));
}

TEST_F(CliTune, NamesWhatIsWrong) {
    EXPECT_THAT(shell("dslc tune k.dsl n=8 --tolerance float=1"), fails(2, "--tolerance takes a number"));
    EXPECT_THAT(shell("dslc tune examples/saxpy.dsl a=1 n=8 -D THREADS=32 --device sim"),
                fails(1, "has nothing to tune"));
    EXPECT_THAT(shell("dslc k.dsl -o k.tune.json"), fails(2, "would overwrite the tuning file"));
}

TEST_F(CliTune, RunUsesTheWinner) {
    EXPECT_THAT(simulate("k.dsl n=1024 --print chosen"), prints("chosen = [128, 1]\n"));
    EXPECT_THAT(simulate("k.dsl n=1024 --print chosen --profile"), prints(StartsWith("chosen = [128, 1]\n")));
    EXPECT_THAT(simulate("k.dsl n=1024 --print chosen --tuning-file ''"), prints("chosen = [32, 0]\n"));
    EXPECT_THAT(simulate("k.dsl n=1024 --tuning-file k.tnue.json").err, HasSubstr("there is no tuning file"));
    write("k.tune.json", "[");
    const Outcome damaged = simulate("k.dsl n=1024 --print chosen");
    EXPECT_THAT(damaged, prints("chosen = [32, 0]\n"));
    EXPECT_THAT(damaged.err, HasSubstr("is damaged"));
}

TEST_F(CliTune, AHeaderEmbedsTheWinnersAndDependsOnTheirFile) {
    EXPECT_THAT(shell("dslc k.dsl --emit header -o k.hpp --depfile k.d && grep -c dslc::Variant k.hpp"),
                prints("3\n"));
    EXPECT_THAT(read("k.d"), HasSubstr("k.tune.json"));
    EXPECT_THAT(shell("dslc k.dsl --emit header --arch sm_100"), prints(HasSubstr("header_format >= 1")));
}

TEST_F(CliTune, AProofCoversTheWinners) {
    const Outcome outcome = shell("dslc prove k.dsl n=64 --timeout 5");
    EXPECT_THAT(outcome.out, HasSubstr("with THREADS=64 WIDE=false, which tuning has chosen:\nfill: "));
    EXPECT_THAT(outcome.out, HasSubstr("with THREADS=128 WIDE=true, which tuning has chosen:\nfill: "));
}

} // namespace
} // namespace dslc::test
