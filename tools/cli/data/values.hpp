// The VALUE of NAME=VALUE: a list, a .npy file, or a pattern such as `iota`.
#pragma once

#include "tools/cli/data/host_array.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dslc::cli {

/// A rule that fills an array of any shape. It goes by scalars, through vectors and structs.
struct Pattern {
    enum class Kind : std::uint8_t { zeros, iota, fill, random };

    Kind kind = Kind::zeros;
    std::string fill_value;
    std::optional<std::uint64_t> seed;
    std::optional<std::int64_t> count; ///< What follows a slash: `iota/64`.
};

/// By its extension, or as a pipe such as /dev/stdin. An archive counts, so that the reader can say what it
/// is.
bool names_npy_file(std::string_view text);

/// Nothing if the text does not start with a pattern's name. Throws DataError if the rest is wrong.
std::optional<Pattern> parse_pattern(std::string_view text);

/// `array` must hold zeros.
void fill_with(HostArray& array, const Pattern& pattern, std::uint64_t default_seed);

/// An array of rank 1 from scalars with commas between them. Throws DataError.
HostArray parse_list(std::string_view text, const ValueType& element);

} // namespace dslc::cli
