// Makes a table row from a plain function of one lane's values: `row_of<add<s32>>`.
#pragma once

#include "runtime/sim/instructions/table.hpp"
#include "runtime/sim/machine/warp.hpp"
#include "runtime/sim/ptx/vectors.hpp"

#include <cmath>
#include <concepts>
#include <type_traits>
#include <utility>

namespace dslc::sim {

template <class T>
inline constexpr u32 width_of = 8 * sizeof(T);

template <class T>
constexpr T from_bits(u64 bits) {
    if constexpr (std::same_as<T, bool>)
        return (bits & 1) != 0;
    else if constexpr (std::same_as<T, f32>)
        return std::bit_cast<f32>(static_cast<u32>(bits));
    else if constexpr (std::same_as<T, f64>)
        return std::bit_cast<f64>(bits);
    else
        return static_cast<T>(bits);
}

/// Signed integers are extended by their sign. Every f32 NaN becomes the one that a GPU produces.
template <class T>
u64 to_bits(T value) {
    if constexpr (std::same_as<T, f32>)
        return std::isnan(value) ? 0x7fffffff : std::bit_cast<u32>(value);
    else if constexpr (std::same_as<T, f64>)
        return std::bit_cast<u64>(value);
    else
        return static_cast<u64>(value);
}

template <class T>
constexpr ptx::Type ptx_type_of() {
    using enum ptx::Type::Kind;
    return {std::same_as<T, bool> ? predicate : std::floating_point<T> ? floating : bits, sizeof(T)};
}

/// "s32", "f64".
template <class T>
std::string name_of() {
    const char letter = std::floating_point<T> ? 'f' : std::is_signed_v<T> ? 's' : 'u';
    return letter + std::to_string(width_of<T>);
}

/// "b32": the untyped bits of T's size.
template <class T>
std::string bits_name_of() {
    return 'b' + std::to_string(width_of<T>);
}

/// Calls `body` for each lane. A whole warp gets a counted loop, which is quicker.
template <class Body>
void for_lanes(Mask lanes, Body body) {
    if (lanes == all_lanes) {
#pragma GCC unroll 8
        for (Lane lane = 0; lane < warp_size; ++lane) body(lane);
    } else {
        for (const Lane lane : Each(lanes)) body(lane);
    }
}

template <auto function>
struct Lanewise;

template <class Result, class... Operands, Result (*function)(Operands...)>
struct Lanewise<function> {
    static constexpr std::array types{ptx_type_of<Result>(), ptx_type_of<Operands>()...};

    [[gnu::noinline]] static void run(Warp& warp, const Instruction& instruction, Mask lanes) {
        apply<false>(warp, instruction, lanes, std::index_sequence_for<Operands...>());
    }

    DSLC_WIDE static void run_wide(Warp& warp, const Instruction& instruction, Mask lanes) {
        if (lanes != all_lanes) return run(warp, instruction, lanes);
        apply<true>(warp, instruction, lanes, std::index_sequence_for<Operands...>());
    }

    template <bool is_whole, std::size_t... index>
    static void apply(Warp& warp, const Instruction& instruction, Mask lanes, std::index_sequence<index...>) {
        u64* result = warp.write(instruction.operands[0]);
        const std::array sources{warp.read(instruction.operands[index + 1])...};
        const auto compute = [&](Lane lane) {
            result[lane] = to_bits(function(from_bits<Operands>(sources[index][lane])...));
        };
        if constexpr (is_whole) {
            DSLC_LANES_APART
            for (Lane lane = 0; lane < warp_size; ++lane) compute(lane);
        } else {
            for (const Lane lane : Each(lanes)) compute(lane);
        }
    }
};

template <auto function>
inline constexpr LanewiseRow row_of{Lanewise<function>::run, Lanewise<function>::types};

/// The row of an instruction that kernels spend their time on. Its code for whole warps takes room, so the
/// many rare ones go without.
template <auto function, bool is_common = true>
LanewiseRow common_row() {
    if constexpr (is_common)
        if (has_wide_vectors()) return {Lanewise<function>::run_wide, Lanewise<function>::types};
    return row_of<function>;
}

} // namespace dslc::sim
