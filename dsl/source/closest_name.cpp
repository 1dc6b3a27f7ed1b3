#include "dsl/source/spelling.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace dslc {
namespace {

/// Edits that turn one name into the other, ignoring case; swapping neighbours counts as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    const auto same = [](char x, char y) {
        return std::tolower(static_cast<unsigned char>(x)) == std::tolower(static_cast<unsigned char>(y));
    };
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    std::vector<std::size_t> above = row;
    for (std::size_t i = 1; i <= a.size(); ++i) {
        const std::vector<std::size_t> two_above = std::exchange(above, row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            row[j] =
                std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1)});
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                row[j] = std::min(row[j], two_above[j - 2] + 1);
        }
    }
    return row.back();
}

} // namespace

std::optional<std::string_view> closest_name(std::string_view word,
                                             const std::vector<std::string_view>& candidates) {
    constexpr std::size_t longest_compared = 64;
    constexpr std::size_t most_compared = 5000; // Each of up to 50 errors compares them all.
    std::size_t compared = 0;
    std::optional<std::string_view> best;
    std::size_t best_distance = word.size() / 3 + 1;
    for (const std::string_view candidate : candidates) {
        if (word.size() > longest_compared || candidate.size() > longest_compared) continue;
        if (std::max(word.size(), candidate.size()) - std::min(word.size(), candidate.size()) > best_distance)
            continue;
        if (++compared > most_compared) break;
        const std::size_t distance = edit_distance(word, candidate);
        if (distance < best_distance || (best && distance == best_distance && candidate < *best)) {
            best = candidate;
            best_distance = distance;
        }
    }
    return best;
}

} // namespace dslc
