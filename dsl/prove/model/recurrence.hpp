// Closed forms for the variables of a loop: each one's value in a trip, as a term of the trip's number.
#pragma once

#include "dsl/prove/model/number.hpp"
#include "dsl/prove/terms/walk.hpp"

namespace dslc::prover {

/// What one trip does to a variable. A predicate is the number 0 or 1 here.
struct Carried {
    int bits = 32;
    bool matters = false;
    Number start;
    Term before; ///< A variable that stands for its signed value at the top of a trip.
    Number after{};

    // What solving adds.
    Number closed{}; ///< Its term is absent if there is no closed form.
    bool is_additive = false;
};

struct Recurrence {
    Term counter;
    Variance own = 0; ///< The bit of all that changes from trip to trip.
    std::vector<Carried> carried{};
    Term continues{};
    Int128 last_trip = 0; ///< No run of the loop goes beyond it.
};

/// No loop is taken to have more trips than this.
inline constexpr Int128 most_trips = two_to(64);

/// Finds the variables that are sums, that go through a short sequence, or that copy another such.
void solve(Recurrence& recurrence);

/// How far one trip can move a variable, as far as intervals show.
Interval step_of(const Carried& variable);

} // namespace dslc::prover
