#include "dsl/contract/barriers.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <string>

namespace dslc::contract {
namespace {

constexpr int barriers_per_block = 16;

bool is_in_ptx_word(char character) {
    return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
           std::string_view("_$%.").find(character) != std::string_view::npos;
}

/// Takes the next name, number or opcode off the text, passing over comments and strings. Empty at the end.
std::string_view take_ptx_word(std::string_view& text) {
    const auto skip_past = [&](std::size_t from, std::string_view end) {
        const std::size_t at = text.find(end, from);
        text.remove_prefix(at == std::string_view::npos ? text.size() : at + end.size());
    };
    while (!text.empty() && !is_in_ptx_word(text.front())) {
        if (text.starts_with("//"))
            skip_past(2, "\n");
        else if (text.starts_with("/*"))
            skip_past(2, "*/");
        else if (text.starts_with('"'))
            skip_past(1, "\"");
        else
            text.remove_prefix(1);
    }
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_in_ptx_word));
    text.remove_prefix(word.size());
    return word;
}

/// "sync", "arrive" or "red", and what follows, for a block's barrier.
std::string_view barrier_operation(std::string_view opcode) {
    for (const std::string_view prefix : {"bar.cta.", "barrier.cta.", "bar.", "barrier."})
        if (opcode.starts_with(prefix)) return opcode.substr(prefix.size());
    return {};
}

} // namespace

int barriers_used(std::string_view ptx) {
    unsigned long count = 0;
    while (!ptx.empty()) {
        const std::string_view operation = barrier_operation(take_ptx_word(ptx));
        if (operation.starts_with("red"))
            take_ptx_word(ptx); // The result comes before the id.
        else if (!operation.starts_with("sync") && !operation.starts_with("arrive"))
            continue;
        const std::string operand(take_ptx_word(ptx));
        char* end = nullptr;
        const unsigned long id = std::strtoul(operand.c_str(), &end, 0);
        if (end == operand.c_str() || id >= barriers_per_block) return barriers_per_block;
        count = std::max(count, id + 1);
    }
    return static_cast<int>(count);
}

std::optional<int> barriers_per_sm(const Target& target) {
    if (target.arch < 90) return std::nullopt;
    return (target.arch < 110 ? 2 : 1) * target.limits.blocks_per_sm;
}

} // namespace dslc::contract
