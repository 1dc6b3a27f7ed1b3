#include "types.hpp"

namespace dslc::differential {

using enum ScalarType;

Range Type::range() const {
    if (!is_integer()) return {0, 1};
    const Exact count = Exact{1} << bits();
    return is_signed() ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

Type Type::as_unsigned() const {
    return {bits() == 8 ? u8 : bits() == 16 ? u16 : bits() == 32 ? u32 : u64, lanes};
}

Type Type::promoted() const { return is_scalar() && !is_float() && bits() < 32 ? i32 : *this; }

Type Type::row() const {
    Type result = *this;
    result.extents.erase(result.extents.begin());
    return result;
}

Type Type::element() const {
    Type result = *this;
    result.extents.clear();
    return result;
}

Type Type::array_of(int extent) const {
    Type result = *this;
    result.extents.insert(result.extents.begin(), extent);
    return result;
}

int Type::size() const {
    return is_array() ? extents[0] * row().size() : record != nullptr ? record->size : lanes * bits() / 8;
}

int Type::alignment() const { return record != nullptr ? record->alignment : std::min(element().size(), 16); }

void Type::add_cells(std::size_t offset, std::vector<Cell>& cells) const {
    if (is_scalar()) {
        cells.push_back({offset, scalar});
    } else if (!is_array() && record != nullptr) {
        for (const Record::Member& member : record->members)
            member.type.add_cells(offset + member.offset, cells);
    } else {
        const Type part = is_array() ? row() : lane();
        for (int at = 0, end = size(), step = part.size(); at < end; at += step)
            part.add_cells(offset + at, cells);
    }
}

std::string Type::name() const {
    if (record != nullptr) return record->name;
    return std::string(to_string(scalar)) + (lanes > 1 ? "x" + std::to_string(lanes) : "");
}

std::string Type::brackets() const {
    return is_array() ? "[" + std::to_string(extents[0]) + "]" + row().brackets() : "";
}

Type common_type(const Type& a, const Type& b) {
    if (a.is_vector() || b.is_vector()) return a.is_vector() ? a : b;
    if (a == f64 || b == f64) return f64;
    if (a.is_float() || b.is_float()) return a == b ? a : f32;
    const Type x = a.promoted();
    const Type y = b.promoted();
    if (x.bits() != y.bits()) return x.bits() > y.bits() ? x : y;
    return x.is_signed() ? y : x;
}

Range wrapped(Range exact, const Type& type) {
    const Range all = type.range();
    const Exact low = ((exact.low - all.low) & all.span()) + all.low;
    return exact.span() <= all.high - low ? Range{low, low + exact.span()} : all;
}

} // namespace dslc::differential
