// Nothing that the compiler gives depends on its caller's floating-point mode, and that mode is left as it
// was.
#include "common/small_stack.hpp"
#include "dsl/support/float_mode.hpp"

#include <dslc/dslc.hpp>

#include <gmock/gmock.h>

#include <cfenv>
#include <functional>

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace dslc::test {
namespace {

constexpr const char* float_source = R"(
    const f32 TINY = 1e-40f, TENTH = 0.1, THIRD = 1.0 / 3, SCALED = TINY * 0.5, BIG = 3e38f * 10, NONE = 0.0 / 0;
    const f64 WIDE = 0.1, DEEP = 5e-324 * 3, ROOT = sqrt(2.0), WHOLE = rint(2.5);
    const f16 HALF = 0.1;
    const bf16 BRAIN = TINY;
    const i64 ODD = 9007199254740993;
    const bool POSITIVE = TINY > 0;
    kernel k<f32 X>(f32 y[8], i32 n) requires(n == 0) {
        f32 tiny = TINY, one = 1;
        y[0] = tiny * 3 + X, y[1] = one / 3, y[2] = f32(ODD), y[3] = f32(WIDE), y[4] = HALF * HALF;
        y[5] = exp(y[5]) + 1e-60;
    }
    instantiate k<1e-41>;)";

/// All that the public entries say of that source.
std::string everything_said() {
    const Program program = compile(float_source, {.defines = {{"TENTH", "0.3"}}});
    const KernelImage image = program.build("k<0.7>", Target::named("sm_90"));
    std::string text = program.ptx() + program.ir() + program.kernels()[0] + std::string(image.ptx()) +
                       program.signature("k", {{"X", "3e-45"}}).name;
    for (const Diagnostic& diagnostic : diagnose(float_source)) text += to_string(diagnostic);
    const auto append = [&](auto value) { text.append(reinterpret_cast<const char*>(&value), sizeof value); };
    for (const Constant& constant : program.constants()) {
        append(program.constant<float>(constant.name));
        append(program.constant<double>(constant.name));
    }
    append(f16(0.1L).bits());
    append(bf16(1e-40L).bits());
    append(static_cast<float>(bf16::from_bits(1)));
    try {
        plan_launch(image, {.values = {{"n", 5e-324}}});
    } catch (const LaunchError& error) {
        text += error.what();
    }
    return text;
}

/// Of the exception flags too.
std::vector<int> current_mode() {
    std::vector<int> mode{std::fegetround(), fegetexcept(), std::fetestexcept(FE_ALL_EXCEPT)};
#ifdef __x86_64__
    mode.push_back(static_cast<int>(_mm_getcsr()));
#endif
    return mode;
}

TEST(FloatMode, ChangesNothingAndIsKept) {
    const std::string expected = everything_said();
    EXPECT_THAT(expected, testing::HasSubstr("5e-324 does not fit"));
    const std::vector<std::pair<std::string, std::function<void()>>> modes{
        {"upward", [] { std::fesetround(FE_UPWARD); }},
        {"downward", [] { std::fesetround(FE_DOWNWARD); }},
        {"toward zero", [] { std::fesetround(FE_TOWARDZERO); }},
        {"trapping", [] { feenableexcept(FE_ALL_EXCEPT); }},
#ifdef __x86_64__
        {"flush to zero", [] { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }},
        {"denormals are zero", [] { _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON); }},
#endif
    };
    for (const auto& [name, enter] : modes) {
        const auto try_mode = [&, enter = enter, name = name] {
            const DefaultFloatMode for_this_test;
            enter();
            const std::vector<int> before = current_mode();
            EXPECT_TRUE(everything_said() == expected) << name;
            EXPECT_THROW(compile("const f32 A = 1.0 / 3, B = missing;"), CompileError);
            EXPECT_EQ(current_mode(), before) << name;
        };
        try_mode();
        // There the compiler works on a thread of its own.
        on_small_stack(try_mode);
    }
}

} // namespace
} // namespace dslc::test
