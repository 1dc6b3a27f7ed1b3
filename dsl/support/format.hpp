// {fmt}'s formatting behind one function, so that its bulk is compiled once and linked statically.
#pragma once

// This copy has symbols of its own, so that a program may link any other version of {fmt} beside it.
#define FMT_BEGIN_NAMESPACE                                                                                  \
    namespace fmt {                                                                                          \
    inline namespace for_dslc {
#define FMT_END_NAMESPACE                                                                                    \
    }                                                                                                        \
    }
#include <fmt/core.h>

#include <cstdint>
#include <string>

namespace dslc {

std::string format_erased(fmt::string_view pattern, fmt::format_args arguments);

/// Like fmt::format, for numbers, characters and strings.
template <class... Arguments>
std::string formatted(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
    return format_erased(pattern, fmt::make_format_args(arguments...));
}

/// "232,448".
std::string with_commas(std::uint64_t number);

/// "1 argument", "2 arguments".
std::string counted(std::uint64_t count, std::string_view noun);

/// The items' texts with `separator` between them.
template <class Range, class ToText>
std::string joined(const Range& items, std::string_view separator, ToText to_text) {
    std::string text;
    bool first = true;
    for (const auto& item : items) {
        if (!first) text += separator;
        text += to_text(item);
        first = false;
    }
    return text;
}

template <class Range>
std::string joined(const Range& items, std::string_view separator) {
    return joined(items, separator, [](const auto& item) { return formatted("{}", item); });
}

} // namespace dslc
