// The math library's error on a GPU, beside CUDA's documented bounds. docs/math.md gives the method.
#include "common.hpp"
#include "math/accuracy.hpp"
#include "math_reference.hpp"

#include <atomic>
#include <bit>
#include <future>
#include <thread>

namespace dslc::bench {
namespace {

using accuracy::Function;

constexpr std::size_t batch_size = 1 << 18;

unsigned batch_count(const Device& device) { return device.is_simulator() ? 4 : 128; }

accuracy::Error on_every_f32(const Device& device, const Function& function) {
    constexpr std::uint32_t chunk = 1U << 28;
    const std::string source = formatted(R"(
        kernel sweep(u32 first, f32 results[n], i32 n) block(256) grid(n / 256) {{
            results[global_id()] = {}(bit_cast<f32>(first + u32(global_id())));
        }})",
                                         function.name);
    const Kernel sweep = device.load(compile(source)).kernel("sweep");
    auto results = device.zeros<float>(chunk);
    auto worst = device.zeros<WorstResults>(1);
    for (std::uint64_t first = 0; first < 1ULL << 32; first += chunk) {
        sweep(first, results);
        judge_on_gpu(function.name, static_cast<std::uint32_t>(first), results.data(), chunk, worst.data());
    }
    const WorstResults found = worst.download()[0];
    const auto [input, ulps] = std::bit_cast<std::array<float, 2>>(found.ulps_and_input);
    return {.steps = static_cast<double>(found.steps), .ulps = ulps, .x = input};
}

/// A batch's number is its seed, so the figures don't depend on how many cores share the work.
template <class T>
accuracy::Error on_samples(const Device& device, const Function& function) {
    const accuracy::Probe<T> probe(device, function);
    std::atomic<unsigned> next_batch = 0;
    const auto work = [&] {
        accuracy::Error worst;
        for (unsigned batch = next_batch++; batch < batch_count(device); batch = next_batch++)
            worst.include(probe.on_samples(batch, batch_size));
        return worst;
    };
    std::vector<std::future<accuracy::Error>> workers(
        std::clamp(std::thread::hardware_concurrency(), 1U, 16U));
    for (auto& worker : workers) worker = std::async(std::launch::async, work);
    accuracy::Error worst = probe.on_special_values();
    for (auto& worker : workers) worst.include(worker.get());
    return worst;
}

bool report(const Function& function, std::string_view type, std::string_view inputs,
            const accuracy::Error& error, int bound) {
    const bool is_met = error.steps <= bound;
    print_line("{:<9}{:<6}{:<9}{:>7.3f}{:>7}{:>6}  {:<8}{:a}{}", function.name, type, inputs, error.ulps,
               error.steps, bound, verdict(is_met), error.x,
               function.arity == 2 ? formatted(", {:a}", error.y) : "");
    return is_met;
}

bool measure_math(const std::vector<std::string>& arguments) {
    if (!arguments.empty() && arguments != std::vector<std::string>{"--sim"})
        throw std::invalid_argument("usage: math_accuracy [--sim]");
    const Device device = arguments.empty() ? Device::gpu() : Device::simulator();
    print_line("{}; {} samples where not all inputs are tried", device.info().name,
               batch_count(device) * batch_size);
    print_line("function type  inputs      ULP  steps  CUDA          worst at");
    bool is_met = true;
    for (const Function& function : accuracy::functions()) {
        is_met &=
            function.arity == 1 && !device.is_simulator()
                ? report(function, "f32", "all", on_every_f32(device, function), function.f32_bound)
                : report(function, "f32", "samples", on_samples<float>(device, function), function.f32_bound);
        is_met &=
            report(function, "f64", "samples", on_samples<double>(device, function), function.f64_bound);
    }
    return is_met;
}

} // namespace
} // namespace dslc::bench

int main(int argc, char** argv) { return dslc::bench::run_benchmark(argc, argv, dslc::bench::measure_math); }
