#include "dsl/support/printable.hpp"

#include "dsl/support/format.hpp"
#include "dsl/support/utf8.hpp"

namespace dslc {
namespace {

/// The C1 controls, Unicode's separators of lines and paragraphs, and all that sets the direction of text.
constexpr bool is_wide_control(char32_t point) {
    return point < 0xa0 || point == 0x61c || point == 0x200e || point == 0x200f ||
           (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

} // namespace

std::string printable(std::string_view text, Newlines newlines) {
    std::string shown;
    shown.reserve(text.size());
    while (!text.empty()) {
        const std::size_t size = character_size(text);
        const std::uint32_t point = first_code_point(text);
        const bool is_plain =
            (point >= ' ' && point < 0x7f) || point == '\t' || (point == '\n' && newlines == Newlines::kept);
        if (size == 1 && !is_plain)
            shown += formatted("\\x{:02x}", point);
        else if (size > 1 && is_wide_control(point))
            shown += formatted("\\u{:04x}", point);
        else
            shown += text.substr(0, size);
        text.remove_prefix(size);
    }
    return shown;
}

} // namespace dslc
