// Works out which memory each address leads to.
#pragma once

#include "dsl/ir/live_code.hpp"

namespace dslc::analysis {

/// What is known of every value that a pointer can have.
struct Provenance {
    ir::Space space = ir::Space::generic; ///< Generic if it may lead to several, or if it is no pointer.
    bool is_read_only = false;            ///< It is a `restrict const` parameter, plus plain numbers.

    bool operator==(const Provenance&) const = default;
};

/// One for each value. A pointer that a loop carries keeps its space if nothing in the loop gives it another.
std::vector<Provenance> find_provenance(const ir::Function& function, const ir::LiveCode& live);

} // namespace dslc::analysis
