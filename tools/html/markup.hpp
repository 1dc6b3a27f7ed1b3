// What the views are built from.
#pragma once

#include <dslc/profile.hpp>
#include <dslc/shared_map.hpp>

#include <string>
#include <string_view>

namespace dslc::html {

/// Any bytes, as text that is safe between tags and in a quoted attribute. Control characters are spelled
/// out.
std::string escaped(std::string_view text);

/// The element that holds a view, with the style sheet.
std::string framed(std::string_view body);

/// A large figure with its caption, which is markup. `tone` is "good", "bad" or empty.
std::string figure_tile(std::string_view figure, std::string_view caption, std::string_view tone = {});

/// For a length in CSS: "12.50%". It is 0 of a whole that is 0.
std::string share(std::uint64_t part, std::uint64_t whole);

/// Which lanes hit which banks, with a row for each wavefront.
std::string bank_picture(const SharedRequest& request);

/// The arrays side by side, and a table of them.
std::string memory_map(const SharedMap& map);

/// Colours the lines of one source, in order.
class Highlighter {
public:
    std::string line(std::string_view text);

private:
    bool is_in_comment_ = false;
};

} // namespace dslc::html
