#include "problems.hpp"

#include <array>
#include <numeric>

namespace dslc::bench {
namespace {

using Bytes = std::span<const std::byte>;
using std::size_t;

template <class T>
double gigabytes(const Shape& shape) {
    return 1e-9 * sizeof(T) * static_cast<double>(shape.count());
}

/// For results that cost much to work out: all indices if they are few, else the ends and a random sample.
std::vector<size_t> sample_of(size_t count, size_t most) {
    std::vector<size_t> indices(std::min(count, most));
    std::iota(indices.begin(), indices.end(), 0);
    if (count <= most) return indices;
    for (size_t& index : indices) index = random_bits(9, index) % count;
    indices.insert(indices.end(), {0, count - 1});
    return indices;
}

/// An output starts as NaNs, so this finds an element that the kernel did not write.
bool has_nan(std::span<const float> values) {
    return std::ranges::any_of(values, [](float value) { return std::isnan(value); });
}

// ---- Element by element

double saxpy_error(const Problem& problem, Bytes bytes) {
    const double a = std::get<double>(problem.values.at("a"));
    const auto x = problem.input<float>("x");
    const auto y = problem.input<float>("y");
    const auto result = elements_of<float>(bytes);
    WorstError worst;
    for (size_t i = 0; i < x.size(); ++i)
        worst.add(result[i], a * x[i] + y[i], std::abs(a * x[i]) + std::abs(y[i]));
    return worst.value();
}

Problem saxpy(const Shape& size) {
    return {.values = {{"a", double{1.7F}}, {"n", size[0]}},
            .inputs = {{"x", random_array<float>(size, 1)}, {"y", random_array<float>(size, 2)}},
            .output = "y",
            .work = 3 * gigabytes<float>(size),
            .tolerance = 0x1p-23,
            .error_of = saxpy_error};
}

template <class T>
double transpose_error(const Problem& problem, Bytes bytes) {
    constexpr size_t band = 16; // Rows of the input that are walked together, for the cache's sake.
    const size_t rows = problem.extent("rows");
    const size_t cols = problem.extent("cols");
    const auto a = problem.input<T>("a");
    const auto result = elements_of<T>(bytes);
    for (size_t top = 0; top < rows; top += band)
        for (size_t col = 0; col < cols; ++col)
            for (size_t row = top; row < std::min(top + band, rows); ++row)
                if (result[col * rows + row] != a[row * cols + col]) return wholly_wrong;
    return 0;
}

template <class T>
Problem transpose(const Shape& size) {
    return {.values = {{"rows", size[0]}, {"cols", size[1]}},
            .inputs = {{"a", random_array<T>(size, 1)}},
            .output = "b",
            .work = 2 * gigabytes<T>(size),
            .error_of = transpose_error<T>};
}

/// The kernel's taps are the binomial coefficients of 8, over 256.
double blurred_pixel(std::span<const float> image, std::int64_t cols, std::int64_t row, std::int64_t col) {
    constexpr std::array taps{1, 8, 28, 56, 70, 56, 28, 8, 1};
    const auto nearest = [](std::int64_t centre, size_t tap, std::int64_t extent) {
        return std::clamp<std::int64_t>(centre + static_cast<std::int64_t>(tap) - 4, 0, extent - 1);
    };
    double sum = 0;
    for (size_t i = 0; i < taps.size(); ++i)
        for (size_t j = 0; j < taps.size(); ++j) {
            const std::int64_t at = nearest(row, i, std::ssize(image) / cols) * cols + nearest(col, j, cols);
            sum += taps[i] * taps[j] * double{image[static_cast<size_t>(at)]};
        }
    return sum / (256 * 256);
}

double convolution_error(const Problem& problem, Bytes bytes) {
    const auto cols = std::get<std::int64_t>(problem.values.at("cols"));
    const auto image = problem.input<float>("image");
    const auto result = elements_of<float>(bytes);
    if (has_nan(result)) return wholly_wrong;
    WorstError worst;
    for (const size_t index : sample_of(result.size(), 100'000)) {
        const auto at = static_cast<std::int64_t>(index);
        worst.add(result[index], blurred_pixel(image, cols, at / cols, at % cols), 1);
    }
    return worst.value();
}

Problem convolution(const Shape& size) {
    return {.values = {{"rows", size[0]}, {"cols", size[1]}},
            .inputs = {{"image", random_array<float>(size, 1)}},
            .output = "blurred",
            .work = 2 * gigabytes<float>(size),
            .tolerance = 1e-6,
            .error_of = convolution_error};
}

// ---- Over a whole array

template <class T>
double sum_error(const Problem& problem, Bytes bytes) {
    const auto x = problem.input<T>("x");
    const T result = elements_of<T>(bytes)[0];
    if constexpr (std::is_integral_v<T>) {
        return result == std::accumulate(x.begin(), x.end(), T{0}) ? 0 : wholly_wrong;
    } else {
        ReferenceSum sum;
        for (const T value : x) sum.add(value);
        WorstError worst;
        sum.judge(result, worst);
        return worst.value();
    }
}

template <class T>
Problem sum(const Shape& size) {
    return {.values = {{"n", size[0]}},
            .inputs = {{"x", random_array<T>(size, 1)}},
            .output = "total",
            .zeroed = {"total"},
            .work = gigabytes<T>(size),
            .tolerance = std::is_same_v<T, float> ? 2e-4 : 1e-12,
            .error_of = sum_error<T>};
}

Problem sum_in_blocks_of_256(const Shape& size) {
    Problem problem = sum<float>(size);
    problem.values["threads"] = std::int64_t{256};
    return problem;
}

template <class T>
double scan_error(const Problem& problem, Bytes bytes) {
    const auto x = problem.input<T>("x");
    const auto result = elements_of<T>(bytes);
    std::conditional_t<std::is_integral_v<T>, T, double> total = 0;
    WorstError worst;
    for (size_t i = 0; i < x.size(); ++i) {
        total += x[i];
        worst.add(result[i], total, std::is_integral_v<T> ? 1 : std::sqrt(static_cast<double>(i + 1)));
    }
    return worst.value();
}

template <class T>
Problem scan(const Shape& size) {
    return {.values = {{"n", size[0]}},
            .inputs = {{"x", random_array<T>(size, 1)}},
            .output = "y",
            .work = 2 * gigabytes<T>(size),
            .tolerance = 1e-5,
            .error_of = scan_error<T>};
}

double histogram_error(const Problem& problem, Bytes bytes) {
    std::array<std::uint32_t, 256> counts{};
    for (const std::uint8_t value : problem.input<std::uint8_t>("x")) ++counts[value];
    return std::ranges::equal(counts, elements_of<std::uint32_t>(bytes)) ? 0 : wholly_wrong;
}

Problem histogram(const Shape& size) {
    return {.values = {{"n", size[0]}},
            .inputs = {{"x", random_array<std::uint8_t>(size, 1)}},
            .output = "counts",
            .zeroed = {"counts"},
            .work = gigabytes<std::uint8_t>(size),
            .error_of = histogram_error};
}

// ---- Row by row

template <class T>
double softmax_error(const Problem& problem, Bytes bytes) {
    const size_t cols = problem.extent("cols");
    const auto x = problem.input<T>("x");
    const auto result = elements_of<T>(bytes);
    std::vector<double> powers(cols);
    WorstError worst;
    for (size_t start = 0; start < x.size(); start += cols) {
        for (size_t i = 0; i < cols; ++i) powers[i] = std::exp(double{x[start + i]});
        const double total = std::accumulate(powers.begin(), powers.end(), 0.0);
        for (size_t i = 0; i < cols; ++i) worst.add(result[start + i], powers[i] / total, powers[i] / total);
    }
    return worst.value();
}

template <class T>
Problem softmax(const Shape& size) {
    const auto past_float_range = [](T value) { return 100 + 5 * value; };
    return {.values = {{"rows", size[0]}, {"cols", size[1]}},
            .inputs = {{"x", random_array<T>(size, 1, past_float_range)}},
            .output = "y",
            .work = 2 * gigabytes<T>(size),
            .tolerance = 16 * std::numeric_limits<T>::epsilon() + 1e-13,
            .error_of = softmax_error<T>};
}

template <class T>
double layer_norm_error(const Problem& problem, Bytes bytes) {
    const size_t cols = problem.extent("cols");
    const double epsilon = std::get<double>(problem.values.at("epsilon"));
    const auto x = problem.input<T>("x");
    const auto gain = problem.input<T>("gain");
    const auto bias = problem.input<T>("bias");
    const auto result = elements_of<T>(bytes);
    WorstError worst;
    for (size_t start = 0; start < x.size(); start += cols) {
        const auto row = x.subspan(start, cols);
        const double mean = std::accumulate(row.begin(), row.end(), 0.0) / static_cast<double>(cols);
        double squares = 0;
        for (const double value : row) squares += (value - mean) * (value - mean);
        const double scale = 1 / std::sqrt(squares / static_cast<double>(cols) + epsilon);
        for (size_t i = 0; i < cols; ++i) {
            const double expected = (row[i] - mean) * scale * gain[i] + bias[i];
            worst.add(result[start + i], expected, std::max(1.0, std::abs(expected)));
        }
    }
    return worst.value();
}

template <class T>
Problem layer_norm(const Shape& size) {
    return {.values = {{"epsilon", 0x1p-10}, {"rows", size[0]}, {"cols", size[1]}},
            .inputs = {{"x", random_array<T>(size, 1)},
                       {"gain", random_array<T>(size[1], 2)},
                       {"bias", random_array<T>(size[1], 3)}},
            .output = "y",
            .work = 2 * gigabytes<T>(size),
            .tolerance = 2e-6 + (std::is_same_v<T, Bf16> ? 0x1p-8 : 0),
            .error_of = layer_norm_error<T>};
}

template <class T>
double sort_error(const Problem& problem, Bytes bytes) {
    const size_t n = problem.extent("n");
    const auto keys = problem.input<T>("keys");
    std::vector<T> row(n);
    for (size_t start = 0; start < keys.size(); start += n) {
        std::ranges::copy(keys.subspan(start, n), row.begin());
        std::ranges::sort(row);
        if (!std::ranges::equal(row, elements_of<T>(bytes).subspan(start, n))) return wholly_wrong;
    }
    return 0;
}

template <class T>
Problem sort(const Shape& size) {
    return {.values = {{"rows", size[0]}, {"n", size[1]}},
            .inputs = {{"keys", random_array<T>(size, 1)}},
            .output = "sorted",
            .work = 1e-9 * static_cast<double>(size.count()),
            .rate_unit = "Gkey/s",
            .error_of = sort_error<T>};
}

// ---- Sums of products

constexpr size_t floats_per_body = 4;

ReferenceSum acceleration_of(std::span<const float> bodies, size_t body, size_t axis, double softening) {
    ReferenceSum acceleration;
    for (size_t other = 0; other < bodies.size(); other += floats_per_body) {
        const auto to = [&](size_t i) {
            return double{bodies[other + i]} - bodies[body * floats_per_body + i];
        };
        const double square = softening * softening + to(0) * to(0) + to(1) * to(1) + to(2) * to(2);
        acceleration.add(to(axis) * bodies[other + 3] / (square * std::sqrt(square)));
    }
    return acceleration;
}

double nbody_error(const Problem& problem, Bytes bytes) {
    const double softening = std::get<double>(problem.values.at("softening"));
    const auto bodies = problem.input<float>("bodies");
    const auto result = elements_of<float>(bytes);
    if (has_nan(result)) return wholly_wrong;
    WorstError worst;
    for (const size_t body : sample_of(problem.extent("n"), 320))
        for (size_t axis = 0; axis < 3; ++axis)
            acceleration_of(bodies, body, axis, softening)
                .judge(result[body * floats_per_body + axis], worst);
    return worst.value();
}

Problem nbody(const Shape& size) {
    return {.values = {{"softening", 0.125}, {"n", size[0]}},
            .inputs = {{"bodies", random_array<float>({size[0], floats_per_body}, 1)}},
            .output = "accelerations",
            .work = 1e-9 * static_cast<double>(size[0] * size[0]),
            .rate_unit = "Gpair/s",
            .tolerance = 2e-4,
            .error_of = nbody_error};
}

double sgemm_error(const Problem& problem, Bytes bytes) {
    const size_t n = problem.extent("n");
    const size_t k = problem.extent("k");
    const auto a = problem.input<float>("a");
    const auto b = problem.input<float>("b");
    const auto result = elements_of<float>(bytes);
    if (has_nan(result)) return wholly_wrong;
    WorstError worst;
    for (const size_t index : sample_of(result.size(), 4096 * 8192 / std::max<size_t>(k, 1))) {
        ReferenceSum dot;
        for (size_t p = 0; p < k; ++p) dot.add(double{a[index / n * k + p]} * b[p * n + index % n]);
        dot.judge(result[index], worst);
    }
    return worst.value();
}

Problem sgemm(const Shape& size) {
    return {.values = {{"m", size[0]}, {"n", size[1]}, {"k", size[2]}},
            .inputs = {{"a", random_array<float>({size[0], size[2]}, 1)},
                       {"b", random_array<float>({size[2], size[1]}, 2)}},
            .output = "c",
            .work = 2e-12 * static_cast<double>(size.count()),
            .rate_unit = "TFLOP/s",
            .tolerance = 1e-4,
            .error_of = sgemm_error};
}

double matvec_error(const Problem& problem, Bytes bytes) {
    const auto words = problem.input<std::uint32_t>("words");
    const auto scales = problem.input<F16>("scales");
    const auto x = problem.input<float>("x");
    const auto result = elements_of<float>(bytes);
    if (has_nan(result)) return wholly_wrong;
    WorstError worst;
    for (const size_t row : sample_of(result.size(), 1024)) {
        ReferenceSum dot;
        for (size_t col = 0; col < x.size(); ++col) {
            const std::uint32_t word = words[row * (words.size() / result.size()) + col / 8];
            const double scale = scales[row * (scales.size() / result.size()) + col / 32];
            dot.add(((word >> (col % 8 * 4) & 15) - 8.0) * scale * x[col]);
        }
        dot.judge(result[row], worst);
    }
    return worst.value();
}

Problem matvec(const Shape& size) {
    const Shape words{size[0], (size[1] + 7) / 8};
    const Shape scales{size[0], (size[1] + 31) / 32};
    return {.values = {{"rows", size[0]}, {"cols", size[1]}},
            .inputs = {{"words", random_array<std::uint32_t>(words, 1)},
                       {"scales", random_array<F16>(scales, 2)},
                       {"x", random_array<float>(size[1], 3)}},
            .output = "y",
            .work = gigabytes<std::uint32_t>(words) + gigabytes<F16>(scales),
            .tolerance = 1e-5,
            .error_of = matvec_error};
}

} // namespace

std::string Example::path() const { return "examples/" + kernel.substr(0, kernel.find('<')) + ".dsl"; }

const std::vector<Example>& examples() {
    constexpr int large = 1 << 28;
    static const std::vector<Example> all{
        {"saxpy", "saxpy", saxpy, {10'007, 1}, large},
        {"transpose", "transpose", transpose<float>, {{101, 75}, {1, 33}}, {16384, 16384}},
        {"reduce", "reduce", sum_in_blocks_of_256, {10'007, 1}, large},
        {"sgemm_tiled", "sgemm_tiled", sgemm, {{35, 50, 21}, {1, 1, 1}}, {4096, 4096, 4096}},
        {"sgemm_register", "sgemm_register", sgemm, {{131, 150, 21}, {1, 1, 1}}, {4096, 4096, 4096}},
        {"transpose_fast", "transpose_fast<f32>", transpose<float>, {{131, 75}, {1, 65}}, {16384, 16384}},
        {"reduce_fast", "reduce_fast<u32>", sum<std::uint32_t>, {20'011, 3, 8192}, large},
        {"scan", "scan<u32>", scan<std::uint32_t>, {40'013, 1, 16'384}, large},
        {"histogram", "histogram", histogram, {40'013, 15, 600'001}, large},
        {"softmax", "softmax<f32>", softmax<float>, {{3, 1301}, {2, 1}, {1, 16384}}, {16384, 4096}},
        {"layer_norm_f32",
         "layer_norm<f32>",
         layer_norm<float>,
         {{3, 1301}, {3, 1300}, {2, 1}, {1, 16388}},
         {16384, 4096}},
        {"layer_norm_bf16",
         "layer_norm<bf16>",
         layer_norm<Bf16>,
         {{3, 1300}, {3, 2104}, {2, 1}},
         {16384, 4096}},
        {"convolution", "convolution", convolution, {{70, 45}, {1, 3}}, {8192, 8192}},
        {"nbody", "nbody", nbody, {301, 1}, 131'072},
        {"bitonic_sort", "bitonic_sort<f32>", sort<float>, {{2, 1301}, {3, 1}, {2, 64}}, {4096, 2048}},
        {"sgemm_warp", "sgemm_warp", sgemm, {{131, 150, 37}, {130, 260, 52}, {1, 1, 1}}, {4096, 4096, 4096}},
        {"matvec_q4", "matvec_q4", matvec, {{37, 1301}, {1, 5}}, {32768, 16384}},
    };
    return all;
}

const std::vector<Example>& other_instances() {
    static const std::vector<Example> all{
        {"transpose_fast_u8", "transpose_fast<u8>", transpose<std::uint8_t>, {{70, 67}}},
        {"reduce_fast_f32", "reduce_fast<f32>", sum<float>, {10'007}},
        {"reduce_fast_f64", "reduce_fast<f64>", sum<double>, {10'007}},
        {"scan_f32", "scan<f32>", scan<float>, {20'011}},
        {"softmax_f64", "softmax<f64>", softmax<double>, {{2, 601}}},
        {"bitonic_sort_i16", "bitonic_sort<i16>", sort<std::int16_t>, {{2, 301}}},
    };
    return all;
}

} // namespace dslc::bench
