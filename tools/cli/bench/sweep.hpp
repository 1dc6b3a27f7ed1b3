// `-D TILE=16,32 -D PAD=0,1` as four variants of a source.
#pragma once

#include <dslc/program.hpp>

#include <string>
#include <vector>

namespace dslc::cli {

struct Variant {
    Options options;
    std::string label; ///< The constants that vary: "PAD=0 TILE=16". Empty if none does.
};

/// One variant for each choice of the defines' values. A comma inside brackets separates nothing.
/// Throws UsageError if a value is empty, or if the variants are too many.
std::vector<Variant> variants_of(const Options& options);

} // namespace dslc::cli
