#include "dsl/source/encoding.hpp"

#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"

#include <dslc/error.hpp>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <system_error>

#include <iconv.h>

namespace dslc {
namespace {

using namespace std::string_view_literals;

struct WideEncoding {
    std::string_view mark; ///< The byte-order mark, which is one code unit long.
    const char* name;
};

/// UTF-32 comes first, since its little-endian mark starts with that of UTF-16.
constexpr WideEncoding wide_encodings[] = {{"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                           {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                           {"\xFF\xFE"sv, "UTF-16LE"},
                                           {"\xFE\xFF"sv, "UTF-16BE"}};

struct CloseConverter {
    void operator()(iconv_t converter) const { iconv_close(converter); }
};

/// Each code unit that is no part of a character becomes U+FFFD, which the lexer reports where it matters.
std::string to_utf8(std::string bytes, const WideEncoding& encoding) {
    iconv_t opened = iconv_open("UTF-8", encoding.name);
    if (reinterpret_cast<std::intptr_t>(opened) == -1)
        throw CompileError(to_string(Code::file), formatted("can't decode {}: {}", encoding.name,
                                                            std::generic_category().message(errno)));
    const std::unique_ptr<void, CloseConverter> converter(opened);
    std::string text(2 * bytes.size() + 1, '\0');
    char* from = bytes.data();
    char* to = text.data();
    std::size_t left = bytes.size();
    std::size_t room = text.size();
    while (iconv(opened, &from, &left, &to, &room) == static_cast<std::size_t>(-1)) {
        constexpr std::string_view replacement = "\uFFFD";
        const std::size_t unit = std::min(left, encoding.mark.size());
        from += unit;
        left -= unit;
        to += replacement.copy(to, replacement.size());
        room -= replacement.size();
    }
    text.resize(text.size() - room);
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
        if (bytes.starts_with(encoding.mark))
            return with_plain_line_ends(to_utf8(std::string(bytes.substr(encoding.mark.size())), encoding));
    constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
    while (bytes.starts_with(utf8_mark)) bytes.remove_prefix(utf8_mark.size());
    return with_plain_line_ends(bytes);
}

} // namespace dslc
