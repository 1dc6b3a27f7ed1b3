// All that one thread may do, for any thread of any launch: what the executor records and the proofs read.
//
// Branches are merged into guards. A loop stays rolled: terms inside it hold its counter, and those after it
// its last trip. A value that is not modelled is an unknown function of what it depends on, so that
// substituting another thread or trip gives that one's value.
#pragma once

#include "dsl/prove/model/launch.hpp"
#include "dsl/prove/model/recurrence.hpp"

namespace dslc::prover {

/// A place in the trace.
struct Point {
    /// That the thread gets here, given that it gets to these trips of the loops.
    Term guard;
    std::vector<std::size_t> loops; ///< Those around it, outermost first.
    std::size_t order = 0;
    std::size_t facts = 0; ///< How many of Trace::facts come before it.
    std::uint32_t origin = 0;
};

/// Something that holds if no fault came before it.
struct Fact {
    Term holds;
    std::vector<std::size_t> loops;
    Term guard;
    bool is_check =
        false; ///< That a check passed, which seldom helps beyond the branch or loop that holds it.
};

/// An invariant that was guessed, and is yet to be shown.
struct Guess {
    Term in_this_trip;
    Term in_first_trip;
    Term in_next_trip;
};

struct Loop {
    Term counter; ///< Counts trips from 0.
    Term last;    ///< Its value in the last trip.
    Point entry;
    Point bottom;              ///< Its guard says that another trip follows.
    std::size_t invariant = 0; ///< The fact that is kept for the guesses that hold.
    std::vector<Guess> guesses{};
    /// Of a `parallel for`: the threads that have the same value of this share its trips. The trace has each
    /// of them make all the trips, since any may fall to it.
    Term team{};
};

/// An array, a table or a local variable.
struct Region {
    std::string name;
    ir::Space space{};
    Term base;
    std::optional<std::size_t> parameter{};
    Term bytes{};       ///< Absent for a plain pointer.
    TermList extents{}; ///< Of a parameter or a shared array.
    TermList strides{}; ///< In bytes, for the outer dimensions whose strides are not constants.
    Term row_bytes{};   ///< What lies inside those dimensions.
    /// So many of them are the launch's to choose. It promises only that the elements which are written lie
    /// apart.
    std::size_t free_strides = 0;
    bool is_written = true;
    bool starts_as_zeros = false;
    contract::UnionPlace in_union{};
    Term union_offset{}; ///< From a point that all arrays of its union share.
};

struct Access {
    /// Queued work is over after a wait for its group, and a TMA load at the end of its mbarrier's phase.
    enum class Manner : std::uint8_t { plain, atomic, queued, signalled };
    /// The indices that a TMA copy covers along one dimension.
    struct Stretch {
        Term first;
        std::int64_t count;
    };

    Point point;
    std::size_t region = 0;
    Term offset;
    std::int64_t size = 0;
    bool reads = false;
    bool writes = false;
    Manner manner = Manner::plain;
    ir::Scope scope = ir::Scope::device;
    TermList rows{};   ///< An index for each of the region's strides, which may or may not be in bounds.
    TermList values{}; ///< What a store writes or an atomic adds, for each lane, modulo the lane's size.
    ir::Queue queue{};
    Term group{};               ///< For queued work, the commits that came before it.
    std::size_t signal = 0;     ///< For a TMA load, its arrival.
    std::vector<Stretch> box{}; ///< In a tensor map, this stands for the offset and the size.
    /// What it reads, if that is one integer and matters, and the fact that is kept for what is known of it.
    Term result{};
    std::size_t result_fact = 0;

    bool is_asynchronous() const { return manner == Manner::queued || manner == Manner::signalled; }
    /// Whether TMA or the tensor cores make it, which see ordinary accesses only after a proxy fence.
    bool is_in_async_proxy() const {
        return is_asynchronous() && (manner != Manner::queued || queue != ir::Queue::copies);
    }
};

/// A condition whose failure is a fault.
struct Check {
    Point point;
    Term holds;
    Code code{};
    std::string doubt{}; ///< If not empty, the proof itself needs the condition, and this says why.
};

/// A place where threads wait for one another.
struct Meeting {
    enum class Kind : std::uint8_t {
        block_barrier,
        group_barrier,
        warp_barrier,
        team_barrier, ///< At an end of a `parallel for`, which no thread of the team may miss.
        joint_call,   ///< Nor may any miss this, such as a `copy`. But none waits, so it orders nothing.
        exchange,
        matrix,
        warpgroup
    };

    Kind kind{};
    Point point;
    Term team;               ///< Threads meet if they have the same value of this,
    Term is_member;          ///< and this holds of their indices,
    Term includes;           ///< and the mask of each has the other's lane, for which Trace::any_lane stands.
    TermList uniform{};      ///< What they must agree on, in its low 32 bits: a mask, a count or addresses.
    bool spans_grid = false; ///< A barrier of the block that is also the grid's.
};

inline constexpr std::int64_t mbarrier_bytes = 8;

/// A use of an mbarrier.
struct Signal {
    enum class Kind : std::uint8_t { start, arrival, wait };

    Kind kind{};
    Point point;
    std::size_t region = 0;
    Term offset;
    Term number; ///< The arrivals that it is to expect, or the phase that is waited for.
};

/// A shuffle whose source may be absent.
struct Exchange {
    Point point;
    Term has_source;
    ir::Value instruction{};
};

/// A wait for groups of work.
struct Wait {
    Point point;
    ir::Queue queue{};
    Term groups; ///< How many are then over.
};

/// The integer that an unknown stands for lies in an argument, at the offset that is its last operand or
/// here.
struct Input {
    std::size_t parameter = 0;
    ScalarType scalar{};
    std::optional<std::int64_t> offset{};
};

struct Trace {
    std::vector<Region> regions;
    std::vector<Loop> loops;
    std::vector<Fact> facts;
    std::vector<Check> checks;
    std::vector<Access> accesses;
    std::vector<Meeting> meetings;
    std::vector<Meeting> joint_calls;
    std::vector<Exchange> exchanges;
    std::vector<Wait> waits;
    std::vector<Signal> signals;
    std::vector<Point> fences; ///< Between the proxies.
    std::vector<Point> register_moves;
    std::vector<Point> returns;
    std::map<const Symbol*, Input> inputs;
    Term any_lane;
    /// Whether threads may be ordered in a way that the proof does not follow.
    bool has_unknown_order = false;
    bool has_lost_accesses = false; ///< Through a pointer whose array is not known.
    bool orders_by_atomics = false;
    bool has_pipelines = false;
    bool reads_early = false; ///< In global memory, before the wait for the launch before.

    /// Whether an access is an atomic read in a loop whose trips have no known bound, and its result matters.
    bool polls(const Access& access) const {
        return access.manner == Access::Manner::atomic && access.result.exists() &&
               !access.point.loops.empty() &&
               loops[access.point.loops.back()].counter->range.highest >= most_trips;
    }
};

} // namespace dslc::prover
