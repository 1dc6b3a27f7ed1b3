// Source text to a finished launch: dslc beside NVRTC to machine code.     usage: first_result [NAME...]
//
// The context and the buffers exist before the clock starts, and the problem is small.
#include "common.hpp"
#include "nvrtc.hpp"
#include "peer.hpp"
#include "selection.hpp"

#include <sys/wait.h>
#include <unistd.h>

namespace dslc::bench {
namespace {

constexpr double least_cold_speedup = 2.5;
constexpr double least_warm_speedup = 10;
constexpr int rounds = 5;

/// `solve` gives back what it loaded, so that unloading is not timed.
template <class Solve>
double time_to_result(const Device& device, Trial& trial, Solve solve) {
    double milliseconds = 0;
    std::optional<decltype(solve())> loaded;
    const double error = trial.error_of([&] {
        device.synchronize();
        milliseconds = milliseconds_of([&] {
            loaded.emplace(solve());
            device.synchronize();
        });
    });
    if (error > trial.problem().tolerance)
        throw std::runtime_error("WRONG result for " + trial.image().name());
    return milliseconds;
}

double speedup_of(const Device& device, const Example& example, Cache cache) {
    const std::string source = source_of(example);
    const std::string peer_source = read_text(peer_path(example));
    const Problem problem = example.make_problem(example.ragged_sizes.front());
    Trial trial(device, compile(source).build(example.kernel, device.target()), problem);
    PeerLaunch peer_launch(trial);
    const std::string arch = formatted("sm_{}", device.info().capability);

    const auto by_dslc = [&] {
        Kernel kernel = device.load(compile(source)).kernel(example.kernel);
        trial.launch(kernel);
        return kernel;
    };
    const auto by_nvrtc = [&] {
        Peer peer(cubin_by_nvrtc(peer_source, arch, cache), example.name);
        peer.launch(peer_launch);
        return peer;
    };
    // These load both compilers, and fill the caches if they are on.
    time_to_result(device, trial, by_dslc);
    time_to_result(device, trial, by_nvrtc);

    std::vector<double> ours;
    std::vector<double> theirs;
    for (int round = 0; round < rounds; ++round) {
        ours.push_back(time_to_result(device, trial, by_dslc));
        theirs.push_back(time_to_result(device, trial, by_nvrtc));
    }
    const double speedup = median(theirs) / median(ours);
    print_line("{:<16}{:>10.2f}{:>10.1f}{:>9.1f}x", example.name, median(ours), median(theirs), speedup);
    return speedup;
}

bool compare_first_results(const std::vector<Example>& chosen, Cache cache) {
    setenv("CUDA_CACHE_DISABLE", cache == Cache::off ? "1" : "0", 1);
    const Device device = Device::gpu();
    const double target = cache == Cache::off ? least_cold_speedup : least_warm_speedup;
    print_line("Source to first result with caches {}, medians, on {} and {}",
               cache == Cache::off ? "off" : "warm", device.info().name, processor_name());
    print_line("Peer: NVRTC {} to cubin. Target: a geometric mean of {}x faster.\n", nvrtc_version(), target);
    print_line("{:<16}{:>10}{:>10}{:>10}", "kernel", "dslc ms", "NVRTC ms", "speed-up");

    std::vector<double> speedups;
    speedups.reserve(chosen.size());
    for (const Example& example : chosen) speedups.push_back(speedup_of(device, example, cache));
    const double mean = geometric_mean(speedups);
    print_line("{:<36}{:>9.1f}x  {}\n", "geometric mean", mean, verdict(mean >= target));
    return mean >= target;
}

/// The driver reads whether to cache once, so each setting needs a process of its own.
bool measure_first_results(const std::vector<std::string>& names) {
    const std::vector<Example> chosen = examples_named(names);
    const pid_t child = fork();
    if (child == 0) return compare_first_results(chosen, Cache::off);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        throw std::runtime_error("can't run a second process");
    return compare_first_results(chosen, Cache::on) && status == 0;
}

} // namespace
} // namespace dslc::bench

int main(int argc, char** argv) {
    return dslc::bench::run_benchmark(argc, argv, dslc::bench::measure_first_results);
}
