#include "subject.hpp"

#include "common/files.hpp"
#include "dsl/support/format.hpp"
#include "prove/pairs.hpp"

#include <dslc/device.hpp>

#include <algorithm>
#include <limits>

namespace dslc::campaign {
namespace {

using differential::Random;

/// The values of a line such as `// launch: a=1 b=-2`.
std::map<std::string, Scalar> hint_in(const std::string& source) {
    std::map<std::string, Scalar> values;
    std::istringstream words(test::header_field(source, "launch"));
    for (std::string word; words >> word;) {
        const std::size_t sign = word.find('=');
        values[word.substr(0, sign)] = std::int64_t{std::stoll(word.substr(sign + 1))};
    }
    return values;
}

std::string with_extremes(const std::string& source, bool measures, std::int64_t least, std::int64_t most) {
    return formatted("{}const bool MEASURES = {};\nconst i64 LEAST = {}, MOST = {};\n", source, measures,
                     least, most);
}

/// Runs a kernel of values.grammar, and tells it the extremes that it printed.
std::string measured(const std::string& source) {
    std::vector<std::int64_t> seen;
    const Device device = Device::simulator(
        {.on_print = [&](std::string_view text) { seen.push_back(std::stoll(std::string(text))); },
         .max_steps = 100'000});
    const std::map<std::string, Scalar> values = hint_in(source);
    const auto value = [&](const char* name) { return std::get<std::int64_t>(values.at(name)); };
    try {
        device.load(compile(with_extremes(source, true, 0, 0)))
            .kernel("k")(value("a"), value("b"), value("c"));
        device.synchronize();
    } catch (const Fault&) {
        // Its arithmetic faults whatever it claims, which the prover must see too.
        seen.clear();
    }
    if (seen.empty()) seen.push_back(0);
    return with_extremes(source, false, *std::ranges::min_element(seen), *std::ranges::max_element(seen));
}

Subject built(std::string family, std::string source, std::string kernel, Random& random) {
    const Program program = compile(source, {.arch = "sm_90"});
    if (kernel.empty()) kernel = random.one_of(program.kernels());
    program.ptx({kernel});
    return {std::move(family), std::move(source), program, std::move(kernel)};
}

} // namespace

Subjects::Subjects(std::string only)
    : only_(std::move(only)), examples_(test::sources_in("examples")), pairs_(test::all_pairs()) {}

Subject Subjects::draw(std::uint64_t seed) const {
    Random random(seed);
    const int lot = random.below(100);
    const std::string kind = !only_.empty() ? only_ : lot < 12 ? "examples" : lot < 32 ? "twins" : "kernel";
    for (int attempt = 0;; ++attempt) {
        try {
            if (kind == "examples") return mutant_example(random);
            return kind == "twins" ? mutant_twin(random) : generated(kind, random);
        } catch (const CompileError& error) {
            if (attempt == 50) throw std::runtime_error(formatted("no kernel builds: {}", error.what()));
        }
    }
}

Subject Subjects::generated(const std::string& rule, Random& random) const {
    const bool slips = random.percent(50);
    std::string source = grammar_.write(rule, random.bits(), slips);
    if (source.find("MEASURES") != std::string::npos) source = measured(source);
    Subject subject = built(source.substr(3, source.find_first_of(":\n") - 3), source, "k", random);
    subject.hint = hint_in(source);
    return subject;
}

Subject Subjects::mutant_example(Random& random) const {
    const std::string& path = random.one_of(examples_);
    return built("examples", mutator_.mutant(path, test::read_file(path), random), "", random);
}

Subject Subjects::mutant_twin(Random& random) const {
    const std::string& path = random.one_of(pairs_);
    std::string source = test::read_file(path);
    const std::size_t faulty = source.find("kernel faulty");
    source.erase(faulty, source.find("kernel fixed") - faulty);
    return built("twins", mutator_.mutant(path, source, random), "fixed", random);
}

} // namespace dslc::campaign
