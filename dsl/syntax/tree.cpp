#include "dsl/syntax/tree.hpp"

#include <algorithm>

namespace dslc::syntax {

NodeId Tree::add(Kind kind, Span span, const char* text, std::span<const NodeId> children) {
    std::uint16_t tallest = 0;
    for (const NodeId child : children) tallest = std::max(tallest, at(child).height);
    records_.push_back({kind, static_cast<std::uint16_t>(tallest + 1), span,
                        static_cast<std::uint32_t>(children_.size()),
                        static_cast<std::uint32_t>(children.size()), text});
    children_.insert(children_.end(), children.begin(), children.end());
    return static_cast<NodeId>(records_.size() - 1);
}

std::string string_value(Node literal) {
    const std::string_view text = literal.text().substr(1, literal.text().size() - 2);
    std::string value;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] != '\\') {
            value += text[at];
            continue;
        }
        const char escaped = text[++at];
        value += escaped == 'n' ? '\n' : escaped == 't' ? '\t' : escaped == 'r' ? '\r' : escaped;
    }
    return value;
}

} // namespace dslc::syntax
