// Room for items that is not initialised. Its owner knows how many of them are in use.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <type_traits>

namespace dslc {

template <class Item>
class RawArray {
    static_assert(std::is_trivially_copyable_v<Item>);

public:
    /// `count` items whose bytes are all zero. std::vector would write small structs one by one.
    static RawArray zeroed(std::size_t count) {
        RawArray array;
        array.reserve(count, 0);
        if (count > 0) std::memset(static_cast<void*>(array.data()), 0, count * sizeof(Item));
        return array;
    }

    std::size_t capacity() const { return items_.get_deleter().capacity; }
    Item* data() { return items_.get(); }
    const Item* data() const { return items_.get(); }
    Item& operator[](std::size_t index) { return items_.get()[index]; }
    const Item& operator[](std::size_t index) const { return items_.get()[index]; }

    /// Makes room for `count` items, and keeps the first `used`.
    void reserve(std::size_t count, std::size_t used) {
        if (count <= capacity()) return;
        std::unique_ptr<Item, Release> larger(std::allocator<Item>().allocate(count), Release{count});
        std::copy_n(data(), used, larger.get());
        items_ = std::move(larger);
    }

private:
    struct Release {
        std::size_t capacity;

        void operator()(Item* items) const { std::allocator<Item>().deallocate(items, capacity); }
    };

    std::unique_ptr<Item, Release> items_{nullptr, Release{0}};
};

} // namespace dslc
