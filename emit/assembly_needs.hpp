// What the instructions in an `asm` need of the module around them.
#pragma once

#include "dsl/ir/function.hpp"

#include <string_view>

namespace dslc::emit {

struct AssemblyNeeds {
    /// No later than it must be, since a driver refuses a version that is newer than itself.
    std::string_view ptx_version = "8.0";
    bool specific_target = false; ///< Whether only the `a` form of a target has one of the instructions.
};

AssemblyNeeds needs_of(const ir::Assembly& assembly);

} // namespace dslc::emit
