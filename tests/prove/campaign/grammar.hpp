// Writes random text from the rules in a folder of `.grammar` files.
//
// A rule is a line `name:` and its alternatives. Each starts with `|`, or with a weight as in `3|`, and may
// go on over lines that are indented further. A line that starts with `#` is a comment. In an alternative:
//
//   $name        the rule, drawn afresh           ${a # b}     one of these
//   @name        the rule, drawn once a text      ${-3..7}     a number in this range
//   $(text)      the rule that the text names     ?{a # b}     `a`, unless this is the text's one slip
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace dslc::campaign {

class Grammar {
public:
    /// Throws std::runtime_error for a line that it can't read.
    explicit Grammar(const std::filesystem::path& folder);

    /// With `slips`, one `?{}` of the text takes a later choice. Throws std::runtime_error for a rule that is
    /// missing, or a bracket that is not closed.
    std::string write(std::string_view rule, std::uint64_t seed, bool slips) const;

private:
    struct Alternative {
        int weight = 1;
        std::string text;
    };
    class Writer;

    void read(const std::filesystem::path& file);

    std::map<std::string, std::vector<Alternative>, std::less<>> rules_;
};

} // namespace dslc::campaign
