// Logic, shifts and bit fields.
#include "runtime/sim/instructions/lanewise.hpp"

#include <algorithm>

namespace dslc::sim {
namespace {
namespace bitwise {

// Logic on 64 bits serves every narrower type and predicates, whose readers ignore the upper bits.
u64 both(u64 a, u64 b) { return a & b; }
u64 either(u64 a, u64 b) { return a | b; }
u64 differ(u64 a, u64 b) { return a ^ b; }
u64 invert(u64 a) { return ~a; }

/// Bit `4a + 2b + c` of `truth` is the result for the input bits a, b and c.
u32 look_up(u32 a, u32 b, u32 c, u32 truth) {
    u32 result = 0;
    for (const u32 row : Each(truth & 0xff))
        result |= (has(row, 2) ? a : ~a) & (has(row, 1) ? b : ~b) & (has(row, 0) ? c : ~c);
    return result;
}

// A count past the width is clamped to it.
template <class T>
T shift_left(T value, u32 count) {
    return count >= width_of<T> ? T{0} : static_cast<T>(to_bits(value) << count);
}

template <class T>
T shift_right(T value, u32 count) {
    if (std::is_unsigned_v<T> && count >= width_of<T>) return 0;
    return static_cast<T>(value >> std::min(count, width_of<T> - 1));
}

template <bool is_left, bool clamps>
u32 funnel(u32 low, u32 high, u32 count) {
    const u64 pair = u64{high} << 32 | low;
    count = clamps ? std::min(count, 32U) : count % 32;
    return static_cast<u32>(is_left ? pair << count >> 32 : pair >> count);
}

// clang-format off
template <class T> T is_zero(T value) { return value == 0 ? 1 : 0; }
template <class T> u32 count_ones(T value) { return static_cast<u32>(std::popcount(value)); }
template <class T> u32 leading_zeros(T value) { return static_cast<u32>(std::countl_zero(value)); }
// clang-format on

template <class T>
T reverse(T value) {
    T result = 0;
    for (u32 bit = 0; bit < width_of<T>; ++bit) result = result << 1 | (value >> bit & 1);
    return result;
}

/// The highest bit that differs from the sign, or the left shift that would bring it to the top.
template <class T, bool as_shift>
u32 find_highest(T value) {
    const auto bits = static_cast<std::make_unsigned_t<T>>(std::cmp_less(value, 0) ? ~value : value);
    if (bits == 0) return 0xffffffff;
    return as_shift ? leading_zeros(bits) : width_of<T> - 1 - leading_zeros(bits);
}

template <class T>
T extract(T value, u8 position, u8 length) {
    if (length == 0) return 0;
    const u32 unused = width_of<T> - std::min<u32>(length, width_of<T>);
    return shift_right(shift_left(shift_right(value, position), unused), unused);
}

template <class T>
T insert(T field, T value, u8 position, u8 length) {
    const T mask = shift_left<T>(shift_left<T>(1, length) - 1, position);
    return (value & ~mask) | (shift_left(field, position) & mask);
}

u32 permute(u32 low, u32 high, u32 selectors) {
    const u64 pair = u64{high} << 32 | low;
    u32 result = 0;
    for (u32 at = 0; at < 4; ++at, selectors >>= 4) {
        const auto byte = static_cast<s8>(pair >> 8 * (selectors & 7));
        const bool spreads_sign = has(selectors, 3);
        result |= u32{static_cast<u8>(spreads_sign ? byte >> 7 : byte)} << 8 * at;
    }
    return result;
}

template <class T>
void add_rows(InstructionTable& table) {
    using Signed = std::make_signed_t<T>;
    const std::string bits = bits_name_of<T>();
    table.add("cnot", bits, row_of<is_zero<T>>);
    table.add("shl", bits, common_row<shift_left<T>, sizeof(T) >= 4>());
    table.add("shr", bits, common_row<shift_right<T>, sizeof(T) >= 4>());
    table.add("shr", name_of<T>(), common_row<shift_right<T>, sizeof(T) >= 4>());
    table.add("shr", name_of<Signed>(), common_row<shift_right<Signed>, sizeof(T) >= 4>());
    if constexpr (sizeof(T) >= 4) {
        table.add("popc", bits, row_of<count_ones<T>>);
        table.add("clz", bits, row_of<leading_zeros<T>>);
        table.add("brev", bits, row_of<reverse<T>>);
        table.add("bfi", bits, row_of<insert<T>>);
        table.add("bfe", name_of<T>(), row_of<extract<T>>);
        table.add("bfe", name_of<Signed>(), row_of<extract<Signed>>);
        table.add("bfind", name_of<T>(), row_of<find_highest<T, false>>);
        table.add("bfind", name_of<Signed>(), row_of<find_highest<Signed, false>>);
        table.add("bfind.shiftamt", name_of<T>(), row_of<find_highest<T, true>>);
        table.add("bfind.shiftamt", name_of<Signed>(), row_of<find_highest<Signed, true>>);
    }
}

} // namespace bitwise
} // namespace

void add_bit_rows(InstructionTable& table) {
    for (const std::string_view type : {"pred", "b16", "b32", "b64"}) {
        table.add("and", type, common_row<bitwise::both>());
        table.add("or", type, common_row<bitwise::either>());
        table.add("xor", type, common_row<bitwise::differ>());
        table.add("not", type, common_row<bitwise::invert>());
    }
    bitwise::add_rows<u16>(table);
    bitwise::add_rows<u32>(table);
    bitwise::add_rows<u64>(table);
    table.add("lop3", "b32", row_of<bitwise::look_up>);
    table.add("prmt", "b32", row_of<bitwise::permute>);
    table.add("shf.l.clamp", "b32", row_of<bitwise::funnel<true, true>>);
    table.add("shf.l.wrap", "b32", row_of<bitwise::funnel<true, false>>);
    table.add("shf.r.clamp", "b32", row_of<bitwise::funnel<false, true>>);
    table.add("shf.r.wrap", "b32", row_of<bitwise::funnel<false, false>>);
}

} // namespace dslc::sim
