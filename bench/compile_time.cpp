// Source to PTX: dslc beside NVRTC, for the same algorithms.     usage: compile_time [NAME...]
#include "common.hpp"
#include "nvrtc.hpp"
#include "selection.hpp"

#include <dslc/program.hpp>

namespace dslc::bench {
namespace {

constexpr double least_mean_speedup = 160; ///< The geometric mean over all the examples.
constexpr double least_speedup = 75;
constexpr const char* arch = "sm_90";
constexpr double most_basic_milliseconds = 1; ///< For those in `kernel_names`.

// The two take turns, so that both see the same load on the machine.
constexpr int rounds = 7;
constexpr int dslc_runs_per_round = 20;

template <class Compiler>
double time_compiler(Compiler compiler) {
    std::string ptx;
    const double milliseconds = milliseconds_of([&] { ptx = compiler(); });
    if (ptx.find(".entry") == std::string::npos) throw std::runtime_error("the PTX holds no kernel");
    return milliseconds;
}

struct Comparison {
    double speedup = 0;
    bool is_met = false;
};

Comparison compare_compilers(const Example& example) {
    const std::string source = source_of(example);
    const std::string peer = read_text(peer_path(example));
    const auto by_dslc = [&] { return compile(source, {.arch = arch}).ptx({example.kernel}); };
    const auto by_nvrtc = [&] { return ptx_by_nvrtc(peer, arch); };
    by_nvrtc(); // A first call also loads NVRTC's built-ins.

    std::vector<double> ours;
    std::vector<double> theirs;
    for (int round = 0; round < rounds; ++round) {
        theirs.push_back(time_compiler(by_nvrtc));
        for (int run = 0; run < dslc_runs_per_round; ++run) ours.push_back(time_compiler(by_dslc));
    }
    const double speedup = median(theirs) / median(ours);
    const bool is_basic = std::ranges::count(kernel_names, example.name) > 0;
    const bool is_met = speedup >= least_speedup && (!is_basic || median(ours) < most_basic_milliseconds);
    print_line("{:<16}{:>6}{:>10.3f}{:>10.1f}{:>9.0f}x  {}", example.name, std::ranges::count(source, '\n'),
               median(ours), median(theirs), speedup, verdict(is_met));
    return {speedup, is_met};
}

bool measure_compile_time(const std::vector<std::string>& names) {
    const std::vector<Example> chosen = examples_named(names);
    print_line("Source to PTX for {}, medians, on {}", arch, processor_name());
    print_line("Peer: NVRTC {}, cache off. Targets: {}x faster in the geometric mean, {}x for each, and the "
               "first five under {} ms.\n",
               nvrtc_version(), least_mean_speedup, least_speedup, most_basic_milliseconds);
    print_line("{:<16}{:>6}{:>10}{:>10}{:>10}", "kernel", "lines", "dslc ms", "NVRTC ms", "speed-up");
    std::vector<double> speedups;
    bool is_each_met = true;
    for (const Example& example : chosen) {
        const Comparison comparison = compare_compilers(example);
        speedups.push_back(comparison.speedup);
        is_each_met = is_each_met && comparison.is_met;
    }
    if (chosen.size() < examples().size()) return is_each_met;
    const double mean = geometric_mean(speedups);
    print_line("{:<42}{:>9.0f}x  {}", "geometric mean", mean, verdict(mean >= least_mean_speedup));
    return is_each_met && mean >= least_mean_speedup;
}

} // namespace
} // namespace dslc::bench

int main(int argc, char** argv) {
    return dslc::bench::run_benchmark(argc, argv, dslc::bench::measure_compile_time);
}
