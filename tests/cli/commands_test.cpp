// Usage, diagnostics, and the commands that run nothing.
#include "workspace.hpp"

#include <nlohmann/json.hpp>

#include <sstream>

namespace dslc::test {
namespace {

constexpr const char* several_kernels = R"(
const i32 SIZE = 8;
kernel first(f32 y[1], f32 a) block(1) { y[0] = a * a + y[0]; }
kernel second(i32 y[n], i32 n) block(SIZE) {
    shared i32 table[SIZE];
    extern shared f64 sums[n];
    table[threadIdx.x] = 1;
    sums[threadIdx.x] = 2;
    sync();
    y[threadIdx.x] = table[0] + i32(sums[0]);
}
kernel third<T>(T y[1]) block(1) { y[0] = 3; }
)";

constexpr const char* needs_128_kib = R"(
kernel big(i32 y[1]) block(1) {
    shared i32 table[32768];
    table[y[0]] = 1;
    y[0] = table[y[0]];
}
)";

constexpr const char* has_unknown_name = "kernel k(f32 y[1]) {\n    y[0] = nope;\n}\n";

std::vector<nlohmann::json> json_lines(const std::string& text) {
    std::vector<nlohmann::json> objects;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) objects.push_back(nlohmann::json::parse(line));
    return objects;
}

class CliUsage : public InWorkspace {};

TEST_F(CliUsage, HelpAndVersionGoToStandardOutput) {
    EXPECT_THAT(shell("dslc --help"),
                prints(AllOf(HasSubstr("compile"), HasSubstr("layout"), HasSubstr("devices"))));
    EXPECT_THAT(shell("dslc run --help"), prints(AllOf(HasSubstr("--profile"), HasSubstr("x=iota"))));
    EXPECT_THAT(shell("dslc --version"), prints(testing::MatchesRegex("dslc [0-9]+\\.[0-9]+\\.[0-9]+\n")));
}

TEST_F(CliUsage, WrongUsageIsStatusTwoAndNamesTheCause) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", "expected a command or a file"},
        {"chekc k.dsl", "'chekc' is neither a file nor a command"},
        {"compile", "FILE is required"},
        {"check", "FILE is required"},
        {"compile k.dsl other.dsl", "other.dsl"},
        {"compile k.dsl --frobnicate", "--frobnicate"},
        {"compile k.dsl --emit sass", "sass"},
        {"compile k.dsl -D TILE", "expected -D NAME=VALUE, found 'TILE'"},
        {"compile k.dsl --diagnostics xml", "xml"},
        {"run k.dsl n", "expected NAME=VALUE, found 'n'"},
        {"run k.dsl n=1 n=2", "'n' is given more than once"},
        {"run k.dsl --out x=a.npy --out y=a.npy", "'a.npy' is given more than once"},
        {"run k.dsl --out y", "expected --out NAME=FILE.npy"},
        {"run k.dsl --out y=", "--out y= names no file"},
        {"run k.dsl --grid 1,2,3,4", "--grid takes X, X,Y or X,Y,Z"},
        {"run k.dsl --block 32,", "--block takes"},
        {"run k.dsl --shared=-4", "--shared takes a count of bytes"},
        {"run k.dsl --device cpu", "--device takes auto, gpu, gpu:N, sim or sim:fast"},
        {"run k.dsl --checked --unchecked", "excludes"},
        {"run k.dsl --profile --device gpu", "--profile runs on the simulator"},
        {"run k.dsl --schedule 0 --device gpu", "--schedule runs on the simulator, but --device asks"},
        {"run k.dsl --device gpu:1 --max-steps 1e6", "--max-steps runs on the simulator"},
        {"run k.dsl --keep-going --device gpu", "--keep-going runs on the simulator"},
        {"run k.dsl --schedule random", "--schedule takes an integer seed from 0 to 2^64 - 1, not 'random'"},
        {"run k.dsl --schedule -1", "not '-1'"},
        {"run k.dsl --schedule 18446744073709551616", "--schedule takes"},
        {"run k.dsl --schedule ''", "--schedule"},
        {"run k.dsl --max-steps 0", "--max-steps takes a count of instructions from 1"},
        {"run k.dsl --max-steps 2.5", "not '2.5'"},
        {"run k.dsl --max-steps", "--max-steps"},
        {"run k.dsl --kernel a --kernel b", "takes one --kernel"},
    };
    for (const auto& [arguments, message] : cases)
        EXPECT_THAT(shell("dslc " + arguments), fails(2, message)) << arguments;
}

class CliCompile : public InWorkspace {
protected:
    void SetUp() override { write("k.dsl", several_kernels); }
};

TEST_F(CliCompile, IsTheDefaultCommandAndReadsStandardInput) {
    const Outcome named = shell("dslc compile k.dsl");
    ASSERT_THAT(named, prints(HasSubstr(".target sm_80")));
    EXPECT_EQ(named.err, "");
    EXPECT_THAT(shell("dslc k.dsl"), prints(named.out));
    EXPECT_THAT(shell("dslc --arch sm_86 k.dsl"), prints(HasSubstr(".target sm_86")));
    EXPECT_THAT(shell("dslc - < k.dsl"), prints(HasSubstr("second")));
}

TEST_F(CliCompile, EmitsAllPlainKernelsOrThoseNamed) {
    EXPECT_THAT(shell("dslc k.dsl"),
                prints(AllOf(HasSubstr("first"), HasSubstr("second"), Not(HasSubstr("third")))));
    EXPECT_THAT(shell("dslc --kernel second --kernel 'third<f64>' k.dsl"),
                prints(AllOf(Not(HasSubstr("first")), HasSubstr("second"), HasSubstr("third"))));
    EXPECT_THAT(shell("dslc k.dsl --kernel fourth"), fails(1, "fourth"));
}

TEST_F(CliCompile, FlagsReachTheCompiler) {
    const std::string plain = shell("dslc examples/transpose.dsl").out;
    EXPECT_THAT(shell("dslc -O0 examples/transpose.dsl"), prints(Not(plain)));
    EXPECT_THAT(shell("dslc -D PAD=0 -DTILE=16 examples/transpose.dsl"), prints(HasSubstr("[1024]")));
    EXPECT_THAT(shell("dslc k.dsl"),
                prints(AllOf(HasSubstr("fma.rn"), Not(HasSubstr(".loc\t")), Not(HasSubstr("dslc_fault")))));
    EXPECT_THAT(shell("dslc k.dsl --no-fma"), prints(Not(HasSubstr("fma.rn"))));
    EXPECT_THAT(shell("dslc k.dsl --line-info"), prints(HasSubstr("\"k.dsl\"")));
    EXPECT_THAT(shell("dslc k.dsl --checked"), prints(HasSubstr("dslc_fault")));
    EXPECT_THAT(shell("dslc k.dsl --emit ir"), prints(AllOf(HasSubstr("second"), Not(HasSubstr(".target")))));
    EXPECT_THAT(shell("dslc k.dsl --arch sm_12"), fails(1, "[target]"));
}

TEST_F(CliCompile, ShowsPassesOnStandardErrorAndWritesTheSamePtx) {
    const Outcome shown = shell("dslc - --kernel first --print-after promote-locals --time-passes < k.dsl");
    EXPECT_THAT(shown, prints(shell("dslc k.dsl --kernel first").out));
    EXPECT_THAT(shown.err,
                AllOf(StartsWith("dslc: note: kernel first after promote-locals\n"), HasSubstr("fma"),
                      Not(HasSubstr("after lower")), HasSubstr("  parse "), HasSubstr("  total ")));

    const auto notes = json_lines(shell("dslc k.dsl --print-after all --diagnostics json").err);
    EXPECT_EQ(notes.at(0).at("message"), "kernel first after lower");
    EXPECT_EQ(notes.back().at("message"), "kernel second after apply-swizzles");
    EXPECT_THAT(notes.back().at("detail").get<std::string>(), HasSubstr("barrier"));

    EXPECT_THAT(
        shell("dslc k.dsl -O0 --print-after merge-accesses --print-after lower").err,
        AllOf(HasSubstr("the pass merge-accesses did not run; -O0"), Not(HasSubstr("lower did not"))));
    EXPECT_THAT(shell("dslc k.dsl --print-after nope"), fails(2, "promote-locals"));
    EXPECT_THAT(shell("dslc k.dsl --time-passes --kernel nope"), fails(1, "nope"));
}

TEST_F(CliCompile, AnUnknownOptionIsNamedRatherThanItsValue) {
    for (const std::string command : {"compile", "check", "layout", "run", "prove", "bench", "devices"})
        EXPECT_THAT(shell("dslc " + command + " k.dsl --colour red"),
                    fails(2, "unknown option '--colour' for `dslc " + command + "`"));
    EXPECT_THAT(shell("dslc prove --device sim k.dsl"), fails(2, "unknown option '--device'"));
    EXPECT_THAT(shell("dslc prove k.dsl --profile=1"), fails(2, "unknown option '--profile'"));
    EXPECT_THAT(shell("dslc prove k.dsl sim"), fails(2, "expected NAME=VALUE"));
}

TEST_F(CliCompile, WritesAFileOnlyOnSuccess) {
    EXPECT_THAT(shell("dslc k.dsl -o k.ptx"), prints(""));
    const std::string ptx = read("k.ptx");
    EXPECT_THAT(shell("dslc k.dsl -o -"), prints(ptx));

    write("bad.dsl", has_unknown_name);
    EXPECT_THAT(shell("dslc bad.dsl -o k.ptx"), fails(1, "bad.dsl:2:12: error:"));
    EXPECT_EQ(read("k.ptx"), ptx);
    EXPECT_THAT(files(), ElementsAre("bad.dsl", "k.dsl", "k.ptx"));
}

TEST_F(CliCompile, NeverOverwritesItsSource) {
    EXPECT_THAT(shell("dslc k.dsl -o ./k.dsl"), fails(2, "would overwrite the source"));
    EXPECT_EQ(read("k.dsl"), several_kernels);
}

TEST_F(CliCompile, NamesWhatItCannotReadOrWrite) {
    EXPECT_THAT(shell("dslc absent.dsl"), fails(1, "absent.dsl"));
    EXPECT_THAT(shell("dslc k.dsl -o absent/k.ptx"), fails(1, "can't write 'absent/k.ptx': No such file"));
    EXPECT_THAT(shell("dslc k.dsl > /dev/full"), fails(1, "No space left on device"));
}

class CliCheck : public InWorkspace {};

TEST_F(CliCheck, IsSilentOnGoodSources) {
    const Outcome outcome = shell("dslc check examples/*.dsl");
    EXPECT_THAT(outcome, prints(""));
    EXPECT_EQ(outcome.err, "");
}

TEST_F(CliCheck, GoesOnAfterABadFile) {
    write("a.dsl", has_unknown_name);
    write("b.dsl", has_unknown_name);
    EXPECT_THAT(shell("dslc check a.dsl absent.dsl examples/saxpy.dsl - b.dsl < a.dsl"),
                AllOf(fails(1, "a.dsl:2:12"), fails(1, "absent.dsl"), fails(1, "<stdin>:2:12"),
                      fails(1, "b.dsl:2:12")));
}

TEST_F(CliCheck, FindsTheSharedLimitOfTheTarget) {
    write("k.dsl", needs_128_kib);
    EXPECT_THAT(shell("dslc check k.dsl"), prints(""));
    EXPECT_THAT(shell("dslc check k.dsl --arch sm_86"), fails(1, "[shared-limit]"));
}

TEST_F(CliCheck, AWarningComesOnceAndIsNoFailure) {
    write("k.dsl", "kernel k() block(64) { if (threadIdx.x < 5) sync(); }");
    const Outcome outcome = shell("dslc check k.dsl --diagnostics json");
    EXPECT_THAT(outcome, prints(""));
    const auto lines = json_lines(outcome.err);
    ASSERT_EQ(lines.size(), 1);
    EXPECT_EQ(lines[0]["severity"], "warning");
    EXPECT_EQ(lines[0]["code"], "divergent-barrier");
}

class CliJson : public InWorkspace {};

TEST_F(CliJson, GivesTheCodeAndThePlace) {
    write("a \"b\".dsl", has_unknown_name);
    const Outcome outcome = shell("dslc check 'a \"b\".dsl' --diagnostics json");
    EXPECT_EQ(outcome.status, 1);
    nlohmann::json error = json_lines(outcome.err).at(0);
    EXPECT_THAT(error["message"].get<std::string>(), HasSubstr("nope"));
    error.erase("message");
    error.erase("notes");
    EXPECT_EQ(error, nlohmann::json::parse(R"({"severity": "error", "code": "name", "file": "a \"b\".dsl",
                                               "line": 2, "column": 12, "length": 4})"));
}

TEST_F(CliJson, CoversUsageErrorsAndBytesThatAreNotUtf8) {
    const auto lines = json_lines(shell("dslc run k.dsl --device \xff --diagnostics=json").err);
    ASSERT_EQ(lines.size(), 1);
    EXPECT_EQ(lines[0]["code"], "usage");
}

TEST_F(CliJson, CoversNotesAndFaults) {
    write("k.dsl",
          "kernel k(i32 y[1]) block(64) {\n    shared i32 s;\n    s = threadIdx.x;\n    y[0] = s;\n}");
    const auto lines = json_lines(simulate("k.dsl --diagnostics json").err);
    ASSERT_EQ(lines.size(), 2);
    EXPECT_EQ(lines[0]["severity"], "note");
    EXPECT_EQ(lines[1]["code"], "race");
    EXPECT_EQ(lines[1]["line"], 3);
    EXPECT_FALSE(lines[1]["notes"].empty());
}

class CliLayout : public CliCompile {};

TEST_F(CliLayout, MapsEachKernelWithTheValuesThatItTakes) {
    EXPECT_THAT(shell("dslc layout k.dsl n=100"),
                prints(AllOf(HasSubstr("first"), HasSubstr("table"), HasSubstr("sums"), HasSubstr("832"),
                             HasSubstr("232,448"))));
    EXPECT_THAT(shell("dslc layout k.dsl --kernel second y=1,2,3 --arch sm_86"),
                prints(AllOf(Not(HasSubstr("first")), HasSubstr("[3]"), HasSubstr("101,376"))));
}

TEST_F(CliLayout, ShowsASizeThatIsNotGivenAsTheSourceSpellsIt) {
    EXPECT_THAT(shell("dslc layout examples/reduce.dsl"), prints(HasSubstr("[threads]")));
}

TEST_F(CliLayout, TakesTheBlockAndTheBytesOfAnUnsizedArray) {
    write("u.dsl", "kernel k(f32 y[1]) { extern shared { f32 a[blockDim.x]; f32 b[]; } a[0] = 1; b[0] = 2; "
                   "y[0] = a[0] + b[0]; }");
    EXPECT_THAT(shell("dslc layout u.dsl --block 96 --shared 4000"),
                prints(AllOf(HasSubstr("[96]"), HasSubstr("4,384"))));
}

TEST_F(CliLayout, CountsNamedBarriersFromSm90) {
    write("b.dsl", R"(kernel k<i32 ID>(i32 id) block(32) { sync(); sync_group(ID < 0 ? id : ID, 32); })");
    const auto layout = [&](const std::string& id, const std::string& arch) {
        return shell("dslc layout b.dsl --kernel 'k<" + id + ">' --arch " + arch);
    };
    EXPECT_THAT(layout("1", "sm_90"), prints(HasSubstr("32 blocks of 32 threads, limited by its number of")));
    EXPECT_THAT(
        layout("5", "sm_90"),
        prints(HasSubstr("10 blocks of 32 threads, limited by named barriers (6 a block, 64 an SM)")));
    EXPECT_THAT(layout("-1", "sm_100"), prints(HasSubstr("4 blocks")));
    EXPECT_THAT(layout("1", "sm_120"), prints(HasSubstr("12 blocks")));
    EXPECT_THAT(layout("15", "sm_80"), prints(HasSubstr("32 blocks")));
}

TEST_F(CliLayout, RefusesWhatNoLaunchCouldDo) {
    EXPECT_THAT(shell("dslc layout k.dsl --kernel second n=100000"),
                AllOf(fails(1, "[shared-limit]"), fails(1, "sums")));
    EXPECT_THAT(shell("dslc layout k.dsl m=1"), fails(1, "there is no parameter 'm'"));
}

class CliDevices : public InWorkspace {};

TEST_F(CliDevices, ListsTheSimulatorAndSaysWhyThereIsNoGpu) {
    const Outcome outcome = shell("CUDA_VISIBLE_DEVICES= dslc devices");
    EXPECT_THAT(outcome, prints(AllOf(StartsWith("sim "), HasSubstr("sm_90"), HasSubstr("232,448"))));
    EXPECT_THAT(outcome.err, HasSubstr("no GPU: "));
}

TEST_F(CliDevices, AutoFallsBackOnTheSimulatorAndSaysSo) {
    const Outcome outcome = shell("CUDA_VISIBLE_DEVICES= dslc run examples/saxpy.dsl a=2 x=1 --print y");
    EXPECT_THAT(outcome, prints("y = [2]\n"));
    EXPECT_EQ(outcome.err, "dslc: note: running saxpy on the simulator (sm_90)\n");
}

TEST_F(CliDevices, TheSimulatorsFlagsChooseItOverAGpu) {
    const std::string run =
        "LD_LIBRARY_PATH=$1/tests/fake_cuda dslc run examples/saxpy.dsl a=2 x=1 --print y ";
    EXPECT_THAT(shell(run).err, HasSubstr("Fake H100"));
    for (const char* flag :
         {"--schedule 0", "--schedule 18446744073709551615", "--max-steps 1e6", "--keep-going"})
        EXPECT_THAT(shell(run + flag), prints("y = [2]\n")) << flag;
}

TEST_F(CliDevices, ADriverThatFailsIsTheStatedReasonForTheSimulator) {
    const std::string run = " dslc run examples/saxpy.dsl a=2 x=1 --print y";
    for (const std::string result : {"3", "802", "803"}) {
        const std::string failing = "LD_LIBRARY_PATH=$1/tests/fake_cuda FAKE_CUDA_INIT=" + result;
        const Outcome outcome = shell(failing + run + " --diagnostics json");
        EXPECT_THAT(outcome, prints("y = [2]\n"));
        EXPECT_THAT(json_lines(outcome.err).at(0)["message"].get<std::string>(),
                    AllOf(StartsWith("using the simulator"), HasSubstr("error " + result)));
        EXPECT_THAT(shell(failing + run + " --device gpu"), fails(3, "error " + result));
        EXPECT_THAT(shell(failing + run + " --device sim").err, Not(HasSubstr("error")));
    }
    write("libcuda.so.1", "");
    EXPECT_THAT(shell("LD_LIBRARY_PATH=$PWD" + run).err,
                AllOf(HasSubstr("using the simulator"), HasSubstr("can't be loaded")));
}

TEST_F(CliDevices, AMissingGpuIsStatusThree) {
    EXPECT_THAT(shell("dslc run examples/saxpy.dsl a=2 x=1 --device gpu:99"), fails(3, "error:"));
}

} // namespace
} // namespace dslc::test
