// Decides which mbarrier operations need the cluster's scope.
#pragma once

#include "dsl/ir/live_code.hpp"

#include <dslc/types.hpp>

#include <set>
#include <span>

namespace dslc::emit {

/// The shared arrays of mbarriers, by number, that order memory between blocks. Every arrival at one needs
/// the cluster's scope, since a local one of less would break the chain from a remote arrival to the wait.
///
/// A release at that scope waits for all of the thread's stores. So the set is empty if the blocks have
/// nothing to order but asynchronous reads, which are over once they have been waited for.
std::set<std::int64_t> find_cluster_mbarriers(const ir::Function& function, const ir::LiveCode& live,
                                              std::span<const Parameter> parameters);

} // namespace dslc::emit
