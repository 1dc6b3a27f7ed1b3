// The language's f16 and bf16 on the host: for buffers and arguments, and not for arithmetic.
#pragma once

#include <dslc/types.hpp>

#include <cstdint>
#include <type_traits>

namespace dslc {

/// A 16-bit float, with the bits that a device holds. `Half{}` is zero.
template <ScalarType format>
class Half {
public:
    static constexpr ScalarType type = format;

    Half() = default;
    /// The nearest value, ties to even, rounded once. One that is too large gives infinity.
    explicit Half(long double value);
    explicit operator double() const;
    explicit operator float() const;

    static constexpr Half from_bits(std::uint16_t bits) {
        Half half{};
        half.bits_ = bits;
        return half;
    }
    constexpr std::uint16_t bits() const { return bits_; }

    /// As for floats: the two zeros are equal, and a NaN equals nothing.
    friend bool operator==(Half a, Half b) { return static_cast<double>(a) == static_cast<double>(b); }

private:
    std::uint16_t bits_;
};

extern template class Half<ScalarType::f16>;
extern template class Half<ScalarType::bf16>;

using f16 = Half<ScalarType::f16>;
using bf16 = Half<ScalarType::bf16>;

template <class T>
inline constexpr bool is_half_v = std::is_same_v<T, f16> || std::is_same_v<T, bf16>;

} // namespace dslc
