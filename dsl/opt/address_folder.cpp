#include "dsl/opt/address_folder.hpp"

#include <tuple>

namespace dslc::opt {
namespace {

constexpr int max_terms_opened = 96;
constexpr int max_search_depth = 4;
constexpr ir::Bits max_offset = ir::Bits{1} << 30;

} // namespace

using ir::Op;
using ir::Value;

Value AddressFolder::fold(ir::Inst& access, Value address) {
    const Folded& known = take_apart(address);
    const auto offset = static_cast<ir::Bits>(
        known.offset + static_cast<std::uint64_t>(access.as<ir::view::Access>().offset));
    const bool is_near = offset > -max_offset && offset < max_offset;
    ir::view::set_offset(access, is_near ? offset : 0);
    return is_near ? known.base : b_.binary(Op::add, known.base, offset);
}

/// Unrolled accesses come in long runs off a few bases, so the latest are remembered while they are visible.
const AddressFolder::Folded& AddressFolder::take_apart(Value address) {
    for (const Folded& known : known_)
        if (known.address == address && b_.is_open(known.region)) return known;

    levels_.update(b_.function());
    type_ = b_.type_of(address);
    terms_.clear();
    offset_ = 0;
    steps_ = 0;
    collect(address, Value::none, 1);
    auto* const twin = std::ranges::find_if(known_, [&](const Folded& known) {
        return known.terms == terms_ && b_.type_of(known.base) == type_ && b_.is_open(known.region);
    });
    const bool is_new = twin == known_.end();
    Folded& folded = known_[next_known_++ % known_.size()];
    folded.terms = terms_;
    folded.base = is_new ? sum_of_terms() : twin->base;
    folded.region = is_new ? b_.region() : twin->region;
    folded.address = address;
    folded.offset = offset_;
    return folded;
}

bool AddressFolder::is_exact(Value value) const {
    return b_.type_of(value) == type_ || b_[value].has(ir::flag::no_overflow);
}

/// Opening a narrow sum takes a wide operation for each term, which only pays if it parts a constant or
/// an invariant from the rest.
bool AddressFolder::pays_to_open(Value value, int depth) const {
    const Op op = b_[value].op;
    if (depth > max_search_depth || !ir::is_ring_operation(op) || !is_exact(value)) return false;
    if (op == Op::multiply) return b_.constant_value(right(value)) && pays_to_open(left(value), depth + 1);
    if (b_.constant_value(left(value)) || b_.constant_value(right(value)) ||
        levels_[left(value)] != levels_[right(value)])
        return true;
    return pays_to_open(left(value), depth + 1) || pays_to_open(right(value), depth + 1);
}

/// Adds the terms of value * factor * scale.
void AddressFolder::collect(Value value, Value factor, std::uint64_t scale) {
    const ir::Inst& inst = b_[value];
    if (inst.op == Op::constant) {
        const std::uint64_t amount = scale * static_cast<std::uint64_t>(ir::bits_of(inst));
        if (factor == Value::none)
            offset_ += amount;
        else
            add_term(factor, Value::none, amount, true);
        return;
    }
    if (++steps_ > max_terms_opened || inst.has(ir::flag::is_unsigned)) return add_term(value, factor, scale);
    if ((inst.op == Op::add || inst.op == Op::subtract) && (inst.type == type_ || pays_to_open(value))) {
        collect(left(value), factor, scale);
        return collect(right(value), factor, inst.op == Op::add ? scale : 0 - scale);
    }
    if (inst.op == Op::extend) return collect(left(value), factor, scale);
    if (inst.op != Op::multiply_wide && (inst.op != Op::multiply || !is_exact(value)))
        return add_term(value, factor, scale);
    const Value a = left(value);
    const Value b = right(value);
    if (const std::optional<ir::Bits> times = b_.constant_value(b))
        return collect(a, factor, scale * static_cast<std::uint64_t>(*times));
    // (row + 8) * columns becomes row * columns + 8 * columns.
    if (factor == Value::none && pays_to_open(b)) return collect(b, a, scale);
    if (factor == Value::none && pays_to_open(a)) return collect(a, b, scale);
    add_term(value, factor, scale);
}

void AddressFolder::add_term(Value value, Value factor, std::uint64_t scale, bool is_late) {
    auto* const same = std::ranges::find_if(
        terms_, [&](const Term& other) { return other.value == value && other.factor == factor; });
    if (same == terms_.end())
        terms_.push_back({value, factor, scale, is_late});
    else
        same->scale += scale;
}

Value AddressFolder::sum_of_terms() {
    std::ranges::sort(terms_, {}, [&](const Term& term) {
        return std::tuple(std::max(levels_[term.value], levels_[term.factor]), term.is_late, term.value,
                          term.factor);
    });
    Value sum = Value::none;
    for (const Term& term : terms_) {
        Value product = b_.resize(term.value, type_);
        if (term.factor != Value::none)
            product = b_.binary(Op::multiply, product, b_.resize(term.factor, type_));
        if (term.scale != 1) product = b_.binary(Op::multiply, product, static_cast<ir::Bits>(term.scale));
        sum = sum == Value::none ? product : b_.binary(Op::add, sum, product);
    }
    return sum == Value::none ? b_.constant(type_, 0) : sum;
}

} // namespace dslc::opt
