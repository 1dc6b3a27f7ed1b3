// The Z3 that `pip install 'dslc[prove]'` puts beside the command.
#pragma once

#include <string>

namespace dslc::cli {

/// The library of the Python package z3-solver, if that is installed under the same prefix as this program
/// and $DSLC_Z3 names no other. Otherwise it is empty, which ProveOptions takes for its default.
std::string bundled_solver();

} // namespace dslc::cli
