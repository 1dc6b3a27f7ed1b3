// Changing the mode would add a tenth to the cost of a launch, so the usual values do without: they are
// rounded as integers, and what is then left to convert is exact.
#include "runtime/launch/reals.hpp"

#include "dsl/support/float_mode.hpp"

#include <dslc/argument.hpp>

#include <bit>
#include <cstdint>
#include <optional>
#include <type_traits>

namespace dslc::runtime {
namespace {

/// Through volatiles, which keep the conversion inside the guard.
template <class To, class From>
To convert_in_default_mode(From value) {
    const DefaultFloatMode mode;
    const volatile From from = value;
    const volatile auto to = static_cast<To>(from);
    return to;
}

template <class To>
To scalar_in_default_mode(const Scalar& value) {
    return std::visit([](auto held) { return convert_in_default_mode<To>(held); }, value);
}

/// Absent for an integer that a double may not hold.
std::optional<double> exact_f64(const Scalar& value) {
    return std::visit(
        [](auto held) -> std::optional<double> {
            if constexpr (std::is_integral_v<decltype(held)> && sizeof held == 8)
                if (const auto high = held >> 53; high != 0 && high + 1 != 0) return std::nullopt;
            return static_cast<double>(held);
        },
        value);
}

} // namespace

double nearest_f64(const Scalar& value) {
    const std::optional<double> exact = exact_f64(value);
    return exact ? *exact : scalar_in_default_mode<double>(value);
}

float nearest_f32(const Scalar& value) {
    if (const std::optional<double> exact = exact_f64(value)) {
        constexpr std::uint64_t last_kept_bit = std::uint64_t{1} << 29;
        const auto bits = std::bit_cast<std::uint64_t>(*exact);
        const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023;
        const std::uint64_t rounded =
            bits + (last_kept_bit / 2 - 1) + (bits / last_kept_bit & 1); // Ties to even.
        if ((exponent >= -126 && exponent < 127) || bits << 1 == 0)
            return static_cast<float>(std::bit_cast<double>(rounded & ~(last_kept_bit - 1)));
    }
    return scalar_in_default_mode<float>(value);
}

} // namespace dslc::runtime

namespace dslc {

double Argument::as_double(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const bool is_usual = bits << 1 == 0 || (bits >> 23 & 0xff) != 0;
    return is_usual ? value : runtime::convert_in_default_mode<double>(value);
}

double Argument::as_double(long double value) { return runtime::convert_in_default_mode<double>(value); }

} // namespace dslc
