// The names of files: as URIs, as paths, and as one identity however they are reached.
#pragma once

#include <string>
#include <string_view>
#include <system_error>

namespace dslc::lsp {

/// The absolute path of a `file:` URI. Any other, such as that of a buffer that was never saved, gives a
/// name in angle brackets.
std::string path_of_uri(std::string_view uri);
std::string uri_of_path(std::string_view path);

inline bool is_on_disk(std::string_view path) { return path.starts_with('/'); }

/// The path without links, `.` and `..`.
std::string identity_of(const std::string& path);

/// Refuses a device or a pipe, which could block for ever, or be the server's own input.
std::error_code read_regular_file(const std::string& path, std::string& text);

} // namespace dslc::lsp
