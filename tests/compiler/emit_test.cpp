// Properties of all emitted PTX: it assembles, on every target, whatever things are called.
#include "compiler/ptxas.hpp"
#include "emit/symbols.hpp"

#include <dslc/program.hpp>

#include <gmock/gmock.h>

#include <random>
#include <set>

namespace dslc::test {
namespace {

using testing::HasSubstr;
using testing::Not;

bool is_ascii(const std::string& text) {
    return std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c < 0x7f); });
}

std::size_t occurrences(const std::string& text, const std::string& part) {
    std::size_t count = 0;
    for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
    return count;
}

TEST(Emit, EveryTargetAtItsLowestVersion) {
    const std::vector<std::pair<std::string, std::string>> versions{
        {"sm_75", "6.3"}, {"sm_80", "7.0"}, {"sm_86", "7.1"},  {"sm_87", "7.4"},
        {"sm_89", "7.8"}, {"sm_90", "7.8"}, {"sm_100", "8.6"}, {"sm_120", "8.7"}};
    for (const auto& [arch, version] : versions) {
        const std::string ptx = compile_file("tests/execution/kernels/threads.dsl", {.arch = arch}).ptx();
        EXPECT_THAT(ptx, HasSubstr(".version " + version));
        EXPECT_THAT(ptx, HasSubstr(".target " + arch));
        EXPECT_TRUE(assembles(ptx)) << arch;
        for (const char* path : {"tests/execution/kernels/halves.dsl", "tests/execution/kernels/extras.dsl"})
            EXPECT_TRUE(assembles(compile_file(path, {.arch = arch}).ptx())) << arch << " " << path;
    }
}

TEST(Emit, EveryKernelInEveryBuildAssemblesAndIsTheSameEachTime) {
    for (const std::string& path : sources_in("tests/execution/kernels")) {
        for (const Options& options : {Options{.arch = "sm_90"}, Options{.arch = "sm_90", .optimize = false},
                                       Options{.arch = "sm_90", .checked = true, .line_info = true}}) {
            const std::string ptx = compile_file(path, options).ptx();
            EXPECT_TRUE(assembles(ptx)) << path;
            EXPECT_TRUE(is_ascii(ptx)) << path;
            EXPECT_EQ(ptx, compile_file(path, options).ptx()) << path;
        }
    }
}

TEST(Emit, TheRegisterTiledSgemmHasWhatMakesItFast) {
    const std::string ptx = compile_file("examples/sgemm_register.dsl").ptx();
    EXPECT_THAT(ptx, Not(HasSubstr(".local")));
    EXPECT_EQ(occurrences(ptx, "fma.rn.f32"), 8 * 8 * 8);
    EXPECT_EQ(occurrences(ptx, "ld.global.nc.f32"), 8);
    EXPECT_EQ(occurrences(ptx, "_loop_"), 2); // One label, and one branch to it.
}

TEST(Emit, PtxasMayNotUnrollOnlyTheLoopsThatItMiscounts) {
    const Program program = compile_file("tests/execution/kernels/control.dsl", {.optimize = false});
    // Ranges show that the loop with the 64-bit counter never repeats.
    EXPECT_EQ(occurrences(program.ptx({"past_the_bound"}), "nounroll"), 3);
    EXPECT_EQ(occurrences(program.ptx({"short_walk"}), "nounroll"), 1);
    EXPECT_EQ(occurrences(program.ptx({"strided_copy"}), "nounroll"), 0);
}

TEST(Emit, PtxasIsNotShownTheSignsThatItLoses) {
    const auto disguises = [](const std::string& file, const std::string& kernel, const Options& options) {
        return occurrences(compile_file("tests/execution/kernels/" + file, options).ptx({kernel}), "0x7610");
    };
    for (const Options& options : {Options{}, Options{.optimize = false}, Options{.checked = true}}) {
        EXPECT_GE(disguises("control.dsl", "mirrored_ends", options), 11); // Ten loops and one abs.
        EXPECT_GE(disguises("arithmetic.dsl", "shifted_magnitude", options), 1);
        EXPECT_EQ(disguises("control.dsl", "short_walk", options), 1); // Its abs, but none of its loops.
    }
}

TEST(Emit, MinusZeroIsChosenByItsBits) {
    EXPECT_THAT(compile("kernel k(f32 y[1]) { y[0] = y[0] < 2 ? -0.0f : 1.0f; }").ptx(),
                HasSubstr("selp.b32"));
}

TEST(Emit, AKernelThatReachesNoSharedMemoryPaysForNone) {
    const Program program =
        compile("extern shared f32 pool[64]; shared f32 fixed[8]; void use() { pool[0] = fixed[0]; }"
                "kernel with() { use(); } kernel without(f32 y[1]) { y[0] = 1; }");
    EXPECT_THAT(program.build("with", Target::named("sm_90")).ptx(), HasSubstr(".extern .shared .align 16"));
    EXPECT_THAT(program.build("without", Target::named("sm_90")).ptx(), Not(HasSubstr(".shared")));
}

TEST(Emit, UnrolledTripsShareTheDivisionOfAnIndex) {
    const std::string ptx = compile(R"(
        kernel k(const f32 x[n], f32 y[4], i32 n) {
            unroll for (i32 i = 0; i < 4; i++) y[i] = x[(n + 32 * i) / 4];
        })")
                                .ptx();
    EXPECT_THAT(ptx, testing::ContainsRegex("ld.global.f32 .*\\+96]"));
    EXPECT_EQ(ptx.find("shr."), ptx.rfind("shr.")) << "an extent is not negative, so one shift divides it";
}

class Names {
public:
    explicit Names(unsigned seed) : random_(seed) {}

    std::string pick(const std::vector<std::string>& pieces, std::size_t most) {
        std::string text;
        for (std::size_t count = 1 + random_() % most; count > 0; --count)
            text += pieces[random_() % pieces.size()];
        return text;
    }

    /// A name that no earlier call gave, made of pieces that PTX or the emitter give a meaning to.
    std::string fresh() {
        for (;;) {
            std::string name = pick({"_", "A7", "WARP_SZ", "function_name", "inlined_at", "k_", "p_",
                                     "dslc_fault", "L", "R", "M", "C3", "ö", "名", "add", "tid"},
                                    3);
            if (used_.insert(name).second) return name;
        }
    }

private:
    std::mt19937 random_;
    std::set<std::string> used_;
};

TEST(Symbols, DifferentTextsGiveDifferentSymbols) {
    Names names(1);
    std::map<std::string, std::string> texts;
    for (int count = 0; count < 50'000; ++count) {
        const std::string text = names.pick(
            {"<", ">", ",", " ", "$", "L", "R", "M", "2", "C", "0", "4", "_", ".", "*", "-", "\xC3"}, 5);
        ASSERT_EQ(texts.try_emplace(emit::symbol_for("k_", text), text).first->second, text);
    }
}

std::string program_with_odd_names(Names& names) {
    const std::string structure = names.fresh();
    const std::string table = names.fresh();
    const std::string function = names.fresh();
    std::ostringstream source;
    source << "struct " << structure << "<A> { A x; }; const i32 " << table << "[2] = {1, 2}; void "
           << function << "() {}\n";
    for (int count = 0; count < 4; ++count) {
        const std::string kernel = names.fresh();
        const std::string array = names.fresh();
        const std::string local = names.fresh();
        const std::string in_shared = names.fresh();
        source << "kernel " << kernel << "<T, i64 N, f32 X>(i32 " << array << "[2]) { extern shared i32 "
               << in_shared << "[2]; i32 " << local << "[9]; " << local << "[" << array << "[1]] = " << table
               << "[" << array << "[0]]; " << in_shared << "[0] = " << local << "[3]; }\n";
        const std::string nested = std::string(structure).append("<").append(structure).append("<i16x2>>");
        for (const std::string& type : {std::string("f32"), std::string("const u8*"), nested, function})
            source << "instantiate " << kernel << "<" << type << ", " << names.pick({"1", "-1", "12"}, 1)
                   << ", " << names.pick({"1.5", "-1e30", "0"}, 1) << ">;\n";
    }
    return source.str();
}

TEST(Symbols, AnyNamesArgumentsAndPathsAssemble) {
    for (unsigned seed = 0; seed < 12; ++seed) {
        Names names(seed);
        const std::string path =
            names.pick({"a.b", "/", " ", "\"", "\\", "ü", "\n", "*/", "%tid", ";", "\xff"}, 8);
        const Program program = compile(program_with_odd_names(names),
                                        {.checked = seed % 2 == 0, .line_info = true, .file_name = path});
        std::set<std::string> symbols;
        for (const std::string& kernel : program.kernels())
            symbols.insert(program.build(kernel, Target::named("sm_80")).symbol());
        EXPECT_EQ(symbols.size(), 16) << seed;
        EXPECT_TRUE(is_ascii(program.ptx())) << seed;
        EXPECT_TRUE(assembles(program.ptx())) << seed;
    }
}

TEST(Symbols, LongNamesAndNamesakesAssemble) {
    EXPECT_TRUE(assembles(compile("kernel " + std::string(5000, 'x') + "() {}").ptx()));
    EXPECT_TRUE(assembles(
        compile("struct f32x4 { u8 x; }; kernel k<T>() {} instantiate k<f32x4>, k<vec<f32, 4>>;").ptx()));
}

} // namespace
} // namespace dslc::test
