// A block's shared memory: the arrays to scale, a table of them, and what that leaves of an SM.
#include "tools/html/markup.hpp"
#include "tools/html/views.hpp"

#include "dsl/support/format.hpp"

#include <algorithm>
#include <array>

namespace dslc::html {
namespace {

std::string bytes_or_unknown(const std::optional<std::uint64_t>& bytes) {
    return bytes ? with_commas(*bytes) : "?";
}

/// Steps of the golden angle keep neighbours apart.
std::size_t hue_of(std::size_t array) { return (165 + array * 137) % 360; }

/// The members of a union share bytes, so each has a strip of its own.
std::string strips_of(const SharedMap& map) {
    std::vector<std::string> strips(1);
    for (std::size_t at = 0; at < map.arrays.size(); ++at) {
        const SharedMap::Array& array = map.arrays[at];
        if (!array.offset || !array.bytes) continue;
        const auto strip = static_cast<std::size_t>(std::max(array.union_member - 1, 0));
        strips.resize(std::max(strips.size(), strip + 1));
        strips[strip] += formatted(
            R"(<div class="hue" style="--hue:{0};left:{1};width:{2}" title="{3}: {4} at {5}">{3}</div>)",
            hue_of(at), share(*array.offset, map.total_bytes()), share(*array.bytes, map.total_bytes()),
            escaped(array.name), counted(*array.bytes, "byte"), with_commas(*array.offset));
    }
    return joined(strips, "",
                  [](const std::string& strip) { return formatted("<div class=\"map\">{}</div>\n", strip); });
}

std::string remarks_on(const SharedMap::Array& array) {
    constexpr std::array storages{"static", "static, but placed in dynamic memory", "dynamic"};
    std::string text = storages.at(static_cast<std::size_t>(array.storage));
    if (array.union_number != 0)
        text += formatted("; member {} of union {}", array.union_member, array.union_number);
    if (array.swizzle_mask != 0)
        text += formatted("; swizzled: byte i lies at i ^ (i >> {} & {:#x})", array.swizzle_shift,
                          array.swizzle_mask);
    if (!array.why_in_order.empty()) text += "; not swizzled, since " + array.why_in_order;
    return text;
}

std::string array_table(const SharedMap& map) {
    std::string rows;
    for (std::size_t at = 0; at < map.arrays.size(); ++at) {
        const SharedMap::Array& array = map.arrays[at];
        rows += formatted(
            R"(<tr><td><span class="key hue" style="--hue:{}"></span><code>{} <b>{}</b>{}</code></td>)"
            R"(<td class="figure">{}</td><td class="figure">{}</td><td class="figure">{}</td><td class="faint">{}</td></tr>)",
            hue_of(at), escaped(array.type), escaped(array.name), escaped(array.shape),
            bytes_or_unknown(array.padding), bytes_or_unknown(array.offset), bytes_or_unknown(array.bytes),
            escaped(remarks_on(array)));
    }
    return formatted(
        R"(<div class="scroll"><table><tr><th>Array</th><th class="figure">Padding</th><th class="figure">Offset</th>)"
        R"(<th class="figure">Bytes</th><th>Kind</th></tr>{}</table></div>)",
        rows);
}

std::string room_text(const SharedMap& map) {
    const std::uint64_t limit = map.target.limits.shared_per_block;
    const std::string used =
        formatted("{}{} of the {} bytes that a block may have", map.missing.empty() ? "" : "At least ",
                  with_commas(map.total_bytes()), with_commas(limit));
    if (!map.fits())
        return formatted(R"(<p class="bad toned">{}: {} too many.</p>)", used,
                         with_commas(map.total_bytes() - limit));
    constexpr std::array bounds{"shared memory", "threads", "its number of block slots", "named barriers"};
    const auto& [blocks, limited_by, threads] = map.occupancy;
    return formatted("<p>{}. An SM holds {}{}{}, limited by {}; {} may lower that.</p>", used,
                     map.missing.empty() ? "" : "at most ", counted(blocks, "block"),
                     threads ? " of " + counted(*threads, "thread") : "",
                     bounds.at(static_cast<std::size_t>(limited_by)),
                     threads ? "registers" : "the block's size and registers");
}

} // namespace

std::string memory_map(const SharedMap& map) {
    std::string markup = room_text(map);
    if (map.arrays.empty()) return markup;
    markup += strips_of(map);
    markup += formatted(R"(<div class="ends"><span>0</span><span>{}</span></div>)",
                        counted(map.total_bytes(), "byte"));
    markup += array_table(map);
    if (!map.missing.empty())
        markup += formatted("<p>The sizes marked ? depend on: {}.</p>", escaped(joined(map.missing, ", ")));
    return markup;
}

std::string layout_view(const SharedMap& map) {
    return framed(formatted("<h1>Shared memory of <code>{}</code> on {}</h1>\n{}", escaped(map.kernel),
                            escaped(map.target.name()), memory_map(map)));
}

SharedMap map_for_launch(const KernelImage& kernel, const LaunchOptions& options,
                         std::span<const Argument> arguments) {
    PartialLaunch known{.grid = options.grid, .block = options.block, .shared = options.shared};
    for (std::size_t number = 0; number < arguments.size(); ++number) {
        const Parameter& parameter = kernel.parameters()[number];
        const Argument::Content& given = arguments[number].internal();
        if (const auto* value = std::get_if<Scalar>(&given)) known.values.emplace(parameter.name, *value);
        if (const auto* array = std::get_if<Argument::Array>(&given);
            array != nullptr && parameter.kind == Parameter::Kind::array)
            known.shapes.emplace(parameter.name, array->view->shape());
    }
    return map_shared(kernel, known);
}

} // namespace dslc::html
