// The executor's walk over the function, and what it does with plain values.
#include "dsl/prove/model/executor.hpp"

#include "dsl/ir/range.hpp"
#include "dsl/support/format.hpp"

namespace dslc::prover {
namespace {

using ir::Op;

constexpr std::size_t most_steps = 4'000'000;
constexpr std::size_t most_arguments = 6;

} // namespace

Executor::Executor(const Setting& setting)
    : setting_(setting), function_(setting.function), launch_(setting.launch), terms_(*setting.launch.terms),
      numbers_(function_.size()), guard_(terms_.truth(true)), has_awaited_launch_(terms_.truth(false)) {
    commits_.fill(terms_.constant(0));
    trace_.any_lane = terms_.variable({0, lanes_in_warp - 1}, varies::in_twin);
    trace_.has_pipelines = setting.survey.has_pipelines;
    trace_.orders_by_atomics = setting.survey.orders_by_atomics;
}

Trace Executor::run() && {
    run_region(ir::Function::first(), function_.last());
    return std::move(trace_);
}

// ---- Control flow

void Executor::run_region(Value first, Value last) {
    for (Value value = first; value < last && !guard_.is_false();) {
        if (++steps_ > most_steps) throw OutOfReach("it is too large for a proof");
        if (steps_ % 1024 == 0) setting_.poll();
        origin_ = function_[value].origin;
        if (ir::is_header(function_[value].op)) {
            value = run_construct(value);
            continue;
        }
        execute(value);
        ++value;
    }
}

ir::Value Executor::run_construct(Value header) {
    const Term entry = guard_;
    const std::array commits = commits_;
    constructs_.push_back({header, entry});
    const Value end = function_.end_of(header);
    if (function_[header].op == Op::loop) {
        run_loop(header);
    } else if (function_[header].op == Op::block) {
        run_region(header + 1, end);
    } else {
        const Term condition = used(function_.as<ir::view::If>(header).condition).term;
        guard_ = entry && condition;
        run_region(header + 1, function_.else_of(header));
        guard_ = entry && !condition;
        commits_ = commits;
        run_region(function_.else_of(header) + 1, end);
    }
    close_construct();
    return function_.after(header);
}

/// With no target, the thread returns.
void Executor::leave(Value target, Term guard, std::span<const Value> values) {
    if (guard.is_false()) return;
    Exit exit{guard, {}};
    for (const Value value : values) exit.values.push_back(number(value));
    append_commits(exit.values);
    for (std::size_t depth = constructs_.size(); depth-- > 0;) {
        Construct& construct = constructs_[depth];
        if (construct.header == target) return construct.exits.push_back(std::move(exit));
        construct.is_bypassed = true;
    }
}

/// A thread that enters and does not jump past the end comes out, or else never does anything again.
void Executor::close_construct() {
    const Construct construct = std::move(constructs_.back());
    constructs_.pop_back();
    TermList guards;
    for (const Exit& exit : construct.exits) guards.push_back(exit.guard);
    guard_ = construct.is_bypassed || guards.empty() ? any_of(terms_, guards) : construct.entry;
    if (guards.empty()) return;

    const std::size_t count = function_.result_count(construct.header);
    Numbers merged = construct.exits.back().values;
    for (std::size_t earlier = guards.size() - 1; earlier-- > 0;) {
        const Term taken = relative_to(guards[earlier], guard_);
        for (std::size_t at = 0; at < merged.size(); ++at)
            merged[at] = choose(taken, construct.exits[earlier].values[at], merged[at],
                                at < count ? bits_of(function_.result(construct.header, at)) : 64);
    }
    for (std::size_t at = 0; at < count; ++at)
        numbers_[index(function_.result(construct.header, at))] = merged[at];
    take_commits(merged);
}

void Executor::append_commits(Numbers& values) const {
    for (const Term count : commits_) values.push_back({count, true});
}

void Executor::take_commits(const Numbers& values) {
    std::ranges::transform(std::span(values).last(commits_.size()), commits_.begin(), &Number::term);
}

void Executor::execute(Value value) {
    const ir::Inst& inst = function_[value];
    Number& result = numbers_[index(value)];
    if (const std::string_view what = unfollowed(function_, value); !what.empty()) {
        give_any_results(value);
        if (inst.op == Op::assembly) forget_all_locals();
        return lose_order(what, inst.op != Op::barrier);
    }
    if (ir::is_asynchronous(inst.op)) return asynchronous(value);
    switch (inst.op) {
    case Op::nop:
    case Op::constant:
    case Op::argument:
    case Op::result:
    case Op::poll:
    case Op::fence:
    case Op::prefetch:
    case Op::sleep: return;
    case Op::await_launch:
        if (is_recording_ && counters_.empty()) has_awaited_launch_ = has_awaited_launch_ || guard_;
        return;
    case Op::wgmma_fence: return meet_warpgroup({});
    case Op::wgmma: return wgmma(value);
    case Op::tensor_map: result = define_tensor_map(value); return;
    case Op::exit: {
        const auto exit = function_.as<ir::view::Exit>(value);
        return leave(exit.target, std::exchange(guard_, terms_.truth(false)), exit.results);
    }
    case Op::ret:
        if (is_recording_) trace_.returns.push_back(here());
        return leave(Value::none, std::exchange(guard_, terms_.truth(false)), {});
    case Op::parameter:
    case Op::special: result = leaf(value); return;
    case Op::symbol: result = define_table(value); return;
    case Op::local: result = define_local(value); return;
    case Op::array: result = define_array(value); return;
    case Op::array_room: result = {launch_.unsized_bytes}; return;
    case Op::element: result = element(value); return;
    case Op::check: return check(value);
    case Op::check_pointer: return check_pointer(value);
    case Op::load: return load(value);
    case Op::store: return store(value);
    case Op::atomic: return atomic(value);
    case Op::load_matrices:
    case Op::store_matrices: return move_matrices(value);
    case Op::barrier: return barrier(value);
    case Op::shuffle: return shuffle(value);
    case Op::vote: return vote(value);
    case Op::active_mask: return active_mask(value);
    case Op::mark: return mark(value);
    case Op::mma: meet_warp(Meeting::Kind::matrix, terms_.constant(-1)); [[fallthrough]];
    case Op::assembly:
    case Op::clock:
    case Op::print: return give_any_results(value);
    default: result = pure(value);
    }
}

void Executor::give_any_results(Value value) {
    const ir::Inst& inst = function_[value];
    for (const Value operand : function_.operands(value)) used(operand);
    if (inst.type != ir::Type::none) numbers_[index(value)] = unknown(value, variables(everything()));
    if (ir::has_results(inst.op))
        for (std::size_t at = 1; at <= inst.as<ir::view::Several>().result_count; ++at)
            numbers_[index(value + at)] = unknown(value + at, variables(everything()));
}

/// No race will be looked for, so the doubt stands even if this place can't be reached.
void Executor::lose_order(std::string_view what, bool has_addresses) {
    if (!is_recording_) return;
    trace_.has_unknown_order = true;
    const Point anywhere{terms_.truth(true), {}, 0, 0, origin_};
    for (const Code code : proved_faults) {
        const bool is_arithmetic =
            code == Code::overflow || code == Code::divide_by_zero || code == Code::assertion;
        const bool is_of_addresses = code == Code::out_of_bounds || code == Code::misaligned;
        if (!is_arithmetic && (has_addresses || !is_of_addresses))
            trace_.checks.push_back(
                {anywhere, terms_.truth(false), code, formatted("the proof does not follow {}", what)});
    }
}

void Executor::check(Value value) {
    const auto check = function_.as<ir::view::Check>(value);
    const ir::Site& site = function_.context().sites[check.site];
    Term holds = number(check.holds).term;
    if (site.exact_operation) {
        const Term a = signed_value(check.numbers[0]);
        const Term b = signed_value(check.numbers[1]);
        const Op op = *site.exact_operation;
        holds = within(op == Op::add        ? a + b
                       : op == Op::subtract ? a - b
                                            : a * b,
                       Interval::of_signed(bits_of(check.numbers[0])));
    }
    require(holds, code_of(site));
    // The simulator passes over a check of a value from an absent lane.
    const Term is_undefined = number(check.holds).is_undefined;
    know(is_undefined.exists() ? holds || is_undefined : holds, !site.is_assumed);
}

// ---- Values

const Number& Executor::number(Value value) {
    Number& known = numbers_[index(value)];
    if (function_[value].op == Op::constant && !known.term.exists()) {
        const ir::Bits bits = ir::bits_of(function_[value]);
        known.term =
            function_[value].type == ir::Type::pred ? terms_.truth(bits != 0) : terms_.constant(bits);
    }
    if (!known.term.exists()) throw InternalError("the prover met a value before its definition");
    return known;
}

const Number& Executor::used(Value value) {
    require_defined(number(value));
    return number(value);
}

void Executor::require_defined(const Number& number) {
    if (number.is_undefined.exists()) require(!number.is_undefined, Code::inactive_lane);
}

Number Executor::leaf(Value value) {
    const ir::Inst& inst = function_[value];
    if (inst.op == Op::special) {
        const ir::Special which = inst.as<ir::view::Special>().which;
        const std::size_t axis = ir::info(which).axis;
        switch (ir::info(which).quantity) {
        case ir::Quantity::thread_index: return {launch_.thread.at(axis), true};
        case ir::Quantity::block_index: return {launch_.block_index.at(axis), true};
        case ir::Quantity::block_size: return {launch_.block.at(axis), true};
        case ir::Quantity::grid_size: return {launch_.grid.at(axis), true};
        case ir::Quantity::other: break;
        }
        if (which == ir::Special::lane) return {launch_.lane()};
        if (which == ir::Special::sm_count) return {launch_.sm_count};
        if (which != ir::Special::cluster_rank) return unknown(value, {});
        Term rank = terms_.constant(0);
        for (const std::size_t along : {2U, 1U, 0U}) {
            const int size = setting_.contract.cluster.at(along);
            rank = rank * size + modulo(launch_.block_index.at(along), size);
        }
        return {rank};
    }
    const auto parameter = inst.as<ir::view::Parameter>();
    if (setting_.contract.parameters[parameter.number].strided_dimensions > 0 && parameter.offset > 0)
        return {stride_of(parameter.number, parameter.offset), true};
    const auto scalar = launch_.parameters.find(parameter.number);
    Term& term = fields_[{parameter.number, parameter.offset}];
    if (scalar != launch_.parameters.end()) term = scalar->second;
    if (!term.exists()) {
        const bool is_number = !is_any_float(parameter.scalar);
        term = terms_.variable(is_number ? Interval::of(parameter.scalar) : range_of(value));
        if (is_number && setting_.contract.parameters[parameter.number].kind == Parameter::Kind::value)
            trace_.inputs[term->symbol] = {parameter.number, parameter.scalar, parameter.offset};
    }
    return {inst.type == ir::Type::pred ? term >= 1 : term};
}

Number Executor::pure(Value value) {
    const ir::Inst& inst = function_[value];
    if (!ir::is_pure(inst.op))
        throw OutOfReach(formatted("the proof does not know '{}'", ir::info(inst.op).name));
    SmallVector<const Number*, 4> operands;
    for (const Value operand : function_.operands(value)) operands.push_back(&number(operand));
    Number result = *operands[0];
    if (inst.op == Op::to_generic || inst.op == Op::from_generic) {
        result.term = result.term + window_of(inst.space) * (inst.op == Op::to_generic ? 1 : -1);
        return result;
    }
    if (inst.op == Op::pointer_bits) return {result.term, result.is_exact, false, {}, result.is_undefined};

    result = compute(inst, function_[function_.operand(value, 0)].type, operands);
    if (!result.term.exists()) result = unmodelled(value, operands);
    if (result.term->is_boolean() || !result.is_address) result.steps.clear();
    // A select only takes over what is undefined of its condition and of the side that it chooses.
    for (const Number* operand : std::span(operands).first(inst.op == Op::select ? 1 : operands.size()))
        if (operand->is_undefined.exists())
            result.is_undefined = result.is_undefined.exists() ? result.is_undefined || operand->is_undefined
                                                               : operand->is_undefined;
    return result;
}

/// A chain of such values, as floats make, is a function of what its first links were computed from.
Number Executor::unmodelled(Value value, std::span<const Number* const> operands) {
    TermList arguments;
    Variance variance = 0;
    for (const Number* operand : operands) {
        const Term term = operand->term->is_boolean() ? as_number(operand->term) : operand->term;
        variance |= term->variance;
        if (term.is(Kind::unknown) && !term->operands.empty())
            arguments.insert(arguments.end(), term->operands.begin(), term->operands.end());
        else
            arguments.push_back(term);
    }
    std::ranges::sort(arguments, Term::Order());
    arguments.erase(std::unique(arguments.begin(), arguments.end()), arguments.end());
    std::erase_if(arguments, [](Term argument) { return argument->variance == 0; });
    const bool is_bulky = arguments.size() > most_arguments ||
                          std::ranges::any_of(arguments, [](Term argument) { return argument->depth > 12; });
    Number result = unknown(value, is_bulky ? variables(variance) : std::move(arguments));

    const Op op = function_[value].op;
    if (op == Op::count_ones || op == Op::reverse_bits || op == Op::leading_zeros) {
        const int bits = bits_of(function_.operand(value, 0));
        know(equal(equal(result.term, op == Op::leading_zeros ? bits : 0),
                   equal(operands[0]->as_signed(bits), 0)));
        if (op == Op::count_ones)
            know(equal(equal(result.term, bits), equal(operands[0]->as_signed(bits), -1)));
    }
    return result;
}

Interval Executor::range_of(Value value) const {
    const ir::Inst& inst = function_[value];
    if (inst.op == Op::count_ones || inst.op == Op::leading_zeros)
        return {0, bits_of(function_.operand(value, 0))};
    if (inst.op == Op::float_to_fp8) return Interval::of_unsigned(8 * static_cast<int>(inst.operand_count));
    if (inst.op == Op::halves_to_fp8) return Interval::of_unsigned(16);
    return inst.type == ir::Type::pred ? Interval{0, 1} : Interval::of_signed(bits_of(value));
}

TermList Executor::variables(Variance variance) const {
    TermList all(launch_.thread.begin(), launch_.thread.end());
    all.insert(all.end(), launch_.block_index.begin(), launch_.block_index.end());
    std::erase_if(all, [&](Term variable) { return (variable->variance & variance) == 0; });
    for (std::size_t depth = 0; depth < counters_.size(); ++depth)
        if ((variance & varies::with_loop(depth)) != 0) all.push_back(counters_[depth]);
    return all;
}

/// A loop's body is run more than once. Where the arguments are the same, so is the function.
Term Executor::unknown(Value value, Interval range, TermList arguments) {
    std::erase_if(arguments, [](Term argument) { return argument.is_constant(); });
    if (range.is_single()) return terms_.constant(range.lowest);
    TermList& earlier = unknowns_[{unrolled_, value}];
    for (const Term one : earlier)
        if (one->operands == arguments && one->range.lies_within(range)) return one;
    return earlier.emplace_back(terms_.apply(terms_.symbol(range), std::move(arguments)));
}

Number Executor::unknown(Value value, TermList arguments) {
    const Term term = unknown(value, range_of(value), std::move(arguments));
    return {function_[value].type == ir::Type::pred ? term >= 1 : term};
}

// ---- Records

Point Executor::here() { return {guard_, loops_, ++order_, trace_.facts.size(), origin_}; }

/// Returns the fact's number. One that is `true` is recorded too, and can be filled in later.
std::size_t Executor::know(Term condition, bool is_check) {
    if (!is_recording_) return 0;
    trace_.facts.push_back({implies(guard_, condition), loops_, guard_, is_check});
    return trace_.facts.size() - 1;
}

void Executor::require(Term condition, Code code, std::string doubt) {
    if (is_recording_) trace_.checks.push_back({here(), condition, code, std::move(doubt)});
}

} // namespace dslc::prover
