// Just enough UTF-8 to count columns and to name characters.
#pragma once

#include <cstddef>
#include <string_view>

namespace dslc {

/// The bytes in the first character of a text that is not empty; 1 if they are not valid UTF-8.
constexpr std::size_t character_size(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const std::size_t size = lead < 0xc2 || lead > 0xf4 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (size > text.size()) return 1;
    for (std::size_t at = 1; at < size; ++at)
        if ((static_cast<unsigned char>(text[at]) & 0xc0) != 0x80) return 1;
    return size;
}

/// The code point of the first character, or its byte if that starts no valid sequence.
constexpr char32_t first_code_point(std::string_view text) {
    const std::size_t size = character_size(text);
    char32_t point = static_cast<unsigned char>(text[0]) & (size == 1 ? 0xffU : 0xffU >> (size + 1));
    for (std::size_t at = 1; at < size; ++at)
        point = point << 6 | (static_cast<unsigned char>(text[at]) & 0x3fU);
    return point;
}

constexpr std::size_t count_characters(std::string_view text) {
    std::size_t count = 0;
    for (; !text.empty(); ++count) text.remove_prefix(character_size(text));
    return count;
}

} // namespace dslc
