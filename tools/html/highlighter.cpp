// Colours for source text. A wrong guess costs only a colour, so this needs none of the lexer's care.
#include "tools/html/markup.hpp"

#include "dsl/support/format.hpp"

#include <algorithm>

namespace dslc::html {
namespace {

constexpr std::string_view coloured_keywords =
    " align asm block break case cluster const continue cooperative default do else enum extern false for "
    "grid "
    "if import instantiate kernel overlapped parallel requires restrict return shared static static_assert "
    "struct switch true union unroll using while ";
constexpr std::string_view coloured_types =
    " auto bf16 bool f16 f32 f64 f8e4m3 f8e5m2 i16 i32 i64 i8 u16 u32 u64 u8 void ";

bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }
bool is_in_word(char c) { return is_decimal_digit(c) || c == '_' || ((c | ' ') >= 'a' && (c | ' ') <= 'z'); }

std::string_view colour_of_word(std::string_view word) {
    const auto is_among = [](std::string_view words, std::string_view one) {
        return words.find(formatted(" {} ", one)) != std::string_view::npos;
    };
    if (is_decimal_digit(word.front())) return "literal";
    if (is_among(coloured_keywords, word)) return "keyword";
    return is_among(coloured_types, word.substr(0, word.find('x'))) ? "type" : "";
}

std::size_t length_of_string(std::string_view text) {
    std::size_t at = 1;
    while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
    return at + 1;
}

} // namespace

std::string Highlighter::line(std::string_view text) {
    std::string markup;
    while (!text.empty()) {
        std::size_t length = text.size();
        std::string_view colour;
        if (is_in_comment_ || text.starts_with("/*")) {
            const std::size_t end = text.find("*/", is_in_comment_ ? 0 : 2);
            is_in_comment_ = end == std::string_view::npos;
            length = is_in_comment_ ? length : end + 2;
            colour = "comment";
        } else if (text.starts_with("//")) {
            colour = "comment";
        } else if (text.starts_with('"')) {
            length = length_of_string(text);
            colour = "literal";
        } else if (is_in_word(text.front())) {
            length = static_cast<std::size_t>(std::ranges::find_if_not(text, is_in_word) - text.begin());
            colour = colour_of_word(text.substr(0, length));
        } else {
            const auto starts_token = [](char c) { return is_in_word(c) || c == '/' || c == '"'; };
            length = static_cast<std::size_t>(std::find_if(text.begin() + 1, text.end(), starts_token) -
                                              text.begin());
        }
        const std::string piece = escaped(text.substr(0, length));
        markup += colour.empty() ? piece : formatted(R"(<span class="{}">{}</span>)", colour, piece);
        text.remove_prefix(std::min(length, text.size()));
    }
    return markup;
}

} // namespace dslc::html
