#include "reduce.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

namespace dslc::differential {
namespace {

std::vector<std::string> lines_of(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
}

std::string without(const std::string& text, std::size_t first, std::size_t end) {
    const std::vector<std::string> lines = lines_of(text);
    std::string rest;
    for (std::size_t at = 0; at < lines.size(); ++at)
        if (at < first || at >= end) rest += lines[at] + "\n";
    return rest;
}

/// The line after the statement that starts at `first`.
std::size_t end_of_statement(const std::vector<std::string>& lines, std::size_t first) {
    std::ptrdiff_t depth = 0;
    do {
        depth += std::ranges::count(lines[first], '{') - std::ranges::count(lines[first], '}');
    } while (++first < lines.size() && depth > 0);
    return first;
}

/// Which builds failed, and how: with a wrong result, or with which code.
std::string symptom(const std::string& complaints) {
    std::string kept;
    for (const std::string& line : lines_of(complaints)) {
        if (line.starts_with(' ') || line.starts_with('<')) continue;
        kept += line.substr(0, line.find(':'));
        kept += line.ends_with(']')                          ? line.substr(line.rfind('['))
                : line.find(", not 0x") != std::string::npos ? " differs"
                                                             : " fails";
    }
    return kept;
}

/// Much cheaper to find out than the oracle's opinion.
bool is_well_formed(const Sample& sample) try {
    compile(sample.dsl);
    return true;
} catch (const CompileError& error) {
    return error.code() == "internal";
}

} // namespace

Sample reduced(Sample sample, const std::function<std::string(const Sample&)>& complaints) {
    const std::string wanted = symptom(complaints(sample));
    const auto still_fails = [&](const Sample& smaller) {
        return is_well_formed(smaller) && symptom(complaints(smaller)) == wanted;
    };
    for (std::size_t size = 0; std::exchange(size, sample.dsl.size()) != sample.dsl.size();) {
        for (std::size_t first = lines_of(sample.dsl).size(); first-- > 0;) {
            const std::size_t end = end_of_statement(lines_of(sample.dsl), first);
            Sample smaller = sample;
            smaller.dsl = without(sample.dsl, first, end);
            smaller.cuda = without(sample.cuda, first, end);
            if (still_fails(smaller)) sample = smaller;
        }
    }
    return sample;
}

} // namespace dslc::differential
