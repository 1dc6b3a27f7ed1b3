// Writes lines of PTX, hands out registers, and remembers where each line came from.
#pragma once

#include "dsl/ir/fold.hpp"
#include "dsl/support/raw_array.hpp"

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
        finish(put(room_for_line(mnemonic, operands...), "    "), mnemonic, operands...);
    }

    template <class... Operands>
    void op(Guard guard, std::string_view mnemonic, const Operands&... operands) {
        char* at = put(room_for_line(guard.predicate, mnemonic, operands...), "    @");
        if (!guard.when) *at++ = '!';
        finish(put(put(at, guard.predicate), " "), mnemonic, operands...);
    }

    void move(Operand to, Operand from);
    void label(std::string_view name);
    void directive(std::string_view text);
    /// The user's own text, with operands between its pieces.
    void verbatim(std::span<const ir::Assembly::Piece> pieces, std::span<const Operand> operands);

    Listing take();

private:
    // A line first makes room for the most that its parts can take. Each `put` then writes without a check,
    // and returns the end of what it wrote.
    static constexpr std::size_t longest_operand =
        32; ///< With its separator, and what `put` may write past it.
    static std::size_t longest(std::string_view text) { return text.size() + longest_operand; }
    static std::size_t longest(Operand /*operand*/) { return longest_operand; }
    static std::size_t longest(Address /*address*/) { return 2 * longest_operand; }
    static std::size_t longest(List list) { return (list.operands.size() + 1) * longest_operand; }
    static std::size_t longest(Lanes lanes) { return longest(List{lanes.operands}); }
    static std::size_t longest(TensorAddress address) { return longest_operand + longest(address.indices); }

    template <class... Parts>
    char* room_for_line(const Parts&... parts) {
        const std::size_t most = (longest(parts) + ...);
        if (text_.capacity() - written_ < most) grow(most);
        return text_.data() + written_;
    }
    void grow(std::size_t count);

    template <class... Operands>
    void finish(char* at, std::string_view mnemonic, const Operands&... operands) {
        at = put(at, mnemonic);
        [[maybe_unused]] bool is_first = true;
        ((at = put(std::exchange(is_first, false) ? put(at, " ") : put(at, ", "), operands)), ...);
        end_line(put(at, ";"), origin_);
    }
    void end_line(char* at, std::uint32_t origin) {
        *at++ = '\n';
        written_ = static_cast<std::size_t>(at - text_.data());
        origins_.push_back(origin);
    }

    [[gnu::always_inline]] static char* put(char* at, std::string_view text) {
        return std::char_traits<char>::copy(at, text.data(), text.size()) + text.size();
    }
    static char* put(char* at, Operand operand);
    static char* put(char* at, Address address);
    static char* put(char* at, Lanes lanes);
    static char* put(char* at, List list);
    static char* put(char* at, TensorAddress address);

    RawArray<char> text_;
    std::size_t written_ = 0; ///< How much of the text is in use.
    std::vector<std::uint32_t> origins_;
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
