// A kernel uses a few dozen mnemonics thousands of times, so each is put together once.
#pragma once

#include "dsl/ir/function.hpp"

#include <array>
#include <string>

namespace dslc::emit {

class MnemonicCache {
public:
    /// All that a mnemonic depends on.
    struct Key {
        ir::Op op = ir::Op::nop;
        ir::Type type = ir::Type::none;
        ir::Flags flags = 0;
        ScalarType scalar{};
        ir::Space space{};
        std::size_t lanes = 0;
    };

    /// `spell` appends the mnemonic to an empty string. The result lasts until the next call.
    template <class Spell>
    std::string_view find(Key key, const Spell& spell) {
        const auto byte = [](auto field, int at) { return static_cast<std::uint64_t>(field) << 8 * at; };
        const std::uint64_t bits = byte(key.op, 0) | byte(key.type, 1) | byte(key.flags, 2) |
                                   byte(key.scalar, 3) | byte(key.space, 4) | byte(key.lanes, 5) | byte(1, 6);
        Entry& entry = entries_[bits * 0x9e3779b97f4a7c15 >> (64 - index_bits)];
        if (entry.bits != bits) {
            entry.bits = bits;
            entry.text.clear();
            spell(entry.text);
        }
        return entry.text;
    }

private:
    static constexpr int index_bits = 6;

    struct Entry {
        std::uint64_t bits = 0; ///< 0 while it is unused.
        std::string text;
    };

    std::array<Entry, 1 << index_bits> entries_;
};

} // namespace dslc::emit
