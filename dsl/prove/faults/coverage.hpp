// Whether some thread, in some trips, makes a write that covers a byte. That is a formula with a quantifier,
// which solvers do badly at, so it is replaced by one without that implies it.
#pragma once

#include "dsl/prove/terms/walk.hpp"

namespace dslc::prover {

/// A write, in which the variables that may be chosen are twins.
struct Writer {
    Term happens;
    Term offset;
    std::int64_t size = 0;
    /// Each twin, and the reader's own value of it, which is the likeliest one.
    std::vector<std::pair<Term, Term>> choices{};
};

struct Choice {
    Term happens; ///< That the twins can have these values, and the write then happens.
    Substitution twins;
};

/// The values that are likeliest to bring the write to `offset`.
Choice choose_twins(const Writer& writer, Term offset);

/// Implies that for some values of its twins, the write happens and covers `size` bytes at `offset`.
Term covers(const Writer& writer, Term offset, std::int64_t size);

} // namespace dslc::prover
