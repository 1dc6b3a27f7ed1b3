// Source files as editors save them.
#pragma once

#include <string>
#include <string_view>

namespace dslc {

/// A file's text as UTF-8, with '\n' for every line end and no byte-order mark. That mark alone tells UTF-16
/// and UTF-32. In any other file, bytes that are not UTF-8 stay as they are, since comments may hold them.
std::string decode_source(std::string_view bytes);

} // namespace dslc
