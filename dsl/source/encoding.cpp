#include "dsl/source/encoding.hpp"

#include "dsl/support/utf8.hpp"

namespace dslc {
namespace {

using namespace std::string_view_literals;

struct WideEncoding {
    std::string_view mark; ///< As long as each unit of the text.
    bool is_big_endian;
};

/// The first mark starts with the third.
constexpr WideEncoding wide_encodings[] = {
    {"\xFF\xFE\0\0"sv, false}, {"\0\0\xFE\xFF"sv, true}, {"\xFF\xFE"sv, false}, {"\xFE\xFF"sv, true}};

/// The unit at the front of the bytes, or U+FFFD if they end inside it.
char32_t first_unit(std::string_view bytes, const WideEncoding& encoding) {
    const std::size_t size = encoding.mark.size();
    if (bytes.size() < size) return replacement_character;
    char32_t unit = 0;
    for (std::size_t at = 0; at < size; ++at)
        unit = unit << 8 | static_cast<unsigned char>(bytes[encoding.is_big_endian ? at : size - 1 - at]);
    return unit;
}

std::string to_utf8(std::string_view bytes, const WideEncoding& encoding) {
    const std::size_t size = encoding.mark.size();
    std::string text;
    for (std::size_t at = size; at < bytes.size(); at += size) {
        char32_t point = first_unit(bytes.substr(at), encoding);
        if (point >= 0xd800 && point < 0xdc00) {
            const char32_t low = first_unit(bytes.substr(at + size), encoding);
            if (low >= 0xdc00 && low < 0xe000) {
                point = 0x10000 + ((point - 0xd800) << 10) + (low - 0xdc00);
                at += size;
            }
        }
        append_utf8(text, point);
    }
    return text;
}

std::string with_plain_line_ends(std::string_view text) {
    if (text.ends_with('\x1A')) text.remove_suffix(1); // DOS's mark for the end of a file.
    std::string result;
    result.reserve(text.size());
    for (std::size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r')) {
        result.append(text.substr(0, at)).push_back('\n');
        text.remove_prefix(at + (text.substr(at).starts_with("\r\n") ? 2 : 1));
    }
    result.append(text);
    return result;
}

} // namespace

std::string decode_source(std::string_view bytes) {
    for (const WideEncoding& encoding : wide_encodings)
        if (bytes.starts_with(encoding.mark)) return with_plain_line_ends(to_utf8(bytes, encoding));
    constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
    while (bytes.starts_with(utf8_mark)) bytes.remove_prefix(utf8_mark.size());
    return with_plain_line_ends(bytes);
}

} // namespace dslc
