// The time and peak memory of the whole `dslc compile` process.     usage: process_cost [PATH_OF_DSLC]
//
// A child's peak counts what its parent held when it started, so this program is small and apart.
#include "common.hpp"

#include <cstring>

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace dslc::bench {
namespace {

constexpr double most_milliseconds = 5;
constexpr double most_megabytes = 20;
constexpr int runs = 101;

/// Runs `dslc compile FILE` with its output discarded, and gives its peak memory in megabytes.
double run_compiler(const std::string& dslc, const std::string& file) {
    const std::array<const char*, 4> arguments{dslc.c_str(), "compile", file.c_str(), nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    const int error =
        posix_spawn(&child, dslc.c_str(), &actions, nullptr, const_cast<char**>(arguments.data()), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::runtime_error(formatted("can't start {}: {}", dslc, std::strerror(error)));

    int status = 0;
    rusage usage{};
    if (wait4(child, &status, 0, &usage) != child || status != 0)
        throw std::runtime_error("dslc failed on " + file);
    return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

bool measure_kernel(const std::string& dslc, const char* name) {
    const std::string file = example_path(name);
    double megabytes = 0;
    std::vector<double> times(runs);
    for (double& time : times)
        time = milliseconds_of([&] { megabytes = std::max(megabytes, run_compiler(dslc, file)); });

    const bool is_met = median(times) < most_milliseconds && megabytes < most_megabytes;
    print_line("{:<16}{:>10.2f}{:>10.1f}  {}", name, median(times), megabytes, verdict(is_met));
    return is_met;
}

bool measure_process_cost(const std::vector<std::string>& arguments) {
    const std::string dslc = arguments.empty() ? "build/dslc" : arguments.front();
    print_line("`dslc compile FILE` from start to exit, {} runs, on {}", runs, processor_name());
    print_line("Targets: under {} ms and {} MB.\n", most_milliseconds, most_megabytes);
    print_line("{:<16}{:>10}{:>10}", "kernel", "median ms", "peak MB");
    const auto is_met = [&](const char* name) { return measure_kernel(dslc, name); };
    return std::ranges::count_if(kernel_names, is_met) == std::ssize(kernel_names);
}

} // namespace
} // namespace dslc::bench

int main(int argc, char** argv) {
    return dslc::bench::run_benchmark(argc, argv, dslc::bench::measure_process_cost);
}
