// The map of shared memory as text, for `dslc layout` and the `shared-limit` error.
#include "dsl/contract/barriers.hpp"
#include "dsl/support/format.hpp"
#include "dsl/support/printable.hpp"
#include "dsl/support/scalar.hpp"
#include "dsl/support/utf8.hpp"

#include <dslc/shared_map.hpp>

#include <algorithm>
#include <array>

namespace dslc {
namespace {

constexpr std::size_t map_columns = 8;
constexpr std::size_t first_number_column = 5;
using MapRow = std::array<std::string, map_columns>;

/// The letter that stands for an array in the bar.
char key_of(std::size_t array) { return static_cast<char>('A' + array % 26); }

std::string number_or_unknown(const std::optional<std::uint64_t>& number) {
    return number ? with_commas(*number) : "?";
}

MapRow row_of(const SharedMap::Array& array, char key) {
    constexpr std::array storage_names{"static", "static*", "dynamic"};
    return {std::string(1, key),
            array.name,
            array.type,
            array.shape.empty() ? "-" : array.shape,
            storage_names.at(static_cast<std::size_t>(array.storage)),
            number_or_unknown(array.padding),
            number_or_unknown(array.offset),
            number_or_unknown(array.bytes)};
}

std::string table_text(const SharedMap& map) {
    std::vector<MapRow> rows{{"", "array", "type", "shape", "kind", "padding", "offset", "bytes"}};
    for (std::size_t at = 0; at < map.arrays.size(); ++at) rows.push_back(row_of(map.arrays[at], key_of(at)));

    std::array<std::size_t, map_columns> widths{};
    for (const MapRow& row : rows)
        for (std::size_t column = 0; column < map_columns; ++column)
            widths[column] = std::max(widths[column], count_characters(row[column]));

    std::string text;
    for (const MapRow& row : rows) {
        for (std::size_t column = 0; column < map_columns; ++column) {
            const std::string gap(widths[column] - count_characters(row[column]), ' ');
            text += "  " + (column < first_number_column ? row[column] + gap : gap + row[column]);
        }
        text += '\n';
    }
    if (std::ranges::count(map.arrays, SharedMap::Storage::moved, &SharedMap::Array::storage) > 0)
        text += "     * does not fit in the 48 KiB of static memory, so dslc places it in dynamic memory\n";
    return text;
}

/// "B | C D" for each union, and each swizzle.
std::string arrangement_text(const SharedMap& map) {
    std::string unions, swizzles;
    for (std::size_t at = 0; at < map.arrays.size(); ++at) {
        const SharedMap::Array& array = map.arrays[at];
        if (array.swizzle_mask != 0)
            swizzles += formatted(
                "     {} is swizzled to avoid bank conflicts: its byte i lies at i ^ (i >> {} & {:#x})\n",
                key_of(at), array.swizzle_shift, array.swizzle_mask);
        if (!array.why_in_order.empty())
            swizzles += formatted("     {} is not swizzled, since {}\n", key_of(at), array.why_in_order);
        if (array.union_number == 0) continue;
        const auto is_in_same = [&](std::size_t other) {
            return other < map.arrays.size() && map.arrays[other].union_number == array.union_number;
        };
        unions += !is_in_same(at - 1) ? "     the members of a union take turns with its bytes: "
                  : map.arrays[at - 1].union_member != array.union_member ? " | "
                                                                          : " ";
        unions += key_of(at);
        if (!is_in_same(at + 1)) unions += '\n';
    }
    return unions + swizzles;
}

/// The brackets span the limit; what does not fit spills past them. A union's later members show only where
/// they reach further.
std::string bar_text(const SharedMap& map) {
    constexpr std::size_t cells = 60;
    constexpr std::size_t most_spilled = 16;
    const std::uint64_t limit = std::max<std::uint64_t>(map.target.limits.shared_per_block, 1);

    std::string bar;
    Int128 end = 0;
    for (std::size_t at = 0; at < map.arrays.size(); ++at) {
        const SharedMap::Array& array = map.arrays[at];
        end = std::max(end, (array.offset ? Int128{*array.offset} : end) + array.bytes.value_or(0));
        const Int128 last_cell = std::min<Int128>((end * cells + limit - 1) / limit, cells + most_spilled);
        bar.resize(static_cast<std::size_t>(last_cell), key_of(at));
    }
    if (bar.size() < cells && !map.missing.empty()) bar += '?';
    bar.resize(std::max(bar.size(), cells), '.');
    return formatted("  [{}]{}\n", bar.substr(0, cells), bar.substr(cells));
}

std::string totals_text(const SharedMap& map) {
    const std::uint64_t total = map.total_bytes();
    const std::uint64_t limit = map.target.limits.shared_per_block;
    std::uint64_t padding = 0;
    for (const SharedMap::Array& array : map.arrays)
        padding += array.union_member <= 1 ? array.padding.value_or(0) : 0;

    return formatted(
        "  {}{} of {} bytes ({} {}): {} static + {} dynamic{}\n", map.missing.empty() ? "" : "at least ",
        with_commas(total), with_commas(limit), with_commas(map.fits() ? limit - total : total - limit),
        map.fits() ? "free" : "too many", with_commas(map.static_bytes), with_commas(map.dynamic_bytes),
        padding > 0 ? formatted(", with {} of padding", with_commas(padding)) : "");
}

std::string bound_text(const SharedMap& map) {
    using Bound = SharedMap::Occupancy::Bound;
    const Limits& limits = map.target.limits;
    switch (map.occupancy.limited_by) {
    case Bound::shared_memory:
        return formatted("shared memory ({} bytes an SM)", with_commas(limits.shared_per_sm));
    case Bound::threads:
        return formatted("threads ({} an SM)",
                         with_commas(static_cast<std::uint64_t>(limits.threads_per_sm)));
    case Bound::barriers:
        return formatted("named barriers ({} a block, {} an SM)", map.barriers,
                         contract::barriers_per_sm(map.target).value_or(0));
    case Bound::blocks: break;
    }
    return "its number of block slots";
}

std::string occupancy_text(const SharedMap& map) {
    const auto& [blocks, limited_by, threads] = map.occupancy;
    const std::string size = threads ? " of " + counted(static_cast<std::uint64_t>(*threads), "thread") : "";
    return formatted("  an SM holds {}{}{}, limited by {}\n  ({} may lower that)\n",
                     map.missing.empty() ? "" : "at most ",
                     counted(static_cast<std::uint64_t>(blocks), "block"), size, bound_text(map),
                     threads ? "registers" : "the block's size and registers");
}

} // namespace

std::string to_string(const SharedMap& map) {
    std::string text = formatted("kernel {} on {}", map.kernel, map.target.name());
    text += map.arrays.empty() ? " uses no shared memory\n"
                               : formatted("\n{}{}\n{}{}", table_text(map), arrangement_text(map),
                                           bar_text(map), totals_text(map));
    if (!map.missing.empty())
        text += formatted("  the sizes marked ? depend on: {}\n", joined(map.missing, ", "));
    if (map.fits()) text += occupancy_text(map);
    return printable(text, Newlines::kept);
}

} // namespace dslc
