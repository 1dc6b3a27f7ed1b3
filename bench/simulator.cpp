// The simulator's speed beside plain C++, its growth with the work, and its memory. All checks are on.
#include "common.hpp"

#include <dslc/dslc.hpp>

#include <cmath>
#include <cstdint>
#include <ctime>
#include <functional>
#include <random>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace dslc::bench {
namespace {

constexpr std::size_t small_side = 256;
constexpr std::size_t large_side = 560; // 10.5 times the work.
constexpr double most_slowdown = 200;
constexpr double most_growth = 1.25; // In the time for each multiply-add.
constexpr double most_memory = 20;   // Times the buffers.
constexpr int timed_runs = 5;

std::vector<float> random_floats(std::size_t count, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<float> values(count);
    for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
    return values;
}

Kernel load_example(const Device& device, const char* name) {
    return device.load(compile_file(example_path(name))).kernel(name);
}

void multiply_plainly(const std::vector<float>& a, const std::vector<float>& b, std::vector<float>& c,
                      std::size_t side) {
    for (std::size_t row = 0; row < side; ++row) {
        for (std::size_t col = 0; col < side; ++col) {
            float sum = 0;
            for (std::size_t p = 0; p < side; ++p) sum += a[row * side + p] * b[p * side + col];
            c[row * side + col] = sum;
        }
    }
}

/// Both sides run on one thread, and its processor time is less disturbed by other programs than the clock's.
double processor_milliseconds_of(const std::function<void()>& work) {
    const std::clock_t start = std::clock();
    work();
    return 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

struct ProductTimes {
    double plain = 0;
    double simulated = 0;
};

/// Median milliseconds. Throws if the two disagree.
ProductTimes time_product(std::size_t side, int runs) {
    const auto a = random_floats(side * side, 1), b = random_floats(side * side, 2);
    std::vector<float> expected(side * side), result;
    const Device device = Device::simulator();
    const Kernel kernel = load_example(device, "sgemm_tiled");
    const auto device_a = device.upload(a, {side, side}), device_b = device.upload(b, {side, side});
    auto device_c = device.zeros<float>({side, side});

    std::vector<double> plain, simulated;
    for (int run = 0; run < runs; ++run) {
        plain.push_back(processor_milliseconds_of([&] { multiply_plainly(a, b, expected, side); }));
        simulated.push_back(processor_milliseconds_of([&] {
            kernel(device_a, device_b, device_c);
            result = device_c.download();
        }));
    }
    if (!std::ranges::equal(result, expected, [](float x, float y) { return std::abs(x - y) < 1e-3F; }))
        throw std::runtime_error("the simulator's product is wrong");
    return {median(plain), median(simulated)};
}

bool measure_speed() {
    const ProductTimes small = time_product(small_side, timed_runs), large = time_product(large_side, 3);
    const double slowdown = small.simulated / small.plain;
    const double work = std::pow(static_cast<double>(large_side) / small_side, 3);
    const double growth = large.simulated / small.simulated;
    print_line("sgemm_tiled {}^3: {:.0f} ms, a plain triple loop {:.1f} ms: {:.1f}x (at most {}x)  {}",
               small_side, small.simulated, small.plain, slowdown, most_slowdown,
               verdict(slowdown <= most_slowdown));
    print_line("sgemm_tiled {}^3: {:.0f} ms: {:.1f}x the time for {:.1f}x the work  {}", large_side,
               large.simulated, growth, work, verdict(growth <= most_growth * work));
    return slowdown <= most_slowdown && growth <= most_growth * work;
}

// Each workload launches a kernel at some size, and gives the bytes of its buffers.
using Workload = std::size_t (*)(const Device&, std::size_t size);

std::size_t run_product(const Device& device, std::size_t side) {
    const auto a = device.upload(random_floats(side * side, 1), {side, side});
    const auto b = device.upload(random_floats(side * side, 2), {side, side});
    auto c = device.zeros<float>({side, side});
    load_example(device, "sgemm_tiled")(a, b, c);
    return 3 * side * side * sizeof(float);
}

std::size_t run_saxpy(const Device& device, std::size_t count) {
    const auto x = device.upload(random_floats(count, 1));
    auto y = device.upload(random_floats(count, 2));
    load_example(device, "saxpy")(2.0F, x, y);
    return 2 * count * sizeof(float);
}

/// The worst case: a thread of its own for each byte, which it both reads and writes.
std::size_t run_bytes(const Device& device, std::size_t count) {
    const Program program = compile("kernel bump(u8 x[n], i32 n) block(256) grid(ceil_div(n, 256)) {"
                                    "    if (global_id() < n) x[global_id()] += 1;"
                                    "}");
    auto x = device.zeros<std::uint8_t>(count);
    device.load(program).kernel("bump")(x);
    return count;
}

/// Every thread releases and acquires at one of 1,024 counters. The work grows, and the buffers stay at 4 KB.
void run_releases(const Device& device, std::size_t blocks) {
    const Program program =
        compile("kernel count(i32 y[1024], i32 blocks) block(256) grid(blocks) {"
                "    i32* counter = &y[blockIdx.x % 4 * 256 + threadIdx.x];"
                "    if (atomic_add(counter, 1, order.acq_rel) == blocks / 4 - 1) *counter = 0;"
                "}");
    auto y = device.zeros<int>(1024);
    device.load(program).kernel("count")(y, static_cast<int>(blocks));
    device.synchronize();
}

double peak_bytes() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<double>(usage.ru_maxrss) * 1024;
}

/// The fixed base is the peak after the same kernel at a tiny size. What is beyond it includes the buffers.
bool measure_memory(const char* title, Workload workload, std::size_t size) {
    const Device device = Device::simulator();
    workload(device, 16);
    const double base = peak_bytes();
    const auto buffers = static_cast<double>(workload(device, size));
    device.synchronize();
    const double ratio = (peak_bytes() - base) / buffers;
    print_line("{:<24}{:>12.1f}{:>10.1f}{:>10.1f}{:>9.1f}x  {}", title, buffers / 1e6, base / 1e6,
               peak_bytes() / 1e6, ratio, verdict(ratio <= most_memory));
    return ratio <= most_memory;
}

/// Ten times the blocks on the same buffers may take no more memory, but for a little that the allocator
/// keeps.
bool measure_releases() {
    constexpr double most_gain = 1.25;
    const Device device = Device::simulator();
    run_releases(device, 3'000);
    const double few = peak_bytes();
    run_releases(device, 30'000);
    print_line("release atomics on 4 KB: a peak of {:.1f} MB for 3,000 blocks, {:.1f} MB for 30,000 (at most "
               "{}x)  {}",
               few / 1e6, peak_bytes() / 1e6, most_gain, verdict(peak_bytes() <= most_gain * few));
    return peak_bytes() <= most_gain * few;
}

/// A process's peak never falls, so each measurement needs its own.
bool in_own_process(const std::function<bool()>& measure) {
    const pid_t child = fork();
    if (child == 0)
        _exit(run_benchmark(1, std::array<char*, 2>{}.data(), [&](const auto&) { return measure(); }));
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool measure_simulator(const std::vector<std::string>&) {
    print_line("The simulator, checked builds, one thread of {}\n", processor_name());
    print_line("{:<24}{:>12}{:>10}{:>10}{:>10}  (at most {}x)", "memory", "buffers MB", "base MB", "peak MB",
               "beyond", most_memory);
    bool is_met = in_own_process([] { return measure_memory("sgemm_tiled 256^3", run_product, small_side); });
    is_met &= in_own_process([] { return measure_memory("sgemm_tiled 560^3", run_product, large_side); });
    is_met &= in_own_process([] { return measure_memory("saxpy 2^22", run_saxpy, 1U << 22); });
    is_met &= in_own_process([] { return measure_memory("2^24 bytes in place", run_bytes, 1U << 24); });
    is_met &= in_own_process(measure_releases);
    print_line("");
    return measure_speed() && is_met;
}

} // namespace
} // namespace dslc::bench

int main(int argc, char** argv) {
    return dslc::bench::run_benchmark(argc, argv, dslc::bench::measure_simulator);
}
