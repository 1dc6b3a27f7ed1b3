// The files that an output was made from, for Make and Ninja.
#pragma once

#include <span>
#include <string>

namespace dslc::cli {

/// One rule, with absolute paths. Throws UsageError for a path that no rule can hold.
std::string make_rule(const std::string& output, std::span<const std::string> inputs);

} // namespace dslc::cli
