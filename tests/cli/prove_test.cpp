// dslc prove, and the lines of dslc run that it prints.
#include "pseudo_terminal.hpp"
#include "workspace.hpp"

#include <nlohmann/json.hpp>

#include <csignal>
#include <sstream>

namespace dslc::test {
namespace {

class CliProve : public InWorkspace {
protected:
    CliProve() {
        write("k.dsl",
              R"(kernel faulty(f32 y[n], i32 n) block(64) grid(ceil_div(n, 64)) { y[global_id()] = 1; }
            kernel sound(f32 y[n], i32 n) block(64) grid(ceil_div(n, 64)) { if (global_id() < n) y[global_id()] = 1; })");
    }

    /// Refutes a kernel, and runs the line that this prints.
    Outcome paste(const std::string& line) const {
        Outcome refuted = shell(line);
        EXPECT_EQ(refuted.status, 1);
        const std::size_t start = refuted.err.find("    dslc run ");
        if (start == std::string::npos) return refuted;
        return shell(refuted.err.substr(start, refuted.err.find('\n', start) - start));
    }
};

TEST_F(CliProve, EachVerdictHasItsStatus) {
    EXPECT_THAT(shell("dslc prove k.dsl --kernel sound --skip race --skip assert"),
                prints(AllOf(StartsWith("sound: proved under the assumptions below (Z3 "),
                             HasSubstr("  skipped:   assert, race\n"))));

    const Outcome refuted = shell("dslc prove k.dsl");
    EXPECT_EQ(refuted.status, 1);
    EXPECT_THAT(refuted.out, AllOf(StartsWith("faulty: refuted\n  found:     out-of-bounds\n"),
                                   HasSubstr("sound: proved")));
    EXPECT_THAT(refuted.err, HasSubstr("\n    dslc run k.dsl --device sim --kernel faulty n=1\n"));
    EXPECT_THAT(shell("dslc prove k.dsl n=128"), prints(HasSubstr("faulty: proved")));
}

TEST_F(CliProve, OnlyAWholeClaimIsForEveryLaunch) {
    EXPECT_THAT(shell("dslc prove k.dsl --kernel sound"),
                prints(StartsWith("sound: proved, for every launch and all data (Z3 ")));
    write("k.dsl",
          R"(kernel copy(const f32 x[n], f32 y[n], i32 n) block(1) grid(n) { y[blockIdx.x] = x[blockIdx.x]; }
        kernel trusting(const i32 at[1], f32 y[4]) block(1) grid(1) { assume(at[0] == 2); y[at[0]] = 1; }
        kernel bare(f32 y[1]) { y[0] += 1; }
        kernel paired(const f32 x[1]) block(1) cluster(2) { f32 v = x[0]; })");
    EXPECT_THAT(shell("dslc prove k.dsl --kernel copy"), prints(HasSubstr("for every launch")));
    for (const std::string narrowed : {"copy n=4", "copy --grid 4", "copy --block 1", "trusting"})
        EXPECT_THAT(shell("dslc prove k.dsl --kernel " + narrowed),
                    prints(HasSubstr(": proved under the assumptions below (")));
    EXPECT_THAT(
        shell("dslc prove k.dsl --kernel bare"),
        prints(AllOf(HasSubstr("under the assumptions below"), HasSubstr("the block is one thread"),
                     HasSubstr("the grid is one block"), HasSubstr("add a `grid` clause or give --grid"))));
    EXPECT_THAT(shell("dslc prove k.dsl --kernel paired"), prints(HasSubstr("the grid is one cluster")));
}

TEST_F(CliProve, PlainPointersAreSaidToBeUnchecked) {
    write("k.dsl",
          "kernel k(const f32* x, f32* y) block(32) grid(1) { y[threadIdx.x] = x[threadIdx.x - 1]; }");
    EXPECT_THAT(
        shell("dslc prove k.dsl"),
        prints(AllOf(
            StartsWith("k: proved under the assumptions below, but bounds were NOT checked through x, y ("),
            HasSubstr("declare each as an array, as in x[n]"),
            HasSubstr("ruled out: out-of-bounds (NOT through x, y), misaligned"))));
}

TEST_F(CliProve, AnAssumeThatFailsWhateverTheDataGetsAWarning) {
    write(
        "k.dsl",
        R"(kernel tail(f32 y[n], i32 n) block(64) grid(ceil_div(n, 64)) { assume(global_id() < n); y[global_id()] = 1; }
        kernel never(const u32 at[1], f32 y[4]) block(1) { assume(at[0] < 2 && at[0] > 3); y[at[0]] = 1; }
        kernel fair(const u32 at[1], f32 y[4]) block(1) { assume(at[0] < 4); y[at[0]] = 1; })");
    const Outcome outcome = shell("dslc prove k.dsl");
    EXPECT_THAT(outcome, prints(HasSubstr("tail: proved under")));
    EXPECT_THAT(outcome.err,
                AllOf(HasSubstr("k.dsl:1:"), HasSubstr("whatever the data"), HasSubstr("k.dsl:2:"),
                      HasSubstr("can never hold"), HasSubstr("[assume]"), Not(HasSubstr("k.dsl:3:"))));
}

TEST_F(CliProve, AWitnessThatBreaksAnAssumeIsSaidTo) {
    write("k.dsl", R"(kernel k(const u32 at[3], i32 y[4]) block(1) grid(3) {
        assume(at[blockIdx.x] < 4);
        for (i32 j = 0; j < blockIdx.x; j++) assume(at[j] != at[blockIdx.x]);
        y[at[blockIdx.x]] = blockIdx.x;
    })");
    EXPECT_THAT(shell("dslc prove k.dsl").err, HasSubstr("an `assume` failed in its run"));
}

TEST_F(CliProve, AnEmptyGridIsNamed) {
    EXPECT_THAT(shell("dslc prove k.dsl --kernel sound n=0"), fails(1, "is (0, 1, 1), which is empty"));
}

TEST_F(CliProve, ATimeoutComesWithAdvice) {
    EXPECT_THAT(shell("dslc prove k.dsl --kernel sound --timeout 1e-9").err,
                HasSubstr("--timeout SECONDS, or narrow the claim"));
}

TEST_F(CliProve, WithoutTheSolverItStillSearches) {
    EXPECT_THAT(paste("DSLC_Z3=none dslc prove k.dsl --kernel faulty"), fails(1, "[out-of-bounds]"));
    const Outcome undecided = shell("DSLC_Z3=none dslc prove k.dsl --kernel sound --timeout 0.2");
    EXPECT_EQ(undecided.status, 4);
    EXPECT_THAT(undecided.out, AllOf(StartsWith("sound: undecided"), Not(HasSubstr("ruled out"))));
    EXPECT_THAT(undecided.err,
                AllOf(HasSubstr("[unproved]"), HasSubstr("libz3-4"), HasSubstr("dslc[prove]")));
}

TEST_F(CliProve, TheLineSurvivesAShell) {
    write("it's $(a) file.dsl", R"(const i32 LIMIT = 1000;
        kernel k<T, i32 N>(const T x[N], i32 n) { assert(x[1] >= 0 || n < LIMIT || threadIdx.x == 0); })");
    EXPECT_THAT(
        paste(R"(dslc prove "it's \$(a) file.dsl" --kernel 'k<i8, 4>' -D 'LIMIT=2 * 3' --arch sm_80 n=7)"),
        fails(1, "on the simulator (sm_80)\nit's $(a) file.dsl:2:"));
}

TEST_F(CliProve, LongDataGoesToANewFolder) {
    write("k.dsl", R"(kernel k(const i32 x[600]) block(1) {
        i32 ups = 0, downs = 0;
        for (i32 i = 1; i < 600; i++) { ups += i32(x[i] > x[i - 1]); downs += i32(x[i] < x[i - 1]); }
        assert(ups < 100 || downs < 100);
    })");
    write("x.npy", "mine");
    EXPECT_THAT(paste("TMPDIR=$PWD dslc prove k.dsl"), fails(1, "[assert]"));
    EXPECT_EQ(read("x.npy"), "mine");
    EXPECT_THAT(files(), ElementsAre(StartsWith("dslc-prove-"), "k.dsl", "x.npy"));
    EXPECT_THAT(shell("TMPDIR=missing dslc prove k.dsl").err,
                AllOf(HasSubstr("[assert]"), HasSubstr("[io]")));
}

TEST_F(CliProve, AHugeLaunchIsRepeatedInLittleMemory) {
    write("k.dsl", R"(kernel k(const f64 x[n], f64 y[n], i64 n) block(256) grid(ceil_div(n, 256)) {
        i32 i = blockIdx.x * 256 + threadIdx.x;
        if (i < n) y[i] = x[i];
    })");
    EXPECT_THAT(paste("dslc prove k.dsl"), fails(1, "in block (8388608, 0, 0)"));
    EXPECT_THAT(shell("ulimit -m 100000; dslc run k.dsl x=zeros n=1e10 --only-block 8388607"), prints(""));
}

TEST_F(CliProve, RunTakesChosenBlocks) {
    write("k.dsl", R"(kernel k(i32 y[2][4]) block(1) grid(4, 2) { y[blockIdx.y][blockIdx.x] += 1; }
        kernel pairs(i32 y[6]) block(1) cluster(2) grid(6) { y[blockIdx.x] = 1; })");
    EXPECT_THAT(shell("dslc run k.dsl --kernel k --only-block 3,1 --only-block 1 --only-block 1 --print y"),
                prints("y = [[0, 1, 0, 0], [0, 0, 0, 1]]\n"));
    EXPECT_THAT(shell("dslc run k.dsl --kernel pairs --only-block 3 --print y"),
                prints("y = [0, 0, 1, 1, 0, 0]\n"));
    EXPECT_THAT(shell("dslc run k.dsl --kernel k --only-block 4"), fails(1, "has no block (4, 0, 0)"));
    EXPECT_THAT(shell("dslc run k.dsl --kernel k --only-block 0 --device gpu"),
                fails(2, "--only-block runs on"));
}

TEST_F(CliProve, MessagesMayBeJson) {
    std::istringstream lines(shell("dslc prove k.dsl --kernel faulty --diagnostics json").err);
    const auto error = nlohmann::json::parse(lines);
    EXPECT_EQ(error.at("code"), "out-of-bounds");
    EXPECT_THAT(error.at("detail").get<std::string>(), HasSubstr("dslc run k.dsl"));
}

TEST_F(CliProve, WrongOptionsAreNamed) {
    EXPECT_THAT(shell("dslc prove k.dsl --skip races"), fails(2, "--skip takes one of out-of-bounds,"));
    for (const std::string seconds : {"0", "soon", "nan"})
        EXPECT_THAT(shell("dslc prove k.dsl --timeout " + seconds), fails(2, "--timeout takes"));
    EXPECT_THAT(shell("dslc prove k.dsl m=1"), fails(1, "there is no parameter 'm'"));
    EXPECT_THAT(shell("dslc prove k.dsl y=iota"), fails(1, "'y' is not a scalar"));
    EXPECT_THAT(shell("dslc prove k.dsl n=x"), fails(1, "in the value of 'n'"));
    EXPECT_THAT(shell("dslc prove k.dsl --kernel none"), fails(1, "[name]"));
}

TEST_F(CliProve, ATerminalShowsProgressAndCtrlCStopsIt) {
    std::string source;
    for (int number = 0; number < 20; ++number) // However fast the machine is, one of them is under way.
        source += "kernel k" + std::to_string(number) +
                  "(f64 y[1024], u32 n) block(1024) { for (u32 i = 0; i < n; i++) y[threadIdx.x] += 1; }";
    write("k.dsl", source);
    PseudoTerminal terminal;
    const pid_t process = start("TERM=xterm DSLC_Z3=none exec dslc prove k.dsl 2>" + terminal.path());
    EXPECT_THAT(terminal.read_until("launches searched"), HasSubstr("proving k"));
    kill(process, SIGINT);
    EXPECT_THAT(terminal.read_until("interrupted"), HasSubstr("dslc: note: interrupted"));
    EXPECT_EQ(finish(process).status, 128 + SIGINT);
}

} // namespace
} // namespace dslc::test
