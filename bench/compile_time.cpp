// Source to PTX: dslc beside NVRTC, for the same algorithms.
#include "common.hpp"

#include <dslc/program.hpp>

#include <nvrtc.h>

#include <memory>

namespace dslc::bench {
namespace {

constexpr double least_speedup = 50;
constexpr double most_milliseconds = 1;

// The two take turns, so that both see the same load on the machine.
constexpr int rounds = 15;
constexpr int dslc_runs_per_round = 20;

void check_nvrtc(nvrtcResult result) {
    if (result != NVRTC_SUCCESS)
        throw std::runtime_error(formatted("NVRTC: {}", nvrtcGetErrorString(result)));
}

std::string nvrtc_version() {
    int major = 0;
    int minor = 0;
    check_nvrtc(nvrtcVersion(&major, &minor));
    return formatted("{}.{}", major, minor);
}

std::string ptx_by_nvrtc(const std::string& source) {
    nvrtcProgram program = nullptr;
    check_nvrtc(nvrtcCreateProgram(&program, source.c_str(), "peer.cu", 0, nullptr, nullptr));
    const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program, nvrtcDestroyProgram);

    constexpr std::array options{"--gpu-architecture=compute_90", "--no-cache"};
    check_nvrtc(nvrtcCompileProgram(program, options.size(), options.data()));
    std::size_t size = 0;
    check_nvrtc(nvrtcGetPTXSize(program, &size));
    std::string ptx(size, '\0');
    check_nvrtc(nvrtcGetPTX(program, ptx.data()));
    return ptx;
}

std::string ptx_by_dslc(const std::string& source) { return compile(source, {.arch = "sm_90"}).ptx(); }

double time_compiler(std::string (*compiler)(const std::string&), const std::string& source) {
    std::string ptx;
    const double milliseconds = milliseconds_of([&] { ptx = compiler(source); });
    if (ptx.find(".entry") == std::string::npos) throw std::runtime_error("the PTX holds no kernel");
    return milliseconds;
}

bool compare_compilers(const char* name) {
    const std::string source = read_text(example_path(name));
    const std::string peer = read_text(formatted("bench/peers/{}.cu", name));
    time_compiler(ptx_by_nvrtc, peer); // A first call also loads NVRTC's built-ins.

    std::vector<double> ours;
    std::vector<double> theirs;
    for (int round = 0; round < rounds; ++round) {
        theirs.push_back(time_compiler(ptx_by_nvrtc, peer));
        for (int run = 0; run < dslc_runs_per_round; ++run)
            ours.push_back(time_compiler(ptx_by_dslc, source));
    }
    const double speedup = median(theirs) / median(ours);
    const bool is_met = speedup >= least_speedup && median(ours) < most_milliseconds;
    print_line("{:<16}{:>6}{:>10.3f}{:>10.1f}{:>9.0f}x  {}", name, std::ranges::count(source, '\n'),
               median(ours), median(theirs), speedup, verdict(is_met));
    return is_met;
}

bool measure_compile_time(const std::vector<std::string>& /*arguments*/) {
    print_line("Source to PTX for sm_90, medians, on {}", processor_name());
    print_line("Peer: NVRTC {}, cache off. Targets: {}x faster, and under {} ms.\n", nvrtc_version(),
               least_speedup, most_milliseconds);
    print_line("{:<16}{:>6}{:>10}{:>10}{:>10}", "kernel", "lines", "dslc ms", "NVRTC ms", "speed-up");
    return std::ranges::count_if(kernel_names, compare_compilers) == std::ssize(kernel_names);
}

} // namespace
} // namespace dslc::bench

int main(int argc, char** argv) {
    return dslc::bench::run_benchmark(argc, argv, dslc::bench::measure_compile_time);
}
