// An array in host memory whose element type is known only at run time.
#pragma once

#include <dslc/types.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace dslc::cli {

using Extents = std::vector<std::int64_t>;

/// The bytes of an array, unless an extent is negative or the count passes 2^63.
std::optional<std::size_t> checked_size(std::size_t element_size, std::span<const std::int64_t> shape);

/// "[3][4]".
std::string bracketed(std::span<const std::int64_t> shape);

/// One of the scalars that make up a value.
struct Leaf {
    std::size_t offset = 0;
    ScalarType type = ScalarType::u8;
};

/// A type's scalars in order of address. A pointer counts as a u64.
std::vector<Leaf> leaves_of(const ValueType& type);

/// The type of a scalar or of a vector's elements; u64 for a pointer.
ScalarType scalar_of(const ValueType& type);

/// Row-major. One of rank 0 holds a single value.
class HostArray {
public:
    /// An array of zeros. Throws Error (`limit`) if memory can't hold it.
    HostArray(ValueType element, Extents shape);

    const ValueType& element() const { return element_; }
    const Extents& shape() const { return shape_; }
    std::size_t count() const { return count_; }
    std::span<std::byte> bytes() { return bytes_; }
    std::span<const std::byte> bytes() const { return bytes_; }

    /// Gives the array another shape if that has as many elements, and says whether it did.
    [[nodiscard]] bool reshape(Extents shape);

private:
    ValueType element_;
    Extents shape_;
    std::size_t count_ = 0;
    std::vector<std::byte> bytes_;
};

} // namespace dslc::cli
