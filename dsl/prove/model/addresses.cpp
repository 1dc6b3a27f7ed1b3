// The executor's addresses. Each is a region's base, which is a variable, plus an offset.
#include "dsl/prove/model/executor.hpp"

namespace dslc::prover {
namespace {

using ir::Space;

constexpr Int128 global_addresses = two_to(48);
constexpr Int128 window_bytes = two_to(24);
constexpr std::size_t most_targets = 64;

/// An array's place in the shared layout.
std::size_t shared_number(const ir::Context& context, std::size_t number) {
    return static_cast<std::size_t>(
        std::ranges::count_if(std::span(context.arrays).first(number),
                              [](const ir::Array& array) { return array.declaration.has_value(); }));
}

/// The layout is part of the contract, so a shared array is as aligned as its place makes it.
Int128 shared_alignment(const ir::Context& context, std::size_t number,
                        const contract::SharedLayout& layout) {
    const contract::PlacedArray& placed = layout.arrays.at(shared_number(context, number));
    if (placed.offset.op != contract::ExprOp::constant) return context.arrays[number].alignment;
    const bool is_fixed = placed.region == contract::SharedRegion::fixed;
    return common_divisor(placed.offset.value, is_fixed ? layout.fixed_alignment : layout.window_alignment);
}

} // namespace

std::size_t Executor::add_region(Region region, Int128 alignment) {
    const Int128 size = region.space == Space::global ? global_addresses : window_bytes / 4;
    const Term variable = terms_.variable({0, size / alignment});
    region.base = variable * alignment;
    bases_.emplace(variable, trace_.regions.size());
    trace_.regions.push_back(std::move(region));
    return trace_.regions.size() - 1;
}

/// Where a space lies among the generic addresses.
Term Executor::window_of(Space space) {
    if (ir::may_be_global(space)) return terms_.constant(0);
    Term& window = windows_[space];
    if (!window.exists()) window = terms_.variable({1, global_addresses / window_bytes});
    return window * window_bytes;
}

Number Executor::define_array(Value value) {
    const auto array = function_.as<ir::view::Array>(value);
    const ir::Array& row = function_.context().arrays[array.number];
    Region region{row.name, array.space};
    Term bytes = terms_.constant(row.element_bytes);
    region.extents.resize(array.extents.size());
    for (std::size_t dimension = array.extents.size(); dimension-- > 0;) {
        if (!bytes.is_constant()) region.strides.insert(region.strides.begin(), bytes);
        region.extents[dimension] = signed_value(array.extents[dimension]);
        bytes = bytes * region.extents[dimension];
    }
    if (!region.strides.empty()) region.row_bytes = region.strides.back();
    if (row.strided_dimensions > 0) free_strides(region, row);
    if (row.has_bounds)
        region.bytes = row.declaration && row.declaration->is_unsized ? launch_.unsized_bytes : bytes;
    if (array.space == Space::global) {
        region.parameter = row.number;
        region.starts_as_zeros = setting_.contract.parameters[row.number].is_zeroed;
        region.is_written = !setting_.contract.parameters[row.number].is_const &&
                            (setting_.survey.is_written[array.number] || setting_.survey.has_pipelines);
    }
    if (row.declaration && row.declaration->in_union.exists()) {
        region.in_union = row.declaration->in_union;
        region.union_offset = launch_.union_offsets.at(shared_number(function_.context(), array.number));
    }
    const Int128 alignment =
        array.space == Space::shared
            ? shared_alignment(function_.context(), array.number, setting_.contract.shared)
            : row.alignment;
    return {trace_.regions[add_region(std::move(region), alignment)].base, true, true};
}

Number Executor::define_local(Value value) {
    const auto local = function_[value].as<ir::view::Local>();
    const ir::Slot& slot = function_.context().slots[local.slot];
    if (!slot_regions_.contains(local.slot))
        slot_regions_[local.slot] = add_region(
            {.name = slot.name, .space = Space::local, .bytes = terms_.constant(slot.size)}, slot.alignment);
    const std::size_t region = slot_regions_[local.slot];
    locals_[region] = {guard_, (local.flags & ir::flag::zeroed) != 0};
    return {trace_.regions[region].base, true, true};
}

Number Executor::define_table(Value value) {
    const auto symbol = function_[value].as<ir::view::Symbol>();
    const ir::Table& table = function_.context().tables.at(symbol.number);
    if (!table_regions_.contains(symbol.number))
        table_regions_[symbol.number] = add_region(
            {.name = table.name,
             .space = symbol.space,
             .parameter = symbol.space == Space::parameter ? table.parameter : std::optional<std::size_t>(),
             .bytes = terms_.constant(std::ssize(table.bytes)),
             .is_written = false},
            table.alignment);
    return {trace_.regions[table_regions_[symbol.number]].base, true, true};
}

/// An array that exists has fewer than 2^63 bytes, so a stride, which is a product of extents, does not wrap.
Number Executor::element(Value value) {
    const auto element = function_.as<ir::view::Element>(value);
    Number address = used(element.base);
    require_defined(number(element.index));
    const Term index = signed_value(element.index);
    const Term stride = number(element.stride).term * element.unit;
    address.term = address.term + index * stride;
    if (!stride.is_constant()) address.steps.push_back({index, stride});
    return address;
}

void Executor::find_targets(Term address, Term condition, std::vector<Target>& targets) {
    if (relative_to(condition, guard_).is_false()) return;
    const Linear sum = Linear::of(address);
    const auto is_base = [&](Term term) { return bases_.contains(term); };
    for (const auto& [atom, coefficient] : sum.parts) {
        if (!atom.is(Kind::choice) || targets.size() >= most_targets) continue;
        if (std::ranges::none_of(unknowns_in(atom[1]), is_base) &&
            std::ranges::none_of(unknowns_in(atom[2]), is_base))
            continue;
        const Term rest = address - atom * coefficient;
        find_targets(rest + atom[1] * coefficient, condition && atom[0], targets);
        return find_targets(rest + atom[2] * coefficient, condition && !atom[0], targets);
    }
    for (const auto& [atom, coefficient] : sum.parts) {
        if (!is_base(atom)) continue;
        const Region& region = trace_.regions[bases_.at(atom)];
        const Term offset = address - region.base - window_of(region.space);
        // An offset that holds an address may lead anywhere.
        if (std::ranges::any_of(Linear::of(offset).parts, is_base, &Linear::Part::atom)) continue;
        return targets.push_back({condition, bases_.at(atom), offset});
    }
    targets.push_back({condition, std::nullopt, address});
}

/// Such an access may read or change anything, so nothing that was known of memory holds after it.
void Executor::lose_target(Term condition, Space space) {
    for (const Code code : {Code::out_of_bounds, Code::race, Code::async_hazard, Code::uninitialized})
        if (code != Code::async_hazard || setting_.survey.has_asynchronous_work)
            require(!condition, code, "the proof can't tell which array this pointer leads to");
    if (space == Space::generic || space == Space::local) forget_all_locals();
    has_lost_target_ = true;
    trace_.has_lost_accesses = trace_.has_lost_accesses || is_recording_;
}

/// Only those that are regions. That it leads nowhere else is left to be shown.
std::vector<Executor::Target> Executor::targets_of(const Number& address, std::int64_t offset, Space space) {
    require_defined(address);
    has_lost_target_ = false;
    std::vector<Target> targets;
    find_targets(address.term + window_of(space) + offset, terms_.truth(true), targets);
    std::erase_if(targets, [&](const Target& target) {
        if (target.region) {
            const Space found = trace_.regions[*target.region].space;
            if (space == Space::generic || space == found) return false;
            require(!target.condition, Code::address_space);
            return true;
        }
        if (target.offset.is_constant()) {
            require(!target.condition, Code::out_of_bounds);
            return true;
        }
        lose_target(target.condition, space);
        return true;
    });
    for (const Target& target : targets) {
        if (trace_.regions[*target.region].space != Space::local) continue;
        const Term is_alive = locals_[*target.region].is_alive;
        const Term holds = implies(target.condition, is_alive.exists() ? is_alive : terms_.truth(false));
        if (!relative_to(holds, guard_).is_true()) require(holds, Code::out_of_bounds);
    }
    return targets;
}

void Executor::check_pointer(Value value) {
    if (!is_recording_) return;
    const auto check = function_.as<ir::view::CheckPointer>(value);
    std::vector<Target> targets;
    find_targets(number(check.address).term, terms_.truth(true), targets);
    for (const Target& target : targets) {
        if (!target.region || !trace_.regions[*target.region].bytes.exists()) continue;
        if (const Region& region = trace_.regions[*target.region]; region.free_strides > 0) {
            // The kernel's own check may pass where this fails, so it does not become a fact.
            require(implies(target.condition, lies_in_row(region, target.offset, number(check.address),
                                                          signed_value(check.bytes))),
                    Code::out_of_bounds);
            continue;
        }
        const Term holds =
            implies(target.condition, target.offset >= 0 && target.offset + signed_value(check.bytes) <=
                                                                trace_.regions[*target.region].bytes);
        require(holds, Code::out_of_bounds);
        know(holds, true);
    }
}

} // namespace dslc::prover
