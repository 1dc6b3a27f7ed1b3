#include "dsl/opt/unroll_planner.hpp"

#include "dsl/opt/walks.hpp"

namespace dslc::opt {

using ir::Op;

namespace {

// Budgets count instructions before folding, which removes about half of them.
constexpr std::size_t plain_budget = 640;
constexpr std::size_t merging_budget = 4096; ///< If the trips' accesses then become one.
constexpr int max_merged_trips = 16;
constexpr std::size_t local_array_budget = 16'384;
constexpr std::size_t requested_budget = 65'536;
constexpr std::size_t growth_budget = 400'000; ///< For the whole kernel.
/// For the trips that it counts and copies, which may fold to nothing; and more for each instruction it has.
constexpr std::size_t step_budget = 4'000'000, steps_for_each_instruction = 64;
constexpr std::size_t short_body = 48, tiny_body = 24;
constexpr int short_body_factor = 4;
constexpr int max_plain_trips = 64;
constexpr int max_register_trips = 512;
constexpr int max_undecided_tests = 32;

bool is_factor(std::uint8_t request) { return request > ir::unroll::never && request < ir::unroll::fully; }

} // namespace

UnrollPlanner::UnrollPlanner(const ir::Function& function, const ir::LiveCode& live, bool only_for_locals,
                             CopiedRange copied_range)
    : source_(function), live_(live), only_for_locals_(only_for_locals),
      copied_range_(std::move(copied_range)), changes_(has_local_arrays(function) ? function.size() : 0),
      lockstep_(function, live) {}

UnrollPlan UnrollPlanner::plan(Value loop, std::size_t copied_size) {
    const Body body = survey(loop, loop);
    const bool has_room = copied_size < source_.size() + growth_budget;
    UnrollPlan plan = has_room ? plan_loop(loop, body, loop) : UnrollPlan{.refusal = Refusal::no_room};
    steps_ += static_cast<std::size_t>(plan.trips) * (index(source_.end_of(loop)) - index(loop));
    if (only_for_locals_) return {plan.trips};
    // Threads that meet must agree on when they go over to the loop for the rest.
    plan.may_split = plan.factor > 1 &&
                     (body.meeting == Meeting::barrier ? lockstep_.has_uniform_test(loop)
                                                       : body.meeting != Meeting::aligned || !body.leaves);
    if (source_.as<ir::view::Loop>(loop).unrolling <= ir::unroll::never && !body.indexes_local)
        plan.refusal = Refusal::none;
    return plan;
}

UnrollPlanner::Body UnrollPlanner::survey(Value loop, Value frontier) {
    // An inner loop's survey only changes with the outer counters, and then hardly at all.
    if (const auto known = surveys_.find(loop); known != surveys_.end()) return known->second;
    Body body = read_effects(loop);
    for (Value value = loop + 1, end = source_.end_of(loop); value < end;) {
        const Op op = source_[value].op;
        if (op != Op::loop) {
            if (live_[value] && op != Op::constant && (!ir::is_control(op) || op == Op::if_then)) ++body.size;
            ++value;
            continue;
        }
        const Body inner = survey(value, frontier);
        const UnrollPlan plan = plan_loop(value, inner, frontier);
        // A loop that is unrolled by a factor may keep one more copy, for the trips left over.
        const int copies = plan.trips > 0 ? plan.trips : plan.factor > 1 ? plan.factor + 1 : 1;
        body.size += inner.size * static_cast<std::size_t>(copies);
        body.has_loop = body.has_loop || plan.trips == 0 || inner.has_loop;
        value = source_.after(value);
    }
    return surveys_[loop] = body;
}

/// Finds whether the loop's trips reach different elements of a local array or an accumulator.
void UnrollPlanner::find_indexing(Value loop, Body& body) {
    const auto is_changing = [&](Value value) { return value > loop && changes_[index(value)] != 0; };
    for (Value value = loop + 1, end = source_.end_of(loop); value != end; ++value) {
        if (!live_[value]) continue;
        const ir::Inst& inst = source_[value];
        const std::span<const Value> operands = source_.operands(value);
        bool changes = inst.op == Op::result;
        if (ir::is_pure(inst.op)) {
            changes = std::ranges::any_of(operands, is_changing);
        } else if (inst.op == Op::argument) {
            const auto phi = inst.as<ir::view::Phi>();
            changes = phi.owner == loop ||
                      is_changing(source_.as<ir::view::Loop>(phi.owner).first_arguments[phi.number]);
        } else if (ir::is_access(inst.op) && inst.space == ir::Space::local) {
            body.indexes_local =
                body.indexes_local || is_changing(source_.as<ir::view::Access>(value).address);
        } else if (std::ranges::any_of(operands.first(ir::register_addresses(inst)), is_changing)) {
            body.indexes_registers = true;
        }
        changes_[index(value)] = changes ? 1 : 0;
    }
}

UnrollPlanner::Body UnrollPlanner::read_effects(Value loop) {
    Body body;
    if (!changes_.empty()) find_indexing(loop, body);
    for (Value value = loop + 1, end = source_.end_of(loop); value != end; ++value) {
        const ir::Inst& inst = source_[value];
        if (ir::is_pure(inst.op) || !live_[value]) continue;
        body.loads = body.loads || inst.op == Op::load;
        body.loads_vectors = body.loads_vectors || (inst.op == Op::load && source_.lanes(value) > 1);
        body.is_ordered = body.is_ordered || ir::has_effect(inst.op, ir::effect::ordered);
        body.leaves = body.leaves || (inst.op == Op::exit && inst.as<ir::view::Exit>().target < loop);
        if (ir::has_effect(inst.op, ir::effect::convergent))
            body.meeting = std::max(body.meeting, meeting_of(inst, source_.context()));
    }
    return body;
}

/// Whether the loop stores to global memory that any of its loads may read, and not just in place.
bool UnrollPlanner::awaits_stores(Value loop) const {
    Values loads, stores;
    for (Value value = loop + 1, end = source_.end_of(loop); value != end; ++value) {
        const ir::Inst& inst = source_[value];
        if (!live_[value] || (inst.op != Op::load && inst.op != Op::store)) continue;
        if (inst.space != ir::Space::global) return false;
        (inst.op == Op::load ? loads : stores).push_back(value);
    }
    return std::ranges::any_of(stores, [&](Value store) {
        const auto may_overlap = [&](Value load) {
            return ir::view::alias_class_of(source_[load]) == ir::view::alias_class_of(source_[store]);
        };
        const auto is_in_place = [&](Value load) {
            return source_.operand(load, 0) == source_.operand(store, 0);
        };
        return std::ranges::all_of(loads, may_overlap) && !std::ranges::all_of(loads, is_in_place);
    });
}

UnrollPlan UnrollPlanner::plan_loop(Value loop, const Body& body, Value frontier) {
    if (source_.repeat_of(loop) == Value::none) return {};
    const std::uint8_t request = source_.as<ir::view::Loop>(loop).unrolling;
    const bool is_checked = source_.context().is_checked;
    if (!body.indexes_registers) {
        // A checked build copies no meeting, so that the simulator sees those of the source.
        if (request == ir::unroll::never || (is_checked && body.meeting != Meeting::none))
            return {.refusal = Refusal::forbidden};
        if (body.meeting == Meeting::unique) return {.refusal = Refusal::assembly};
    }
    UnrollPlan plan = plan_full(loop, body, frontier);
    if (plan.trips > 0 || body.indexes_registers) return plan;
    if (is_factor(request)) {
        if (body.size * request > requested_budget) return {.refusal = Refusal::too_large};
        if (!keeps_step(loop, body, false)) return {.refusal = Refusal::barrier};
        return {.factor = request};
    }
    // The gain is in having several loads in flight.
    if (body.loads && body.size <= short_body && !body.has_loop && !body.is_ordered &&
        body.meeting <= Meeting::lanes && !is_checked)
        plan.factor = short_body_factor;
    // Where they can't be, ptxas's own unrolling only leaves each load waiting for a store to its line.
    if (plan.factor > 1 && awaits_stores(loop)) return {.stays_rolled = true};
    plan.takes_cursors = plan.factor > 1;
    // A tiny body needs more trips in flight than it pays to copy here.
    plan.leaves_more_to_ptxas = plan.factor > 1 && body.size <= tiny_body && !body.loads_vectors;
    // Four vectors take half of the 32 registers with which two blocks of any size fit a multiprocessor.
    if (plan.factor > 1 && body.loads_vectors && source_.context().block[0] == 0) plan.strided_factor = 2;
    return plan;
}

UnrollPlan UnrollPlanner::plan_full(Value loop, const Body& body, Value frontier) {
    if (steps_ > step_budget + steps_for_each_instruction * source_.size())
        return {.refusal = Refusal::no_room};
    if (body.indexes_registers) {
        const Trips trips = count(loop, body, frontier, {max_register_trips, 0});
        return {trips.is_over_limit ? 0 : trips.most};
    }
    if (only_for_locals_ && !body.indexes_local) return {};
    const std::uint8_t request = source_.as<ir::view::Loop>(loop).unrolling;
    const bool is_requested = request != ir::unroll::automatic;
    const std::size_t budget = is_requested         ? requested_budget
                               : body.indexes_local ? local_array_budget
                                                    : plain_budget;
    int most = static_cast<int>(std::max<std::size_t>(budget / std::max<std::size_t>(body.size, 1), 1));
    if (is_factor(request)) most = std::min<int>(most, request);
    if (!is_requested && !body.indexes_local) most = std::min(most, body.has_loop ? 1 : max_plain_trips);
    Trips trips =
        count(loop, body, frontier, {most, is_requested || body.indexes_local ? max_undecided_tests : 1});
    if (trips.is_over_limit && !is_requested && most < max_merged_trips && !source_.context().is_checked) {
        const auto allowed =
            static_cast<int>(std::min<std::size_t>(merging_budget / (body.size + 1), max_merged_trips));
        const Trips more = count(loop, body, frontier, {allowed, 0});
        if (!more.is_over_limit && !zeros_) zeros_.emplace(source_, live_);
        if (!more.is_over_limit && walks_neighbours(source_, live_, loop, *zeros_)) trips = more;
    }
    if (trips.is_over_limit)
        return {.refusal = trips.undecided > 0 ? Refusal::unknown_trips : Refusal::too_large};
    if (trips.most > 1 && !keeps_step(loop, body, trips.undecided == 0)) return {.refusal = Refusal::barrier};
    return {trips.most};
}

/// The loop's test bounds its trips, or else a `break` may.
Trips UnrollPlanner::count(Value loop, const Body& body, Value frontier, Trips limit) {
    const OuterRange known_range = [&](Value value) {
        return value < frontier ? std::optional(copied_range_(value)) : std::nullopt;
    };
    Trips trips = count_trips(source_, loop, test_of(source_, loop), limit, known_range, steps_);
    if (!trips.is_over_limit) return trips;
    if (const std::int64_t span = trips_of_span(source_, loop); span > 0)
        return span <= limit.most ? Trips{static_cast<int>(span)} : Trips{.is_over_limit = true};
    if (!body.leaves) return trips;
    const int open_tests = trips.undecided;
    for (const Stop stop : breaks_of(source_, loop)) {
        const Trips broken = count_trips(source_, loop, stop, limit, known_range, steps_);
        // The loop's own tests stay between the trips, unless they always pass.
        if (!broken.is_over_limit && (open_tests == 0 || broken.most <= limit.undecided))
            return {broken.most, std::max(broken.undecided, open_tests)};
        if (source_[test_of(source_, loop).condition].op == Op::constant)
            trips.undecided = std::max(trips.undecided, broken.undecided);
    }
    return trips;
}

bool UnrollPlanner::keeps_step(Value loop, const Body& body, bool has_sure_trips) {
    if (body.meeting != Meeting::barrier) return true;
    steps_ += index(source_.end_of(loop)) - index(loop);
    return (has_sure_trips && lockstep_.is_regular(loop)) || lockstep_.keeps_step(loop);
}

} // namespace dslc::opt
