#include "problems.hpp"

#include "support/format.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <stdexcept>

namespace dslc::bench {
namespace {

constexpr double wholly_wrong = std::numeric_limits<double>::infinity();

/// Uniform from -1 to 1. Both signs keep a sum small, so that a lost term shows in it.
Floats random_floats(const Shape& shape, std::uint32_t seed) {
    std::mt19937 engine(seed);
    Floats array{shape, std::vector<float>(shape.count())};
    for (float& value : array.values)
        value = static_cast<float>(static_cast<std::int32_t>(engine())) * 0x1p-31F;
    return array;
}

/// NaNs, which show any element that a kernel fails to write.
Floats poisoned_floats(const Shape& shape) {
    return {shape, std::vector<float>(shape.count(), std::numeric_limits<float>::quiet_NaN())};
}

double relative_error(float result, double expected, double scale) {
    if (result == expected) return 0;
    return std::isnan(result) ? wholly_wrong : std::abs(result - expected) / scale;
}

double saxpy_error(const Problem& problem, std::span<const float> result) {
    const double a = std::get<float>(problem.arguments[0]);
    const std::vector<float>& x = problem.array(1).values;
    const std::vector<float>& y = problem.array(2).values;
    double worst = 0;
    for (std::size_t i = 0; i < result.size(); ++i)
        worst =
            std::max(worst, relative_error(result[i], a * x[i] + y[i], std::abs(a * x[i]) + std::abs(y[i])));
    return worst;
}

double transpose_error(const Problem& problem, std::span<const float> result) {
    constexpr std::size_t band = 16; // Rows of the input that are walked together, for the cache's sake.
    const Floats& a = problem.array(0);
    const auto rows = static_cast<std::size_t>(a.shape[0]);
    const auto cols = static_cast<std::size_t>(a.shape[1]);
    for (std::size_t top = 0; top < rows; top += band)
        for (std::size_t col = 0; col < cols; ++col)
            for (std::size_t row = top; row < std::min(top + band, rows); ++row)
                if (result[col * rows + row] != a.values[row * cols + col]) return wholly_wrong;
    return 0;
}

/// A sum whose terms have random signs is about as large as their Euclidean norm.
class ReferenceSum {
public:
    void add(double term) {
        sum_ += term;
        squares_ += term * term;
    }
    double error_of(float result) const { return relative_error(result, sum_, std::sqrt(squares_)); }

private:
    double sum_ = 0;
    double squares_ = 0;
};

double reduce_error(const Problem& problem, std::span<const float> result) {
    ReferenceSum sum;
    for (const float value : problem.array(0).values) sum.add(value);
    return sum.error_of(result[0]);
}

double product_error_at(const Floats& a, const Floats& b, std::span<const float> c, std::size_t index) {
    const auto k = static_cast<std::size_t>(b.shape[0]);
    const auto n = static_cast<std::size_t>(b.shape[1]);
    ReferenceSum sum;
    for (std::size_t p = 0; p < k; ++p)
        sum.add(double{a.values[index / n * k + p]} * b.values[p * n + index % n]);
    return sum.error_of(c[index]);
}

/// Every element must be written. The first, the last and a random sample are compared.
double sgemm_error(const Problem& problem, std::span<const float> result) {
    constexpr int samples = 8192;
    if (std::ranges::any_of(result, [](float value) { return std::isnan(value); })) return wholly_wrong;
    const auto error_at = [&](std::size_t index) {
        return product_error_at(problem.array(0), problem.array(1), result, index);
    };
    double worst = std::max(error_at(0), error_at(result.size() - 1));
    std::mt19937 engine(3);
    for (int sample = 0; sample < samples; ++sample)
        worst = std::max(worst, error_at(engine() % result.size()));
    return worst;
}

/// A braced list would copy the arrays, which are gigabytes.
template <class... Values>
std::vector<ProblemArgument> argument_list(Values... values) {
    std::vector<ProblemArgument> arguments;
    (arguments.emplace_back(std::move(values)), ...);
    return arguments;
}

Problem saxpy_problem(std::int32_t n) {
    return {.size = with_commas(n),
            .arguments = argument_list(1.7F, random_floats(n, 1), random_floats(n, 2), n),
            .output = 2,
            .work = 3e-9 * sizeof(float) * n,
            .error_of = saxpy_error,
            .tolerance = 0x1p-23};
}

Problem transpose_problem(std::int32_t rows, std::int32_t cols) {
    return {.size = formatted("{} x {}", rows, cols),
            .arguments =
                argument_list(random_floats({rows, cols}, 1), poisoned_floats({cols, rows}), rows, cols),
            .output = 1,
            .work = 2e-9 * sizeof(float) * rows * cols,
            .error_of = transpose_error,
            .tolerance = 0};
}

Problem reduce_problem(std::int32_t n) {
    constexpr std::int32_t threads = 256;
    return {.size = with_commas(n),
            .arguments = argument_list(random_floats(n, 1), Floats{1, {0}}, threads, n),
            .output = 1,
            .work = 1e-9 * sizeof(float) * n,
            .error_of = reduce_error,
            .tolerance = 2e-4};
}

Problem sgemm_problem(std::int32_t m, std::int32_t n, std::int32_t k) {
    return {.size = formatted("{} x {} x {}", m, n, k),
            .arguments = argument_list(random_floats({m, k}, 1), random_floats({k, n}, 2),
                                       poisoned_floats({m, n}), m, n, k),
            .output = 2,
            .work = 2e-12 * m * n * k,
            .rate_unit = "TFLOP/s",
            .error_of = sgemm_error,
            .tolerance = 1e-4};
}

} // namespace

Problem make_problem(std::string_view kernel, bool is_small) {
    if (kernel == "saxpy") return saxpy_problem(is_small ? 10'007 : 1 << 28);
    if (kernel == "transpose") return is_small ? transpose_problem(101, 75) : transpose_problem(16384, 16384);
    if (kernel == "reduce") return reduce_problem(is_small ? 10'007 : 1 << 28);
    if (kernel.starts_with("sgemm"))
        return is_small ? sgemm_problem(131, 150, 21) : sgemm_problem(4096, 4096, 4096);
    throw std::invalid_argument(formatted("there is no problem for '{}'", kernel));
}

} // namespace dslc::bench
