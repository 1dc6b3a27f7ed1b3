// Which declaration each name means, for tools such as an editor.
#pragma once

#include "dsl/source/sources.hpp"

#include <vector>

namespace dslc::check {

struct Reference {
    Span use;         ///< A name. One that is being declared refers to itself.
    Span declaration; ///< The name that declares it; empty for what is built in.

    bool operator==(const Reference&) const = default;
};

/// In the order in which the checker meets them, and once for each instance of a generic.
using References = std::vector<Reference>;

} // namespace dslc::check
