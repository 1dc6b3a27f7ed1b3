// An array of zeros that costs memory only where it is written.
#pragma once

#include "dsl/support/zeroed_pages.hpp"

#include <cstdlib>
#include <memory>
#include <new>
#include <span>

namespace dslc::sim {

/// Unlike a vector it does not write its zeros, so the pages of a large one stay unmapped until used.
template <class T>
class ZeroedArray {
public:
    ZeroedArray() = default;
    explicit ZeroedArray(std::size_t size) {
        if (size * sizeof(T) > most_heap_bytes) {
            pages_ = ZeroedPages(size * sizeof(T));
            items_ = {reinterpret_cast<T*>(pages_.bytes().data()), size};
            return;
        }
        // NOLINTNEXTLINE(cppcoreguidelines-no-malloc): only calloc knows that fresh pages are zero.
        heap_.reset(static_cast<T*>(std::calloc(size + 1, sizeof(T))));
        if (!heap_) throw std::bad_alloc();
        items_ = {heap_.get(), size};
    }

    T* data() const { return items_.data(); }
    std::span<T> items() const { return items_; }

private:
    /// The heap may refuse more than the machine has, however little of it would be used.
    static constexpr std::size_t most_heap_bytes = std::size_t{1} << 30;

    struct Free {
        void operator()(T* items) const { std::free(items); } // NOLINT(cppcoreguidelines-no-malloc)
    };

    std::unique_ptr<T, Free> heap_;
    ZeroedPages pages_;
    std::span<T> items_;
};

} // namespace dslc::sim
