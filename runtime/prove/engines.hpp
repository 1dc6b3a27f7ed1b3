// `prove` with a choice of its engines, for the tests that hold one against the other.
#pragma once

#include <dslc/prove.hpp>

namespace dslc::prover {

struct Engines {
    /// Whether to ask the solver, and replay its witnesses. Without that nothing is proved.
    bool proof = true;
    /// The work of the search before the proof, and of the one after it if the kernel is still undecided.
    /// A unit is about one instruction of one warp. The same work gives the same launches, unless the
    /// timeout comes first. With 0, that search is left out.
    std::uint64_t quick_search = 150'000;
    std::uint64_t long_search = 20'000'000;
};

Proof prove_with(const Program& program, std::string_view kernel, const ProveOptions& options,
                 const Engines& engines);

} // namespace dslc::prover
