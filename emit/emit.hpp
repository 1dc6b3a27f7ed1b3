// IR to PTX.
#pragma once

#include "dsl/contract/image.hpp"
#include "dsl/ir/live_code.hpp"
#include "emit/writer.hpp"

#include <span>

namespace dslc::emit {

struct Entry {
    const contract::Contract* contract = nullptr;
    const ir::Function* function = nullptr;
    const ir::LiveCode* live = nullptr;
};

struct Module {
    Target target;
    Listing listing;
    std::vector<std::string> symbols; ///< One for each entry.
    /// Those of the last entry, in the order of the numbers in its fault record.
    std::vector<contract::FaultSite> fault_sites;
    /// That of the last entry, if its checks need shared memory of their own.
    std::optional<contract::Contract> contract;
};

bool fits_local_memory(const ir::Function& function);

/// The same input gives the same bytes, all of them ASCII. Throws CompileError if a kernel needs more local
/// memory, shared memory or registers than it can have.
Module emit_module(std::span<const Entry> entries, const Target& target, const Sources& sources,
                   bool line_info);

} // namespace dslc::emit
