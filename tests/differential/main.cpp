// Compares dslc with other compilers on random programs. docs/testing.md says how to run it.
#include "comparison.hpp"
#include "reduce.hpp"
#include "support/format.hpp"

#include <CLI/CLI.hpp>

#include <iostream>

namespace dslc::differential {
namespace {

struct Request {
    std::uint64_t first = 1;
    std::uint64_t count = 300;
    std::uint64_t batch = 500;
    int max_failures = 10;
    bool uses_gpu = false;
    bool skips_host = false;
    bool skips_checked = false;
    bool prints = false;
    bool reduces = false;
    std::string compiler = "c++";
    std::string nvcc;
    std::string cache;
};

Comparison comparison_for(const Request& request) {
    Comparison comparison{{Build::unoptimised, Build::optimised}, {impatient_simulator()}};
    if (!request.skips_checked) comparison.builds.push_back(Build::checked);
    if (request.uses_gpu) comparison.devices.push_back(Device::gpu());
    if (!request.skips_host) comparison.oracles.push_back(host_oracle(request.compiler));
    if (!request.nvcc.empty())
        comparison.oracles.push_back(gpu_oracle(request.nvcc, comparison.devices.back()));
    if (!request.cache.empty()) std::filesystem::create_directories(request.cache);
    for (Oracle& oracle : comparison.oracles) oracle.cache = request.cache;
    return comparison;
}

void print(const Sample& sample) {
    std::cout << formatted("// Seed {}, for {}{}\n", sample.seed, sample.arch,
                           sample.fma ? "" : " with --no-fma")
              << sample.dsl << "\n// The same in CUDA C++\n"
              << oracle_source({&sample, 1});
}

int run(const Request& request) {
    if (request.prints) {
        print(generate(request.first));
        return 0;
    }
    const Comparison comparison = comparison_for(request);
    int failures = 0;
    std::uint64_t done = 0;
    while (done < request.count && failures < request.max_failures) {
        std::vector<Sample> samples;
        while (samples.size() < std::min(request.batch, request.count - done))
            samples.push_back(generate(request.first + done + samples.size()));
        const std::vector<Comparison::Expected> expected = comparison.expected(samples);
        for (std::size_t at = 0; at < samples.size() && failures < request.max_failures; ++at, ++done) {
            const std::string verdict = comparison.complaints(samples[at], expected[at]);
            if (verdict.empty()) continue;
            ++failures;
            std::cout << "seed " << samples[at].seed << "\n" << verdict << std::flush;
            if (request.reduces)
                print(reduced(samples[at], [&](const Sample& smaller) {
                    return comparison.complaints(smaller, comparison.expected({&smaller, 1})[0]);
                }));
        }
        std::cout << formatted("{} of {} seeds from {} failed: {}\n", failures, done, request.first,
                               comparison.description())
                  << std::flush;
    }
    return failures == 0 ? 0 : 1;
}

} // namespace
} // namespace dslc::differential

int main(int argc, char** argv) try {
    dslc::differential::Request request;
    CLI::App app("Compares dslc with other compilers on random programs. Run it from the repository's root.");
    app.option_defaults()->always_capture_default();
    app.add_option("--first", request.first, "The first seed");
    app.add_option("--count", request.count, "How many seeds");
    app.add_option("--batch", request.batch, "How many programs an oracle compiles at once")
        ->check(CLI::PositiveNumber);
    app.add_option("--max-failures", request.max_failures, "Stop after this many")
        ->check(CLI::PositiveNumber);
    app.add_option("--compiler", request.compiler, "The host's C++ compiler, with any flags");
    app.add_flag("--no-host", request.skips_host,
                 "Leave out the host's compiler, which takes most of the time");
    app.add_flag("--no-checked", request.skips_checked, "Leave out the checked build");
    CLI::Option* gpu = app.add_flag("--gpu", request.uses_gpu, "Run on the GPU too");
    app.add_option("--nvcc", request.nvcc, "Compare with this nvcc too, with any flags")->needs(gpu);
    app.add_option("--cache", request.cache, "A folder that keeps the oracles' results for later runs");
    app.add_flag("--print", request.prints, "Only print the first seed's program");
    app.add_flag("--reduce", request.reduces, "Cut down each program that fails, and print it");
    CLI11_PARSE(app, argc, argv);
    return run(request);
} catch (const std::exception& error) {
    std::cerr << "differential: " << error.what() << "\n";
    return 2;
}
