// Many small objects behind 32-bit indices.
#pragma once

#include "runtime/sim/ptx/basics.hpp"

#include <memory>
#include <new>
#include <vector>

namespace dslc::sim {

/// Objects never move, and the pool grows a chunk at a time. Index 0 is never given out, and means none.
/// A free object's `link` leads to the next free one.
template <class T, u32 T::*link>
class Pool {
public:
    T& operator[](u32 index) const { return (*chunks_[index / chunk_size])[index % chunk_size]; }
    u32 size() const { return size_; }
    u32 capacity() const { return static_cast<u32>(chunks_.size() * chunk_size); }

    u32 add(const T& value) {
        if (free_ == 0) grow();
        const u32 index = free_;
        free_ = (*this)[index].*link;
        (*this)[index] = value;
        ++size_;
        return index;
    }

    void remove(u32 index) {
        (*this)[index].*link = free_;
        free_ = index;
        --size_;
    }

private:
    static constexpr u32 chunk_size = 1U << 10;

    void grow() {
        if (chunks_.size() == 0xffffffff / chunk_size) throw std::bad_alloc();
        const u32 first = capacity();
        chunks_.push_back(std::make_unique<std::array<T, chunk_size>>());
        for (u32 index = first + chunk_size; index-- > first && index > 0; free_ = index)
            (*this)[index].*link = free_;
    }

    std::vector<std::unique_ptr<std::array<T, chunk_size>>> chunks_;
    u32 free_ = 0;
    u32 size_ = 0;
};

} // namespace dslc::sim
