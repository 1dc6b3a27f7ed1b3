// The PTX ISA leaves the rounding open; this is Hopper's. The products are exact. They and the addend are cut
// to 25 bits below the largest exponent among them, summed exactly, and the sum is cut to an f32.
#include "runtime/sim/instructions/product.hpp"

#include "dsl/support/format.hpp"
#include "runtime/sim/instructions/lanewise.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace dslc::sim {
namespace {
namespace products {

constexpr s32 kept_bits = 25;
constexpr s32 least_exponent = -133;
constexpr s16 exponent_of_zero = -1000;

f64 power_of_two(s32 exponent) { return std::bit_cast<f64>(static_cast<u64>(exponent + 1023) << 52); }

struct Number {
    f64 value = 0;
    s16 exponent = exponent_of_zero;
};

Number number_of(u32 bits, u32 exponent_bits, u32 fraction_bits) {
    const u32 fraction = bits & lanes_below(fraction_bits),
              field = bits >> fraction_bits & lanes_below(exponent_bits);
    const f64 sign = has(bits, exponent_bits + fraction_bits) ? -1 : 1;
    if (field == lanes_below(exponent_bits)) return {fraction == 0 ? sign * HUGE_VAL : std::nan("")};
    if (field == 0 && fraction == 0) return {};
    const s32 exponent =
        static_cast<s32>(std::max(field, 1U)) - static_cast<s32>(lanes_below(exponent_bits - 1));
    const u32 significand = field == 0 ? fraction : fraction | only(fraction_bits);
    return {sign * significand * power_of_two(exponent - static_cast<s32>(fraction_bits)),
            static_cast<s16>(exponent)};
}

u32 cut_to_single(f64 value) {
    const auto nearest = static_cast<f32>(value);
    const bool has_grown = std::abs(nearest) > std::abs(value) && std::abs(value) < power_of_two(128);
    return static_cast<u32>(to_bits(nearest)) - (has_grown ? 1 : 0);
}

Element take_element(Decoder& decoder) {
    constexpr std::array<std::string_view, 5> names{"f16", "bf16", "tf32", "s8", "u8"};
    const auto* found = std::ranges::find(names, decoder.take_next());
    if (found == names.end()) decoder.reject();
    return static_cast<Element>(found - names.begin());
}

// Four neighbouring lanes hold 16 bytes of one line between them.
constexpr u32 lanes_per_line = 4;

void copy_word(const Warp& warp, Register source, Lane lane, Line& line, u32 half) {
    const auto word = static_cast<u32>(warp.read(source)[lane]);
    std::memcpy(&line[half * sizeof(Line) / 2 + lane % lanes_per_line * sizeof word], &word, sizeof word);
}

} // namespace products
} // namespace

ptx::Type Product::accumulator_type() const {
    return is_integral() ? ptx_type_of<u32>() : ptx_type_of<f32>();
}

ProductForm take_product(Decoder& decoder, u32 rows) {
    constexpr u32 most_columns = 256;
    Product product;
    product.saturates = decoder.take("satfinite");
    const std::string_view shape = decoder.take_next(), accumulator = decoder.take_next();
    product.a = products::take_element(decoder);
    product.b = products::take_element(decoder);
    const bool types_agree = product.is_integral() ? accumulator == "s32" && product.b >= Element::signed_byte
                                                   : accumulator == "f32" && product.b == product.a;
    for (product.columns = 8; types_agree && product.columns <= most_columns; product.columns += 8)
        for (const u32 line_bytes : {16, 32})
            if (shape == formatted("m{}n{}k{}", rows, product.columns, line_bytes / size_of(product.a)))
                return {product, line_bytes};
    decoder.reject();
}

std::array<Line, rows_per_warp> rows_in_registers(const Warp& warp, std::span<const Register> fragment) {
    std::array<Line, rows_per_warp> rows{};
    for (u32 at = 0; at < fragment.size(); ++at)
        for (Lane lane = 0; lane < warp_size; ++lane)
            products::copy_word(warp, fragment[at], lane, rows[at % 2 * 8 + lane / products::lanes_per_line],
                                at / 2);
    return rows;
}

std::array<Line, 8> columns_in_registers(const Warp& warp, std::span<const Register> fragment) {
    std::array<Line, 8> columns{};
    for (u32 at = 0; at < fragment.size(); ++at)
        for (Lane lane = 0; lane < warp_size; ++lane)
            products::copy_word(warp, fragment[at], lane, columns[lane / products::lanes_per_line], at);
    return columns;
}

Multiplier::Multiplier(Product product, std::span<const Line> columns) : product_(product) {
    columns_.reserve(columns.size());
    for (const Line& column : columns) columns_.push_back(factor_of(column, product.b, product.is_negated));
}

Multiplier::Factor Multiplier::factor_of(const Line& line, Element element, bool is_negated) {
    Factor factor;
    factor.exponents.fill(products::exponent_of_zero);
    for (std::size_t at = 0; at < line.size() / size_of(element); ++at) {
        u32 bits = 0;
        std::memcpy(&bits, &line[at * size_of(element)], size_of(element));
        if (element >= Element::signed_byte) {
            factor.integers[at] =
                static_cast<s16>(element == Element::signed_byte && has(bits, 7) ? bits - 256 : bits);
            continue;
        }
        const products::Number number = element == Element::half     ? products::number_of(bits, 5, 10)
                                        : element == Element::bfloat ? products::number_of(bits, 8, 7)
                                                                     : products::number_of(bits >> 13, 8, 10);
        factor.values[at] = is_negated ? -number.value : number.value;
        factor.exponents[at] = number.exponent;
        factor.is_finite &= std::isfinite(number.value);
    }
    return factor;
}

u32 Multiplier::float_sum(const Factor& row, const Factor& column, u32 addend) {
    const products::Number start = products::number_of(addend, 8, 23);
    if (!row.is_finite || !column.is_finite || !std::isfinite(start.value)) {
        f64 sum = start.value;
        for (std::size_t at = 0; at < row.values.size(); ++at) sum += row.values[at] * column.values[at];
        return products::cut_to_single(sum);
    }
    s16 largest = start.exponent;
    for (std::size_t at = 0; at < row.values.size(); ++at)
        largest = std::max(largest, static_cast<s16>(row.exponents[at] + column.exponents[at]));
    const s32 unit = std::max<s32>(largest, products::least_exponent) - products::kept_bits;
    const f64 scale = products::power_of_two(-unit);
    s64 sum = static_cast<s32>(start.value * scale);
    for (std::size_t at = 0; at < row.values.size(); ++at)
        sum += static_cast<s32>(row.values[at] * column.values[at] * scale);
    return products::cut_to_single(static_cast<f64>(sum) * products::power_of_two(unit));
}

u32 Multiplier::integer_sum(const Factor& row, const Factor& column, u32 addend) const {
    using Limits = std::numeric_limits<s32>;
    s32 dot = 0;
    for (std::size_t at = 0; at < row.integers.size(); ++at) dot += row.integers[at] * column.integers[at];
    const s64 sum = s64{dot} + static_cast<s32>(addend);
    return static_cast<u32>(product_.saturates ? std::clamp<s64>(sum, Limits::min(), Limits::max()) : sum);
}

void Multiplier::run(Warp& warp, std::span<const Line> rows, std::span<const Register> addend,
                     std::span<const Register> result) const {
    std::array<Factor, rows_per_warp> factors;
    for (u32 row = 0; row < rows_per_warp; ++row) factors[row] = factor_of(rows[row], product_.a, false);

    // Each four registers hold 8 columns: two neighbouring ones for a lane, in two rows that are 8 apart.
    // All four are read before any is written, since the two lists may share registers in any order.
    for (u32 first = 0; first < result.size(); first += 4) {
        for (Lane lane = 0; lane < warp_size; ++lane) {
            std::array<u32, 4> sums{};
            for (u32 at = 0; at < sums.size(); ++at) {
                const Factor& row = factors[at / 2 * 8 + lane / products::lanes_per_line];
                const Factor& column = columns_[first * 2 + lane % products::lanes_per_line * 2 + at % 2];
                const auto start = addend.empty() ? 0 : static_cast<u32>(warp.read(addend[first + at])[lane]);
                sums[at] =
                    product_.is_integral() ? integer_sum(row, column, start) : float_sum(row, column, start);
            }
            for (u32 at = 0; at < sums.size(); ++at) warp.write(result[first + at])[lane] = sums[at];
        }
    }
}

} // namespace dslc::sim
