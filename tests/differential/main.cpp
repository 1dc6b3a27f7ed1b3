// Tests dslc on random programs. docs/testing.md says how to run it.
#include "comparison.hpp"
#include "dsl/support/format.hpp"
#include "reduce.hpp"
#include "sync/campaign.hpp"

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

    bool synchronises = false;
    sync::Campaign campaign;
    Workers workers;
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

int run_campaign(Request request) {
    request.campaign.uses_gpu = request.uses_gpu;
    request.campaign.prints = request.prints;
    request.campaign.reduces = request.reduces;
    request.workers.first = request.first;
    request.workers.count = request.prints ? 1 : request.count;
    request.workers.max_failures = request.max_failures;
    const Counts counts = request.workers.run(
        [&](std::uint64_t seed, Journal& journal) { request.campaign.run(seed, journal); });
    for (const auto& [name, count] : counts) std::cout << formatted("{:>9}  {}\n", with_commas(count), name);
    return counts.at("failures") == 0 ? 0 : 1;
}

int run(const Request& request) {
    if (request.synchronises) return run_campaign(request);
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
    CLI::App app("Tests dslc on random programs. Run it from the repository's root.");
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
    CLI::Option* sync = app.add_flag("--sync", request.synchronises,
                                     "Test the simulator's verdicts on programs that synchronise");
    const auto add_for_sync = [&](const char* name, auto& value, const char* help) {
        app.add_option(name, value, help)->check(CLI::PositiveNumber)->needs(sync);
    };
    add_for_sync("--schedules", request.campaign.schedules,
                 "On how many schedules each program is simulated");
    add_for_sync("--launches", request.campaign.launches, "How often the GPU runs each build of a program");
    add_for_sync("--jobs", request.workers.jobs, "How many processes share the seeds");
    add_for_sync("--patience", request.workers.patience, "After how many seconds a step counts as a hang");
    add_for_sync("--seconds", request.workers.seconds, "Start no seed after this long");
    CLI11_PARSE(app, argc, argv);
    return run(request);
} catch (const std::exception& error) {
    std::cerr << "differential: " << error.what() << "\n";
    return 2;
}
