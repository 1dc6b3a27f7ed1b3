// The part of Python's literal syntax that a .npy header uses.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dslc::cli {

struct PythonLiteral {
    enum class Kind : std::uint8_t { boolean, integer, string, tuple, list, dictionary };

    Kind kind = Kind::integer;
    std::int64_t number = 0;          ///< An integer's value, or a boolean's as 0 or 1.
    std::string text;                 ///< A string's content.
    std::vector<PythonLiteral> items; ///< In a dictionary, keys and values take turns.
};

/// Throws DataError unless the text is one literal, with nothing but white space around it.
PythonLiteral parse_python_literal(std::string_view text);

} // namespace dslc::cli
