// An array in host memory whose element type is known only at run time.
#pragma once

#include "dsl/support/leaves.hpp"
#include "dsl/support/zeroed_pages.hpp"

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

/// Row-major. One of rank 0 holds a single value.
class HostArray {
public:
    /// A lazy array takes memory only where it is written, and its copies share that.
    enum class Storage : std::uint8_t { whole, lazy };

    /// An array of zeros. Throws Error (`limit`) if memory can't hold it.
    HostArray(ValueType element, Extents shape, Storage storage = Storage::whole);

    const ValueType& element() const { return element_; }
    const Extents& shape() const { return shape_; }
    std::size_t count() const { return count_; }
    std::span<std::byte> bytes() { return is_lazy() ? pages_.bytes() : std::span(bytes_); }
    std::span<const std::byte> bytes() const { return is_lazy() ? pages_.bytes() : std::span(bytes_); }
    bool is_lazy() const { return !pages_.bytes().empty(); }

    /// Gives the array another shape if that has as many elements, and says whether it did.
    [[nodiscard]] bool reshape(Extents shape);

private:
    ValueType element_;
    Extents shape_;
    std::size_t count_ = 0;
    std::vector<std::byte> bytes_;
    ZeroedPages pages_;
};

} // namespace dslc::cli
