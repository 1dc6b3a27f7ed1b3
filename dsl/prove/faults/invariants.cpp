#include "dsl/prove/faults/facts.hpp"

namespace dslc::prover {
namespace {

void assume_guesses(Inquiry& inquiry, const Loop& loop) {
    TermList guesses;
    for (const Guess& guess : loop.guesses) guesses.push_back(guess.in_this_trip);
    inquiry.set_fact(loop.invariant, implies(loop.entry.guard, all_of(inquiry.terms, guesses)));
}

/// Drops the guesses that can't be shown at a point, and says whether there were any. One counterexample
/// usually disposes of many.
bool drop_failures(Inquiry& inquiry, std::vector<Guess>& guesses, const Point& point, Term Guess::*form) {
    const std::size_t before = guesses.size();
    const Term known = inquiry.known_at(point);
    for (std::size_t next = 0; next < guesses.size();) {
        inquiry.poll();
        const Answer answer = inquiry.solver.decide(known, !(guesses[next].*form), 0);
        if (answer.is_impossible()) {
            ++next;
            continue;
        }
        const auto failed = guesses.erase(guesses.begin() + static_cast<std::ptrdiff_t>(next));
        if (!answer.is_possible()) continue;
        guesses.erase(
            std::remove_if(failed, guesses.end(),
                           [&](const Guess& guess) { return value_in(answer.model, guess.*form) == 0; }),
            guesses.end());
    }
    return guesses.size() != before;
}

} // namespace

void establish_invariants(Inquiry& inquiry) {
    std::vector<Loop>& loops = inquiry.trace.loops;
    for (const Loop& loop : loops) assume_guesses(inquiry, loop);
    for (bool has_dropped = true; has_dropped;) {
        has_dropped = false;
        for (Loop& loop : loops)
            for (const auto& [point, form] : {std::pair(&loop.entry, &Guess::in_first_trip),
                                              std::pair(&loop.bottom, &Guess::in_next_trip)}) {
                if (loop.guesses.empty() || !drop_failures(inquiry, loop.guesses, *point, form)) continue;
                assume_guesses(inquiry, loop);
                has_dropped = true;
            }
    }
}

} // namespace dslc::prover
