// A vector that holds its first few items in place, so that a short one costs no allocation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <stdexcept>
#include <type_traits>
#include <utility>

namespace dslc {

/// Its members behave as those of std::vector, except that moving a short one also moves its items.
template <class Item, std::uint32_t InPlace>
class SmallVector {
    static_assert(std::is_trivially_copyable_v<Item> && InPlace > 0);

public:
    using value_type = Item;

    SmallVector() = default;
    explicit SmallVector(std::size_t count, Item item = {}) { resize(count, item); }
    template <std::forward_iterator Iterator>
    SmallVector(Iterator first, Iterator last) {
        append(first, last);
    }
    SmallVector(std::initializer_list<Item> items) { append(items.begin(), items.end()); }
    SmallVector(const SmallVector& other) { append(other.begin(), other.end()); }
    SmallVector(SmallVector&& other) noexcept { take(other); }
    SmallVector& operator=(const SmallVector& other) {
        if (this != &other) assign(other.begin(), other.end());
        return *this;
    }
    SmallVector& operator=(SmallVector&& other) noexcept {
        if (this == &other) return *this;
        release();
        take(other);
        return *this;
    }
    ~SmallVector() { release(); }

    bool operator==(const SmallVector& other) const {
        return std::equal(begin(), end(), other.begin(), other.end());
    }

    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    Item* data() { return items_; }
    const Item* data() const { return items_; }
    Item* begin() { return items_; }
    Item* end() { return items_ + size_; }
    const Item* begin() const { return items_; }
    const Item* end() const { return items_ + size_; }
    Item& operator[](std::size_t index) { return items_[index]; }
    const Item& operator[](std::size_t index) const { return items_[index]; }
    const Item& at(std::size_t index) const {
        if (index >= size_) throw std::out_of_range("SmallVector::at");
        return items_[index];
    }
    const Item& front() const { return items_[0]; }
    Item& back() { return items_[size_ - 1]; }
    const Item& back() const { return items_[size_ - 1]; }

    void reserve(std::size_t capacity) {
        if (capacity > capacity_) grow(capacity);
    }
    void resize(std::size_t count, Item item = {}) {
        reserve(count);
        if (count > size_) std::fill(end(), items_ + count, item);
        size_ = static_cast<std::uint32_t>(count);
    }
    void clear() { size_ = 0; }
    Item& emplace_back(Item item = {}) {
        if (size_ == capacity_) grow(size_ + 1);
        return items_[size_++] = item;
    }
    void push_back(Item item) { emplace_back(item); }
    void pop_back() { --size_; }

    template <std::forward_iterator Iterator>
    void assign(Iterator first, Iterator last) {
        clear();
        append(first, last);
    }
    template <std::forward_iterator Iterator>
    Item* insert(const Item* place, Iterator first, Iterator last) {
        const std::ptrdiff_t before = place - begin();
        const std::size_t old_size = size_;
        append(first, last);
        if (static_cast<std::size_t>(before) != old_size)
            std::rotate(begin() + before, begin() + old_size, end());
        return begin() + before;
    }
    Item* insert(const Item* place, Item item) { return insert(place, &item, &item + 1); }
    Item* insert(const Item* place, std::initializer_list<Item> items) {
        return insert(place, items.begin(), items.end());
    }
    Item* erase(Item* first, Item* last) {
        size_ = static_cast<std::uint32_t>(std::copy(last, end(), first) - begin());
        return first;
    }
    Item* erase(Item* place) { return erase(place, place + 1); }

private:
    bool is_in_place() const { return items_ == in_place_; }

    template <class Iterator>
    void append(Iterator first, Iterator last) {
        reserve(size_ + static_cast<std::size_t>(std::distance(first, last)));
        for (; first != last; ++first) items_[size_++] = *first;
    }

    [[gnu::noinline]] void grow(std::size_t least) {
        const std::size_t capacity = std::max(least, std::size_t{2} * capacity_);
        auto* larger = new Item[capacity];
        std::copy(begin(), end(), larger);
        release();
        items_ = larger;
        capacity_ = static_cast<std::uint32_t>(capacity);
    }

    void release() {
        if (!is_in_place()) delete[] items_;
    }

    void take(SmallVector& other) {
        std::memcpy(static_cast<void*>(in_place_), other.in_place_, sizeof in_place_);
        items_ = other.is_in_place() ? in_place_ : other.items_;
        other.items_ = other.in_place_;
        size_ = std::exchange(other.size_, 0);
        capacity_ = std::exchange(other.capacity_, InPlace);
    }

    Item in_place_[InPlace]{};
    Item* items_ = in_place_;
    std::uint32_t size_ = 0;
    std::uint32_t capacity_ = InPlace;
};

} // namespace dslc
