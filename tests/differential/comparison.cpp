#include "comparison.hpp"

#include "dsl/support/format.hpp"

namespace dslc::differential {

std::vector<Comparison::Expected> Comparison::expected(std::span<const Sample> samples) const {
    std::vector<Expected> all(samples.size());
    for (const Oracle& oracle : oracles) {
        std::vector<Bytes> results = oracle.results(samples);
        for (std::size_t at = 0; at < all.size(); ++at) all[at].push_back(std::move(results[at]));
    }
    return all;
}

std::string Comparison::complaints(const Sample& sample, const Expected& expected) const {
    std::string text;
    std::optional<Bytes> first;
    const auto compare = [&](const std::string& name, const Bytes& result) {
        if (!first) first = result;
        if (const std::optional<std::string> wrong = difference(sample, result, *first))
            text += formatted("{}: {}\n", name, *wrong);
    };
    for (std::size_t at = 0; at < oracles.size(); ++at) {
        if (expected[at].empty())
            text += formatted("{}: it can't build or run the program\n", oracles[at].name);
        else
            compare(oracles[at].name, expected[at]);
    }
    const std::size_t of_oracles = text.size();
    for (const Device& device : devices) {
        if (text.size() > of_oracles) break;
        for (const Build build : builds) {
            const std::string name =
                formatted("{} on the {}", to_string(build), device.is_simulator() ? "simulator" : "GPU");
            try {
                compare(name, result_of(sample, compiled(sample, build), device));
            } catch (const Error& error) {
                text += formatted("{}: {}\n", name, error.what());
            }
        }
    }
    return text;
}

std::string Comparison::description() const {
    return formatted(
        "{} on {}, beside {}", joined(builds, ", ", [](Build build) { return to_string(build); }),
        joined(devices, " and ", [](const Device& device) { return device.info().name; }),
        oracles.empty() ? "no oracle"
                        : joined(oracles, " and ", [](const Oracle& oracle) { return oracle.name; }));
}

} // namespace dslc::differential
