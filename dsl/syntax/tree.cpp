#include "dsl/syntax/tree.hpp"

#include <charconv>

namespace dslc::syntax {

std::optional<std::string> unescaped(std::string_view quoted) {
    constexpr std::string_view letters = "abfnrtv\\\"'?";
    constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\\"'?";
    std::string value;
    for (std::string_view rest = quoted.substr(1, quoted.size() - 2); !rest.empty();) {
        const std::size_t letter = rest.size() > 1 ? letters.find(rest[1]) : std::string_view::npos;
        if (rest[0] != '\\' || letter != std::string_view::npos) {
            value += rest[0] != '\\' ? rest[0] : meanings[letter];
            rest.remove_prefix(rest[0] != '\\' ? 1 : 2);
            continue;
        }
        const bool is_hex = rest.starts_with("\\x");
        const std::string_view digits = is_hex ? rest.substr(2) : rest.substr(1, 3);
        unsigned char byte = 0;
        const auto [end, error] =
            std::from_chars(digits.data(), digits.data() + digits.size(), byte, is_hex ? 16 : 8);
        if (error != std::errc{}) return std::nullopt;
        value += static_cast<char>(byte);
        rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    }
    return value;
}

std::string string_value(Node literal) {
    std::string value;
    for (const Node piece : literal.children()) value += unescaped(piece.text()).value_or("");
    return value;
}

} // namespace dslc::syntax
