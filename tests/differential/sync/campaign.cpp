#include "campaign.hpp"

#include "../reduce.hpp"
#include "../trial.hpp"
#include "dsl/support/format.hpp"

#include <iostream>

namespace dslc::differential::sync {
namespace {

/// The weakenings that are tried before each program that goes to the GPU.
constexpr std::array stretches{5, 15};
/// Far more than a program that ends needs.
constexpr std::uint64_t max_steps = 5'000'000;

/// Counted in the clean programs, to show what a campaign has covered.
constexpr std::array features{"sync_group(", "arrive_group(", " fence(",        " atomic_",   "copy_async(",
                              " wait(",      "tma_load(",     "tma_multicast(", "tma_store(", "cluster(",
                              "peer(",       " mma(",         "wgmma("};

Outcome simulated(const Sample& sample, const Program& program, std::uint64_t schedule) {
    const Device device = Device::simulator({.schedule = schedule, .max_steps = max_steps});
    try {
        return {result_of(sample, program, device)};
    } catch (const Fault& fault) {
        return {{}, fault.code(), formatted("{}\n", fault.what())};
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

/// Names a program in a report, and lists it.
std::string title_of(const Draft& draft) {
    const std::vector<std::string>& steps = draft.script.weakenings;
    return formatted("seed {} for {}, {}\n{}", draft.sample.seed, draft.sample.arch,
                     steps.empty() ? "as written" : "weakened (" + joined(steps, ", ") + ")",
                     draft.sample.dsl);
}

/// Each launch has its own copy of the memory. Every fourth has no stalls, and the others each their own.
std::vector<Bytes> results_of_launches(Sample sample, const Kernel& kernel, int launches) {
    const std::ptrdiff_t size = std::ssize(sample.memory);
    Bytes all;
    for (int number = 0; number < launches; ++number)
        all.insert(all.end(), sample.memory.begin(), sample.memory.end());
    const AnyBuffer memory = kernel.device().upload(ElementType::of(ScalarType::u8), std::ssize(all), all);
    for (int number = 0; number < launches; ++number) {
        sample.inputs.front().scalar = std::int64_t{number % 4 == 0 ? 0 : number};
        launch(kernel, sample, static_cast<std::byte*>(memory.data()) + number * size);
    }
    memory.download_bytes(all);
    std::vector<Bytes> results;
    for (auto copy = all.begin(); copy != all.end(); copy += size) results.emplace_back(copy, copy + size);
    return results;
}

} // namespace

std::optional<Outcome> Campaign::agreed_outcome(const Draft& draft, Journal& journal) const {
    journal.begin("simulating " + title_of(draft));
    const Verdict verdict = judge(draft.sample, schedules);
    if (verdict.complaint.empty()) return verdict.outcome;
    journal.fail(verdict.complaint + title_of(draft));
    const auto complaint_of = [&](const Sample& smaller) {
        journal.begin("reducing\n" + smaller.dsl);
        return judge(smaller, schedules).complaint;
    };
    if (reduces) std::cout << reduced(draft.sample, complaint_of).dsl << std::flush;
    return std::nullopt;
}

std::string Campaign::complaints_of_gpu(const Draft& draft, const Bytes& expected, Journal& journal) {
    const Device& gpu = gpu_ ? *gpu_ : gpu_.emplace(Device::gpu());
    std::string complaints;
    for (const Build build : {Build::optimised, Build::checked}) {
        const std::string name = formatted("{} on the GPU", to_string(build));
        journal.begin(formatted("loading, {}, {}", name, title_of(draft)));
        const Kernel kernel = gpu.load(compiled(draft.sample, build)).kernel("k");
        journal.begin(formatted("running, {}, {}", name, title_of(draft)));
        std::vector<std::string> wrong;
        for (const Bytes& result : results_of_launches(draft.sample, kernel, launches))
            if (const std::optional<std::string> how = difference(draft.sample, result, expected))
                wrong.push_back(*how);
        if (!wrong.empty())
            complaints +=
                formatted("{}: {} of {} launches differ; {}\n", name, wrong.size(), launches, wrong[0]);
    }
    return complaints;
}

void Campaign::confirm(const Draft& draft, const Outcome& outcome, Journal& journal) {
    const Sample& sample = draft.sample;
    if (prints) std::cout << "// " << title_of(draft) << std::flush;
    journal.count(draft.script.weakenings.empty() ? "clean programs, as written"
                                                  : "clean programs, weakened");
    for (const std::string_view feature : features)
        if (sample.dsl.find(feature) != std::string::npos)
            journal.count(formatted("clean programs with '{}'", feature));
    journal.begin("simulating unchecked, " + title_of(draft));
    std::string complaints =
        departure(sample, simulated(sample, compiled(sample, Build::optimised), 0), outcome);
    if (!complaints.empty())
        complaints = formatted("unchecked: {}\n", complaints);
    else if (uses_gpu)
        complaints = complaints_of_gpu(draft, outcome.memory, journal);
    if (!complaints.empty()) journal.fail(complaints + title_of(draft));
}

void Campaign::run(std::uint64_t seed, Journal& journal) {
    journal.begin("writing the program");
    Draft current = draft(seed);
    const std::optional<Outcome> first = agreed_outcome(current, journal);
    if (!first) return;
    if (!first->code.empty()) return journal.fail("a false alarm\n" + first->report + title_of(current));
    confirm(current, *first, journal);

    Random random(~seed);
    for (const int steps : stretches) {
        std::optional<Outcome> latest;
        for (int step = 0; step < steps; ++step) {
            Draft weaker = current;
            weaker.script.weaken(random);
            weaker.sample.dsl = weaker.script.source();
            const std::optional<Outcome> outcome = agreed_outcome(weaker, journal);
            if (!outcome) return;
            const bool is_clean = outcome->code.empty();
            journal.count(formatted("weakenings, {}: {}", weaker.script.weakenings.back(),
                                    is_clean ? "clean" : "a fault"));
            if (is_clean) {
                current = std::move(weaker);
                latest = outcome;
            } else {
                journal.count("faults: " + outcome->code);
            }
        }
        if (latest) confirm(current, *latest, journal);
    }
}

} // namespace dslc::differential::sync
