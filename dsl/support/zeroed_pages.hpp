// Zeros that may be far more than the machine's memory.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace dslc {

/// Only the pages that are written take memory, and the system sets none aside for the rest.
class ZeroedPages {
public:
    ZeroedPages() = default;
    /// No other allocation comes within `margin` bytes, a whole number of pages. Throws std::bad_alloc.
    explicit ZeroedPages(std::size_t size, std::size_t margin = 0);

    std::span<std::byte> bytes() const { return bytes_; }

private:
    std::shared_ptr<void> mapping_;
    std::span<std::byte> bytes_;
};

} // namespace dslc
