#include "runtime/tune/results.hpp"

#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"
#include "runtime/manifest/item.hpp"

#include <dslc/tune.hpp>

#include <algorithm>
#include <tuple>

namespace dslc::tuning {
namespace {

using manifest::Item;
using manifest::json_string;

Variant variant_in(const Item& item) {
    Variant variant;
    for (std::string_view rest = item.key(); !rest.empty();) {
        const std::string_view choice = rest.substr(0, rest.find(' '));
        const std::size_t sign = choice.find('=');
        if (sign == std::string_view::npos) item.fail("is not named as a variant is, with NAME=VALUE");
        variant.emplace(choice.substr(0, sign), choice.substr(sign + 1));
        rest.remove_prefix(std::min(choice.size() + 1, rest.size()));
    }
    return variant;
}

std::optional<Dim3> dim3_in(const std::optional<Item>& item) {
    if (!item) return std::nullopt;
    const std::vector<Item> sizes = item->items(3, 3);
    return Dim3(sizes[0].at_least<std::int64_t>(0), sizes[1].at_least<std::int64_t>(0),
                sizes[2].at_least<std::int64_t>(0));
}

Result result_in(const Item& item) {
    Result result{.subject = {item["kernel"].text(), item["types"].text(), item["options"].text(),
                              item["text"].text(), item["source"].text()},
                  .gpu = item["gpu"].text(),
                  .arch = item["arch"].at_least(0),
                  .geometry = {dim3_in(item.find("grid")), dim3_in(item.find("block"))},
                  .method = item["method"].text()};
    if (const std::optional<Item> shared = item.find("shared"))
        result.geometry.shared = shared->at_least<std::size_t>(0);
    const Item shape = item["shape"], times = item["microseconds"];
    for (const Item& size : shape.members())
        result.shape[size.key()] = size.at_least<std::int64_t>(INT64_MIN);
    for (const Item& time : times.members()) {
        if (!(time.real() >= 0 && time.real() < 1e15)) time.fail("is no time");
        result.microseconds[variant_in(time)] = time.real();
    }
    if (const std::optional<Item> refused = item.find("refused"))
        for (const Item& reason : refused->members()) {
            result.refused[variant_in(reason)] = reason.text();
            result.microseconds.erase(variant_in(reason));
        }
    return result;
}

/// A member of a result that has a line for each variant.
std::string variant_lines(std::string_view name, const std::vector<std::string>& lines) {
    return formatted(",\n      \"{}\": {{{}\n      }}", name,
                     joined(lines, ",", [](const std::string& line) { return "\n        " + line; }));
}

std::string json_of(const Result& result) {
    const Subject& subject = result.subject;
    std::string text = formatted(
        "    {{\n      \"kernel\": {}, \"source\": {}, \"text\": {}, \"options\": {},\n      \"types\": {},\n"
        "      \"gpu\": {}, \"arch\": {}, \"method\": {},\n      \"shape\": {{{}}}",
        json_string(subject.kernel), json_string(subject.source), json_string(subject.text),
        json_string(subject.options), json_string(subject.types), json_string(result.gpu), result.arch,
        json_string(result.method), joined(result.shape, ", ", [](const auto& size) {
            return formatted("{}: {}", json_string(size.first), size.second);
        }));
    const auto& [grid, block, shared] = result.geometry;
    if (grid) text += formatted(", \"grid\": [{}, {}, {}]", grid->x, grid->y, grid->z);
    if (block) text += formatted(", \"block\": [{}, {}, {}]", block->x, block->y, block->z);
    if (shared) text += formatted(", \"shared\": {}", *shared);

    std::vector<std::string> times, reasons;
    for (const Variant& variant : result.ranked())
        times.push_back(
            formatted("{}: {}", json_string(to_string(variant)), result.microseconds.at(variant)));
    for (const auto& [variant, reason] : result.refused)
        reasons.push_back(formatted("{}: {}", json_string(to_string(variant)), json_string(reason)));
    return text + variant_lines("microseconds", times) +
           (reasons.empty() ? "" : variant_lines("refused", reasons)) + "\n    }";
}

/// The reader's words are about a manifest.
std::string problem_in(const Error& error) {
    std::string message = error.diagnostics().front().message;
    for (const auto& [from, to] : {std::pair("the manifest's", "its"), std::pair("the manifest", "it")})
        if (message.starts_with(from)) message.replace(0, std::string_view(from).size(), to);
    return message;
}

} // namespace

std::vector<Variant> Result::ranked() const {
    std::multimap<double, const Variant*> by_time;
    for (const auto& [variant, time] : microseconds) by_time.emplace(time, &variant);
    std::vector<Variant> variants;
    for (const auto& [time, variant] : by_time) variants.push_back(*variant);
    return variants;
}

Results parse_results(std::string_view json) {
    Results results;
    std::optional<int> format;
    try {
        const Item whole(json);
        if (!whole.is_list() && (whole.find("format") || whole.find("results")))
            format = whole["format"].at_least(1);
        if (format && *format <= tuning_format) {
            const Item list = whole["results"];
            for (const Item& item : list.items()) results.push_back(result_in(item));
            return results;
        }
    } catch (const Error& error) {
        throw Error(to_string(Code::tuning), "is damaged: " + problem_in(error));
    }
    if (!format) throw ForeignText(to_string(Code::tuning), "holds other JSON than results of tuning");
    throw ForeignText(to_string(Code::tuning),
                      formatted("has format {}, and this dslc knows none above {}", *format, tuning_format));
}

std::string to_json(const Results& results) {
    using Order = std::tuple<std::string, std::map<std::string, std::int64_t>, std::string>;
    std::map<Order, bool> sorted;
    for (const Result& result : results)
        sorted[{formatted("{} {} {}", result.subject.kernel, result.subject.options, result.gpu),
                result.shape, json_of(result)}];
    return formatted("{{\n  \"format\": {},\n  \"results\": [\n{}\n  ]\n}}\n", tuning_format,
                     joined(sorted, ",\n", [](const auto& entry) { return std::get<2>(entry.first); }));
}

bool drop_if_contradicted(Results& results, const Subject& subject) {
    const auto is_its = [&](const Result& one) { return one.subject.is_same_code(subject); };
    const auto refuses_default = [&](const Result& one) {
        return is_its(one) && one.refused.contains(subject.fallback);
    };
    return std::ranges::any_of(results, refuses_default) && std::erase_if(results, is_its) > 0;
}

void merge(Results& results, const Result& added) {
    drop_if_contradicted(results, added.subject);
    std::erase_if(results, [&](const Result& old) {
        return (old.gpu == added.gpu && old.subject.is_edit_of(added.subject)) ||
               (old.has_key_of(added) && old.method != added.method);
    });
    const auto old = std::ranges::find_if(results, [&](const Result& one) { return one.has_key_of(added); });
    if (old == results.end()) return results.push_back(added);
    for (const auto& [variant, time] : added.microseconds) {
        old->microseconds[variant] = time;
        old->refused.erase(variant);
    }
    for (const auto& [variant, reason] : added.refused) {
        old->refused[variant] = reason;
        old->microseconds.erase(variant);
    }
}

std::vector<runtime::RankedShape> ranked_shapes(const Results& results, const runtime::ShapeKey& key,
                                                const DeviceInfo& device) {
    const bool knows_gpu = std::ranges::count(results, device.name, &Result::gpu) > 0;
    std::vector<runtime::RankedShape> shapes;
    for (const Result& result : results) {
        if (knows_gpu ? result.gpu != device.name : result.arch != device.capability) continue;
        runtime::RankedShape shape{.geometry = result.geometry, .ranked = result.ranked()};
        for (const runtime::ShapeKey::Size& size : key.sizes())
            if (const auto found = result.shape.find(size.name); found != result.shape.end())
                shape.sizes.push_back(found->second);
        for (const auto& [variant, reason] : result.refused) shape.refused.push_back(variant);
        if (shape.sizes.size() == key.sizes().size()) shapes.push_back(std::move(shape));
    }
    return shapes;
}

} // namespace dslc::tuning
