// What the executor must know of a function before it starts.
#pragma once

#include "dsl/prove/prove.hpp"

namespace dslc::prover {

/// The code of a check.
Code code_of(const ir::Site& site);

struct Survey {
    /// For each value, whether an address, a branch or a check may depend on it by way of integers alone.
    /// Only those are worth modelling closely.
    std::vector<bool> matters;
    std::vector<bool> is_written; ///< For each row of ir::Context::arrays.
    /// Whether it has fences, or atomics that acquire or release.
    bool orders_by_atomics = false;
    /// Whether more than barriers of the block and of warps may order its threads: mbarriers, groups or
    /// clusters.
    bool has_pipelines = false;
    bool has_asynchronous_work = false;
};

Survey survey(const opt::Subject& code, const Claim& claim);

/// How users know an instruction that the proof of races does not follow, or empty.
std::string_view unfollowed(const ir::Function& function, ir::Value value);

} // namespace dslc::prover
