// Combines the threads' partial results: in a warp by a butterfly of shuffles, and between warps through
// shared memory and one barrier. Every thread makes the same operations in the same order, so all get the
// same bits.
#include "dsl/lower/parallel/reach.hpp"
#include "dsl/lower/parallel/team.hpp"

#include "dsl/support/format.hpp"

#include <bit>

namespace dslc::lower {
namespace {

constexpr int warp_lanes = check::largest_team_of_lanes;
/// Reading the results of so many warps one by one takes no longer than shuffling them.
constexpr int most_warps_in_turn = 4;

} // namespace

/// For a proof, which need not follow the combining: any value that the whole team has.
Values Team::unknown(const check::Type* type) {
    Values scalars;
    for_each_leaf(type, [&](const check::Type* leaf, std::int64_t /*offset*/) {
        const ScalarType wide = leaf->is_float() ? ScalarType::f64 : ScalarType::i64;
        const Value any = b_.make(
            ir::view::Mark{.kind = ir::Mark::team_result, .team = lanes_, .type = ir::register_type(wide)});
        scalars.push_back(convert(b_, {any, wide}, leaf->scalar));
    });
    return scalars;
}

Value Team::identity(Op op, ScalarType type) {
    if (is_any_float(type)) {
        // `min` and `max` take a number rather than NaN, and -0 + x is x even for -0.
        const double value = op == Op::add        ? -0.0
                             : op == Op::multiply ? 1
                                                  : std::numeric_limits<double>::quiet_NaN();
        return convert(b_, {b_.real(ir::Type::f32, value), ScalarType::f32}, type);
    }
    const Int128 value = op == Op::min        ? highest_of(type)
                         : op == Op::max      ? lowest_of(type)
                         : op == Op::multiply ? 1
                         : op == Op::bit_and  ? -1
                                              : 0;
    return convert(b_, {b_.i64(static_cast<ir::Bits>(value)), ScalarType::i64}, type);
}

void Team::start(const check::Reduction& reduction) {
    const auto begin = [&](const check::Variable* variable, const Values& scalars) {
        l_.write(l_.places_[variable] = l_.new_local(variable->name, variable->type, 1, false),
                 l_.settings_.for_proof ? unknown(variable->type) : scalars);
    };
    if (reduction.combine == nullptr) {
        Values identities;
        for_each_leaf(reduction.partial->type, [&](const check::Type* leaf, std::int64_t /*offset*/) {
            identities.push_back(identity(reduction.op, leaf->scalar));
        });
        return begin(reduction.partial, identities);
    }
    if (Reach(check::Exprs{reduction.combine}).has_effects())
        l_.diagnostics_.error(
            Code::type, reduction.combine->span,
            formatted("'{}' combines the results of threads, so it may change nothing but its own "
                      "variables",
                      reduction.combine->callee->name));
    begin(reduction.partial, l_.zeros(reduction.partial->type));
    begin(reduction.has_value, {b_.boolean(false)});
}

Value Team::combined(Op op, ScalarType type, Value a, Value b) {
    if (is_narrow_float(type)) return l_.half_arithmetic(op, type, std::array{Values{a}, Values{b}})[0];
    if (!is_integer(type) || !ir::is_ring_operation(op))
        return arithmetic(b_, op, std::array{Typed{a, type}, Typed{b, type}});
    return convert(b_, {b_.binary(op, a, b), size_of(type) < 4 ? ScalarType::i32 : type}, type);
}

Team::Part Team::chosen(Value condition, const Part& if_true, const Part& if_false) {
    Part result{{}, b_.select(condition, if_true.exists, if_false.exists)};
    for (std::size_t number = 0; number < if_true.scalars.size(); ++number)
        result.scalars.push_back(b_.select(condition, if_true.scalars[number], if_false.scalars[number]));
    return result;
}

template <class Make>
Team::Part Team::only_if(Value condition, const Part& otherwise, const Make& make) {
    if (b_.constant_value(condition) == 1) return make();
    const auto listed = [](Part part) {
        part.scalars.push_back(part.exists);
        return std::move(part.scalars);
    };
    const ir::Builder::Label choice = b_.begin_if(condition);
    b_.exit(choice, listed(make()));
    b_.begin_else();
    b_.exit(choice, listed(otherwise));
    Part result{b_.end(), Value::none};
    if (!b_.is_reachable()) return otherwise;
    result.exists = result.scalars.back();
    result.scalars.pop_back();
    return result;
}

Team::Part Team::combined(const check::Reduction& reduction, const Part& earlier, const Part& later) {
    if (reduction.combine != nullptr)
        return only_if(b_.binary(Op::bit_and, earlier.exists, later.exists),
                       chosen(earlier.exists, earlier, later), [&] {
                           l_.bind_value(*reduction.earlier, earlier.scalars);
                           l_.bind_value(*reduction.later, later.scalars);
                           return Part{l_.values(*reduction.combine), b_.boolean(true)};
                       });
    Part result{{}, b_.boolean(true)};
    for_each_leaf(reduction.partial->type, [&](const check::Type* leaf, std::int64_t /*offset*/) {
        const std::size_t number = result.scalars.size();
        result.scalars.push_back(
            combined(reduction.op, leaf->scalar, earlier.scalars[number], later.scalars[number]));
    });
    return result;
}

/// If the warp lacks lanes, only its first gets the whole result.
Team::Part Team::across_lanes(const check::Reduction& reduction, Part part, int lanes, bool may_lack_lanes) {
    for (int step = 1; step < lanes; step *= 2) {
        const auto shuffled = [&](Value scalar, ScalarType type) {
            if (b_.constant_value(scalar)) return scalar;
            Values words = l_.to_words({&scalar, 1}, type);
            for (Value& word : words)
                word = b_.make(ir::view::Shuffle{ir::Shuffle::butterfly, word, b_.i32(step),
                                                 b_.i32(warp_lanes - 1), mask_});
            return l_.from_words(words, type, 1)[0];
        };
        l_.at(reduction.target->span);
        Part other{{}, shuffled(part.exists, ScalarType::boolean)};
        for_each_leaf(reduction.partial->type, [&](const check::Type* leaf, std::int64_t /*offset*/) {
            other.scalars.push_back(shuffled(part.scalars[other.scalars.size()], leaf->scalar));
        });
        const Value is_there = may_lack_lanes
                                   ? b_.binary(Op::less, b_.binary(Op::bit_xor, rank_, step), size_)
                                   : b_.boolean(true);
        // A function need not give the same bits with its arguments swapped.
        const Value is_first = reduction.combine != nullptr
                                   ? b_.binary(Op::equal, b_.binary(Op::bit_and, rank_, step), 0)
                                   : b_.boolean(true);
        part = only_if(is_there, part, [&] {
            const Part earlier = chosen(is_first, part, other);
            return combined(reduction, earlier, chosen(is_first, other, part));
        });
    }
    return part;
}

Place Team::slot_of_warp(const check::Variable* array, Value warp) {
    Place slot = l_.places_.at(array);
    slot.address = l_.step(slot, 0, {warp, ScalarType::i32}, l_.stride_of(slot, 0));
    slot.type = slot.type->element;
    return slot;
}

void Team::leave_for_block(const check::Reduction& reduction, const Part& part, bool is_filled) {
    const Value warp = b_.binary(Op::divide, rank_, warp_lanes, ir::flag::is_unsigned);
    const ir::Builder::Label first =
        b_.begin_if(b_.binary(Op::equal, b_.binary(Op::bit_and, rank_, warp_lanes - 1), 0));
    l_.write(slot_of_warp(reduction.partials, warp), part.scalars);
    if (!is_filled) l_.write(slot_of_warp(reduction.have_values, warp), {part.exists});
    b_.exit(first);
    b_.begin_else();
    b_.exit(first);
    b_.end();
}

Team::Part Team::part_of_warp(const check::Reduction& reduction, Value warp, bool is_filled) {
    Values scalars = l_.read(slot_of_warp(reduction.partials, warp));
    return {std::move(scalars),
            is_filled ? b_.boolean(true) : l_.read(slot_of_warp(reduction.have_values, warp))[0]};
}

Team::Part Team::across_warps(const check::Reduction& reduction, bool is_filled) {
    l_.at(reduction.target->span);
    const Value warps =
        b_.binary(Op::divide, b_.binary(Op::add, size_, warp_lanes - 1), warp_lanes, ir::flag::is_unsigned);
    const ir::Bits threads = b_.constant_value(size_).value_or(0);
    if (threads % warp_lanes == 0 && threads > ir::Bits{most_warps_in_turn} * warp_lanes) {
        const auto width = static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(threads / warp_lanes)));
        const Value warp = b_.binary(Op::bit_and, rank_, width - 1);
        Part nothing{{}, b_.boolean(reduction.combine == nullptr)};
        for_each_leaf(reduction.partial->type, [&](const check::Type* leaf, std::int64_t /*offset*/) {
            nothing.scalars.push_back(identity(reduction.op, leaf->scalar));
        });
        const Part own = only_if(b_.binary(Op::less, warp, warps), nothing,
                                 [&] { return part_of_warp(reduction, warp, is_filled); });
        return across_lanes(reduction, own, width, false);
    }
    const auto listed = [&](Part part, Value warp) {
        part.scalars.push_back(part.exists);
        part.scalars.push_back(warp);
        return std::move(part.scalars);
    };
    const auto unlisted = [&](Values all) {
        const Value exists = is_filled ? b_.boolean(true) : all[all.size() - 2];
        all.erase(all.end() - 2, all.end());
        return Part{std::move(all), exists};
    };
    const Part first = part_of_warp(reduction, b_.i32(0), is_filled);
    return only_if(b_.binary(Op::less, b_.i32(1), warps), first, [&] {
        const Values state =
            b_.begin_loop(listed(first, b_.i32(1)), threads > 0 ? ir::unroll::automatic : ir::unroll::never);
        const Part total =
            combined(reduction, unlisted(state), part_of_warp(reduction, state.back(), is_filled));
        const Values next = listed(total, b_.binary(Op::add, state.back(), 1, ir::flag::no_overflow));
        b_.repeat(b_.binary(Op::less, next.back(), warps), next, next);
        const Values results = b_.end();
        return b_.is_reachable() ? unlisted(results) : first;
    });
}

void Team::add_to_target(const check::Reduction& reduction, const Part& total) {
    const Place target = l_.place(*reduction.target);
    l_.at(reduction.target->span);
    l_.write(target, combined(reduction, {l_.read(target), b_.boolean(true)}, total).scalars);
}

void Team::finish(const std::vector<bool>& filled) {
    const std::vector<check::Reduction>& reductions = loop_.reductions;
    const bool has_short_warp = lanes_ == 0 && b_.constant_value(size_).value_or(1) % warp_lanes != 0;
    std::vector<Part> parts;
    for (const check::Reduction& reduction : reductions) {
        if (l_.settings_.for_proof) {
            const auto any = [&] {
                return Part{unknown(reduction.partial->type), reduction.combine != nullptr
                                                                  ? unknown(reduction.has_value->type)[0]
                                                                  : b_.boolean(true)};
            };
            // The function must be safe for any two values. But it may never be called, and the total is no
            // argument of that call, so what it assumes or checks there tells nothing afterwards.
            const Part earlier = any();
            combined(reduction, earlier, any());
            parts.push_back(any());
            continue;
        }
        const Value exists =
            filled[parts.size()] ? b_.boolean(true) : l_.read(l_.places_.at(reduction.has_value))[0];
        parts.push_back(across_lanes(reduction, {l_.read(l_.places_.at(reduction.partial)), exists},
                                     lanes_ > 0 ? loop_.team : warp_lanes, has_short_warp));
        if (lanes_ == 0) leave_for_block(reduction, parts.back(), filled[parts.size() - 1]);
    }
    meet();
    for (std::size_t number = 0; number < reductions.size(); ++number)
        add_to_target(reductions[number], lanes_ == 0 && !l_.settings_.for_proof
                                              ? across_warps(reductions[number], filled[number])
                                              : parts[number]);
}

} // namespace dslc::lower
