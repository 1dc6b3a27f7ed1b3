// The refusal of PTX text.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace dslc::sim {

/// The text is malformed, or uses something that the simulator does not know.
class PtxError : public std::runtime_error {
public:
    PtxError(std::uint32_t line, const std::string& message) : std::runtime_error(message), line_(line) {}

    /// Counted from 1; 0 if the problem has no place.
    std::uint32_t line() const { return line_; }

private:
    std::uint32_t line_;
};

} // namespace dslc::sim
