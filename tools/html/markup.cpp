#include "tools/html/markup.hpp"

#include "dsl/support/format.hpp"
#include "dsl/support/printable.hpp"

namespace dslc::html {

std::string escaped(std::string_view text) {
    std::string markup;
    for (const char c : printable(text)) {
        switch (c) {
        case '&': markup += "&amp;"; break;
        case '<': markup += "&lt;"; break;
        case '>': markup += "&gt;"; break;
        case '"': markup += "&quot;"; break;
        case '\'': markup += "&#39;"; break;
        default: markup += c;
        }
    }
    return markup;
}

std::string figure_tile(std::string_view figure, std::string_view caption, std::string_view tone) {
    return formatted(R"(<div class="tile {}"><b>{}</b> <span>{}</span></div>)", tone, figure, caption);
}

std::string share(std::uint64_t part, std::uint64_t whole) {
    return formatted("{:.2f}%",
                     whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole));
}

} // namespace dslc::html
