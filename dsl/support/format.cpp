#define FMT_HEADER_ONLY
#include "dsl/support/format.hpp"

#include <fmt/format.h>

namespace dslc {

std::string format_erased(fmt::string_view pattern, fmt::format_args arguments) {
    return fmt::vformat(pattern, arguments);
}

std::string with_commas(std::uint64_t number) {
    std::string text = std::to_string(number);
    for (std::size_t at = text.size(); at > 3;) text.insert(at -= 3, 1, ',');
    return text;
}

std::string counted(std::uint64_t count, std::string_view noun) {
    return formatted("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

} // namespace dslc
