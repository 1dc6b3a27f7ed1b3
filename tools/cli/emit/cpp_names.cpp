#include "tools/cli/emit/cpp_names.hpp"

#include "dsl/support/format.hpp"
#include "dsl/support/utf8.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace dslc::cli {
namespace {

/// The keywords of C++ and GNU C++, the preprocessor's own word, and the macros that C++ programs meet most.
constexpr std::string_view reserved_words =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t"
    " class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue"
    " contract_assert decltype default delete do double dynamic_cast else enum explicit export extern false"
    " float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or"
    " or_eq private protected public register reinterpret_cast requires return short signed sizeof static"
    " static_assert static_cast struct switch template this thread_local throw true try typedef typeid"
    " typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq"
    " defined assert errno linux offsetof stderr stdin stdout unix EOF INFINITY NAN NULL ";

struct CodePoints {
    char32_t first;
    char32_t last;
};

/// Letters that every C++20 compiler takes anywhere in a name, and that Unicode's normalisation leaves alone:
/// Latin, Greek, Cyrillic, Hebrew, Arabic, kana, Han and Hangul.
constexpr auto portable_letters = std::to_array<CodePoints>({
    {'0', '9'},
    {'A', 'Z'},
    {'_', '_'},
    {'a', 'z'},
    {0xc0, 0xd6},
    {0xd8, 0xf6},
    {0xf8, 0x24f},
    {0x391, 0x3a1},
    {0x3a3, 0x3ce},
    {0x400, 0x481},
    {0x5d0, 0x5ea},
    {0x621, 0x64a},
    {0x3041, 0x3096},
    {0x30a1, 0x30fa},
    {0x4e00, 0x9fa5},
    {0xac00, 0xd7a3},
});

bool is_portable_letter(std::string_view character) {
    const char32_t point = first_code_point(character);
    // A stray byte is no letter, and nor is a longer encoding of one.
    const std::size_t size = point < 0x80 ? 1 : point < 0x800 ? 2 : 3;
    return character.size() == size && std::ranges::any_of(portable_letters, [&](CodePoints range) {
               return point >= range.first && point <= range.last;
           });
}

std::string_view take_character(std::string_view& text) {
    const std::string_view character = text.substr(0, character_size(text));
    text.remove_prefix(character.size());
    return character;
}

std::string code_point_name(std::string_view character) {
    return formatted("u{:04X}", static_cast<std::uint32_t>(first_code_point(character)));
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// `__x` and `_X` belong to the compiler.
bool is_the_compilers(std::string_view word) {
    return word.size() > 1 && word[0] == '_' && (word[1] == '_' || (word[1] >= 'A' && word[1] <= 'Z'));
}

} // namespace

std::string cpp_identifier(std::string_view name) {
    std::string word;
    bool is_after_gap = false;
    while (!name.empty()) {
        const std::string_view character = take_character(name);
        std::string part(character);
        if (character == "-" && is_after_gap) {
            part = "m"; // A negative argument.
        } else if (character == "*") {
            part = "_ptr";
        } else if (static_cast<unsigned char>(character[0]) >= 0x80 && !is_portable_letter(character)) {
            part = "_" + code_point_name(character);
        } else if (!is_portable_letter(character)) {
            is_after_gap = true;
            continue;
        }
        if (std::exchange(is_after_gap, false) && !word.empty() && word.back() != '_' && part[0] != '_')
            word += '_';
        word += part;
    }
    if (word.empty() || is_digit(word[0])) word.insert(0, "dsl_");
    if (is_the_compilers(word)) word.insert(0, "dsl");
    if (reserved_words.find(" " + word + " ") != std::string_view::npos) word += '_';
    return word;
}

bool CppScope::has(const std::string& identifier) const {
    return taken_.contains(identifier) || (outer_ != nullptr && outer_->has(identifier));
}

std::string CppScope::add(std::string_view name) {
    const std::string wanted = cpp_identifier(name);
    std::string identifier = wanted;
    for (int number = 2; has(identifier); ++number)
        identifier = formatted("{}{}{}", wanted, wanted.ends_with('_') ? "" : "_", number);
    taken_.insert(identifier);
    return identifier;
}

std::string cpp_comment_text(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::string_view character = take_character(text);
        // A backslash may join the next line to the comment, and `??/` may stand for one.
        const char c = character[0];
        const bool is_plain = c >= ' ' && c <= '~' && c != '\\' && !(c == '?' && result.ends_with('?'));
        result += is_plain || is_portable_letter(character) ? std::string(character)
                                                            : formatted("<{}>", code_point_name(character));
    }
    return result;
}

std::string cpp_raw_string(std::string_view text) {
    std::string fence = "json";
    for (int number = 2; text.find(formatted("){}\"", fence)) != std::string_view::npos; ++number)
        fence = formatted("json{}", number);
    return formatted("R\"{0}({1}){0}\"", fence, text);
}

} // namespace dslc::cli
