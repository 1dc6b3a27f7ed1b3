// No output destroys a log, an input or another output.
#include "workspace.hpp"

namespace dslc::test {
namespace {

class CliOutputs : public InWorkspace {
protected:
    void SetUp() override {
        write("k.dsl", source);
        write("lib.dsl", library);
        write("log", "before\n");
    }

    void TearDown() override {
        EXPECT_EQ(read("k.dsl"), source);
        EXPECT_EQ(read("lib.dsl"), library);
    }

    const std::string source = "import \"lib.dsl\";\n"
                               "kernel k(const i32 x[2], i32 y[2]) block(1) { y[0] = twice(x[0] + y[0]); }";
    const std::string library = "i32 twice(i32 a) { return 2 * a; }";
    const std::string run = "dslc run k.dsl --device sim x=1,2 ";
};

TEST_F(CliOutputs, AnOpenFileIsWrittenWhereItStands) {
    const std::string ptx = shell("dslc k.dsl").out;
    ASSERT_THAT(shell("ln -s /dev/stdout link; ln -s /dev/fd folder"), prints(""));
    for (const char* name : {"/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "/proc/thread-self/fd/1",
                             "/dev/stderr 2>&1", "/dev/fd/7 7>&1", "link", "folder/1"}) {
        const std::string compile = std::string("dslc k.dsl -o ") + name;
        EXPECT_THAT(shell("echo before > log; { " + compile + "; } >> log; cat log"),
                    prints("before\n" + ptx))
            << name;
        EXPECT_THAT(shell("{ echo before; " + compile + "; echo after; } > log; cat log"),
                    prints("before\n" + ptx + "after\n"))
            << name;
    }
    EXPECT_THAT(shell("echo before > log; exec 7>> log; dslc k.dsl -o /proc/$$/fd/7; cat log"),
                prints("before\n" + ptx));
}

TEST_F(CliOutputs, EveryOutputMayBeAppendedToALog) {
    ASSERT_THAT(shell("dslc k.dsl -o k.ptx --depfile k.d && " + run + "--out x=x.npy --out y=y.npy"),
                prints(""));
    EXPECT_THAT(shell("dslc k.dsl -o k.ptx --depfile /dev/stdout >> log && " + run +
                      "--print y --out x=/dev/stdout --out y=/dev/fd/1 >> log"),
                prints(""));
    EXPECT_EQ(read("log"), "before\n" + read("k.d") + "y = [2, 0]\n" + read("x.npy") + read("y.npy"));
}

TEST_F(CliOutputs, APipeOrADeviceStaysWhatItIs) {
    EXPECT_THAT(shell("mkfifo pipe; ln -s pipe link; cat pipe & dslc k.dsl -o link; wait; test -p pipe"),
                prints(HasSubstr(".entry")));
    EXPECT_THAT(shell("cat pipe & " + run + "--out y=pipe; wait; test -p pipe"),
                prints(StartsWith("\x93NUMPY")));
    EXPECT_THAT(shell("dslc k.dsl -o /dev/null --depfile /dev/null"), prints(""));
}

TEST_F(CliOutputs, AFailureAddsNothingToALog) {
    EXPECT_THAT(shell("dslc k.dsl -o /dev/stdout --depfile absent/k.d >> log"), fails(1, "'absent/k.d'"));
    EXPECT_THAT(shell("dslc k.dsl -o /dev/stdin < log"), fails(1, "'/dev/stdin': Bad file descriptor"));
    EXPECT_THAT(shell(run + "--out x=x.npy --out y=/dev/fd/3 3>&-"), fails(1, "Bad file descriptor"));
    EXPECT_EQ(read("log"), "before\n");
    EXPECT_THAT(files(), ElementsAre("k.dsl", "lib.dsl", "log"));
}

TEST_F(CliOutputs, NoneMayBeASourceByAnyName) {
    ASSERT_THAT(shell("ln -s k.dsl soft; ln k.dsl hard"), prints(""));
    for (const std::string& output :
         {std::string("dslc k.dsl -o "), run + "--out y=", std::string("dslc k.dsl -o k.ptx --depfile ")})
        for (const char* name : {"k.dsl", "soft", "hard", "../work/lib.dsl", "/dev/stdout >> k.dsl"})
            EXPECT_THAT(shell(output + name), fails(2, "would overwrite the source")) << output << name;
    for (const char* line :
         {"dslc - -o k.dsl < k.dsl", "dslc run - x=1,2 --out y=k.dsl < k.dsl", "dslc k.dsl >> k.dsl",
          "dslc layout k.dsl >> k.dsl", "dslc run k.dsl x=1,2 --print y >> lib.dsl"})
        EXPECT_THAT(shell(line), fails(2, "would overwrite the source")) << line;
}

TEST_F(CliOutputs, OnlyItsOwnParameterMayReplaceADataFile) {
    ASSERT_THAT(shell(run + "--out x=x.npy --out y=y.npy"), prints(""));
    const std::string from_files = "dslc run k.dsl --device sim x=x.npy y=y.npy ";
    EXPECT_THAT(shell(from_files + "--out y=./x.npy"),
                fails(2, "'./x.npy' would overwrite the input of 'x'"));
    EXPECT_THAT(shell(from_files + "--out y=y.npy"), prints(""));
    EXPECT_THAT(shell(from_files + "--print x --print y"), prints("x = [1, 2]\ny = [14, 0]\n"));
}

TEST_F(CliOutputs, WhatAKernelPrintsIsAnOutput) {
    write("p.dsl", R"(kernel p(i32 y[1]) block(1) { printf("hello"); })");
    const std::string printing = "dslc run p.dsl --device sim ";
    EXPECT_THAT(shell(printing + "--out y=y.npy > y.npy"), fails(2, "standard output and --out y"));
    EXPECT_THAT(shell(printing + ">> p.dsl"), fails(2, "would overwrite the source"));
    EXPECT_THAT(shell(printing + "--out y=y.npy"), prints("hello"));
    EXPECT_THAT(shell(run + "--out y=y.npy > y.npy"), prints(""));
}

TEST_F(CliOutputs, NoTwoMayBeOneFile) {
    ASSERT_THAT(shell("ln -s new.npy dangling; ln log hard"), prints(""));
    for (const char* both :
         {"x=new.npy --out y=./new.npy", "x=new.npy --out y=dangling", "x=log --out y=hard",
          "x=/dev/stdout --out y=log >> log", "x=/dev/fd/3 --out y=/dev/fd/4 3<>log 4<>log"})
        EXPECT_THAT(shell(run + "--out " + both), fails(2, "--out x and --out y both name")) << both;
    EXPECT_THAT(shell(run + "--print y --out y=log >> log"), fails(2, "standard output and --out y"));
    EXPECT_THAT(shell("dslc k.dsl -o dangling --depfile new.npy"), fails(2, "-o and --depfile both name"));
    EXPECT_EQ(read("log"), "before\n");
}

} // namespace
} // namespace dslc::test
