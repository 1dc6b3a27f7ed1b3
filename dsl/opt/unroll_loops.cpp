// Outer loops are unrolled first, so that an inner loop's bounds may have become constants by its turn.
#include "dsl/opt/cursors.hpp"
#include "dsl/opt/folding_rewriter.hpp"
#include "dsl/opt/local_cache.hpp"
#include "dsl/opt/low_zeros.hpp"
#include "dsl/opt/passes.hpp"
#include "dsl/opt/unroll_planner.hpp"

#include <utility>

namespace dslc::opt {
namespace {

constexpr std::size_t typical_growth = 512;

/// `next = counter + step` and `next < bound`, where step and bound don't change.
struct Counter {
    Value argument;       ///< In the source.
    std::size_t position; ///< Among the live arguments.
    Value step;
    Value bound;
};

/// Where a value stands in a list, if that is soon after `from`; else it is appended.
std::size_t place_near(Values& list, std::size_t from, Value value) {
    constexpr std::size_t most_looks = 32;
    for (std::size_t look = 0; look < std::min(list.size(), most_looks); ++look)
        if (const std::size_t place = (from + look) % list.size(); list[place] == value) return place;
    list.push_back(value);
    return list.size() - 1;
}

class Unroller : public FoldingRewriter {
public:
    Unroller(const ir::Function& function, const ir::LiveCode& live, bool only_for_locals)
        : FoldingRewriter(function, live, typical_growth,
                          [this](Value argument) { return zeros_of(argument); }),
          only_for_locals_(only_for_locals),
          folds_addresses_(!only_for_locals && !function.contains(Op::local)),
          planner_(function, live, only_for_locals, [this](Value value) { return b_.range(map(value)); }) {}

    /// Not while there are local variables: promoting them afterwards would show more of each address.
    bool folds_addresses() const { return folds_addresses_; }
    std::vector<KeptLoop> take_kept_loops() { return std::move(kept_loops_); }

private:
    void visit_loop(Value loop) override {
        const Values first = first_arguments(loop);
        const UnrollPlan plan = planner_.plan(loop, b_.function().size());
        if (plan.trips > 0) return bind_results(loop, unroll_fully(loop, first, plan.trips));
        cache_.flush();
        const Value outer = std::exchange(kept_loop_, loop);
        bind_results(loop, keep_loop(loop, first, plan));
        kept_loop_ = outer;
    }

    Values keep_loop(Value loop, const Values& first, const UnrollPlan& plan) {
        const std::uint8_t request = source_.as<ir::view::Loop>(loop).unrolling;
        const std::uint32_t origin = source_[loop].origin;
        if (plan.refusal != Refusal::none && std::ranges::count(kept_loops_, origin, &KeptLoop::origin) == 0)
            kept_loops_.push_back({origin, plan.refusal, request > ir::unroll::never});
        const std::optional<Counter> counter = plan.may_split ? find_counter(loop) : std::nullopt;
        if (counter && plan.takes_cursors && folds_addresses_ && !cursors_) {
            Values results = unroll_counted(loop, start_cursors(first, *counter), *counter, plan);
            cursors_.reset();
            return results;
        }
        if (counter) return unroll_counted(loop, first, *counter, plan);
        if (plan.stays_rolled) return copy_loop(loop, first, ir::unroll::never);
        const bool is_asked = plan.factor > 1 && plan.factor == request;
        return is_asked ? unroll_with_tests(loop, first, plan.factor) : copy_loop(loop, first, request);
    }

    /// For an argument of a loop in hand that stays a loop. It has the zeros of the one that it is a copy of.
    int zeros_of(Value argument) {
        if (!zeros_) zeros_.emplace(source_, live_);
        for (Value loop = kept_loop_; loop != Value::none; loop = live_.parent(loop))
            for (std::size_t number = 0;
                 source_[loop].op == Op::loop && number < source_.argument_count(loop); ++number)
                if (const Value old = ir::Function::argument(loop, number);
                    live_[old] && map(old) == argument)
                    return zeros_->of(old);
        return 0;
    }

    // ---- Keeping the elements of local arrays in the cache.

    void visit(Value value) override {
        const ir::Inst& inst = source_[value];
        if (const Cursors::Use* use = cursors_ ? cursors_->use_by(value) : nullptr)
            return copy_at_cursor(*use);
        if (folds_addresses_) return copy_folded(value);
        if (!only_for_locals_) return copy(value, inst);
        const bool is_plain = inst.op == Op::load || inst.op == Op::store;
        if (is_plain && inst.space == ir::Space::local && goes_through_cache(value)) return;
        const bool spares_locals = inst.op == Op::local || (is_plain && inst.space != ir::Space::local &&
                                                            inst.space != ir::Space::generic);
        if (!spares_locals) cache_.flush();
        copy(value, inst);
        if (inst.op == Op::local) cache_.begin_life(map(value));
    }

    bool goes_through_cache(Value access) {
        ir::Inst inst = source_[access];
        const Value local = local_base(access, inst);
        if (local == Value::none || !cache_.covers(inst, local)) return false;
        Values lanes;
        if (inst.op == Op::store) {
            for (const Value stored : source_.as<ir::view::Store>(access).values)
                lanes.push_back(map(stored));
            cache_.store(inst, local, lanes);
            return true;
        }
        cache_.load(inst, local, lanes);
        for (std::size_t lane = 0; lane < lanes.size(); ++lane) bind(source_.lane(access, lane), lanes[lane]);
        return true;
    }

    /// The trips of a loop that is unrolled fully follow one another with no branch between them.
    bool is_boundary(Value header) const { return source_[header].op != Op::loop || header == kept_loop_; }

    // These two are called where control leaves a region, and where it has entered one.
    void append_carried(Value header, Values& values) override {
        if (is_boundary(header)) cache_.flush();
        if (!cursors_ || header != cursors_->loop()) return;
        for (std::size_t number = 0; number < places_.size(); ++number)
            values.push_back(b_.binary(Op::add, places_[number], cursors_->lines()[number].stride));
    }
    void take_carried(Value header, std::span<const Value> values) override {
        if (is_boundary(header)) cache_.discard();
        if (cursors_ && header == cursors_->loop()) places_ = Values(values.begin(), values.end());
    }

    // ---- Cursors, which a loop carries after its own arguments.

    Values start_cursors(Values first, const Counter& counter) {
        const Cursors::Line line{first[counter.position], b_.resize(counter.step, ir::Type::i64)};
        cursors_.emplace(source_, live_, counter.argument, line, b_, [this](Value old) { return map(old); });
        for (const Cursors::Line& cursor : cursors_->lines()) first.push_back(cursor.first);
        return first;
    }

    void copy_at_cursor(const Cursors::Use& use) {
        ir::Inst inst = source_[use.access];
        ir::view::set_offset(inst, use.offset);
        // Folding the address would give each multiple of the stride two registers of its own.
        copy(use.access, inst, places_[use.cursor]);
    }

    std::optional<Counter> find_counter(Value loop) {
        const Value test = source_.as<ir::view::Repeat>(source_.repeat_of(loop)).condition;
        if (source_[test].op != Op::less || source_[test].has(ir::flag::is_unsigned)) return std::nullopt;
        const auto [next, bound] = source_.as<ir::view::Binary>(test);
        if (source_[next].op != Op::add || !source_[next].has(ir::flag::no_overflow) ||
            !is_outside(bound, loop))
            return std::nullopt;
        std::size_t position = 0;
        for (std::size_t number = 0; number < source_.argument_count(loop); ++number) {
            const Value argument = ir::Function::argument(loop, number);
            for (const std::size_t side : {0U, 1U})
                if (source_.next_argument(loop, number) == next && source_.operand(next, side) == argument &&
                    is_outside(source_.operand(next, 1 - side), loop))
                    return Counter{argument, position, map(source_.operand(next, 1 - side)), map(bound)};
            position += live_[argument] ? 1 : 0;
        }
        return std::nullopt;
    }

    // ---- Doing. Each returns the loop's results.

    /// Copies the body, and leaves `whole` if the loop ends there. Returns whether it may.
    bool copy_trip(Value loop, Values& arguments, ir::Builder::Label whole) {
        copy_body(loop, arguments);
        const Value again = condition(loop);
        const bool may_stop = b_.range(again).lowest == 0;
        if (may_stop) {
            cache_.flush();
            const Value stops = b_.unary(Op::bit_not, again);
            if (b_.constant_value(stops) != 0) b_.exit_if(stops, whole, outputs(loop));
        }
        arguments = next_arguments(loop);
        return may_stop;
    }

    Values unroll_fully(Value loop, Values arguments, int trips) {
        const ir::Builder::Label whole = b_.begin_block();
        bool may_stop_early = false;
        for (int trip = 1; trip < trips; ++trip)
            may_stop_early = copy_trip(loop, arguments, whole) || may_stop_early;
        copy_body(loop, arguments);
        if (may_stop_early) cache_.flush();
        b_.exit(whole, outputs(loop));
        return b_.end();
    }

    Values unroll_with_tests(Value loop, const Values& first, int factor) {
        const ir::Builder::Label whole = b_.begin_block();
        Values arguments = b_.begin_loop(first, ir::unroll::never, argument_ranges(loop, first));
        for (int trip = 1; trip < factor; ++trip) copy_trip(loop, arguments, whole);
        copy_body(loop, arguments);
        arguments = next_arguments(loop);
        const Values results = outputs(loop);
        b_.repeat(condition(loop), arguments, results);
        b_.exit(whole, b_.end());
        return b_.end();
    }

    /// Whether `factor` more trips are certain, if the counter is at `at`. Nothing in it can overflow.
    Value has_trips_left(Value at, const Counter& counter, int factor) {
        const ir::Type type = b_.type_of(at);
        const Value is_step_small = b_.binary(Op::less, b_.binary(Op::add, counter.step, -1),
                                              ir::everything(type).highest / factor, ir::flag::is_unsigned);
        const Value reach = b_.binary(Op::multiply, counter.step, factor - 1);
        const Value is_far =
            b_.binary(Op::less, reach, b_.binary(Op::subtract, counter.bound, at), ir::flag::is_unsigned);
        const Value is_before = b_.binary(Op::less, at, counter.bound);
        return b_.binary(Op::bit_and, is_step_small, b_.binary(Op::bit_and, is_before, is_far));
    }

    bool leaves_no_rest(Value first, const Counter& counter, int factor) const {
        const std::optional<ir::Bits> start = b_.constant_value(first),
                                      step = b_.constant_value(counter.step),
                                      bound = b_.constant_value(counter.bound);
        if (!start || !step || !bound || b_.type_of(first) != ir::Type::i32 || *step <= 0 || *start >= *bound)
            return false;
        return (*bound - *start + *step - 1) / *step % factor == 0;
    }

    /// A loop that takes `factor` trips at a time with no test between them, then the original for the rest.
    Values unroll_counted(Value loop, const Values& first, const Counter& counter, const UnrollPlan& plan) {
        const bool is_strided = plan.strided_factor > 0 && !b_.constant_value(counter.step);
        const int factor = is_strided ? plan.strided_factor : plan.factor;
        const ir::Builder::Label whole = b_.begin_block();
        const ir::Builder::Label bulk = b_.begin_block();
        b_.exit_if(b_.unary(Op::bit_not, has_trips_left(first[counter.position], counter, factor)), bulk,
                   first);
        // The test above has shown that this lies between the counter and the bound.
        const Value limit =
            b_.binary(Op::subtract, counter.bound, b_.binary(Op::multiply, counter.step, factor - 1),
                      ir::flag::no_overflow);
        Values arguments =
            b_.begin_loop(first, plan.leaves_more_to_ptxas ? ir::unroll::automatic : ir::unroll::never,
                          argument_ranges(loop, first));
        for (int trip = 0; trip < factor; ++trip) {
            copy_body(loop, arguments);
            arguments = next_arguments(loop);
        }
        // Handed out of the loop: the next arguments, whether the original would go on, and its results.
        Values state = arguments;
        state.push_back(condition(loop));
        // Most results are next arguments too, and a second copy would take a register and a move.
        SmallVector<std::size_t, 8> places;
        for (const Value result : outputs(loop)) {
            const std::size_t from = places.empty() ? 0 : places.back() + 1;
            places.push_back(place_near(state, from, result));
        }
        if (b_.is_reachable())
            b_.repeat(b_.binary(Op::less, arguments[counter.position], limit), arguments, state);
        state = b_.end();
        if (b_.is_reachable()) {
            const std::span<const Value> all = state;
            Values results;
            for (const std::size_t place : places) results.push_back(all[place]);
            const bool is_done = leaves_no_rest(first[counter.position], counter, factor);
            b_.exit_if(is_done ? b_.boolean(true) : b_.unary(Op::bit_not, all[first.size()]), whole, results);
            b_.exit(bulk, all.first(first.size()));
        }
        const Values rest = b_.end();
        b_.exit(whole, copy_loop(loop, rest, ir::unroll::never));
        return b_.end();
    }

    bool only_for_locals_;
    bool folds_addresses_;
    UnrollPlanner planner_;
    LocalCache cache_{b_};
    std::optional<LowZeros> zeros_;
    std::optional<Cursors> cursors_;
    Values places_;                 ///< Where they stand in the trip in hand.
    Value kept_loop_ = Value::none; ///< The innermost loop in hand that stays a loop.
    std::vector<KeptLoop> kept_loops_;
};

} // namespace

void unroll_array_loops(Subject& subject) {
    const ir::Function& function = subject.function();
    if (has_local_arrays(function) && function.contains(Op::loop))
        subject.replace(Unroller(function, subject.live(), true).run());
}

void unroll_loops(Subject& subject) {
    if (!subject.function().contains(Op::loop)) return;
    Unroller unroller(subject.function(), subject.live(), false);
    subject.replace(unroller.run());
    subject.cliffs().loops = unroller.take_kept_loops();
    if (unroller.folds_addresses()) subject.note_folded_addresses();
}

} // namespace dslc::opt
