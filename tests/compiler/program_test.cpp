// The Program API, imports, and damaged sources.
#include "common/errors.hpp"
#include "common/files.hpp"

#include <dslc/program.hpp>

#include <gmock/gmock.h>

#include <thread>
#include <unistd.h>

namespace dslc::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

auto compiling(const std::string& source, const Options& options = {}) {
    return [=] { compile(source, options).ptx(); };
}

TEST(Program, TheHostLearnsGenericArgumentsFromParameters) {
    const Program program = compile(R"(
        struct Pair { f32 a; f32 b; };
        kernel k<i32 ROWS, T, i32 LANES = 2, i32 N = (ROWS * 2)>(
            const T x[ROWS][n], vec<T, LANES> v[N], Pair pairs[N], const T* p, T* table[2], i32 n) {}
    )");
    const auto patterns_of = [&](const char* kernel) {
        std::vector<std::string> texts;
        for (const ParameterPattern& pattern : program.patterns(kernel)) {
            std::string& text = texts.emplace_back(pattern.scalar + " " + pattern.name);
            for (const std::string& extent : pattern.extents) text += "[" + extent + "]";
        }
        return texts;
    };
    EXPECT_THAT(patterns_of("k"),
                ElementsAre("T x[ROWS][]", "T v[N][LANES]", " pairs[N][]", "T p", " table[]", " n"));
    EXPECT_THAT(patterns_of("k<3, f64>"),
                ElementsAre(" x[][]", " v[N][LANES]", " pairs[N][]", " p", " table[]", " n"));

    const Signature signature = program.signature("k<3>", {{"T", "f16"}});
    EXPECT_EQ(signature.name, "k<3, f16, 2, 6>");
    EXPECT_EQ(signature.parameters.at(1).type.name, "f16x2");
    EXPECT_THAT([&] { program.signature("k<3>"); }, throws("type", {"needs an argument for 'T'"}));
    EXPECT_THAT(([&] {
                    program.signature("k<3, f32>", {{"T", "f16"}});
                }),
                throws("name", {"no generic parameter 'T' that lacks an argument"}));
    EXPECT_THAT([&] { program.patterns("j"); }, throws("name", {"there is no kernel 'j'"}));
}

TEST(Program, APatternHasTheDeclarationsAndAStructsFields) {
    const Program program = compile(R"(
        struct Row<U, i32 N> { i32 tag; U cells[N]; };
        using Input = const f32*;
        kernel k<T, i32 COLS = 4>(zeroed Row<T, COLS> rows[n + 1], Input p, T scale, i32 n) {}
    )");
    const KernelPattern open = program.pattern("k");
    EXPECT_EQ(open.generics.at(1).default_argument, "4");
    const ParameterPattern& rows = open.parameters.at(0);
    EXPECT_EQ(rows.declaration, "zeroed Row<T, COLS> rows[n + 1]");
    EXPECT_TRUE(rows.declared.is_zeroed && !rows.declared.is_const);
    EXPECT_EQ(rows.fields.at(1).scalar + rows.fields.at(1).extents.at(0), "TCOLS");
    EXPECT_EQ(open.parameters.at(1).declared.kind, Parameter::Kind::pointer);
    EXPECT_TRUE(open.parameters.at(1).declared.is_const);

    const KernelPattern given = program.pattern("k", {{"T", "f16"}});
    EXPECT_EQ(given.generics.at(0).argument, "f16");
    EXPECT_EQ(given.parameters.at(0).fields.at(1).scalar, "");
    EXPECT_EQ(given.parameters.at(2).declared.type.name, "f16");
}

TEST(Program, TellsWhichArraysAreNeverRead) {
    const Program program = compile(R"(
        kernel k(const f32 x[n], f32 stored[n], f32 added[n], f32 summed[n], f32 hidden[n], f32* table[1], i32 n) {
            for (i32 i = 0; i < n; i++) {
                stored[i] = x[i];
                added[i] += x[i];
                atomic_add(&summed[i], x[i]);
            }
            table[0] = hidden;
        }
    )");
    EXPECT_THAT(program.unread_arrays("k", Target::named("sm_90")), ElementsAre("stored", "table"));
}

TEST(Program, ADefineSetsAnAliasAndImportsMayComeAsTexts) {
    const char* source = R"(import "no/such.dsl"; kernel k(Real x) {})";
    Options options;
    options.imports.emplace().emplace("no/such.dsl", "using Real = f32;");
    options.defines["Real"] = "vec<f16, 2>";
    EXPECT_EQ(compile(source, options).signature("k").parameters.at(0).type.name, "f16x2");
    options.defines["Real"] = "4";
    EXPECT_THAT(compiling(source, options), throws("name", {"'Real' is a type, and '4' names none"}));
}

TEST(Program, TheHostReadsAndOverridesConstants) {
    const char* source =
        "const i32 TILE = 32; const i64 AREA = TILE * TILE; const f32 HALF = 0.5; const u8 STEPS[] = {1, 2};";
    EXPECT_EQ(compile(source).constant<int>("AREA"), 1024);
    const Program program = compile(source, {.defines = {{"TILE", "8 * 2"}, {"STEPS", "{3, 4, 5}"}}});
    EXPECT_EQ(program.constant<int>("AREA"), 256);
    EXPECT_EQ(program.constant<double>("HALF"), 0.5);
    EXPECT_THAT(program.constants()[3].shape, ElementsAre(3));
    EXPECT_EQ(program.constants()[3].values[2], Scalar(std::uint64_t{5}));
    EXPECT_THAT([&] { program.constant<std::uint8_t>("AREA"); }, throws("type", {"does not fit"}));
    EXPECT_THAT([&] { program.constant<int>("HALF"); }, throws("type", {"does not fit"}));
    EXPECT_THAT([&] { program.constant<int>("TILES"); }, throws("name", {"it has TILE, AREA"}));
}

TEST(Program, ABadDefineIsNamed) {
    const char* source = "const i32 TILE = 32;";
    EXPECT_THAT(compiling(source, {.defines = {{"TILES", "1"}}}), throws("name", {"can't set 'TILES'"}));
    EXPECT_THAT(compiling(source, {.defines = {{"TILE", "1.5"}}}),
                testing::ThrowsMessage<CompileError>(HasSubstr("<value of TILE>:1:1: error")));
    EXPECT_THAT(compiling(source, {.defines = {{"TILE", ""}}}), throws("syntax", {"expected a value"}));
    EXPECT_THAT(compiling(source, {.defines = {{"TILE", "1; }"}}}), throws("syntax"));
    EXPECT_THAT(compiling(source, {.defines = {{"TILE", "5000000000"}}}), throws("type", {"without a cast"}));
}

TEST(Program, ListsAndInstantiatesKernels) {
    const Program program = compile(
        "kernel a() {} kernel b<T, i32 N = 2>() { static_assert(N > 0); } instantiate b<f32>, b<f32, 2>;");
    EXPECT_THAT(program.kernels(), ElementsAre("a", "b<f32, 2>"));
    EXPECT_THAT(program.generic_kernels(), ElementsAre("b"));
    const Target target = Target::named("sm_90");
    EXPECT_EQ(program.build(" b< u8,(1+2) >", target).name(), "b<u8, 3>");
    // A failed instantiation fails each time, and harms nothing.
    for (int attempt = 0; attempt < 2; ++attempt)
        EXPECT_THAT([&] { program.build("b<f32, 0>", target); }, throws("static-assert"));
    EXPECT_THAT([&] { program.build("c", target); }, throws("name", {"the program has a, b"}));
    EXPECT_THAT([&] { program.build("b", target); }, throws("type", {"needs an argument for 'T'"}));
    EXPECT_THAT([&] { program.build("b<", target); }, throws("syntax"));
    EXPECT_EQ(program.build("a", target).symbol(), "k_a");
}

TEST(Program, EachTargetSeesItsOwnArch) {
    const Program program = compile("kernel k<T>(i32 y[1]) { static_assert(arch != 90); y[0] = arch; }");
    EXPECT_THAT(program.build("k<f32>", Target::named("sm_80")).ptx(), HasSubstr("], 80;"));
    EXPECT_THAT(program.build("k<f32>", Target::named("sm_75")).ptx(), HasSubstr("], 75;"));
    EXPECT_THAT([&] { program.build("k<f32>", Target::named("sm_90")); }, throws("static-assert"));
}

TEST(Program, SeveralThreadsMayBuild) {
    const Program program = compile("kernel k<i32 N>(i32 y[1]) { y[0] = N; }");
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread)
        threads.emplace_back([&] {
            for (int n = 0; n < 50; ++n)
                EXPECT_THAT(program.build("k<" + std::to_string(n) + ">", Target::named("sm_80")).ptx(),
                            HasSubstr("], " + std::to_string(n) + ";"));
        });
}

TEST(Program, ImportsAreRelativeAndReadOnce) {
    const std::filesystem::path folder = testing::TempDir() + "dslc imports " + std::to_string(getpid());
    std::filesystem::create_directories(folder / "lib");
    std::ofstream(folder / "main.dsl")
        << R"(import "lib/a.dsl"; import "lib/../lib/b.dsl"; const i32 SUM = A + B;)";
    std::ofstream(folder / "lib/a.dsl") << R"(import "b.dsl"; const i32 A = 1;)";
    std::ofstream(folder / "lib/b.dsl") << R"(import "../main.dsl"; const i32 B = 2;)";
    EXPECT_EQ(compile_file(folder / "main.dsl").constant<int>("SUM"), 3);
    std::ofstream(folder / "lib/b.dsl") << "\nimport \"gone.dsl\";";
    EXPECT_THAT([&] { compile_file(folder / "main.dsl"); },
                testing::ThrowsMessage<CompileError>(HasSubstr("b.dsl:2:8: error: can't read")));
    EXPECT_THAT([&] { compile_file(folder); }, throws("file", {"Is a directory"}));
    std::filesystem::remove_all(folder);
}

TEST(Program, TheLibraryAndTheProgramKeepTheirNamesApart) {
    const std::string use = "kernel k(f32 y[2]) { y[0] = sin(y[1]); }";
    const auto length = [](const std::string& source) { return compile(source).ptx().size(); };
    EXPECT_EQ(length(use + "f32 sin_f32(f32 x) { return x; } const i32 fma = 1;"), length(use));
    EXPECT_THAT(compiling(use + "void f() { sin_f32(1); }"), throws("name", {"'sin_f32' is not declared"}));
    EXPECT_THAT(compiling(use + "void f() { _rcp_ftz(1); }"), throws("name", {"'_rcp_ftz' is not declared"}));
    EXPECT_THAT(compiling(R"(import "std/sorting.dsl";)"),
                throws("file", {"the standard library has no 'std/sorting.dsl'"}));
}

/// No piece of a real program makes the compiler do anything worse than refuse it.
TEST(Robustness, EveryCutAndDeletionIsCompiledOrRefused) {
    int refused = 0;
    for (const std::string& path : sources_in("tests/execution/kernels")) {
        const std::string source = read_file(path);
        for (std::size_t at = 0; at < source.size(); at += 29) {
            for (const std::string& damaged :
                 {source.substr(0, at), std::string(source).erase(at, 1 + at % 7)}) {
                try {
                    compile(damaged, {.checked = at % 2 == 0}).ptx();
                } catch (const CompileError&) {
                    ++refused;
                }
            }
        }
    }
    EXPECT_GT(refused, 1000);
}

} // namespace
} // namespace dslc::test
