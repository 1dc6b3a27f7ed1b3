#include "dsl/prove/model/recurrence.hpp"

namespace dslc::prover {
namespace {

/// Enough for a 64-bit number to be halved to nothing.
constexpr std::size_t longest_orbit = 66;
/// With the trips, a larger one would make numbers too large to hold.
constexpr Int128 widest_step = two_to(44);

class RecurrenceSolver {
public:
    explicit RecurrenceSolver(Recurrence& recurrence)
        : recurrence_(recurrence), carried_(recurrence.carried), terms_(recurrence.counter.terms()),
          counter_(recurrence.counter) {
        for (std::size_t number = 0; number < carried_.size(); ++number)
            numbers_[carried_[number].before] = number;
    }

    void run() {
        recurrence_.last_trip = most_trips;
        for (Carried& variable : carried_) find_sum(variable);
        for (std::size_t number = 0; number < carried_.size(); ++number)
            if (carried_[number].matters && !carried_[number].closed.term.exists()) find_orbit(number);
        // A copy of a copy takes another round.
        for (int round = 0; round < 2; ++round)
            for (Carried& variable : carried_)
                if (variable.matters && !variable.closed.term.exists()) find_copy(variable);
        bound_trips();
    }

private:
    bool varies(Term term) const { return (term->variance & recurrence_.own) != 0; }

    void find_sum(Carried& variable) {
        const Term step = variable.after.term - variable.before;
        if (varies(step) || Linear::of(step).divisor() > widest_step || magnitude(step->number) > widest_step)
            return;
        variable.is_additive = true;
        variable.closed = variable.start;
        if (step.is_constant() && step->number == 0) return;
        variable.closed.is_exact = variable.after.is_exact;
        variable.closed.is_address = variable.start.is_address && variable.after.is_exact;
        const Term start =
            variable.after.is_exact ? variable.start.as_signed(variable.bits) : variable.start.term;
        variable.closed.term = start + counter_ * step;
    }

    /// The variables that this one's next value needs, directly or not. None if it needs anything else that
    /// varies.
    std::optional<std::vector<std::size_t>> group_of(std::size_t first) const {
        std::vector<std::size_t> group{first};
        for (std::size_t next = 0; next < group.size(); ++next)
            for (const Term unknown : unknowns_in(carried_[group[next]].after.term)) {
                if (!varies(unknown)) continue;
                const auto found = numbers_.find(unknown);
                if (found == numbers_.end()) return std::nullopt;
                if (std::ranges::count(group, found->second) == 0) group.push_back(found->second);
            }
        return group;
    }

    /// Toggles, rings, swaps, and what doubles or halves.
    void find_orbit(std::size_t number) {
        const std::optional<std::vector<std::size_t>> group = group_of(number);
        if (!group) return;
        std::vector<TermList> states(1);
        for (const std::size_t member : *group)
            states[0].push_back(carried_[member].start.as_signed(carried_[member].bits));
        while (states.size() <= longest_orbit) {
            Substitution at;
            for (std::size_t place = 0; place < group->size(); ++place)
                at.set(carried_[(*group)[place]].before, states.back()[place]);
            TermList next;
            for (const std::size_t member : *group) {
                const Carried& variable = carried_[member];
                next.push_back(
                    Number{at(variable.after.term), variable.after.is_exact}.as_signed(variable.bits));
                if (next.back()->depth > 200 || next.back()->range.bits() > 80) return;
                // Only an overflow could lead to such a trip.
                if (within(next.back(), Interval::of_signed(variable.bits)).is_false()) {
                    recurrence_.last_trip = std::min<Int128>(recurrence_.last_trip, std::ssize(states) - 1);
                    return tabulate(*group, states, states.size() - 1);
                }
            }
            if (const auto again = std::ranges::find(states, next); again != states.end())
                return tabulate(*group, states, static_cast<std::size_t>(again - states.begin()));
            states.push_back(std::move(next));
        }
    }

    /// The states from `cycle` on repeat.
    void tabulate(const std::vector<std::size_t>& group, const std::vector<TermList>& states,
                  std::size_t cycle) {
        for (std::size_t place = 0; place < group.size(); ++place) {
            Carried& variable = carried_[group[place]];
            if (variable.closed.term.exists()) continue;
            TermList ring;
            for (std::size_t trip = cycle; trip < states.size(); ++trip) ring.push_back(states[trip][place]);
            TermList entries;
            for (std::size_t trip = 0; trip < cycle; ++trip) entries.push_back(states[trip][place]);
            entries.push_back(in_ring(ring, counter_ - static_cast<Int128>(cycle)));
            variable.closed = {look_up(counter_, entries), true, variable.start.is_address};
        }
    }

    /// Most rings count up from somewhere in the middle, and that is a remainder.
    static Term in_ring(TermList ring, Term position) {
        const auto size = static_cast<Int128>(ring.size());
        for (Int128 shift = 0; size > 1 && shift < size; ++shift) {
            const Term step = ring[1] - ring[0];
            bool is_even = step.is_constant();
            for (std::size_t at = 2; at < ring.size(); ++at)
                is_even = is_even && ring[at] - ring[at - 1] == step;
            if (is_even) return ring[0] + modulo(position - shift, size) * step;
            std::rotate(ring.begin(), ring.begin() + 1, ring.end());
        }
        return look_up(modulo(position, size), ring);
    }

    /// A variable that each trip sets from others whose closed forms are known.
    void find_copy(Carried& variable) {
        Substitution to_closed = closed_forms();
        const Term after = to_closed(variable.after.term);
        for (const Term unknown : unknowns_in(after))
            if (varies(unknown) && unknown != counter_) return;
        const Number earlier{Substitution(counter_, counter_ - 1)(after), variable.after.is_exact,
                             variable.after.is_address};
        variable.closed = choose(counter_ <= 0, variable.start, earlier, variable.bits);
    }

    Substitution closed_forms() const {
        Substitution to_closed;
        for (const Carried& variable : carried_)
            if (variable.closed.term.exists())
                to_closed.set(variable.before, variable.closed.as_signed(variable.bits));
        return to_closed;
    }

    /// Any trip that intervals show to be the last will do, and an early one is best.
    void bound_trips() {
        const Term continues = closed_forms()(recurrence_.continues);
        const auto ends_at = [&](Int128 trip) {
            return Substitution(counter_, terms_.constant(trip))(continues).is_false();
        };
        if (!varies(continues) && !continues.is_false()) return;
        Int128 open = -1;
        Int128 trip = 0;
        for (; !ends_at(trip); trip = trip < 34 ? trip + 1 : 2 * trip) {
            open = trip;
            if (trip >= recurrence_.last_trip) return;
        }
        while (trip - open > 1) {
            const Int128 middle = (open + trip) / 2;
            (ends_at(middle) ? trip : open) = middle;
        }
        recurrence_.last_trip = std::min(recurrence_.last_trip, trip);
    }

    Recurrence& recurrence_;
    std::vector<Carried>& carried_;
    Terms& terms_;
    Term counter_;
    std::unordered_map<Term, std::size_t, Term::Hash> numbers_;
};

} // namespace

void solve(Recurrence& recurrence) { RecurrenceSolver(recurrence).run(); }

Interval step_of(const Carried& variable) { return (variable.after.term - variable.before)->range; }

} // namespace dslc::prover
