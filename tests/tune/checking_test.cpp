// Which variants there are, and which of them tuning lets pass, on both devices.
#include "common/devices.hpp"
#include "common/scratch_folder.hpp"

#include <dslc/dslc.hpp>

#include <gmock/gmock.h>

#include <numeric>

namespace dslc::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Status = TunedVariant::Status;

/// "A=1 B=2" for each variant that has passed, or else with "skipped" or "refused" after it; sorted.
std::vector<std::string> verdicts(const TuneReport& report) {
    std::vector<std::string> lines;
    for (const TunedVariant& one : report.variants)
        lines.push_back(to_string(one.variant) + (one.status == Status::skipped   ? " skipped"
                                                  : one.status == Status::refused ? " refused"
                                                                                  : ""));
    std::ranges::sort(lines);
    return lines;
}

class Tuning : public OnEachDevice {
protected:
    Kernel kernel_of(std::string_view source, const std::string& name = "k", const Options& options = {}) {
        return device().load(compile(source, options)).kernel(name);
    }
};
DSLC_ON_EACH_DEVICE(Tuning);

TEST(TuneWord, GivesTheFirstChoiceUnlessADefineSetsAnother) {
    constexpr std::string_view source = "const i32 A = tune(4, 8), B = 2 * A; const f32 C = tune(0.5, 2);";
    EXPECT_EQ(compile(source).constant<int>("B"), 8);
    EXPECT_EQ(compile(source).constant<float>("C"), 0.5F);
    EXPECT_EQ(compile(source, {.defines = {{"A", "5"}}}).constant<int>("B"), 10);
}

TEST(TuneWord, NarrowsAProofToTheDefault) {
    const Program program = compile("const i32 AT = tune(0, 9); kernel k(i32 y[1]) { y[AT] = 1; }");
    EXPECT_THAT(prove(program, "k").assumptions, testing::Contains("the tuned constant AT is 0"));
}

TEST(TuneWord, StaysFreeAsAName) {
    EXPECT_EQ(
        compile("i32 tune(i32 a, i32 b) { return a + b; } const i32 A = tune(4, 8);").constant<int>("A"), 12);
    EXPECT_THAT(compile("kernel tune(i32 y[1]) { y[0] = 1; } kernel k(i32 y[1], i32 tune) { y[0] = tune; }")
                    .kernels(),
                ElementsAre("tune", "k"));
}

TEST(TuneWord, IsRefusedWhereItMeansNothing) {
    for (const auto& [source, message] : std::map<std::string, std::string>{
             {"const i32 A = tune();", "at least one choice"},
             {"const i32 A = tune(1, nowhere);", "'nowhere'"},
             {"const auto A = tune(1, 2.5);", "must have one type"},
             {"const f32x2 A = tune(f32x2{1, 2});", "a number, a bool or an enumerator"},
             {"const i32 A = 2 * tune(1, 2);", "the whole value of a top-level constant"},
             {"kernel k() { const i32 A = tune(1, 2); }", "the whole value of a top-level constant"}})
        EXPECT_THAT([text = source] { compile(text); }, ThrowsMessage<CompileError>(HasSubstr(message)))
            << source;
}

TEST_P(Tuning, VariantsAreThoseOfTheConstantsThatTheKernelUses) {
    constexpr std::string_view source = R"(
        enum class Way { plain, split };
        const Way WAY = tune(Way::plain, Way::split);
        const i32 PARTS = tune(2, 4, 2), OTHER = tune(1, 2);
        const i32 STEP = tune(PARTS, PARTS / 2);
        static_assert(OTHER == 1);
        kernel other(i32 y[1]) { static_assert(PARTS == 2); y[0] = OTHER; }
        kernel k<T>(T y[1]) {
            static if (WAY == Way::split) y[0] = T(STEP / STEP);
            else y[0] = 1;
        })";
    auto y = device().zeros<float>(1);
    EXPECT_THAT(verdicts(tune(kernel_of(source, "k<f32>"), {}, y)),
                ElementsAre("PARTS=2 STEP=1 WAY=1", "PARTS=2 STEP=2 WAY=1", "PARTS=4 STEP=2 WAY=1",
                            "PARTS=4 STEP=4 WAY=1", "WAY=0"));
    const Kernel fixed = kernel_of(source, "k<f32>", {.defines = {{"WAY", "Way::plain"}}});
    EXPECT_THAT([&] { tune(fixed, {}, y); }, ThrowsMessage<Error>(HasSubstr("has nothing to tune")));
}

TEST_P(Tuning, ImportedConstantsCountAsTheyWereWhenCompiled) {
    const ScratchFolder folder;
    folder.write("sizes.dsl", "const i32 THREADS = tune(1, 2);");
    const Program program = compile_file(folder.write(
        "k.dsl",
        R"(import "sizes.dsl"; kernel k(i32 y[1]) block(THREADS) { if (threadIdx.x == 0) y[0] = 1; })"));
    folder.write("sizes.dsl", "const i32 THREADS = tune(1, 3, 4);");
    auto y = device().zeros<int>(1);
    EXPECT_THAT(verdicts(tune(device().load(program).kernel("k"), {}, y)),
                ElementsAre("THREADS=1", "THREADS=2"));
}

TEST_P(Tuning, SkipsWhatCanNotRunAndRefusesWhatGoesWrong) {
    const Kernel kernel = kernel_of(R"(
        const i32 V = tune(0, 1, 2, 3, 4, 5, 6, 7);
        static_assert(V != 1);
        kernel k(i32 y[n], i32 n) block(V == 2 ? 2048 : 1) requires(V != 3) {
            shared i32 s[V == 4 ? 100000 : 1];
            s[n - 4] = V == 5 ? 9 : 1;
            y[V == 6 ? n : 0] = s[n - 4];
        })",
                                    "k", {.checked = true});
    auto y = device().zeros<int>(4);
    const TuneReport report = tune(kernel, {}, y);
    EXPECT_THAT(verdicts(report), ElementsAre("V=0", "V=1 skipped", "V=2 skipped", "V=3 skipped",
                                              "V=4 skipped", "V=5 refused", "V=6 refused", "V=7"));
    EXPECT_THAT(to_string(report), HasSubstr("'y' differs from the default's in 1 value"));
    EXPECT_THAT(to_string(report), HasSubstr("[out-of-bounds]"));
    EXPECT_EQ(report.best().microseconds.has_value(), !device().is_simulator());
}

TEST_P(Tuning, AnotherVariantStandsInForADefaultThatRefusesTheShape) {
    const Kernel kernel =
        kernel_of("const i32 W = tune(4, 2); kernel k(i32 y[n], i32 n) requires(n % W == 0) { y[0] = 1; }");
    auto even = device().zeros<int>(6), odd = device().zeros<int>(5);
    EXPECT_THAT(verdicts(tune(kernel, {}, even)), ElementsAre("W=2", "W=4 skipped"));
    EXPECT_THAT([&] { tune(kernel, {}, odd); }, ThrowsMessage<LaunchError>(HasSubstr("requires n % W == 0")));
}

TEST_P(Tuning, LeavesAliasedStridedAndZeroedArraysAsTheyWere) {
    const Kernel kernel = kernel_of(R"(
        const i32 V = tune(0, 1, 2);
        kernel k(strided const f32 x[4][2], strided f32 y[4][2], zeroed i32 count[1]) {
            for (i32 i = 0; i < 8; i++) y[i / 2][i % 2] += 1;
            y[0][0] += V == 2 ? 1 : x[3][1] - (V == 1 ? y[3][1] : x[3][1]); // V = 1 is right only if x is y.
            count[0] += 1;
        })");
    std::vector<float> values(16);
    std::iota(values.begin(), values.end(), 0.0F);
    auto whole = device().upload(values, {4, 4});
    auto count = device().upload(std::vector{5});
    const View<float> part = whole.view().narrow(1, 1, 2);
    EXPECT_THAT(verdicts(tune(kernel, {}, part, part, count)), ElementsAre("V=0", "V=1", "V=2 refused"));
    EXPECT_EQ(whole.download(), values);
    EXPECT_THAT(count.download(), ElementsAre(5));
}

TEST_P(Tuning, SeesAVariantSkipAnOutputThatAlreadyHoldsTheAnswer) {
    const Kernel kernel =
        kernel_of("const i32 N = tune(8, 7); kernel k(bf16 y[8]) { for (i32 i = 0; i < N; i++) y[i] = 3; }");
    auto y = device().zeros<bf16>(8);
    kernel(y);
    EXPECT_THAT(verdicts(tune(kernel, {}, y)), ElementsAre("N=7 refused", "N=8"));
}

TEST_P(Tuning, AMaskHidesNoErrorBesideIt) {
    const Kernel kernel = kernel_of(R"(
        const i32 V = tune(0, 1, 2);
        kernel k(f32 y[64], i32 masked) block(64) {
            i32 i = threadIdx.x;
            f32 score = i - 60 + (V == 1 ? 1e-6 : 0.0) + (V == 2 ? 0.5 : 0.0);
            y[i] = i == 0 ? -1e30 : i < masked ? -1e9 + 64 * i : score;
        })");
    auto y = device().zeros<float>(64);
    for (const int masked : {1, 32, 56})
        EXPECT_THAT(verdicts(tune(kernel, {}, y, masked)), ElementsAre("V=0", "V=1", "V=2 refused"))
            << masked;
}

TEST_P(Tuning, AKnownVariantIsCheckedAgainOnNewData) {
    const Kernel kernel = kernel_of(R"(
        const i32 AT = tune(0, 1);
        kernel k(const f32 x[2], f32 y[1]) { y[0] = x[AT]; })");
    auto y = device().zeros<float>(1);
    const auto tuned_on = [&](float second) {
        return verdicts(tune(kernel, {}, device().upload(std::vector{1.0F, second}), y));
    };
    EXPECT_THAT(tuned_on(1), ElementsAre("AT=0", "AT=1"));
    EXPECT_THAT(tuned_on(2), ElementsAre("AT=0", "AT=1 refused"));
}

TEST_P(Tuning, WarnsWhereTheCheckCanNotShowThatTwoKernelsAgree) {
    constexpr std::string_view source = R"(
        const i32 STEP = tune(1, 2);
        const i32 ALONE = tune(1, 2);
        kernel put(f32 parts[4]) { parts[STEP] = 1; }
        kernel take(const f32 parts[4], f32 y[1]) { y[0] = parts[STEP]; }
        kernel k(f32 parts[4]) { parts[ALONE] = 1; })";
    auto parts = device().zeros<float>(4), y = device().zeros<float>(1);
    EXPECT_THAT(tune(kernel_of(source, "put"), {.ignore = {"parts"}}, parts).warnings.at(0).message,
                HasSubstr("kernel 'take' reaches 'STEP' too"));
    EXPECT_THAT(tune(kernel_of(source, "take"), {}, parts, y).warnings.at(0).message,
                HasSubstr("are all zeros"));
    EXPECT_THAT(tune(kernel_of(source), {.ignore = {"parts"}}, parts).warnings, testing::IsEmpty());
    EXPECT_THAT(tune(kernel_of(source, "put"), {}, parts).warnings, testing::IsEmpty());
}

TEST_P(Tuning, ComparesEachFieldWithItsTypesTolerance) {
    const Kernel kernel = kernel_of(R"(
        const i32 V = tune(0, 1, 2, 3, 4, 5);
        struct Row { f32 real; i32 whole; };
        kernel k(Row y[3], i32 scratch[1]) {
            y[0] = {V == 1 ? 1.00001 : V == 2 ? 1.01 : V == 3 ? NAN : 1, V == 4 ? 2 : 1};
            y[1].real = NAN;
            y[2].real = V == 5 ? 1 : INFINITY;
            scratch[0] = V;
        })");
    struct Row {
        float real;
        int whole;
    };
    auto y = device().zeros<Row>(3);
    auto scratch = device().zeros<int>(1);
    EXPECT_THAT(verdicts(tune(kernel, {.ignore = {"scratch"}}, y, scratch)),
                ElementsAre("V=0", "V=1", "V=2 refused", "V=3 refused", "V=4 refused", "V=5 refused"));
    EXPECT_THAT(
        verdicts(tune(kernel, {.tolerances = {{ScalarType::f32, 0.1}}, .ignore = {"scratch"}}, y, scratch)),
        ElementsAre("V=0", "V=1", "V=2", "V=3 refused", "V=4 refused", "V=5 refused"));
    EXPECT_THAT(verdicts(tune(kernel, {}, y, scratch)), testing::Contains("V=1 refused"));
    EXPECT_THROW(tune(kernel, {.ignore = {"scrach"}}, y, scratch), LaunchError);
}

TEST_P(Tuning, RefusesAKernelThatCouldWriteThroughATable) {
    const Kernel kernel = kernel_of("const i32 V = tune(0, 1); kernel k(f32* table[1]) { table[0][0] = V; }");
    auto table = device().zeros<std::uint64_t>(1);
    EXPECT_THAT([&] { tune(kernel, {}, table); }, ThrowsMessage<Error>(HasSubstr("'table' holds pointers")));
}

TEST_P(Tuning, StopsWhenAskedTo) {
    const ScratchFolder folder;
    const Kernel kernel = kernel_of("const i32 V = tune(1, 2); kernel k(i32 y[1]) { y[0] = V / V; }", "k",
                                    {.tuning_file = folder.path("k.json")});
    auto y = device().zeros<int>(1);
    const auto until_checking = [](const TuneProgress& at) {
        return at.stage == TuneProgress::Stage::compiling;
    };
    EXPECT_THROW(tune(kernel, {.on_progress = until_checking}, y), Cancelled);
    EXPECT_THAT(y.download(), ElementsAre(0));
    EXPECT_FALSE(std::filesystem::exists(folder.path("k.json")));
}

} // namespace
} // namespace dslc::test
