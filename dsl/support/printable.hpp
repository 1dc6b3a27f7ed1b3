// Makes a user's text safe to show: a source, a file's name or an argument must not be able to move a
// terminal's cursor, ring its bell, forge a line, or turn the words around it backwards.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace dslc {

enum class Newlines : std::uint8_t { escaped, kept };

/// The text with `\x1b` for a control character or a byte that is not UTF-8, and `\u202e` for a control
/// character beyond ASCII. Tabs and backslashes stay, so a second pass changes nothing.
std::string printable(std::string_view text, Newlines newlines = Newlines::escaped);

} // namespace dslc
