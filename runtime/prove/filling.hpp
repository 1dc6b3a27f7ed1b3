// Recipes for data. One fits an array of any size, so it outlives the shrinking of a launch.
#pragma once

#include "dsl/prove/prove.hpp"
#include "dsl/support/leaves.hpp"

#include <span>

namespace dslc::search {

/// It goes by scalars, through vectors and structs. A number is clamped to an integer's range and rounded to
/// a float. Pointers stay null.
struct Filling {
    enum class Pattern : std::uint8_t {
        constant,   ///< `low` everywhere.
        iota,       ///< As on the command line, where integers wrap.
        descending, ///< The same from the far end.
        ramp,       ///< Evenly from `low` up to `high`.
        scattered,  ///< At random from `low` to `high`.
        two_valued, ///< `low` or `high`, at random.
        extremes,   ///< The ends of the type, NaN, and the numbers around 0.
    };

    Pattern pattern = Pattern::constant;
    long double low = 0; ///< This type holds every integer and float of the language.
    long double high = 0;
    std::uint64_t seed = 0;
    /// The scalars outside this range are zeros.
    std::uint64_t first = 0;
    std::uint64_t end = UINT64_MAX;
    /// What a witness asks for. These come on top of the pattern, where they fit.
    std::vector<prover::Witness::Datum> patches{};

    static Filling of(long double value) { return {.low = value}; }

    bool is_plain() const { return first == 0 && end == UINT64_MAX && patches.empty(); }
    bool is_constant() const { return pattern == Pattern::constant && is_plain(); }
    bool is_iota() const { return pattern == Pattern::iota && is_plain(); }
    bool is_zeros() const { return is_constant() && low == 0; }
};

/// `bytes` must hold zeros.
void fill(std::span<std::byte> bytes, const ValueType& element, const Filling& filling);

/// The scalars that `fill` has left there, in order.
std::vector<Scalar> scalars_in(std::span<const std::byte> bytes, const ValueType& element);

Scalar scalar_from(Int128 integer, ScalarType type);
long double number_in(const Scalar& value);
/// A text that `dslc run` reads back as the same value.
std::string text_of(const Scalar& value);

} // namespace dslc::search
