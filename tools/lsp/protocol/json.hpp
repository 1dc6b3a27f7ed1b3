// The server's values as the protocol writes them.
#pragma once

#include "tools/lsp/background/jobs.hpp"
#include "tools/lsp/features/features.hpp"

#include <nlohmann/json_fwd.hpp>

namespace dslc::lsp {

using Json = nlohmann::json;

/// A message lacks what its method needs.
struct BadParameters : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// What is no character becomes U+FFFD, since to refuse an edit for it would put the two sides out of step.
/// The result `is_discarded()` if the text is not JSON.
Json parse_leniently(std::string_view text);
std::string text_of(const Json& value);

/// What a JSON pointer leads to, or null.
const Json* find(const Json& value, std::string_view pointer);
/// These throw BadParameters.
const std::string& string_at(const Json& value, std::string_view pointer);
const Json& array_at(const Json& value, std::string_view pointer);
Point point_at(const Json& value, std::string_view pointer);
/// False if it is missing.
bool is_true_at(const Json& value, std::string_view pointer);

/// Each that is missing has its default. Throws BadParameters.
Settings settings_of(const Json& value);

Json json_of(const Range& range);
Json json_of(const Edit& edit);
Json json_of(const Completions& completions);
Json json_of(const SignatureHelp& help);
Json json_of(const std::vector<OutlineEntry>& entries);
Json markup(const std::string& markdown);

/// How a job's news crosses its pipe.
std::string line_of(const KernelNews& news);
KernelNews news_of(const std::string& line);

} // namespace dslc::lsp
