// `--device sim:fast` and `--html` on the command line. tests/html looks at the page itself.
#include "workspace.hpp"

#include <csignal>

namespace dslc::test {
namespace {

class CliFastMode : public InWorkspace {};

TEST_F(CliFastMode, SaysWhatItDoesNotLookFor) {
    write("k.dsl", "kernel k(i32 y[1]) block(2) { y[0] = threadIdx.x; }");
    EXPECT_THAT(simulate("k.dsl"), fails(1, "[race]"));
    const Outcome fast = shell("dslc run k.dsl --device sim:fast");
    EXPECT_THAT(fast, prints(""));
    EXPECT_THAT(fast.err, HasSubstr("fast mode, which looks for no races"));
    for (const char* flag : {"--profile", "--schedule 1"})
        EXPECT_THAT(shell(std::string("dslc run k.dsl --device sim:fast ") + flag),
                    fails(2, "needs --device sim"));
    EXPECT_THAT(shell("dslc tune k.dsl --device sim:fast"), fails(2, "looks for no races"));
    EXPECT_THAT(shell("dslc prove k.dsl --device sim:fast"), fails(2, "unknown option '--device'"));
}

TEST_F(CliFastMode, StopsOnCtrlC) {
    write(
        "k.dsl",
        R"(kernel k(u32 y[1]) block(1) grid(4) { printf("started\n"); for (u32 i = 1; i != y[0]; i += 2) {} })");
    EXPECT_THAT(shell("mkfifo pipe; (read -r line; kill -INT $$; cat > /dev/null) < pipe & exec dslc run "
                      "k.dsl --device sim:fast > pipe"),
                fails(128 + SIGINT, "interrupted"));
}

class CliHtml : public InWorkspace {
protected:
    void SetUp() override {
        write("k.dsl", source);
        write("page.html", "old");
    }

    const std::string source = "kernel k(i32 y[4], i32 n) block(1) { y[n] = 1; }";
    const std::string run = "dslc run k.dsl --profile ";
};

TEST_F(CliHtml, TheTextIsPrintedToo) {
    EXPECT_THAT(shell(run + "n=0 --html page.html"), prints(HasSubstr("total: 0 bank conflicts")));
    EXPECT_THAT(read("page.html"), StartsWith("<!DOCTYPE html>"));
    EXPECT_THAT(shell("dslc run - --profile n=0 --html /dev/stdout < k.dsl"),
                prints(AllOf(HasSubstr("&lt;stdin&gt;"), HasSubstr(">kernel</span> k("))));
}

TEST_F(CliHtml, NoFailureLosesAFile) {
    EXPECT_THAT(shell(run + "n=4 --html page.html"), fails(1, "[out-of-bounds]"));
    EXPECT_THAT(shell(run + "n=0 --html page.html --out y=/dev/full > /dev/null"), fails(1, "No space left"));
    EXPECT_THAT(shell("ulimit -f 2; " + run + "n=0 --html page.html --out y=y.npy > /dev/null"),
                fails(1, "File too large"));
    EXPECT_THAT(shell(run + "n=0 --html k.dsl"), fails(2, "would overwrite the source"));
    EXPECT_THAT(shell(run + "n=0 --html page.html --out y=./page.html"), fails(2, "both name"));
    EXPECT_THAT(shell(run + "n=0 --html nowhere/page.html"), fails(1, "can't write"));
    EXPECT_THAT(shell(run + "n=0 --html ''"), fails(2, "names no file"));
    EXPECT_THAT(shell("dslc run k.dsl n=0 --html page.html"), fails(2, "--html goes with --profile"));
    EXPECT_EQ(read("page.html"), "old");
    EXPECT_EQ(read("k.dsl"), source);
    EXPECT_THAT(files(), ElementsAre("k.dsl", "page.html"));
}

} // namespace
} // namespace dslc::test
