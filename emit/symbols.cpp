#include "emit/symbols.hpp"

#include "dsl/support/format.hpp"

namespace dslc::emit {

std::string symbol_for(std::string_view prefix, std::string_view name) {
    std::string symbol(prefix);
    for (std::size_t at = 0; at < name.size(); ++at) {
        const char c = name[at];
        // The letters that stand for punctuation are no hex digits, so the text can be read back one way
        // only.
        if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_')
            symbol += c;
        else if (c == '<' || c == '>')
            symbol += c == '<' ? "$L" : "$R";
        else if (name.substr(at, 2) == ", ")
            symbol += (++at, "$M");
        else
            symbol += formatted("${:02X}", static_cast<unsigned char>(c));
    }
    return symbol;
}

std::string escaped(std::string_view text) {
    std::string result;
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (byte >= ' ' && byte < 0x7f && c != '"' && c != '\\')
            result += c;
        else
            result += formatted("\\{:03o}", byte);
    }
    return result;
}

} // namespace dslc::emit
