#include "text.hpp"

namespace dslc::differential {

Text spell(const Text& pattern, std::initializer_list<Text> parts) {
    Text result;
    for (const auto language : {&Text::dsl, &Text::cuda}) {
        std::string_view rest = pattern.*language;
        for (std::size_t mark = 0; (mark = rest.find('$')) != std::string_view::npos;) {
            (result.*language).append(rest, 0, mark).append(parts.begin()[rest[mark + 1] - '0'].*language);
            rest.remove_prefix(mark + 2);
        }
        result.*language += rest;
    }
    return result;
}

Text listed(const std::vector<Text>& parts) {
    Text result;
    for (const Text& part : parts) (result += result.empty() ? "" : ", ") += part;
    return result;
}

} // namespace dslc::differential
