// A scoped hash table of names. The entries form a stack, and each links to the older one in its bucket. So
// the newest entry for a name hides the others, and leaving a block just pops entries.
#pragma once

#include "dsl/syntax/tree.hpp"

#include <cstdint>
#include <vector>

namespace dslc::check {

template <class Value>
class NameTable {
public:
    struct Entry {
        syntax::HashedName name;
        Span span; ///< Of the name where it is declared.
        Value value;
        std::uint32_t older = 0; ///< Counted from 1.
    };

    const std::vector<Entry>& entries() const { return entries_; }

    /// The newest entry, or null. It is valid until the table changes.
    const Entry* find(const syntax::HashedName& name) const {
        for (std::uint32_t number = buckets()[name.hash & mask_]; number != 0;) {
            const Entry& entry = entries_[number - 1];
            if (entry.name == name) return &entry;
            number = entry.older;
        }
        return nullptr;
    }
    bool contains(std::string_view name) const { return find({name}) != nullptr; }

    void add(const syntax::HashedName& name, Span span, const Value& value) {
        if (entries_.empty()) entries_.reserve(first_buckets / 4);
        if (entries_.size() > mask_) grow();
        entries_.push_back({name, span, value});
        link(entries_.size());
    }

    /// Removes all but the first `size` entries.
    void truncate(std::size_t size) {
        for (; entries_.size() > size; entries_.pop_back())
            buckets()[entries_.back().name.hash & mask_] = entries_.back().older;
    }

private:
    static constexpr std::uint32_t first_buckets = 32;

    std::uint32_t* buckets() { return many_buckets_.empty() ? few_buckets_ : many_buckets_.data(); }
    const std::uint32_t* buckets() const {
        return many_buckets_.empty() ? few_buckets_ : many_buckets_.data();
    }

    void link(std::size_t number) {
        Entry& entry = entries_[number - 1];
        std::uint32_t& newest = buckets()[entry.name.hash & mask_];
        entry.older = newest;
        newest = static_cast<std::uint32_t>(number);
    }

    void grow() {
        mask_ = 4 * mask_ + 3;
        many_buckets_.assign(std::size_t{mask_} + 1, 0);
        for (std::size_t number = 1; number <= entries_.size(); ++number) link(number);
    }

    std::vector<Entry> entries_;
    std::uint32_t mask_ = first_buckets - 1;
    std::uint32_t few_buckets_[first_buckets]{};
    std::vector<std::uint32_t> many_buckets_;
};

} // namespace dslc::check
