// Random arrays on the host, and the measures of error that results are held to.
#pragma once

#include <dslc/shape.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace dslc::bench {

/// An array's bytes, with their type erased. Copies share them.
class HostArray {
public:
    template <class T>
    explicit HostArray(std::shared_ptr<std::vector<T>> values)
        : bytes_(std::as_bytes(std::span(*values))), owner_(std::move(values)) {}

    std::span<const std::byte> bytes() const { return bytes_; }

private:
    std::span<const std::byte> bytes_;
    std::shared_ptr<const void> owner_;
};

template <class T>
std::span<const T> elements_of(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

/// The upper half of a float.
struct Bf16 {
    std::uint16_t bits = 0;
    operator double() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

/// A positive, normal half.
struct F16 {
    std::uint16_t bits = 0;
    operator double() const { return std::ldexp(0x400 | (bits & 0x3ff), (bits >> 10) - 25); }
};

/// SplitMix64, which is several times quicker than <random> over gigabytes.
constexpr std::uint32_t random_bits(std::uint64_t seed, std::uint64_t index) {
    std::uint64_t mixed = ((seed << 40) + index) * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    return static_cast<std::uint32_t>(((mixed ^ (mixed >> 27)) * 0x94d049bb133111eb) >> 32);
}

/// Any integer; a float from -1 to 1, since both signs keep a sum small and a lost term shows in it; or a
/// half from 1/16 to 1.
template <class T>
T random_value(std::uint32_t bits) {
    if constexpr (std::is_integral_v<T>)
        return static_cast<T>(bits);
    else if constexpr (std::is_same_v<T, F16>)
        return {static_cast<std::uint16_t>(0x2c00 + (bits & 0xfff))};
    else if constexpr (std::is_same_v<T, Bf16>)
        return {static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(random_value<float>(bits)) >> 16)};
    else
        return static_cast<T>(static_cast<std::int32_t>(bits)) * T{0x1p-31};
}

/// `adjust` may change each value.
template <class T, class Adjust = std::identity>
HostArray random_array(const Shape& shape, std::uint64_t seed, Adjust adjust = {}) {
    auto values = std::make_shared<std::vector<T>>(shape.count());
    std::uint64_t index = 0;
    for (T& value : *values) value = adjust(random_value<T>(random_bits(seed, index++)));
    return HostArray(std::move(values));
}

inline constexpr double wholly_wrong = std::numeric_limits<double>::infinity();

/// The largest of many errors.
class WorstError {
public:
    /// `scale` is the size of the terms that make the value.
    void add(double result, double expected, double scale) {
        if (result == expected) return;
        const double error = std::abs(result - expected) / scale;
        if (std::isnan(error)) worst_ = wholly_wrong;
        worst_ = std::max(worst_, error);
    }
    double value() const { return worst_; }

private:
    double worst_ = 0;
};

/// A sum whose terms have random signs is about as large as their Euclidean norm.
class ReferenceSum {
public:
    void add(double term) {
        sum_ += term;
        squares_ += term * term;
    }
    double value() const { return sum_; }
    void judge(double result, WorstError& worst) const { worst.add(result, sum_, std::sqrt(squares_)); }

private:
    double sum_ = 0;
    double squares_ = 0;
};

} // namespace dslc::bench
