#include "tools/cli/emit/depfile.hpp"

#include "dsl/support/format.hpp"
#include "tools/cli/errors.hpp"

#include <filesystem>

namespace dslc::cli {
namespace {

std::string path_in_rule(const std::string& path) {
    const std::string absolute = std::filesystem::absolute(path).string();
    if (absolute.find_first_of("\n\r\t\\") != std::string::npos)
        throw UsageError(
            formatted("a depfile can't name '{}', which holds a line break, a tab or a backslash", absolute));
    std::string text;
    for (const char c : absolute) {
        if (c == ' ' || c == '#' || c == ':') text += '\\';
        if (c == '$') text += '$';
        text += c;
    }
    return text;
}

} // namespace

std::string make_rule(const std::string& output, std::span<const std::string> inputs) {
    const auto on_a_line = [](const std::string& input) { return " \\\n  " + path_in_rule(input); };
    return formatted("{}:{}\n", path_in_rule(output), joined(inputs, "", on_a_line));
}

} // namespace dslc::cli
