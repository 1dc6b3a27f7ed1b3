// What the benchmark programs share. They run from the repository's root.
#pragma once

#include "dsl/support/format.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace dslc::bench {

/// The examples that import nothing, and whose compile time has limits of its own.
inline constexpr std::array kernel_names{"saxpy", "transpose", "reduce", "sgemm_tiled", "sgemm_register"};

inline std::string example_path(std::string_view name) { return formatted("examples/{}.dsl", name); }

inline std::string read_text(const std::string& path) {
    std::ifstream file(path);
    if (!file) throw std::runtime_error("can't read " + path + "; run this from the repository's root");
    std::ostringstream text;
    text << file.rdbuf();
    return text.str();
}

inline std::string processor_name() {
    std::ifstream file("/proc/cpuinfo");
    for (std::string line; std::getline(file, line);)
        if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
    return "an unknown processor";
}

template <class... Arguments>
void print_line(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
    std::puts(formatted(pattern, arguments...).c_str());
    std::fflush(stdout);
}

inline const char* verdict(bool is_met) { return is_met ? "met" : "MISSED"; }

template <class Work>
double milliseconds_of(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> samples) {
    std::ranges::sort(samples);
    return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

inline double geometric_mean(const std::vector<double>& values) {
    double logarithms = 0;
    for (const double value : values) logarithms += std::log(value);
    return std::exp(logarithms / static_cast<double>(values.size()));
}

/// The body of main. `benchmark` takes the arguments, and says whether all was right and on target.
template <class Benchmark>
int run_benchmark(int argc, char** argv, Benchmark benchmark) {
    try {
        return benchmark(std::vector<std::string>(argv + 1, argv + argc)) ? EXIT_SUCCESS : EXIT_FAILURE;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return EXIT_FAILURE;
    }
}

} // namespace dslc::bench
