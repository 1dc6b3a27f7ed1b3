// A fault's message, with the run-time numbers in it. Only checked builds make any.
#pragma once

#include "dsl/lower/scalars.hpp"

namespace dslc::lower {

struct Report {
    std::string text; ///< In the form of contract::FaultSite.
    ir::Values values;

    /// A constant goes into the text. Past what a fault record holds, a number shows as `?`.
    void append_number(ir::Builder& b, Typed number);
    /// The same, in square brackets.
    void append_index(ir::Builder& b, Typed number);
};

} // namespace dslc::lower
