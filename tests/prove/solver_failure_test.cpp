// A solver that is absent, crashes, hangs or talks nonsense leaves a kernel undecided, and no process behind.
#include "cli/workspace.hpp"

#include <csignal>

namespace dslc::test {
namespace {

class SolverFailure : public InWorkspace {
protected:
    SolverFailure() {
        write("k.dsl", R"(kernel sound(f32* y, i32 n) block(32) grid(4) requires(n >= 32 && n < 1000) {
                y[blockIdx.x * n + threadIdx.x] += 1;
            }
            kernel faulty(f32 y[4], i32 n) block(1) { y[n] = 1; })");
    }

    static std::string with_fake(const std::string& mode) {
        const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
        return "DSLC_Z3='" + (folder / "libfake_z3.so").string() + "' FAKE_Z3=" + mode;
    }

    void expect_undecided(const std::string& setting, const std::string& reason) const {
        const Outcome outcome = shell(setting + " dslc prove k.dsl --kernel sound --timeout 0.3");
        EXPECT_EQ(outcome.status, 4) << setting << '\n' << outcome;
        EXPECT_THAT(outcome.err, AllOf(HasSubstr("[unproved]"), HasSubstr(reason))) << setting;
    }

    bool is_solver_alive() const { return kill(std::stoi(read("solver")), 0) == 0; }
};

TEST_F(SolverFailure, TheFakeProvesWhileItIsHonest) {
    EXPECT_THAT(shell(with_fake("honest") + " dslc prove k.dsl --kernel sound --timeout 1000"),
                prints(HasSubstr("(Z3 0.0.0)")));
}

TEST_F(SolverFailure, ALibraryThatDoesNotStartIsNamed) {
    expect_undecided("DSLC_Z3=./missing.so", "missing.so");
    expect_undecided("DSLC_Z3=./k.dsl", "without the solver Z3: ./k.dsl");
    expect_undecided("DSLC_Z3=libm.so.6", "'libm.so.6' is not Z3");
    for (const char* mode : {"crash-at-start", "hang-at-start"})
        expect_undecided(with_fake(mode), "crashed or hung");
}

TEST_F(SolverFailure, OnlyAClearAnswerIsAProof) {
    for (const char* mode : {"crash", "hang", "error", "no-model", "garbage", "null"})
        expect_undecided(with_fake(mode), "");
}

TEST_F(SolverFailure, TheSearchStillRefutes) {
    EXPECT_EQ(shell(with_fake("crash-at-start") + " dslc prove k.dsl --kernel faulty").status, 1);
}

TEST_F(SolverFailure, CtrlCEndsASolverThatHangs) {
    for (const char* mode : {"hang", "hang-at-start"}) {
        const pid_t process =
            start("mkfifo solver; (read -r pid < solver; rm solver; echo $pid > solver; kill -INT $$) & " +
                  with_fake(mode) + " exec dslc prove k.dsl --kernel sound --timeout 1000");
        EXPECT_THAT(finish(process), fails(128 + SIGINT, "interrupted"));
        EXPECT_FALSE(is_solver_alive());
        std::filesystem::remove(path("solver"));
    }
}

TEST_F(SolverFailure, OneReasonGetsOneWarning) {
    const Outcome outcome = shell("dslc prove k.dsl --kernel sound --timeout 1e-9 2>&1 | grep -c unproved");
    EXPECT_THAT(outcome, prints("1\n"));
}

} // namespace
} // namespace dslc::test
