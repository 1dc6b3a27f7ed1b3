// Which events the barriers of a trace, and its waits for groups of work, put in order.
//
// A point and a trip of each loop around it are a position, and positions are ordered as the program runs.
// One access comes before another thread's if a barrier that both threads pass lies between their positions.
#pragma once

#include "dsl/prove/faults/meetings.hpp"

namespace dslc::prover {

using Renaming = std::function<Term(Term)>;

/// Its copies share what the substitution remembers.
Renaming renaming(Substitution substitution);

/// Some thread at a point, in some trips. Calling it turns a term of that point into one of this event.
struct Event {
    const Point* point = nullptr;
    Renaming thread;
    Renaming trips;
    /// Work that starts there, if it is the end of that work that is meant.
    const Access* work = nullptr;

    Term operator()(Term term) const { return thread(trips(term)); }
};

/// The thread that the trace follows, in the trips that its counters name.
Event own_event(const Point& point, const Access* work = nullptr);

/// Another thread of its block, or the same, in any trips.
Event twin_event(Inquiry& inquiry, const Point& point, const Access* work = nullptr);

/// Trips in which a point is certainly passed if the condition holds, in terms of those of another point.
struct Occurrence {
    const Point* point = nullptr;
    Renaming to_trips;
    Term condition;
    std::vector<bool> is_last; ///< For each trip, whether it is its loop's last.

    /// For the thread and the trips of an event at that other point.
    Event beside(const Event& event) const {
        return {point, event.thread,
                [outer = event.trips, inner = to_trips](Term term) { return outer(inner(term)); }};
    }
};

class Order {
public:
    Order(Inquiry& inquiry, std::vector<Attendance> attendances);

    Term precedes(const Event& a, const Event& b, const std::vector<bool>& is_last = {}) const;
    /// The latest times that a thread at `point` has passed `earlier`, up to so many trips back.
    std::vector<Occurrence> before(const Point& earlier, const Point& point, int trips = 1);
    /// The next times that it will pass `later`.
    std::vector<Occurrence> after(const Point& later, const Point& point);

    /// That the first is over when the second begins, if one thread makes both.
    Term follows_in_thread(const Event& first, const Event& second);
    /// The same for any two threads of a block, by way of at most one barrier. With `only_runs`, the first
    /// need only have been run and not be visible, which any meeting shows.
    Term follows(const Event& first, const Event& second, bool only_runs = false);
    /// The same for threads of two blocks, by way of a barrier of the grid.
    Term follows_in_grid(const Event& first, const Event& second);

    /// Implies that a thread which enters a loop gets to the trip that its counter names.
    Term reaches_trip(std::size_t number);
    /// Whether all threads of a block that enter a loop make the same trips.
    bool is_in_step(std::size_t loop) const;
    bool are_barriers_known() const { return barriers_ != Attendance::unknown; }
    /// The first meeting that some threads may miss, if there is one.
    const Meeting* first_missed() const;

private:
    /// A meeting that a thread has passed on its way to some point.
    struct Passed {
        std::size_t meeting;
        Occurrence occurrence;
    };

    Occurrence occurrence(const Point& point, std::size_t depth, Int128 shift,
                          const std::function<Term(const Loop&)>& inner);
    const std::vector<Passed>& meetings_before(const Point& point, bool only_runs);
    Term by_way_of(const Passed& passed, const Event& first, const Event& second);
    Term passes_another_barrier(const Point& point, Meeting::Kind kind);
    Term is_over(const Event& work, const Event& at);

    Inquiry& inquiry_;
    const Trace& trace_;
    Terms& terms_;
    std::vector<Attendance> attendances_;
    Attendance barriers_ = Attendance::all; ///< The least of any barrier of the block.
    bool is_grid_in_step_;                  ///< Every block comes to each barrier of the grid.
    Term group_;                            ///< Stands for a group of work.
    std::map<std::pair<const Point*, bool>, std::vector<Passed>> passed_;
    std::map<std::pair<const Point*, ir::Queue>, Term> groups_over_;
    std::map<std::size_t, Term> reaches_;
};

} // namespace dslc::prover
