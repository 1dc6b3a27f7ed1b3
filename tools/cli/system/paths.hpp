// What a path leads to.
#pragma once

#include <filesystem>
#include <optional>

namespace dslc::cli {

/// Where a path's links end. They end early at the name of an open file, such as /proc/self/fd/1 for
/// /dev/stdout, since that stands for more than the file: it has a position, and may be for appending.
std::filesystem::path follow_links(std::filesystem::path path);

/// Whether a path leads to a file that some process has open, by that process's descriptor.
bool names_open_file(const std::filesystem::path& path);

/// The number of that descriptor, if it is this process's. It need not be open.
std::optional<int> own_descriptor(const std::filesystem::path& path);

/// Whether both lead to one regular file, or will once either is made. Devices and pipes keep nothing that
/// a write could destroy, and so never count.
bool is_same_regular_file(const std::filesystem::path& a, const std::filesystem::path& b);

} // namespace dslc::cli
