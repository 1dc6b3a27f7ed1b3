#include "emit/writer.hpp"

#include "dsl/support/format.hpp"
#include "dsl/support/scalar.hpp"

#include <charconv>
#include <cstring>

namespace dslc::emit {
namespace {

/// Up to three characters and their count, so that one move writes them.
struct ShortText {
    std::array<char, 3> letters{};
    std::uint8_t size = 0;

    constexpr ShortText(const char* text = "") {
        for (; *text != 0; ++text) letters[size++] = *text;
    }
    std::string_view view() const { return {letters.data(), size}; }
};

/// Writes up to four bytes past the text's end.
char* put_short(char* at, const ShortText& text) {
    std::memcpy(at, &text, sizeof text);
    return at + text.size;
}

constexpr std::array<ShortText, 1000> small_numbers = [] {
    std::array<ShortText, 1000> numbers;
    for (std::size_t number = 0; number < numbers.size(); ++number) {
        ShortText& text = numbers[number] = number < 10 ? ShortText() : numbers[number / 10];
        text.letters[text.size++] = static_cast<char>('0' + number % 10);
    }
    return numbers;
}();

[[gnu::noinline]] char* put_long_number(char* at, std::int64_t number) {
    constexpr std::size_t longest = 20;
    return std::to_chars(at, at + longest, number).ptr;
}

char* put_number(char* at, std::int64_t number) {
    const auto bits = static_cast<std::uint64_t>(number);
    if (bits < small_numbers.size()) return put_short(at, small_numbers[bits]);
    if (bits >= 10 * small_numbers.size()) return put_long_number(at, number);
    at = put_short(at, small_numbers[bits / 10]);
    *at = static_cast<char>('0' + bits % 10);
    return at + 1;
}

struct RegisterClass {
    ShortText prefix;
    std::string_view declared;
    std::string_view bits;
    std::string_view as_signed;
    std::string_view as_unsigned;
    std::string_view move;
};

constexpr std::array<RegisterClass, 7> register_classes{{
    {},
    {"%p", "pred", "pred", "pred", "pred", "mov.pred"},
    {"%r", "b32", "b32", "s32", "u32", "mov.b32"},
    {"%rd", "b64", "b64", "s64", "u64", "mov.b64"},
    {"%f", "f32", "b32", "f32", "f32", "mov.f32"},
    {"%fd", "f64", "b64", "f64", "f64", "mov.f64"},
    {"%h", "b16", "b16", "s16", "u16", "mov.b16"},
}};

const RegisterClass& class_of(ir::Type type) { return register_classes[static_cast<std::size_t>(type)]; }

} // namespace

void Listing::append(std::string_view lines) {
    text += lines;
    for (std::size_t end = lines.find('\n'); end != std::string_view::npos; end = lines.find('\n', end + 1))
        origins.push_back(0);
}

void Listing::append(const Listing& other) {
    text += other.text;
    origins.insert(origins.end(), other.origins.begin(), other.origins.end());
}

std::string Writer::register_declarations() const {
    std::string text;
    for (std::size_t type = 0; type < registers_.size(); ++type)
        if (registers_[type] > 0)
            text += formatted("    .reg .{} {}<{}>;\n", register_classes[type].declared,
                              register_classes[type].prefix.view(), registers_[type] + 1);
    return text;
}

void Writer::move(Operand to, Operand from) {
    if (to != from) op(class_of(to.type).move, to, from);
}

void Writer::label(std::string_view name) { end_line(put(put(room_for_line(name), name), ":"), 0); }

void Writer::directive(std::string_view text) { end_line(put(put(room_for_line(text), "    "), text), 0); }

void Writer::verbatim(std::span<const ir::Assembly::Piece> pieces, std::span<const Operand> operands) {
    std::size_t most = longest_operand;
    for (const ir::Assembly::Piece& piece : pieces) most += longest(piece.text);
    if (text_.capacity() - written_ < most) grow(most);
    char* at = put(text_.data() + written_, "    ");
    for (const ir::Assembly::Piece& piece : pieces) {
        at = put(at, piece.text);
        if (piece.operand) at = put(at, operands[*piece.operand]);
        origins_.insert(origins_.end(), static_cast<std::size_t>(std::ranges::count(piece.text, '\n')),
                        origin_);
    }
    end_line(at, origin_);
}

Listing Writer::take() { return {{text_.data(), std::exchange(written_, 0)}, std::exchange(origins_, {})}; }

[[gnu::noinline]] void Writer::grow(std::size_t count) {
    constexpr std::size_t least = 32'768, typical_line = 32;
    text_.reserve(std::max(2 * (written_ + count), least), written_);
    origins_.reserve(text_.capacity() / typical_line);
}

char* Writer::put(char* at, Operand operand) {
    if (!operand.is_constant) return put_number(put_short(at, class_of(operand.type).prefix), operand.value);
    if (!ir::is_float(operand.type)) return put_number(at, operand.value);
    // Decimal would be read as f64 and rounded a second time.
    at = operand.type == ir::Type::f32 ? put(at, "0f") : put(at, "0d");
    for (int shift = ir::bits_in(operand.type) - 4; shift >= 0; shift -= 4)
        *at++ = "0123456789ABCDEF"[operand.value >> shift & 15];
    return at;
}

char* Writer::put(char* at, Address address) {
    at = put(put(at, "["), address.base);
    if (address.offset != 0) at = put_number(put(at, "+"), address.offset);
    return put(at, "]");
}

char* Writer::put(char* at, Lanes lanes) {
    return lanes.operands.size() == 1 ? put(at, lanes.operands[0]) : put(at, List{lanes.operands});
}

char* Writer::put(char* at, TensorAddress address) {
    at = put(put(put(at, "["), address.map), ", ");
    return put(put(at, address.indices), "]");
}

char* Writer::put(char* at, List list) {
    at = put(at, "{");
    for (const Operand& lane : list.operands)
        at = put(&lane == list.operands.data() ? at : put(at, ", "), lane);
    return put(at, "}");
}

std::string_view typed_suffix(ir::Type type, bool is_unsigned) {
    return is_unsigned ? class_of(type).as_unsigned : class_of(type).as_signed;
}

std::string_view bits_suffix(ir::Type type) { return class_of(type).bits; }

std::string_view memory_suffix(ScalarType type) { return scalar_info(type).ptx; }

} // namespace dslc::emit
