// Writes lines of PTX, hands out registers, and remembers where each line came from.
#pragma once

#include "dsl/ir/fold.hpp"

#include <array>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

namespace dslc::emit {

/// A register, or a constant.
struct Operand {
    ir::Type type = ir::Type::none;
    bool is_constant = false;
    ir::Bits value = 0; ///< The register's number, or the constant's bits.

    bool operator==(const Operand&) const = default;
    static Operand i32(ir::Bits bits) { return {ir::Type::i32, true, bits}; }
};

/// `[base+offset]`
struct Address {
    Operand base;
    std::int64_t offset = 0;
};

/// `{a, b}`, or a single operand without the braces.
struct Lanes {
    std::span<const Operand> operands;
};

/// `{a, b}`, or `{a}`.
struct List {
    std::span<const Operand> operands;
};

/// `[map, {x, y}]`
struct TensorAddress {
    Operand map;
    List indices;
};

/// `@%p1` or `@!%p1` in front of an instruction.
struct Guard {
    Operand predicate;
    bool when = true;
};

/// Text, and for each of its lines an index into ir::Context::origins; 0 for a line that has none.
struct Listing {
    std::string text;
    std::vector<std::uint32_t> origins;

    /// Whole lines that come from nowhere in the source.
    void append(std::string_view lines);
    void append(const Listing& other);
};

class Writer {
public:
    Operand new_register(ir::Type type) {
        return {type, false, ++registers_.at(static_cast<std::size_t>(type))};
    }
    /// How many registers of a type there are so far. They are numbered from 1.
    ir::Bits register_count(ir::Type type) const { return registers_.at(static_cast<std::size_t>(type)); }
    std::string register_declarations() const;

    void set_origin(std::uint32_t origin) { origin_ = origin; }

    /// One instruction. An operand is one of the structs above, or text.
    template <class... Operands>
    void op(std::string_view mnemonic, const Operands&... operands) {
        put("    ");
        finish(mnemonic, operands...);
    }

    template <class... Operands>
    void op(Guard guard, std::string_view mnemonic, const Operands&... operands) {
        put(guard.when ? "    @" : "    @!");
        put(guard.predicate);
        put(" ");
        finish(mnemonic, operands...);
    }

    void move(Operand to, Operand from);
    void label(std::string_view name);
    void directive(std::string_view text);
    /// The user's own text, with operands between its pieces.
    void verbatim(std::span<const ir::Assembly::Piece> pieces, std::span<const Operand> operands);

    Listing take();

private:
    template <class... Operands>
    void finish(std::string_view mnemonic, const Operands&... operands) {
        put(mnemonic);
        [[maybe_unused]] bool is_first = true;
        (((std::exchange(is_first, false) ? put(" ") : put(", ")), put(operands)), ...);
        put(";\n");
        listing_.origins.push_back(origin_);
    }

    /// Makes room for that many characters, and returns where they go. Appending to a string is far slower.
    [[gnu::always_inline]] char* room_for(std::size_t count) {
        if (listing_.text.size() - written_ < count) grow(count);
        return listing_.text.data() + written_;
    }
    [[gnu::always_inline]] void put(std::string_view text) {
        std::char_traits<char>::copy(room_for(text.size()), text.data(), text.size());
        written_ += text.size();
    }
    void grow(std::size_t count);
    void put(Operand operand);
    void put(Address address);
    void put(Lanes lanes);
    void put(List list);
    void put(TensorAddress address);
    void put_number(std::int64_t number);

    Listing listing_;
    std::size_t written_ = 0; ///< How much of the listing's text is in use.
    std::array<ir::Bits, 7> registers_{};
    std::uint32_t origin_ = 0;
};

/// "s32", "u64", "f32"; "pred".
std::string_view typed_suffix(ir::Type type, bool is_unsigned);
/// "b32", "b64"; "pred".
std::string_view bits_suffix(ir::Type type);
/// The type as memory holds it: "s8", "f64"; "u8" for bool, "u16" for a half.
std::string_view memory_suffix(ScalarType type);

} // namespace dslc::emit
