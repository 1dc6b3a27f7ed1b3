#include "parser/lexer.hpp"

#include "dsl/source/spelling.hpp"
#include "dsl/support/format.hpp"
#include "dsl/support/utf8.hpp"
#include "dsl/syntax/tree.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace dslc::parser {
namespace {

/// Tokens and nodes take a hundred times the memory of dense text.
constexpr std::size_t max_tokens = 8'000'000;

constexpr std::string_view reserved_words[] = {"auto",   "break",  "case",   "const",  "continue", "default",
                                               "do",     "else",   "extern", "false",  "for",      "if",
                                               "import", "kernel", "null",   "return", "shared",   "static",
                                               "struct", "switch", "true",   "using",  "void",     "while"};

/// Characters that word processors put in place of ASCII, and others that can't be part of a name.
struct Impostor {
    char32_t first;
    char32_t last;
    std::string_view what;
};
constexpr Impostor impostors[] = {
    {0xa0, 0xa0, "a non-breaking space"},
    {0x202f, 0x202f, "a non-breaking space"},
    {0x2018, 0x201f, "a curly quote"},
    {0x2212, 0x2212, "a Unicode minus sign"},
    {0x2010, 0x2015, "a Unicode dash"},
    {0x2000, 0x200f, "a Unicode space"},
    {0x3000, 0x3000, "a Unicode space"},
    {0xfeff, 0xfeff, "a byte-order mark"},
    {0xfffd, 0xfffd, "the mark for a character that was lost in converting the file"},
    {0x37e, 0x37e, "a Greek question mark"},
    {0xad, 0xad, "a soft hyphen"},
    {0x80, 0xb4, "a symbol"},
    {0xb6, 0xbf, "a symbol"},
    {0xd7, 0xd7, "a multiplication sign"},
    {0xf7, 0xf7, "a division sign"},
    {0x2016, 0x206f, "a symbol"},
    {0x2190, 0x2bff, "a symbol"},
    {0x3001, 0x3003, "a full-width symbol"},
    {0xff01, 0xff20, "a full-width symbol"},
    {0xff3b, 0xff3e, "a full-width symbol"},
    {0xff5b, 0xff5e, "a full-width symbol"},
};

/// The character that a byte stands for in Latin-1 or Windows-1252, as far as the impostors go; else 0.
char32_t legacy_character(char32_t byte) {
    if (byte >= 0x91 && byte <= 0x94) return 0x2018;
    if (byte == 0x96 || byte == 0x97) return 0x2013;
    return byte >= 0xa0 ? byte : 0;
}

const Impostor* find_impostor(char32_t point) {
    const auto* row = std::ranges::find_if(
        impostors, [&](const Impostor& one) { return point >= one.first && point <= one.last; });
    return row == std::end(impostors) ? nullptr : row;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_ascii_letter(char c) { return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_'; }

bool is_punctuation(char c) {
    static constexpr auto table = [] {
        std::array<bool, 256> marks{};
        for (const unsigned char mark : std::string_view("(){}[];,.?:~+-*/%&|^!=<>")) marks[mark] = true;
        return marks;
    }();
    return table[static_cast<unsigned char>(c)];
}

bool is_reserved(const Token& word) {
    // Their keys rule out nearly all names at once.
    static constexpr auto may_be = [] {
        std::array<bool, 512> keys{};
        for (const std::string_view reserved : reserved_words) keys[key_of(reserved) % keys.size()] = true;
        return keys;
    }();
    return may_be[word.key % may_be.size()] && std::ranges::count(reserved_words, word.text) > 0;
}

class Lexer {
public:
    Lexer(const SourceFile& file, Diagnostics& diagnostics)
        : text_(file.text), base_(file.base), diagnostics_(diagnostics) {
        // Room that goes unused is never touched, and for a large file costs less than growing would.
        const bool is_large = text_.size() > max_tokens / 8;
        tokens_.reserve(std::min(text_.size() / (is_large ? 1 : 4), max_tokens) + 1);
    }

    std::vector<Token> run() {
        // UTF-16 with no byte-order mark: its first letter is no name.
        if (peek() != '\0' && text_.size() > 1 && peek(1) == '\0') at_ = 1;
        for (skip_blanks(); at_ < text_.size(); skip_blanks()) {
            if (tokens_.size() == max_tokens)
                diagnostics_.exceed(span(at_, at_),
                                    formatted("the file has more than {} tokens", with_commas(max_tokens)));
            read_token();
        }
        add(TokenKind::end, at_);
        return std::move(tokens_);
    }

private:
    char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
    Span span(std::size_t first, std::size_t last) const {
        return {base_ + static_cast<std::uint32_t>(first), base_ + static_cast<std::uint32_t>(last)};
    }
    void skip_line() { at_ = std::min(text_.find('\n', at_), text_.size()); }

    void add(TokenKind kind, std::size_t first) {
        const std::string_view text = text_.substr(first, at_ - first);
        const bool has_key = kind <= TokenKind::punctuation;
        tokens_.push_back({kind, std::exchange(starts_line_, false), std::exchange(skipped_, false),
                           span(first, at_), 0, has_key ? key_of(text) : 0, text});
    }

    void refuse(Span where, std::string message) {
        diagnostics_.error(Code::syntax, where, std::move(message));
        skipped_ = true;
    }

    void skip_blanks() {
        for (;;) {
            const char c = peek();
            if (c == ' ' || (c >= '\t' && c <= '\f')) {
                starts_line_ = starts_line_ || c == '\n';
                ++at_;
            } else if (c == '/' && peek(1) == '/') {
                skip_line();
            } else if (c == '/' && peek(1) == '*') {
                skip_block_comment();
            } else {
                return;
            }
        }
    }

    void skip_block_comment() {
        const std::size_t close = text_.find("*/", at_ + 2);
        if (close == std::string_view::npos)
            refuse(span(at_, at_ + 2), "this comment is never closed with '*/'");
        at_ = close == std::string_view::npos ? text_.size() : close + 2;
    }

    /// The bytes in the letter at the cursor, or 0 if there is none.
    std::size_t letter_size() const {
        if (static_cast<unsigned char>(peek()) < 0x80) return is_ascii_letter(peek()) ? 1 : 0;
        const std::string_view rest = text_.substr(at_);
        const std::size_t size = character_size(rest);
        return size > 1 && find_impostor(first_code_point(rest)) == nullptr ? size : 0;
    }

    void skip_word() {
        for (std::size_t size = 1; size > 0; at_ += size) {
            const auto end = std::find_if_not(text_.begin() + at_, text_.end(),
                                              [](char c) { return is_ascii_letter(c) || is_digit(c); });
            at_ = static_cast<std::size_t>(end - text_.begin());
            size = letter_size();
        }
    }

    void read_token() {
        const char c = peek();
        if (letter_size() > 0) return read_word();
        if (is_digit(c) || (c == '.' && is_digit(peek(1)))) return read_number();
        if (c == '"' || c == '\'') return read_quoted(c);
        if (c == '#') return refuse_directive();
        if (is_punctuation(c)) return read_punctuation();
        refuse_character();
    }

    void read_word() {
        const std::size_t first = at_;
        skip_word();
        add(TokenKind::name, first);
        if (is_reserved(tokens_.back())) tokens_.back().kind = TokenKind::reserved;
    }

    /// Takes all that could be one number, as C does. The checker reads the digits and the suffix.
    void read_number() {
        const std::size_t first = at_;
        const bool is_hex = peek() == '0' && (peek(1) | 0x20) == 'x';
        bool is_floating = false;
        while (is_digit(peek()) || is_ascii_letter(peek()) || peek() == '.') {
            const bool is_exponent = (peek() | 0x20) == (is_hex ? 'p' : 'e');
            is_floating = is_floating || is_exponent || peek() == '.';
            at_ += is_exponent && (peek(1) == '+' || peek(1) == '-') ? 2 : 1;
        }
        add(is_floating ? TokenKind::floating : TokenKind::integer, first);
    }

    /// A string, or a character, which is an integer.
    void read_quoted(char quote) {
        const std::size_t first = at_++;
        while (at_ < text_.size() && peek() != quote && peek() != '\n')
            at_ += peek() == '\\' && peek(1) != '\n' && peek(1) != '\0' ? 2 : 1;
        if (peek() != quote)
            return refuse(span(first, at_), quote == '"' ? "this string is not closed on its line"
                                                         : "this character is not closed on its line");
        const std::optional<std::string> value = syntax::unescaped(text_.substr(first, ++at_ - first));
        if (!value)
            return refuse(
                span(first, at_),
                "this holds an escape that C lacks, or one past 255; a backslash is written '\\\\'");
        if (quote != '"' && value->size() != 1)
            return refuse(span(first, at_), "a character in single quotes is one byte");
        add(quote == '"' ? TokenKind::string : TokenKind::integer, first);
    }

    std::size_t punctuation_size() const {
        const char c = peek();
        switch (c) {
        case '<': return peek(1) == '<' ? (peek(2) == '=' ? 3 : 2) : peek(1) == '=' ? 2 : 1;
        case '-': return peek(1) == '>' || peek(1) == c || peek(1) == '=' ? 2 : 1;
        case '+':
        case '&':
        case '|': return peek(1) == c || peek(1) == '=' ? 2 : 1;
        case '*':
        case '/':
        case '%':
        case '^':
        case '!':
        case '=': return peek(1) == '=' ? 2 : 1;
        default: return 1;
        }
    }

    void read_punctuation() {
        const std::size_t first = at_;
        at_ += punctuation_size();
        if (text_[first] == '(') open_parentheses_.push_back(static_cast<std::uint32_t>(tokens_.size()));
        if (text_[first] == ')' && !open_parentheses_.empty()) {
            const std::size_t open = open_parentheses_.back();
            open_parentheses_.pop_back();
            tokens_[open].to_partner = static_cast<std::uint32_t>(tokens_.size() - open);
        }
        add(TokenKind::punctuation, first);
    }

    void refuse_directive() {
        const std::size_t first = at_++;
        skip_word();
        std::vector<Remark> notes;
        if (auto hint = cuda_hint(text_.substr(first, at_ - first))) notes.push_back({{}, std::move(*hint)});
        diagnostics_.error(Code::syntax, span(first, at_), "dslc has no preprocessor", notes);
        skip_line();
    }

    void refuse_character() {
        const std::string_view rest = text_.substr(at_);
        const std::size_t size = character_size(rest);
        const auto point = static_cast<std::uint32_t>(first_code_point(rest));
        std::string message;
        if (size > 1)
            message = formatted("{} (U+{:04X}) can't stand in code", find_impostor(point)->what, point);
        else if (rest.starts_with("\x1B["))
            message = "a terminal's colour code (the byte 0x1B) can't stand in code";
        else if (point > ' ' && point < 0x7f)
            message = formatted("unexpected character '{}'", rest[0]);
        else if (const Impostor* impostor = find_impostor(legacy_character(point)))
            message = formatted("{} (the byte 0x{:02X}) can't stand in code", impostor->what, point);
        else
            message = formatted("unexpected byte 0x{:02X}; the source must be UTF-8 text, or UTF-16 with a "
                                "byte-order mark",
                                point);
        refuse(span(at_, at_ + size), std::move(message));
        // A file that is no text at all would otherwise fill the screen.
        at_ = point == 0 ? text_.size() : at_ + size;
    }

    std::string_view text_;
    std::uint32_t base_;
    Diagnostics& diagnostics_;
    std::size_t at_ = 0;
    bool starts_line_ = true;
    bool skipped_ = false;
    std::vector<Token> tokens_;
    std::vector<std::uint32_t> open_parentheses_;
};

} // namespace

std::vector<Token> tokenize(const SourceFile& file, Diagnostics& diagnostics) {
    return Lexer(file, diagnostics).run();
}

} // namespace dslc::parser
