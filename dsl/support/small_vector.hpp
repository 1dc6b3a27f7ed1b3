// A vector that holds its first few items in place, so that a short one costs no allocation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

namespace dslc {

template <class Item, std::uint32_t InPlace>
class SmallVector {
    static_assert(std::is_trivially_copyable_v<Item> && InPlace > 0);

public:
    using value_type = Item;

    SmallVector() = default;
    SmallVector(std::initializer_list<Item> items) { append(items); }
    SmallVector(const SmallVector& other) { append(other); }
    SmallVector(SmallVector&& other) noexcept { take(other); }
    SmallVector& operator=(SmallVector other) noexcept {
        release();
        take(other);
        return *this;
    }
    ~SmallVector() { release(); }

    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    Item* data() { return is_in_place() ? storage_.in_place : storage_.allocated; }
    const Item* data() const { return is_in_place() ? storage_.in_place : storage_.allocated; }
    Item* begin() { return data(); }
    Item* end() { return data() + size_; }
    const Item* begin() const { return data(); }
    const Item* end() const { return data() + size_; }
    Item& operator[](std::size_t index) { return data()[index]; }
    const Item& operator[](std::size_t index) const { return data()[index]; }
    Item& back() { return data()[size_ - 1]; }
    const Item& back() const { return data()[size_ - 1]; }

    void reserve(std::size_t capacity) {
        if (capacity > capacity_) grow(capacity);
    }
    Item& emplace_back(Item item) {
        if (size_ == capacity_) grow(2 * size());
        return data()[size_++] = item;
    }
    void push_back(Item item) { emplace_back(item); }
    void pop_back() { --size_; }

private:
    bool is_in_place() const { return capacity_ == InPlace; }

    template <class Items>
    void append(const Items& items) {
        reserve(items.size());
        Item* to = data();
        for (const Item& item : items) *to++ = item;
        size_ = static_cast<std::uint32_t>(items.size());
    }

    void grow(std::size_t capacity) {
        auto* larger = new Item[capacity];
        std::copy(begin(), end(), larger);
        release();
        storage_.allocated = larger;
        capacity_ = static_cast<std::uint32_t>(capacity);
    }

    void release() {
        if (!is_in_place()) delete[] storage_.allocated;
    }

    void take(SmallVector& other) {
        storage_ = other.storage_;
        size_ = std::exchange(other.size_, 0);
        capacity_ = std::exchange(other.capacity_, InPlace);
    }

    union Storage {
        Item in_place[InPlace];
        Item* allocated;
    } storage_{};
    std::uint32_t size_ = 0;
    std::uint32_t capacity_ = InPlace;
};

} // namespace dslc
