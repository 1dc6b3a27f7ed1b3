// setp and selp.
#include "runtime/sim/code/decoder.hpp"
#include "runtime/sim/instructions/half.hpp"
#include "runtime/sim/instructions/lanewise.hpp"

#include <cmath>

namespace dslc::sim {
namespace {
namespace comparison {

// clang-format off
template <class T> bool equal(T a, T b) { return a == b; }
template <class T> bool less(T a, T b) { return a < b; }
template <class T> bool at_most(T a, T b) { return a <= b; }
template <class T> bool greater(T a, T b) { return a > b; }
template <class T> bool at_least(T a, T b) { return a >= b; }
template <class T> bool less_or_greater(T a, T b) { return a < b || a > b; }
template <class T> bool unordered(T a, T b) { return std::isunordered(a, b); }
template <class T, bool (*test)(T, T)> bool opposite(T a, T b) { return !test(a, b); }
// clang-format on

u64 choose(u64 if_true, u64 if_false, bool condition) { return condition ? if_true : if_false; }

template <class T>
void add_rows(InstructionTable& table) {
    const std::string type = name_of<T>();
    table.add("setp.eq", type, common_row<equal<T>, sizeof(T) >= 4>());
    table.add("setp.ne", type, common_row<less_or_greater<T>, sizeof(T) >= 4>());
    table.add("setp.lt", type, common_row<less<T>, sizeof(T) >= 4>());
    table.add("setp.le", type, common_row<at_most<T>, sizeof(T) >= 4>());
    table.add("setp.gt", type, common_row<greater<T>, sizeof(T) >= 4>());
    table.add("setp.ge", type, common_row<at_least<T>, sizeof(T) >= 4>());
    if constexpr (std::is_unsigned_v<T>) {
        table.add("setp.eq", bits_name_of<T>(), common_row<equal<T>, sizeof(T) >= 4>());
        table.add("setp.ne", bits_name_of<T>(), common_row<less_or_greater<T>, sizeof(T) >= 4>());
        table.add("setp.lo", type, common_row<less<T>, sizeof(T) >= 4>());
        table.add("setp.ls", type, common_row<at_most<T>, sizeof(T) >= 4>());
        table.add("setp.hi", type, common_row<greater<T>, sizeof(T) >= 4>());
        table.add("setp.hs", type, common_row<at_least<T>, sizeof(T) >= 4>());
    }
    if constexpr (std::floating_point<T>) {
        table.add("setp.equ", type, row_of<opposite<T, less_or_greater<T>>>);
        table.add("setp.neu", type, row_of<opposite<T, equal<T>>>);
        table.add("setp.ltu", type, row_of<opposite<T, at_least<T>>>);
        table.add("setp.leu", type, row_of<opposite<T, greater<T>>>);
        table.add("setp.gtu", type, row_of<opposite<T, at_most<T>>>);
        table.add("setp.geu", type, row_of<opposite<T, less<T>>>);
        table.add("setp.nan", type, row_of<unordered<T>>);
        table.add("setp.num", type, row_of<opposite<T, unordered<T>>>);
    }
}

/// `setp.lt.and.s32 p|q, a, b, c` gives p = (a < b) and c, and q = !(a < b) and c.
void decode_setp(Decoder& decoder) {
    if (names_half_type(decoder)) return decode_half_operation(decoder);
    const std::string_view logic = decoder.take_one_of({"and", "or", "xor"});
    const auto results = Decoder::elements_of(decoder.operand(0));
    if (logic.empty() && results.size() == 1) return decode_lanewise(decoder);

    decoder.expect_operands(logic.empty() ? 3 : 4);
    const LanewiseRow* row = instruction_table().find_lanewise("setp" + decoder.take_rest());
    if (row == nullptr || results.size() > 2) decoder.reject();
    const Register other = decoder.scratch(); // A copy, since p may be c.
    decoder.emit_row("copy.b64",
                     {other, logic.empty() ? decoder.constant(1) : decoder.source(3, predicate_type)});

    const Register test = decoder.scratch();
    decoder.compute(row->run, {test, decoder.source(1, row->types[1]), decoder.source(2, row->types[2])});
    const std::string combine = std::string(logic.empty() ? "and" : logic) + ".pred";
    for (const ptx::Operand& result : results) {
        decoder.emit_row(combine, {decoder.destination(result), test, other});
        decoder.emit_row("not.pred", {test, test});
    }
}

void decode_selp(Decoder& decoder) {
    const ptx::Type type = decoder.take_type();
    decoder.expect_operands(4);
    decoder.compute(common_row<choose>().run, {decoder.destination(0), decoder.source(1, type),
                                               decoder.source(2, type), decoder.source(3, predicate_type)});
}

} // namespace comparison
} // namespace

void add_comparison_rows(InstructionTable& table) {
    comparison::add_rows<s16>(table);
    comparison::add_rows<s32>(table);
    comparison::add_rows<s64>(table);
    comparison::add_rows<u16>(table);
    comparison::add_rows<u32>(table);
    comparison::add_rows<u64>(table);
    comparison::add_rows<f32>(table);
    comparison::add_rows<f64>(table);
    table.add("setp", comparison::decode_setp);
    table.add("selp", comparison::decode_selp);
}

} // namespace dslc::sim
