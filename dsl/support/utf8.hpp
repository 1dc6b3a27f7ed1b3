// Just enough UTF-8 to count columns, and to name and write characters.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace dslc {

inline constexpr char32_t replacement_character = 0xfffd;

/// The bytes in the first character of a text that is not empty; 1 if they are not valid UTF-8.
constexpr std::size_t character_size(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const std::size_t size = lead < 0xc2 || lead > 0xf4 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (size > text.size()) return 1;
    for (std::size_t at = 1; at < size; ++at)
        if ((static_cast<unsigned char>(text[at]) & 0xc0) != 0x80) return 1;
    // Too long a form of a smaller number, a surrogate, or past U+10FFFF.
    const auto next = static_cast<unsigned char>(size > 1 ? text[1] : 0);
    const bool is_invalid = (lead == 0xe0 && next < 0xa0) || (lead == 0xf0 && next < 0x90) ||
                            (lead == 0xed && next >= 0xa0) || (lead == 0xf4 && next >= 0x90);
    return is_invalid ? 1 : size;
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

/// A number that is no character is written as U+FFFD.
inline void append_utf8(std::string& text, char32_t point) {
    if (point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) point = replacement_character;
    const int followers = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    text += static_cast<char>((followers == 0 ? 0 : 0xff80U >> followers) | point >> 6 * followers);
    for (int left = followers; left-- > 0;) text += static_cast<char>(0x80 | (point >> 6 * left & 0x3f));
}

} // namespace dslc
