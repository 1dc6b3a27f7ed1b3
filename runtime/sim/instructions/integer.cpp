// Integer arithmetic. It is done on unsigned or wider numbers, so that no input is undefined on the host.
#include "runtime/sim/instructions/lanewise.hpp"

#include <algorithm>
#include <limits>

namespace dslc::sim {
namespace {
namespace integer {

__extension__ using s128 = __int128;
__extension__ using u128 = unsigned __int128;

template <class T, class Signed, class Unsigned>
using SignedLike = std::conditional_t<std::is_signed_v<T>, Signed, Unsigned>;

/// The type of twice T's width.
template <class T>
using Wide = std::conditional_t<
    sizeof(T) == 2, SignedLike<T, s32, u32>,
    std::conditional_t<sizeof(T) == 4, SignedLike<T, s64, u64>, SignedLike<T, s128, u128>>>;

// clang-format off
template <class T> T add(T a, T b) { return static_cast<T>(to_bits(a) + to_bits(b)); }
template <class T> T subtract(T a, T b) { return static_cast<T>(to_bits(a) - to_bits(b)); }
template <class T> T negate(T a) { return subtract<T>(0, a); }
template <class T> T absolute(T a) { return a < 0 ? negate(a) : a; }
template <class T> T minimum(T a, T b) { return std::min(a, b); }
template <class T> T maximum(T a, T b) { return std::max(a, b); }
template <class T> T low(T a, T b) { return static_cast<T>(to_bits(a) * to_bits(b)); }
template <class T> Wide<T> wide(T a, T b) { return Wide<T>{a} * Wide<T>{b}; }
template <class T> T high(T a, T b) { return static_cast<T>(wide(a, b) >> width_of<T>); }
template <class T> T low_plus(T a, T b, T c) { return add(low(a, b), c); }
template <class T> T high_plus(T a, T b, T c) { return add(high(a, b), c); }
template <class T> Wide<T> wide_plus(T a, T b, Wide<T> c) { return add(wide(a, b), c); }
template <class T> T distance_plus(T a, T b, T c) { return add(subtract(std::max(a, b), std::min(a, b)), c); }
// clang-format on

template <class T>
bool is_minus_one(T value) {
    return std::is_signed_v<T> && value == static_cast<T>(-1);
}

// PTX leaves the result of a division by zero unspecified.
template <class T>
T divide(T a, T b) {
    return b == 0 ? static_cast<T>(-1) : is_minus_one(b) ? negate(a) : static_cast<T>(a / b);
}

template <class T>
T remainder(T a, T b) {
    return b == 0 ? static_cast<T>(-1) : is_minus_one(b) ? T{0} : static_cast<T>(a % b);
}

s32 clamped(s64 value) {
    using Limits = std::numeric_limits<s32>;
    return static_cast<s32>(std::clamp<s64>(value, Limits::min(), Limits::max()));
}

s32 add_saturating(s32 a, s32 b) { return clamped(s64{a} + b); }
s32 subtract_saturating(s32 a, s32 b) { return clamped(s64{a} - b); }

template <class A, class B>
u32 dot_product(u32 a, u32 b, u32 sum) {
    for (u32 shift = 0; shift < 32; shift += 8)
        sum += static_cast<u32>(static_cast<A>(a >> shift) * static_cast<B>(b >> shift));
    return sum;
}

template <class T>
void add_rows(InstructionTable& table) {
    // What does not depend on the sign shares one handler.
    using Bits = std::make_unsigned_t<T>;
    const std::string type = name_of<T>();
    table.add("add", type, common_row<add<Bits>, sizeof(T) >= 4>());
    table.add("sub", type, common_row<subtract<Bits>, sizeof(T) >= 4>());
    table.add("mul.lo", type, common_row<low<Bits>, sizeof(T) >= 4>());
    table.add("mad.lo", type, common_row<low_plus<Bits>, sizeof(T) >= 4>());
    table.add("mul.hi", type, common_row<high<T>, sizeof(T) == 4>());
    table.add("mad.hi", type, row_of<high_plus<T>>);
    table.add("sad", type, row_of<distance_plus<T>>);
    table.add("div", type, row_of<divide<T>>);
    table.add("rem", type, row_of<remainder<T>>);
    table.add("min", type, common_row<minimum<T>, sizeof(T) >= 4>());
    table.add("max", type, common_row<maximum<T>, sizeof(T) >= 4>());
    if constexpr (sizeof(T) < 8) {
        table.add("mul.wide", type, common_row<wide<T>, sizeof(T) == 4>());
        table.add("mad.wide", type, common_row<wide_plus<T>, sizeof(T) == 4>());
    }
    if constexpr (std::is_signed_v<T>) {
        table.add("neg", type, common_row<negate<T>, sizeof(T) == 4>());
        table.add("abs", type, row_of<absolute<T>>);
    }
}

} // namespace integer
} // namespace

void add_integer_rows(InstructionTable& table) {
    integer::add_rows<s16>(table);
    integer::add_rows<s32>(table);
    integer::add_rows<s64>(table);
    integer::add_rows<u16>(table);
    integer::add_rows<u32>(table);
    integer::add_rows<u64>(table);
    table.add("add.sat", "s32", row_of<integer::add_saturating>);
    table.add("sub.sat", "s32", row_of<integer::subtract_saturating>);
    table.add("dp4a", "u32.u32", row_of<integer::dot_product<u8, u8>>);
    table.add("dp4a", "u32.s32", row_of<integer::dot_product<u8, s8>>);
    table.add("dp4a", "s32.u32", row_of<integer::dot_product<s8, u8>>);
    table.add("dp4a", "s32.s32", row_of<integer::dot_product<s8, s8>>);
}

} // namespace dslc::sim
