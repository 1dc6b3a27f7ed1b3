#include "tools/cli/bench/sweep.hpp"

#include "dsl/support/format.hpp"
#include "tools/cli/errors.hpp"

#include <algorithm>

namespace dslc::cli {
namespace {

constexpr std::size_t most_variants = 4096;

std::vector<std::string> alternatives_in(std::string_view text) {
    std::vector<std::string> alternatives(1);
    int depth = 0;
    for (const char character : text) {
        if (character == '(' || character == '[' || character == '{') ++depth;
        if (character == ')' || character == ']' || character == '}') --depth;
        if (character == ',' && depth == 0)
            alternatives.emplace_back();
        else
            alternatives.back() += character;
    }
    return alternatives;
}

std::vector<Variant> swept(const std::vector<Variant>& variants, const std::string& name,
                           const std::vector<std::string>& values) {
    if (variants.size() * values.size() > most_variants)
        throw UsageError(formatted("a sweep has at most {} variants", with_commas(most_variants)));
    std::vector<Variant> product;
    for (const Variant& variant : variants) {
        for (const std::string& value : values) {
            Variant& choice = product.emplace_back(variant);
            choice.options.defines[name] = value;
            choice.label += formatted("{}{}={}", variant.label.empty() ? "" : " ", name, value);
        }
    }
    return product;
}

} // namespace

std::vector<Variant> variants_of(const Options& options) {
    std::vector<Variant> variants{{.options = options}};
    for (const auto& [name, text] : options.defines) {
        const std::vector<std::string> values = alternatives_in(text);
        if (std::ranges::any_of(values, [](const std::string& value) { return value.empty(); }))
            throw UsageError(formatted("-D {}={} has an empty value", name, text));
        if (values.size() > 1) variants = swept(variants, name, values);
    }
    return variants;
}

} // namespace dslc::cli
