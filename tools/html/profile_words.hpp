// What a profile says of a line, in the terminal and on a page alike.
#pragma once

#include <dslc/profile.hpp>

#include <string>

namespace dslc::html {

std::string shared_summary(const LineProfile& line);
std::string global_summary(const LineProfile& line);
/// For a line that has a conflicting array.
std::string conflict_advice(const LineProfile& line);

} // namespace dslc::html
