// The executor's loops. The body is first tried on variables, to see how a trip changes them. It is then run
// once for all trips, or, where that would lose too much, once for each.
#include "dsl/prove/model/executor.hpp"

namespace dslc::prover {
namespace {

using ir::Op;

/// How often unrolling may repeat an instruction: to follow an integer, or to tell meetings apart.
constexpr Int128 most_copies = 256;
constexpr Int128 most_trips_unrolled = 64;
constexpr Int128 most_copies_of_meetings = 12;
constexpr std::size_t most_thresholds = 8;

Number as_carried(Number number) {
    if (number.term->is_boolean()) number.term = as_number(number.term);
    number.is_undefined = {};
    return number;
}

/// Bounds that a variable with no closed form might keep to, in signed terms.
TermList bounds_to_try(Term value, Term start, const TermList& thresholds) {
    TermList bounds{value >= -1, value >= 0, value >= 1, start <= value, value <= start};
    for (const Term threshold : thresholds)
        if (threshold != value) bounds.insert(bounds.end(), {value < threshold, value <= threshold});
    return bounds;
}

/// A variable that is set under a condition which the loop does not change might otherwise keep its start.
TermList stills_to_try(Term value, Term start, Term next, Variance own) {
    TermList stills;
    for (const Term node : nodes_of({&next, 1}))
        if (node.is(Kind::choice) && (node[0]->variance & own) == 0 && stills.size() < most_thresholds)
            stills.insert(stills.end(), {node[0] || equal(value, start), !node[0] || equal(value, start)});
    return stills;
}

/// A counter that is tested with `!=` might stay on one side of its bound.
TermList sides_to_try(Term continues, Substitution to_earlier) {
    TermList sides;
    for (const Term condition : conjuncts(continues))
        if (condition.is(Kind::negation) && condition[0].is(Kind::is_zero)) {
            const Term gap = to_earlier(condition[0][0]);
            sides.insert(sides.end(), {gap <= 0, gap >= 0});
        }
    return sides;
}

} // namespace

void Executor::run_loop(Value header) {
    if (counters_.size() >= varies::most_loops)
        throw OutOfReach("its loops are nested too deeply for a proof");
    Numbers starts;
    for (const Value start : function_.as<ir::view::Loop>(header).first_arguments)
        starts.push_back(number(start));
    append_commits(starts);
    if (function_.repeat_of(header) == Value::none) return unroll(header, std::move(starts), 1);

    std::set<std::size_t> stored_locals;
    const Recurrence recurrence = find_recurrence(header, starts, stored_locals);
    if (!team_of_loop(header).exists() && pays_to_unroll(header, recurrence))
        return unroll(header, std::move(starts), recurrence.last_trip + 1);
    for (const Number& start : starts) require_defined(start);
    roll(header, recurrence, stored_locals);
}

Executor::Trip Executor::run_trip(Value header, const Numbers& arguments) {
    for (std::size_t at = 0; at < function_.argument_count(header); ++at) {
        const Value argument = ir::Function::argument(header, at);
        Number& bound = numbers_[index(argument)] = arguments[at];
        if (function_[argument].type == ir::Type::pred && !bound.term->is_boolean())
            bound.term = !equal(bound.term, 0);
    }
    take_commits(arguments);
    const Value bottom = function_.repeat_of(header);
    run_region(header + 1, bottom != Value::none ? bottom : function_.end_of(header));
    if (guard_.is_false() || bottom == Value::none) return {terms_.truth(false), arguments};

    origin_ = function_[bottom].origin;
    const auto repeat = function_.as<ir::view::Repeat>(bottom);
    const Term again = used(repeat.condition).term;
    leave(header, guard_ && !again, repeat.values.subspan(function_.argument_count(header)));
    Trip trip{guard_ && again};
    for (const Value next : repeat.values.first(function_.argument_count(header)))
        trip.next.push_back(number(next));
    append_commits(trip.next);
    return trip;
}

void Executor::forget(const std::set<std::size_t>& locals) {
    for (const std::size_t region : locals) locals_[region] = {locals_[region].is_alive};
}

void Executor::forget_all_locals() {
    for (auto& [region, local] : locals_) {
        stored_locals_.insert(region);
        local = {local.is_alive};
    }
}

/// A variable is first taken to vary only as its start does. The trip is tried again until that is so of its
/// next value too.
Recurrence Executor::find_recurrence(Value header, const Numbers& starts,
                                     std::set<std::size_t>& stored_locals) {
    const Variance own = varies::with_loop(counters_.size());
    Recurrence recurrence{terms_.variable({0, most_trips}, own), own};
    for (std::size_t at = 0; at < starts.size(); ++at) {
        const bool is_argument = at < function_.argument_count(header);
        const Value argument = ir::Function::argument(header, at);
        const Number start = as_carried(starts[at]);
        const Interval range = is_argument ? range_of(argument) : Interval::of_unsigned(80);
        recurrence.carried.push_back({is_argument ? std::max(bits_of(argument), 2) : 96,
                                      !is_argument || setting_.survey.matters[index(argument)], start,
                                      terms_.variable(range, own | start.term->variance)});
    }

    const Term entry = guard_;
    const std::vector<Construct> constructs = std::exchange(constructs_, {{header, entry}});
    const std::map<std::size_t, Local> locals = locals_;
    const std::set<std::size_t> stored_before = std::exchange(stored_locals_, {});
    const bool was_recording = std::exchange(is_recording_, false);
    counters_.push_back(recurrence.counter);
    for (bool is_settled = false; !is_settled;) {
        for (auto& [region, local] : locals_) local = {local.is_alive};
        Numbers arguments;
        for (const Carried& variable : recurrence.carried)
            arguments.push_back({variable.before, true, variable.start.is_address});
        const Trip trip = run_trip(header, arguments);
        recurrence.continues = relative_to(trip.continues, entry);
        // The next values count only if there is a next trip.
        Substitution going_on;
        going_on.assume(recurrence.continues);
        is_settled = true;
        for (std::size_t at = 0; at < starts.size(); ++at) {
            Carried& variable = recurrence.carried[at];
            variable.after = as_carried(trip.next[at]);
            if (variable.matters) variable.after.term = going_on(variable.after.term);
            const Variance variance = variable.before->variance | variable.after.term->variance;
            if (variance == variable.before->variance) continue;
            variable.before = terms_.variable(variable.before->range, variance);
            is_settled = false;
        }
        guard_ = entry;
        locals_ = locals;
    }
    counters_.pop_back();
    is_recording_ = was_recording;
    stored_locals = stored_locals_;
    stored_locals_.insert(stored_before.begin(), stored_before.end());
    constructs_ = constructs;
    solve(recurrence);
    return recurrence;
}

bool Executor::pays_to_unroll(Value header, const Recurrence& recurrence) const {
    const Int128 trips = recurrence.last_trip + 1;
    if (trips == 1) return true;
    if (trips > most_trips_unrolled || trips * copies_ > most_copies) return false;
    if (std::ranges::any_of(recurrence.carried,
                            [](const Carried& one) { return one.matters && !one.closed.term.exists(); }))
        return true;
    bool has_meeting = false;
    bool has_loop = false;
    for (Value value = header + 1; value != function_.end_of(header); ++value) {
        const ir::Inst& inst = function_[value];
        if (inst.op == Op::shuffle && !setting_.watched.empty()) return true;
        has_meeting = has_meeting || inst.op == Op::barrier || inst.op == Op::commit ||
                      inst.op == Op::arrive || inst.op == Op::wait_phase;
        has_loop = has_loop || inst.op == Op::loop;
        if (inst.op != Op::store || (inst.space != ir::Space::local && inst.space != ir::Space::generic))
            continue;
        for (const Value stored : function_.as<ir::view::Store>(value).values)
            if (setting_.survey.matters[index(stored)] && function_[stored].op != Op::constant) return true;
    }
    return has_meeting &&
           trips * copies_ <= (has_loop ? most_copies_of_meetings / 3 : most_copies_of_meetings);
}

void Executor::unroll(Value header, Numbers arguments, Int128 trips) {
    const Int128 outer_copies = std::exchange(copies_, copies_ * trips);
    unrolled_.insert(unrolled_.end(), {static_cast<Int128>(index(header)), 0});
    for (; unrolled_.back() < trips && !guard_.is_false(); ++unrolled_.back()) {
        Trip trip = run_trip(header, arguments);
        guard_ = trip.continues;
        arguments = std::move(trip.next);
    }
    unrolled_.resize(unrolled_.size() - 2);
    copies_ = outer_copies;
}

/// What the loop compares with, and does not change.
TermList Executor::thresholds_of(Value header) {
    TermList thresholds;
    for (Value value = header + 1; value != function_.end_of(header); ++value) {
        if (!ir::is_comparison(function_[value].op)) continue;
        for (Value operand : function_.operands(value)) {
            if (function_[operand].op == Op::extend) operand = function_.operand(operand, 0);
            const bool is_outside = function_[operand].op == Op::constant ||
                                    (operand < header && numbers_[index(operand)].term.exists());
            if (!is_outside || !ir::is_integer(function_[operand].type) ||
                thresholds.size() == most_thresholds)
                continue;
            if (const Term term = signed_value(operand); std::ranges::count(thresholds, term) == 0)
                thresholds.push_back(term);
        }
    }
    return thresholds;
}

void Executor::roll(Value header, const Recurrence& recurrence, const std::set<std::size_t>& stored_locals) {
    const Term entry = guard_;
    const Term counter = terms_.variable({0, recurrence.last_trip}, recurrence.own);
    const std::size_t loop = trace_.loops.size();
    if (is_recording_) {
        trace_.loops.push_back({.counter = counter, .entry = here(), .team = team_of_loop(header)});
        loops_.push_back(loop);
    }
    counters_.push_back(counter);
    std::vector<std::size_t> earlier_exits;
    for (const Construct& construct : constructs_) earlier_exits.push_back(construct.exits.size());
    const std::map<std::size_t, Local> outer_locals = locals_;
    forget(stored_locals);

    Substitution to_counter(recurrence.counter, counter);
    Numbers arguments;
    std::vector<std::size_t> links;
    for (std::size_t at = 0; const Carried& variable : recurrence.carried) {
        Number& value = arguments.emplace_back(variable.closed);
        if (value.term.exists())
            value.term = to_counter(value.term);
        else if (at < function_.argument_count(header))
            value = {unknown(ir::Function::argument(header, at), variable.before->range,
                             variables(variable.before->variance)),
                     true};
        else
            value = {
                terms_.apply(terms_.symbol(variable.before->range), variables(variable.before->variance)),
                true};
        links.push_back(variable.matters ? know(terms_.truth(true)) : 0);
        ++at;
    }
    const std::size_t reach = know(terms_.truth(true));
    const std::size_t bound = know(terms_.truth(true));
    const std::size_t invariant = know(terms_.truth(true));

    const Trip trip = run_trip(header, arguments);
    guard_ = trip.continues;
    for (const Number& next : trip.next) require_defined(next);
    const Term continues = relative_to(trip.continues, entry);
    const Point bottom = here();
    counters_.pop_back();
    const Term last = unknown(header, counter->range, variables(continues->variance));

    if (is_recording_) {
        loops_.pop_back();
        Substitution to_earlier(counter, counter - 1);
        trace_.facts[reach].holds = implies(entry && counter >= 1, to_earlier(continues));
        trace_.facts[bound].holds = implies(entry, counter <= last);
        Loop& record = trace_.loops[loop];
        record.last = last;
        record.bottom = bottom;
        record.invariant = invariant;

        Substitution to_first(counter, terms_.constant(0));
        Substitution to_next(counter, counter + 1);
        TermList thresholds = thresholds_of(header);
        for (std::size_t at = 0; at < arguments.size(); ++at)
            if (const Carried& variable = recurrence.carried[at]; variable.matters && variable.bits <= 64)
                thresholds.insert(thresholds.end(), {arguments[at].as_signed(variable.bits),
                                                     variable.start.as_signed(variable.bits)});
        TermList guesses = sides_to_try(continues, to_earlier);
        for (std::size_t at = 0; at < arguments.size(); ++at) {
            const Carried& variable = recurrence.carried[at];
            if (!variable.matters) continue;
            const Term value = arguments[at].term;
            Term link = arguments[at].is_exact ? within(value, Interval::of_signed(variable.bits))
                                               : terms_.truth(true);
            if (variable.is_additive && !arguments[at].is_exact)
                guesses.push_back(within(value, Interval::of_unsigned(variable.bits)));
            if (!variable.closed.term.exists()) {
                const Term start = variable.start.as_signed(variable.bits);
                const Term next = as_carried(trip.next[at]).as_signed(variable.bits);
                to_first.set(value, start);
                to_next.set(value, next);
                link = equal(value, choice(counter <= 0, start, to_earlier(next)));
                if (const Interval step = step_of(variable); variable.after.is_exact && step.bits() < 31)
                    link = link && start + counter * step.lowest <= value &&
                           value <= start + counter * step.highest;
                for (const Term guess : bounds_to_try(value, start, thresholds)) guesses.push_back(guess);
                for (const Term guess : stills_to_try(value, start, next, recurrence.own))
                    guesses.push_back(guess);
            }
            trace_.facts[links[at]].holds = implies(entry, link);
        }
        for (const Term guess : guesses)
            if (!guess.is(Kind::truth)) record.guesses.push_back({guess, to_first(guess), to_next(guess)});
    }

    Substitution to_last(counter, last);
    for (std::size_t depth = 0; depth < constructs_.size(); ++depth)
        for (Exit& exit : std::span(constructs_[depth].exits).subspan(earlier_exits[depth])) {
            exit.guard = to_last(exit.guard);
            for (Number& value : exit.values) {
                value.term = to_last(value.term);
                if (value.is_undefined.exists()) value.is_undefined = to_last(value.is_undefined);
                value.steps.clear();
            }
        }
    locals_ = outer_locals;
    forget(stored_locals);
    guard_ = entry;
    know(!to_last(continues));
}

} // namespace dslc::prover
