#include "runtime/tune/contenders.hpp"

#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <set>
#include <thread>

namespace dslc::tuning {
namespace {

constexpr std::size_t most_variants = 10'000;

/// Which constants a kernel uses may depend on earlier choices, so the variants form a tree. These are the
/// children of one: each keeps the defaults that it took up to some constant, and departs there.
void add_departures(const check::Tuning& tuning, std::vector<Variant>& into) {
    Variant prefix = tuning.chosen;
    for (const check::TunedConstant& constant : tuning.met) {
        if (prefix.contains(constant.name)) continue;
        for (const std::string& choice : std::span(constant.choices).subspan(1))
            into.emplace_back(prefix)[constant.name] = choice;
        prefix[constant.name] = constant.choices.front();
    }
}

/// A build that has failed may not have come to each of its constants.
void require_declared(const check::Tuning& tuning, bool was_built, const std::string& kernel) {
    for (const auto& [name, value] : tuning.chosen) {
        const auto met = std::ranges::find(tuning.met, name, &check::TunedConstant::name);
        if (met == tuning.met.end() ? !was_built : std::ranges::count(met->choices, value) > 0) continue;
        throw Error(
            to_string(Code::tuning),
            formatted("can't tune the variant {}: {}", to_string(tuning.chosen),
                      met == tuning.met.end()
                          ? formatted("there kernel '{}' uses no tuned constant '{}'", kernel, name)
                          : formatted("the choices of '{}' are {}", name, joined(met->choices, ", "))));
    }
}

} // namespace

void Contender::put_out(TunedVariant::Status status, const Error& cause) {
    const Diagnostic& first = cause.diagnostics().front();
    outcome.status = status;
    outcome.microseconds.reset();
    outcome.reason = formatted("{} [{}]", first.message, first.code);
    error = std::current_exception();
    image.reset();
    kernel.reset();
}

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work, const ShowProgress& show) {
    std::atomic<std::size_t> next = 0, done = 0;
    const auto take_turns = [&] {
        try {
            for (std::size_t index = next++; index < count; index = next++, ++done) work(index);
        } catch (...) {
            next = count;
            throw;
        }
    };
    std::vector<std::future<void>> workers; // Each waits for its thread when it goes.
    try {
        while (workers.size() <
               std::min<std::size_t>(count, std::max(std::thread::hardware_concurrency(), 1U)))
            workers.push_back(std::async(std::launch::async, take_turns));
        for (std::future<void>& worker : workers) {
            while (worker.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
                show(done, count);
            worker.get();
        }
    } catch (...) {
        next = count;
        throw;
    }
    show(count, count);
}

std::vector<Contender> build_contenders(const Family& family, const std::vector<Variant>& only,
                                        const ShowProgress& show) {
    std::vector<Contender> all;
    std::vector<Variant> level(1);
    level.insert(level.end(), only.begin(), only.end());
    while (!level.empty()) {
        const std::size_t first = all.size();
        if (first + level.size() > most_variants)
            throw CompileError(
                to_string(Code::limit),
                formatted("kernel '{}' has more than {} variants; fix some constants with defines",
                          family.subject().kernel, with_commas(most_variants)));
        all.resize(first + level.size());
        std::vector<check::Tuning> tunings(level.size());
        const auto build = [&](std::size_t index) {
            Contender& contender = all[first + index];
            tunings[index].chosen = level[index];
            try {
                contender.image = family.build(tunings[index]);
            } catch (const CompileError& error) {
                contender.put_out(TunedVariant::Status::skipped, error);
            }
            contender.outcome.variant = variant_of(tunings[index]);
        };
        in_parallel(level.size(), build,
                    [&](std::size_t /*done*/, std::size_t /*total*/) { show(0, all.size()); });
        if (!only.empty()) {
            for (std::size_t index = 0; index < all.size(); ++index)
                require_declared(tunings[index], all[index].image.has_value(), family.subject().kernel);
            std::set<Variant> seen;
            std::erase_if(all,
                          [&](const Contender& one) { return !seen.insert(one.outcome.variant).second; });
            break;
        }
        level.clear();
        for (const check::Tuning& tuning : tunings)
            if (level.size() <= most_variants) add_departures(tuning, level);
    }
    return all;
}

} // namespace dslc::tuning
