// Names as numbers, and a table of names that is built while the compiler itself is compiled.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

namespace dslc::syntax {

constexpr std::uint64_t extend_key(std::uint64_t key, char next) {
    return key * 257 + static_cast<unsigned char>(next);
}

/// Texts of equal length up to this have equal keys only if they are equal.
inline constexpr std::size_t longest_exact_key = 7;

/// A word or a piece of punctuation as one number, so that comparing two takes one instruction.
constexpr std::uint64_t key_of(std::string_view text) {
    std::uint64_t key = 0;
    for (const char c : text) key = extend_key(key, c);
    return key;
}

/// Fibonacci hashing.
constexpr std::uint32_t hash_of(std::uint64_t key) {
    return static_cast<std::uint32_t>(key * 0x9e37'79b9'7f4a'7c15 >> 32);
}

/// A name with its hash, which the parser computes once for all the tables that the name is looked up in.
struct HashedName {
    std::string_view text;
    std::uint32_t hash = hash_of(key_of(text));

    constexpr bool operator==(const HashedName& other) const {
        return hash == other.hash && text == other.text;
    }
};

/// Finds a row of a constant table by its `name`, with open addressing.
template <class Row, std::size_t Rows>
class NameIndex {
public:
    constexpr explicit NameIndex(std::span<const Row, Rows> rows) : rows_(rows) {
        for (std::size_t row = 0; row < Rows; ++row) {
            const std::uint32_t hash = HashedName{rows[row].name}.hash;
            std::size_t at = hash % slots_.size();
            while (slots_[at].row != 0) at = (at + 1) % slots_.size();
            slots_[at] = {hash, static_cast<std::uint32_t>(row + 1)};
        }
    }

    constexpr const Row* find(const HashedName& name) const {
        for (std::size_t at = name.hash % slots_.size(); slots_[at].row != 0; at = (at + 1) % slots_.size())
            if (slots_[at].hash == name.hash && rows_[slots_[at].row - 1].name == name.text)
                return &rows_[slots_[at].row - 1];
        return nullptr;
    }

private:
    struct Slot {
        std::uint32_t hash = 0;
        std::uint32_t row = 0; ///< Counted from 1.
    };

    std::span<const Row, Rows> rows_;
    std::array<Slot, std::bit_ceil(2 * Rows)> slots_{};
};

} // namespace dslc::syntax
