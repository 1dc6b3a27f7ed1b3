#include "campaign.hpp"

#include "../reduce.hpp"
#include "../trial.hpp"
#include "support/format.hpp"
#include "writer.hpp"

#include <iostream>

namespace dslc::differential::sync {
namespace {

/// The weakenings that are tried before each program that goes to the GPU.
constexpr std::array stretches{5, 15};
/// Far more than a program that ends needs.
constexpr std::uint64_t max_steps = 5'000'000;

/// Counted in the clean programs, to show what a campaign has covered.
constexpr std::array features{"sync_group(", "arrive_group(", " fence(",        "atomic_",    "copy_async(",
                              " wait(",      "tma_load(",     "tma_multicast(", "tma_store(", "cluster(",
                              "peer(",       " mma(",         "wgmma("};

/// A launch's memory, or its fault.
struct Outcome {
    Bytes memory;
    std::string code, report;
};

Outcome simulated(const Sample& sample, const Program& program, std::uint64_t schedule) {
    const Device device = Device::simulator({.schedule = schedule, .max_steps = max_steps});
    try {
        return {result_of(sample, program, device)};
    } catch (const Fault& fault) {
        return {{}, fault.code(), fault.what()};
    }
}

/// How an outcome departs from the first, if it does.
std::string departure(const Sample& sample, const Outcome& outcome, const Outcome& first) {
    if (outcome.code.empty() != first.code.empty())
        return outcome.code.empty() ? "clean, unlike schedule 0\n" + first.report
                                    : "a fault, unlike schedule 0\n" + outcome.report;
    return outcome.code.empty() ? difference(sample, outcome.memory, first.memory).value_or("") : "";
}

struct Verdict {
    Outcome outcome;
    std::string complaint; ///< Empty if all schedules agree.
};

Verdict judge(const Sample& sample, int schedules) {
    const Program program = compiled(sample, Build::checked);
    Verdict verdict{simulated(sample, program, 0)};
    for (int number = 1; number < schedules && verdict.complaint.empty(); ++number) {
        const std::uint64_t schedule = sample.seed * 100 + static_cast<std::uint64_t>(number);
        const std::string how = departure(sample, simulated(sample, program, schedule), verdict.outcome);
        if (!how.empty()) verdict.complaint = formatted("schedule {}: {}\n", schedule, how);
    }
    return verdict;
}

} // namespace

/// Each launch has its own copy of the memory and its own salt, and the first has no stalls.
std::string Campaign::complaints_of_gpu(Sample sample, const Bytes& expected, const std::string& title,
                                        Journal& journal) {
    const Device& gpu = gpu_ ? *gpu_ : gpu_.emplace(Device::gpu());
    const std::size_t size = sample.memory.size();
    Bytes copies;
    for (int number = 0; number < launches; ++number)
        copies.insert(copies.end(), sample.memory.begin(), sample.memory.end());
    std::string complaints;
    for (const Build build : {Build::optimised, Build::checked}) {
        const std::string name = formatted("{} on the GPU", to_string(build));
        journal.begin(formatted("loading, {}, {}", name, title));
        const Kernel kernel = gpu.load(compiled(sample, build)).kernel("k");
        journal.begin(formatted("running, {}, {}", name, title));
        const AnyBuffer memory = gpu.upload(ElementType::of(ScalarType::u8), std::ssize(copies), copies);
        Bytes after(copies.size());
        for (std::size_t at = 0; at < copies.size(); at += size) {
            const std::size_t number = at / size;
            sample.inputs.front().scalar = std::uint64_t{number % 4 == 0 ? 0 : number};
            launch(kernel, sample, static_cast<std::byte*>(memory.data()) + at);
        }
        memory.download_bytes(after);
        int wrong = 0;
        std::string example;
        for (const std::byte* copy = after.data(); copy != after.data() + after.size(); copy += size) {
            if (const std::optional<std::string> how =
                    difference(sample, Bytes(copy, copy + size), expected)) {
                ++wrong;
                example = *how;
            }
        }
        if (wrong > 0)
            complaints += formatted("{}: {} of {} launches differ; {}\n", name, wrong, launches, example);
    }
    return complaints;
}

/// A program that is clean when checked must be so unchecked too, and give the same memory everywhere.
void Campaign::confirm(const Sample& sample, const Bytes& expected, const std::string& title,
                       Journal& journal) {
    if (prints) std::cout << "// " << title << std::flush;
    for (const std::string_view feature : features)
        if (sample.dsl.find(feature) != std::string::npos)
            journal.count(
                formatted("clean programs with {})", feature.substr(feature.find_first_not_of(' '))));
    journal.begin("simulating unchecked, " + title);
    std::string complaints =
        departure(sample, simulated(sample, compiled(sample, Build::optimised), 0), {expected});
    if (!complaints.empty())
        complaints = formatted("unchecked: {}\n", complaints);
    else if (uses_gpu)
        complaints = complaints_of_gpu(sample, expected, title, journal);
    if (!complaints.empty()) journal.fail(complaints + title);
}

void Campaign::run(std::uint64_t seed, Journal& journal) {
    journal.begin("writing the program");
    Draft current = draft(seed);
    Sample& sample = current.sample;
    const auto title_of = [&](const Script& script, const std::vector<std::string>& kinds) {
        return formatted("seed {} for {}, {}\n{}", seed, sample.arch,
                         kinds.empty() ? "as written" : "weakened (" + joined(kinds, ", ") + ")",
                         script.source());
    };
    // Gives nothing if the schedules disagree.
    const auto outcome_of = [&](const Script& script,
                                const std::vector<std::string>& kinds) -> std::optional<Outcome> {
        sample.dsl = script.source();
        journal.begin("simulating " + title_of(script, kinds));
        const Verdict verdict = judge(sample, schedules);
        if (verdict.complaint.empty()) return verdict.outcome;
        journal.fail(verdict.complaint + title_of(script, kinds));
        if (reduces)
            std::cout << reduced(sample,
                                 [&](const Sample& smaller) {
                                     journal.begin("reducing\n" + smaller.dsl);
                                     return judge(smaller, schedules).complaint;
                                 })
                             .dsl
                      << std::flush;
        return std::nullopt;
    };

    std::vector<std::string> kept;
    std::optional<Outcome> outcome = outcome_of(current.script, kept);
    if (!outcome) return;
    if (!outcome->code.empty())
        return journal.fail("a false alarm\n" + outcome->report + title_of(current.script, kept));
    journal.count("clean programs, as written");
    confirm(sample, outcome->memory, title_of(current.script, kept), journal);

    Random random(~seed);
    for (const int steps : stretches) {
        std::optional<Bytes> memory;
        for (int step = 0; step < steps; ++step) {
            Script script = current.script;
            std::vector<std::string> kinds = kept;
            kinds.push_back(script.weaken(random));
            outcome = outcome_of(script, kinds);
            if (!outcome) return;
            journal.count(
                formatted("weakenings, {}: {}", kinds.back(), outcome->code.empty() ? "clean" : "a fault"));
            if (!outcome->code.empty()) {
                journal.count("faults: " + outcome->code);
                continue;
            }
            current.script = script;
            kept = kinds;
            memory = outcome->memory;
        }
        if (!memory) continue;
        sample.dsl = current.script.source();
        journal.count("clean programs, weakened");
        confirm(sample, *memory, title_of(current.script, kept), journal);
    }
}

} // namespace dslc::differential::sync
