// Scalars in memory and as text.
#pragma once

#include <dslc/types.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace dslc::cli {

Scalar load_scalar(ScalarType type, const std::byte* from);

/// Stores a value if it fits the type, and says whether it did. A number fits an integer type or bool only
/// exactly. It may be rounded to fit a float, but not to infinity.
[[nodiscard]] bool store_scalar(ScalarType type, const Scalar& value, std::byte* to);

/// Scalars of one type, evenly spaced.
struct ScalarRun {
    ScalarType type = ScalarType::u8;
    std::byte* first = nullptr;
    std::size_t stride = 0;

    std::byte* operator[](std::size_t index) const { return first + index * stride; }
};

void swap_bytes(ScalarRun run, std::size_t count);

/// Converts up to the first value that does not fit, as store_scalar means it, and gives how many it
/// converted.
std::size_t convert_scalars(ScalarRun from, ScalarRun to, std::size_t count);

/// Stores a count. Where it does not fit, an integer wraps and a float is rounded.
void store_count(ScalarType type, std::uint64_t count, std::byte* to);

/// Stores the value that a text spells: `-3`, `0xff`, `2.5`, `1e6`, `inf`, `nan`, `true`.
/// Throws DataError if it spells none, or one that does not fit.
void parse_scalar(ScalarType type, std::string_view text, std::byte* to);

/// Appends the shortest text that reads back as the same value.
void append_scalar(std::string& text, ScalarType type, const std::byte* from);

} // namespace dslc::cli
