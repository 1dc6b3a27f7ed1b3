#include "runtime/sim/ptx/lexer.hpp"

#include "dsl/support/format.hpp"
#include "runtime/sim/ptx/error.hpp"

#include <algorithm>
#include <utility>

namespace dslc::sim::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$' ||
           c == '%' || c == '.';
}

std::size_t word_length(std::string_view text) {
    std::size_t length = 0;
    while (length < text.size()) {
        const bool at_qualifier = text.substr(length).starts_with("::");
        if (!at_qualifier && !is_word_character(text[length])) break;
        length += at_qualifier ? 2 : 1;
    }
    return length;
}

/// Directives need no blanks between them: `.reg.b32`.
std::size_t directive_length(std::string_view text) { return std::min(word_length(text), text.find('.', 1)); }

/// A number is spelled like a word, but for the sign of a decimal exponent.
std::size_t number_length(std::string_view text) {
    const std::size_t length = word_length(text);
    const std::size_t letter = text.find_first_not_of("0123456789.");
    const bool has_signed_exponent = letter + 1 == length && length < text.size() &&
                                     (text[letter] == 'e' || text[letter] == 'E') &&
                                     (text[length] == '+' || text[length] == '-');
    return has_signed_exponent ? length + 1 + word_length(text.substr(length + 1)) : length;
}

std::size_t string_length(std::string_view text) {
    std::size_t length = 1;
    while (length < text.size() && text[length] != '"') length += text[length] == '\\' ? 2 : 1;
    return length + 1;
}

} // namespace

Token Lexer::next() {
    skip_blanks();
    const Token taken = std::exchange(token_, scan());
    skip(token_.text.size());
    return taken;
}

bool Lexer::accept(std::string_view text) {
    if (token_.text != text) return false;
    next();
    return true;
}

void Lexer::expect(std::string_view text) {
    if (!accept(text)) expected(formatted("'{}'", text));
}

std::string_view Lexer::expect_word() {
    if (token_.kind != Token::Kind::word) expected("a name");
    return next().text;
}

void Lexer::expected(std::string_view wanted) const {
    const std::string found = token_.kind == Token::Kind::end ? "its end" : formatted("'{}'", token_.text);
    throw PtxError(token_.line, formatted("expected {} in the PTX, found {}", wanted, found));
}

void Lexer::skip(std::size_t characters) {
    const std::string_view skipped = rest_.substr(0, characters);
    line_ += static_cast<u32>(std::ranges::count(skipped, '\n'));
    rest_.remove_prefix(skipped.size());
}

void Lexer::skip_blanks() {
    while (true) {
        skip(rest_.find_first_not_of(" \t\r\n"));
        if (rest_.starts_with("//")) {
            skip(rest_.find('\n'));
        } else if (rest_.starts_with("/*")) {
            skip(rest_.find("*/", 2));
            skip(2);
        } else {
            return;
        }
    }
}

Token Lexer::scan() const {
    const auto token = [&](Token::Kind kind, std::size_t length) {
        return Token{kind, rest_.substr(0, length), line_};
    };
    if (rest_.empty()) return token(Token::Kind::end, 0);
    if (is_digit(rest_[0])) return token(Token::Kind::number, number_length(rest_));
    if (rest_[0] == '.') return token(Token::Kind::word, directive_length(rest_));
    if (is_word_character(rest_[0])) return token(Token::Kind::word, word_length(rest_));
    if (rest_[0] == '"') return token(Token::Kind::string, string_length(rest_));
    return token(Token::Kind::punctuation, 1);
}

} // namespace dslc::sim::ptx
