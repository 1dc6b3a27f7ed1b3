#include "emit/writer.hpp"

#include "dsl/support/format.hpp"

#include <charconv>

namespace dslc::emit {
namespace {

struct RegisterClass {
    std::string_view prefix;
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
    origins.insert(origins.end(), static_cast<std::size_t>(std::ranges::count(lines, '\n')), 0);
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
                              register_classes[type].prefix, registers_[type] + 1);
    return text;
}

void Writer::move(Operand to, Operand from) {
    if (to != from) op(class_of(to.type).move, to, from);
}

void Writer::label(std::string_view name) {
    put(name);
    put(":\n");
    listing_.origins.push_back(0);
}

void Writer::directive(std::string_view text) {
    put("    ");
    put(text);
    put("\n");
    listing_.origins.push_back(0);
}

void Writer::verbatim(std::span<const ir::Assembly::Piece> pieces, std::span<const Operand> operands) {
    put("    ");
    for (const ir::Assembly::Piece& piece : pieces) {
        put(piece.text);
        if (piece.operand) put(operands[*piece.operand]);
        listing_.origins.insert(listing_.origins.end(),
                                static_cast<std::size_t>(std::ranges::count(piece.text, '\n')), origin_);
    }
    put("\n");
    listing_.origins.push_back(origin_);
}

Listing Writer::take() {
    listing_.text.resize(std::exchange(written_, 0));
    return std::move(listing_);
}

[[gnu::noinline]] void Writer::grow(std::size_t count) {
    listing_.text.resize(2 * (written_ + count) + 2048);
}

void Writer::put_number(std::int64_t number) {
    constexpr std::size_t longest = 20;
    char* const first = room_for(longest);
    written_ += static_cast<std::size_t>(std::to_chars(first, first + longest, number).ptr - first);
}

void Writer::put(Operand operand) {
    if (!operand.is_constant) put(class_of(operand.type).prefix);
    if (!operand.is_constant || !ir::is_float(operand.type)) return put_number(operand.value);
    // Decimal would be read as f64 and rounded a second time.
    put(operand.type == ir::Type::f32 ? "0f" : "0d");
    char* digit = room_for(16);
    for (int shift = ir::bits_in(operand.type) - 4; shift >= 0; shift -= 4, ++written_)
        *digit++ = "0123456789ABCDEF"[operand.value >> shift & 15];
}

void Writer::put(Address address) {
    put("[");
    put(address.base);
    if (address.offset != 0) {
        put("+");
        put_number(address.offset);
    }
    put("]");
}

void Writer::put(Lanes lanes) {
    if (lanes.operands.size() == 1) return put(lanes.operands[0]);
    put(List{lanes.operands});
}

void Writer::put(TensorAddress address) {
    put("[");
    put(address.map);
    put(", ");
    put(address.indices);
    put("]");
}

void Writer::put(List list) {
    std::string_view separator = "{";
    for (const Operand& lane : list.operands) {
        put(separator);
        put(lane);
        separator = ", ";
    }
    put("}");
}

std::string_view typed_suffix(ir::Type type, bool is_unsigned) {
    return is_unsigned ? class_of(type).as_unsigned : class_of(type).as_signed;
}

std::string_view bits_suffix(ir::Type type) { return class_of(type).bits; }

std::string_view memory_suffix(ScalarType type) {
    constexpr std::array<std::string_view, 13> suffixes{"u8",  "s8",  "s16", "s32", "s64", "u8", "u16",
                                                        "u32", "u64", "f32", "f64", "u16", "u16"};
    return suffixes.at(static_cast<std::size_t>(type));
}

} // namespace dslc::emit
