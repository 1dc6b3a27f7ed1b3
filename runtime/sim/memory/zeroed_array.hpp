// An array of zeros that costs memory only where it is written.
#pragma once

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
    explicit ZeroedArray(std::size_t size)
        // NOLINTNEXTLINE(cppcoreguidelines-no-malloc): only calloc knows that fresh pages are zero.
        : items_(static_cast<T*>(std::calloc(size + 1, sizeof(T)))), size_(size) {
        if (!items_) throw std::bad_alloc();
    }

    T* data() const { return items_.get(); }
    std::span<T> items() const { return {items_.get(), size_}; }

private:
    struct Free {
        void operator()(T* items) const { std::free(items); } // NOLINT(cppcoreguidelines-no-malloc)
    };

    std::unique_ptr<T, Free> items_;
    std::size_t size_ = 0;
};

} // namespace dslc::sim
