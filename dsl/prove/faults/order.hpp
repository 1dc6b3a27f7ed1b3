// Which accesses the barriers and waits of a trace put in order.
//
// A point and a trip of each loop around it are a position, and positions are ordered as the program runs.
// One access comes before another thread's if a barrier that both threads pass lies between their positions.
#pragma once

#include "dsl/prove/faults/meetings.hpp"

namespace dslc::prover {

struct Position {
    const Point* point = nullptr;
    TermList trips;
};

/// A position at which an event certainly takes place if the condition holds.
struct Occurrence {
    Position position;
    Term condition;
    std::vector<bool> is_last; ///< For each trip, whether it is its loop's last.
    Substitution to_trips;     ///< From the counters of the event's loops.
};

class Order {
public:
    Order(Inquiry& inquiry, std::vector<Attendance> attendances);

    /// In the trips that the counters name, or their twins.
    Position position_of(const Point& point, bool is_twin);
    Term precedes(const Position& a, const Position& b, const std::vector<bool>& is_last = {}) const;

    /// That the first is over before the second begins, which another thread of its block makes in twin
    /// trips. With `are_swapped`, it is the first whose thread and trips are the twins.
    Term separates(const Access& first, const Access& second, bool are_swapped);
    /// That a copy, in the trips that the counters name, is over when its thread passes a point in twin
    /// trips.
    Term is_over(const Access& copy, const Point& point);

    bool are_barriers_known() const { return barriers_ != Attendance::unknown; }
    /// Whether all threads of a block make the same trips of a loop.
    bool is_in_step(std::size_t loop) const;

private:
    /// A meeting that a thread has passed on its way to some point.
    struct Passed {
        std::size_t meeting;
        Occurrence occurrence;
    };

    Occurrence occurrence(const Point& event, std::size_t depth, Int128 shift,
                          const std::function<Term(const Loop&)>& inner);
    std::vector<Occurrence> before(const Point& event, const Point& point);
    std::vector<Passed>& barriers_before(const Point& point);
    Term passes_another_barrier(const Point& point, Meeting::Kind kind);
    Term groups_over(const Point& point);

    Inquiry& inquiry_;
    const Trace& trace_;
    Terms& terms_;
    std::vector<Attendance> attendances_;
    Attendance barriers_ = Attendance::all; ///< The least of any barrier of the block.
    Term group_;                            ///< Stands for a copy's group.
    std::map<const Point*, std::vector<Passed>> passed_;
    std::map<const Point*, Term> groups_over_;
};

} // namespace dslc::prover
