// Random input for each benchmark kernel, and a check of its result against the host's, in double.
#pragma once

#include <dslc/shape.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace dslc::bench {

struct Floats {
    Shape shape;
    std::vector<float> values;
};

using ProblemArgument = std::variant<float, std::int32_t, Floats>;

struct Problem {
    std::string size;                       ///< For the table: "4096 x 4096 x 4096".
    std::vector<ProblemArgument> arguments; ///< All of them, in order. The kernel and its peer take the same.
    std::size_t output = 0;                 ///< Which of them the kernel writes.
    double work = 0;                        ///< In the rate's unit, times seconds.
    const char* rate_unit = "GB/s";

    /// The largest error of a result, relative to the size of the terms that make it. Infinite for a NaN.
    double (*error_of)(const Problem& problem, std::span<const float> result) = nullptr;
    double tolerance = 0;

    const Floats& array(std::size_t position) const { return std::get<Floats>(arguments[position]); }
};

/// A small problem has ragged sizes, and is quick on the simulator.
Problem make_problem(std::string_view kernel, bool is_small);

} // namespace dslc::bench
