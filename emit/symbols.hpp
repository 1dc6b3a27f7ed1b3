// Names in PTX, and text that must stay ASCII.
#pragma once

#include <string>
#include <string_view>

namespace dslc::emit {

/// A legal PTX symbol. Different names give different symbols, and the prefix keeps them all apart from
/// PTX's own words and from the names that crash ptxas. `sum<f32, 256>` gives `k_sum$Lf32$M256$R`.
/// No symbol holds '$' followed by a small letter, which leaves such suffixes to the emitter.
std::string symbol_for(std::string_view prefix, std::string_view name);

/// The text with an octal escape for each quote, backslash and byte that is not printable ASCII. That makes
/// it fit for a string or a comment.
std::string escaped(std::string_view text);

} // namespace dslc::emit
