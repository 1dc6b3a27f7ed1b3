// Decides which loops are unrolled, and how far. Unrolled code takes the driver longer to compile, so without
// a request it has to stay small, unless it lets a local array live in registers, or accesses merge.
#pragma once

#include "dsl/opt/cliffs.hpp"
#include "dsl/opt/low_zeros.hpp"
#include "dsl/opt/meetings.hpp"
#include "dsl/opt/trip_count.hpp"

#include <unordered_map>

namespace dslc::opt {

struct UnrollPlan {
    int trips = 0;          ///< The most that the loop takes, if it is to be unrolled fully.
    int factor = 1;         ///< Otherwise.
    int strided_factor = 0; ///< If set, the factor for a counter whose step is not a constant.
    bool may_split = false; ///< Into a loop that takes `factor` trips at a time, and one for the rest.
    bool leaves_more_to_ptxas = false; ///< It may unroll that first loop again.
    bool takes_cursors = false;        ///< See cursors.hpp.
    bool stays_rolled = false;         ///< Not even ptxas is to unroll it.
    Refusal refusal = Refusal::none;   ///< Set if the source, or an index into a local array, wants more.
};

class UnrollPlanner {
public:
    /// What the copy knows of a value that it has passed.
    using CopiedRange = std::function<ir::Range(ir::Value)>;

    UnrollPlanner(const ir::Function& function, const ir::LiveCode& live, bool only_for_locals,
                  CopiedRange copied_range);

    /// For the loop that the copy has come to, when that has so many instructions.
    UnrollPlan plan(ir::Value loop, std::size_t copied_size);

private:
    using Value = ir::Value;

    struct Body {
        std::size_t size = 0; ///< With the inner loops unrolled, where they will be.
        bool has_loop = false;
        bool loads = false;
        bool loads_vectors = false;
        bool is_ordered = false;
        bool leaves = false;             ///< It has a `break`, or another way out than the test.
        Meeting meeting = Meeting::none; ///< The strictest.
        bool indexes_local = false;      ///< By something that changes with each trip.
        bool indexes_registers = false;  ///< Likewise. Such a loop has no other way to run.
    };

    // Values before `frontier` have been copied, so their ranges are known.
    Body survey(Value loop, Value frontier);
    void find_indexing(Value loop, Body& body);
    Body read_effects(Value loop);
    bool awaits_stores(Value loop) const;
    UnrollPlan plan_loop(Value loop, const Body& body, Value frontier);
    UnrollPlan plan_full(Value loop, const Body& body, Value frontier);
    Trips count(Value loop, const Body& body, Value frontier, Trips limit);
    bool keeps_step(Value loop, const Body& body, bool has_sure_trips);

    const ir::Function& source_;
    const ir::LiveCode& live_;
    bool only_for_locals_;
    CopiedRange copied_range_;
    /// Whether a value changes with the trips of the loop in hand. Empty if the function has no arrays.
    std::vector<std::uint8_t> changes_;
    Lockstep lockstep_;
    std::optional<LowZeros> zeros_;
    std::size_t steps_ = 0;
    std::unordered_map<Value, Body> surveys_;
};

inline bool has_local_arrays(const ir::Function& function) {
    return function.context().register_bytes > 0 || function.contains(ir::Op::local);
}

} // namespace dslc::opt
