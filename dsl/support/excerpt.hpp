// How much of its line a SourceLocation carries. Every parameter has a location, so a generated source that
// is all one line would otherwise take memory with the square of its size.
#pragma once

#include <cstddef>

namespace dslc::excerpt {

/// Past this column, `source_line` starts `margin` characters before the place and not at the line's start.
inline constexpr int last_whole_column = 1000;
inline constexpr std::size_t margin = 100;
/// It ends at most this many characters after the place.
inline constexpr std::size_t reach = 500;

} // namespace dslc::excerpt
