// Objects that stay where they are until all are destroyed together. A std::deque would do, but its blocks
// hold only three or four nodes of the typed program.
#pragma once

#include <cstddef>
#include <deque>
#include <memory_resource>
#include <utility>
#include <vector>

namespace dslc::check {

template <class Item>
class Pool {
public:
    explicit Pool(std::pmr::memory_resource* memory) : latest_(memory), full_(memory) {}

    Item* add(Item&& item) {
        if (latest_.size() == latest_.capacity()) start_block();
        return &latest_.emplace_back(std::move(item));
    }

private:
    static constexpr std::size_t items_in_block = 32;

    void start_block() {
        if (!latest_.empty()) full_.emplace_back().swap(latest_);
        latest_.reserve(items_in_block);
    }

    std::pmr::vector<Item> latest_;
    std::pmr::deque<std::pmr::vector<Item>> full_;
};

} // namespace dslc::check
