// A launch's float arguments don't depend on the caller's floating-point mode.
#include "common/devices.hpp"

#include <bit>
#include <cfenv>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <vector>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace dslc::test {
namespace {

class FloatArguments : public OnEachDevice {
protected:
    /// The kernel must get what C++ converts the value to in the default mode.
    template <class T>
    void expect_nearest(std::initializer_list<T> values) {
        const Kernel kernel =
            load("kernel k(u64 y[2], f32 a, f64 b) { y[0] = bit_cast<u32>(a); y[1] = bit_cast<u64>(b); }")
                .kernel("k");
        auto y = device().zeros<std::uint64_t>(2);
        for (const T value : values) {
            const std::vector<std::uint64_t> expected{
                std::bit_cast<std::uint32_t>(static_cast<float>(value)),
                std::bit_cast<std::uint64_t>(static_cast<double>(value))};
            for (const int rounding : {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
                std::fesetround(rounding);
#if defined(__x86_64__)
                _mm_setcsr(_mm_getcsr() | 0x8040); // Flush to zero, and take subnormals as zero.
#endif
                kernel(y, value, value);
                EXPECT_EQ(std::fegetround(), rounding);
                std::fesetenv(FE_DFL_ENV);
                EXPECT_EQ(y.download(), expected) << value << " in mode " << rounding;
            }
        }
    }
};
DSLC_ON_EACH_DEVICE(FloatArguments);

TEST_P(FloatArguments, AreRoundedToTheNearestInEveryMode) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    expect_nearest<float>({0.0F, -0.0F, 1e-40F, -1e-45F, 0.1F, 3.4e38F});
    expect_nearest<double>({-0.0, 0.1, -0.7, 1e-40, 5e-324, 0x1.fffffffp-127, 0x1.000001p0, 0x1.000003p0,
                            0x1.0000010000001p0, 0x1.ffffffp126, 0x1.fffffe8p127, infinity});
    expect_nearest<std::int64_t>(
        {0, -1, 16'777'217, -16'777'219, -(1LL << 53) - 1, (1LL << 60) + (1LL << 36) + 1});
    expect_nearest<std::uint64_t>({3, (1ULL << 53) + 1, ~0ULL});
}

} // namespace
} // namespace dslc::test
