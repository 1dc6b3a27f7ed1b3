// The sizes of grids, blocks and arrays.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dslc {

/// The size of a grid or a block: `256`, `{32, 8}`.
struct Dim3 {
    std::int64_t x = 1;
    std::int64_t y = 1;
    std::int64_t z = 1;

    constexpr Dim3() = default;
    template <std::integral X, std::integral Y = int, std::integral Z = int>
    constexpr Dim3(X width, Y height = 1, Z depth = 1)
        : x(static_cast<std::int64_t>(width)), y(static_cast<std::int64_t>(height)),
          z(static_cast<std::int64_t>(depth)) {}

    constexpr std::int64_t operator[](std::size_t axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
    constexpr std::int64_t count() const { return x * y * z; }
    friend constexpr bool operator==(const Dim3&, const Dim3&) = default;
};

/// "(32, 8, 1)".
std::string to_string(const Dim3& size);

/// A std::optional<Dim3> that also takes `{32, 8}`.
struct OptionalDim3 : std::optional<Dim3> {
    constexpr OptionalDim3() = default;
    constexpr OptionalDim3(std::optional<Dim3> size) : std::optional<Dim3>(size) {}
    constexpr OptionalDim3(Dim3 size) : std::optional<Dim3>(size) {}
    template <std::integral X, std::integral... Rest>
    constexpr OptionalDim3(X x, Rest... rest) : std::optional<Dim3>(Dim3(x, rest...)) {}
};

/// The extents of a row-major array: `n`, `{rows, cols}`.
class Shape {
public:
    Shape() = default;
    template <std::integral First, std::integral... Rest>
    Shape(First first, Rest... rest)
        : extents_{static_cast<std::int64_t>(first), static_cast<std::int64_t>(rest)...} {}
    Shape(std::vector<std::int64_t> extents) : extents_(std::move(extents)) {}

    const std::vector<std::int64_t>& extents() const { return extents_; }
    std::size_t rank() const { return extents_.size(); }
    std::int64_t operator[](std::size_t axis) const { return extents_.at(axis); }
    /// The product of the extents. Throws Error (`buffer`) if one is negative or the product passes 2^63.
    std::size_t count() const;
    friend bool operator==(const Shape&, const Shape&) = default;

private:
    std::vector<std::int64_t> extents_;
};

/// "[3][4]".
std::string to_string(const Shape& shape);

} // namespace dslc
