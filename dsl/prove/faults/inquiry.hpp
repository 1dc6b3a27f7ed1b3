// What the proofs of the kinds of fault have in common: what is known where, a second thread, and the list of
// things to be shown.
#pragma once

#include "dsl/prove/model/trace.hpp"
#include "dsl/prove/solver/solver.hpp"

namespace dslc::prover {

/// That a fault can't happen.
struct Obligation {
    Code code{};
    std::uint32_t origin = 0;
    std::optional<std::uint32_t> other{};
    Term known;
    /// Each is true if the fault happens, so one that is impossible is enough. They grow more exact.
    TermList faults;
    std::string reason;      ///< Why there is a doubt, if none is impossible.
    bool has_witness = true; ///< Whether a model is a launch that is worth trying.
    /// An obligation may fail in a launch that has no fault of its code. These are the kinds whose proofs
    /// count on it all the same: they share its doubt, and it must be shown for them even if its own is
    /// skipped.
    std::vector<Code> supports{};
};

class Inquiry {
public:
    Inquiry(Trace& events, const Launch& launches, const Claim& claimed, Solver& decider,
            std::function<void()> poller);

    /// What holds of a thread that has come as far as a point, under its guard or another.
    Term known_at(const Point& point) { return known_at(point, point.guard); }
    Term known_at(const Point& point, Term guard);
    /// Facts are filled in before anything else is asked, so this is seldom called.
    void set_fact(std::size_t number, Term holds);

    /// For what the proof would like to know, but can do without.
    bool proves(Term known, Term holds);
    bool wants(Code code) const { return !claim.skipped.contains(code); }
    bool wants_any(Code code, const std::vector<Code>& others) const;
    void demand(Obligation obligation);
    /// An obligation that fails, whether or not the point can be reached.
    void doubt(Code code, const Point& point, const std::string& reason);

    /// Each replaces some variables by their twins.
    Term of_other_thread(Term term) { return to_other_thread_(term); }
    Term of_other_block(Term term) { return to_other_block_(term); }
    Term in_other_trips(Term term) { return to_other_trips_(term); }
    Term are_two_threads() const { return are_two_threads_; }
    Term are_two_blocks() const { return are_two_blocks_; }
    Term share_a_warp() { return equal(launch.warp(), of_other_thread(launch.warp())); }

    Trace& trace;
    const Launch& launch;
    const Claim& claim;
    Terms& terms;
    Solver& solver;
    std::function<void()> poll; ///< Throws OutOfReach when the time is up.
    std::vector<Obligation> obligations;

private:
    Term twin_of(Term variable, Substitution& to_twin);
    Term after_loops(std::size_t fact, std::size_t depth);

    Substitution to_other_thread_;
    Substitution to_other_block_;
    Substitution to_other_trips_;
    Term are_two_threads_;
    Term are_two_blocks_;
    std::vector<Substitution> to_last_trip_; ///< For each loop.
    std::map<std::tuple<std::size_t, std::vector<std::size_t>, std::uint32_t>, Term> facts_;
    std::map<std::array<std::uint32_t, 3>, std::size_t> demanded_; ///< Their places among the obligations.
};

/// How many of the outermost loops two places share.
std::size_t common_depth(const std::vector<std::size_t>& a, const std::vector<std::size_t>& b);

/// Whether some trips put `a` before `b`.
inline bool may_precede(const Point& a, const Point& b) {
    return a.order < b.order || common_depth(a.loops, b.loops) > 0;
}

} // namespace dslc::prover
