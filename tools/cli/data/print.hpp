// The output of --print.
#pragma once

#include "tools/cli/data/host_array.hpp"

#include <string_view>

namespace dslc::cli {

/// Writes `name = [[1, 2], [3, 4]]` to standard output as one line. A vector or a struct is a list too.
void print_array(std::string_view name, const HostArray& array);

} // namespace dslc::cli
