// The executor's addresses and accesses. An address is a region's base, which is a variable, plus an offset.
#include "dsl/prove/model/executor.hpp"

#include "dsl/ir/fold.hpp"

namespace dslc::prover {
namespace {

using ir::Op;
using ir::Space;

constexpr Int128 global_addresses = two_to(48);
constexpr Int128 window_bytes = two_to(24);
constexpr std::size_t most_targets = 64;
constexpr std::size_t most_local_stores = 512;
constexpr std::int64_t most_table_entries = 64;
constexpr std::int64_t matrix_row_bytes = 16;
constexpr std::int64_t rows_in_matrix = 8;

std::int64_t bytes_in(ScalarType scalar) { return static_cast<std::int64_t>(size_of(scalar)); }

/// What a register holds after a load of this type.
Interval loaded_range(ScalarType scalar) {
    if (!is_any_float(scalar)) return Interval::of(scalar);
    const int bits = 8 * static_cast<int>(size_of(scalar));
    return is_narrow_float(scalar) ? Interval::of_unsigned(bits) : Interval::of_signed(bits);
}

Number as_loaded(Term term, ScalarType scalar) { return {scalar == ScalarType::boolean ? term >= 1 : term}; }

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

// ---- Regions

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

// ---- Accesses

void Executor::check_awaited(const Target& target, bool writes) {
    const Term is_safe = relative_to(implies(target.condition, has_awaited_launch_), guard_);
    if (is_safe.is_true()) return;
    if (writes) require(is_safe, Code::race, "this may write before wait_for_previous()");
    trace_.reads_early = trace_.reads_early || !writes;
}

/// Null unless other threads can see it. The result lasts until the next call.
Access* Executor::record(const Target& target, const Number& address, Access access) {
    const Region& region = trace_.regions[*target.region];
    if (access.writes && !region.is_written) require(!target.condition, Code::address_space);
    if (setting_.contract.is_overlapped && region.space == Space::global)
        check_awaited(target, access.writes);
    if (!is_recording_ || !ir::is_common(region.space) || !region.is_written) return nullptr;
    access.point = here();
    access.point.guard = guard_ && target.condition;
    access.region = *target.region;
    access.offset = target.offset;
    access.rows = rows_of(region, target.offset, address);
    return &trace_.accesses.emplace_back(std::move(access));
}

void Executor::keep_result(Access* access, Value value) {
    const Term result = number(value).term;
    if (access == nullptr || !setting_.survey.matters[index(value)] || !result.is(Kind::unknown)) return;
    access->result = result;
    access->result_fact = know(terms_.truth(true));
}

void Executor::load(Value value) {
    const auto load = function_.as<ir::view::Load>(value);
    const Number address = number(load.address);
    const std::vector<Target> targets =
        load.space == Space::registers ? std::vector<Target>() : targets_of(address, load.offset, load.space);
    const std::int64_t size = bytes_in(load.scalar);
    // While the tensor cores have a register, even reading it is a hazard.
    if (load.space == Space::registers)
        record_registers(signed_value(load.address) + load.offset,
                         {.size = size * static_cast<std::int64_t>(load.lanes), .writes = true});
    for (std::size_t at = 0; at < load.lanes; ++at) {
        const Value lane = function_.lane(value, at);
        Number& result = numbers_[index(lane)] =
            targets.empty() || has_lost_target_ ? unknown(lane, variables(everything())) : Number{};
        for (Target target : targets) {
            target.offset = target.offset + static_cast<std::int64_t>(at) * size;
            const Number loaded = load_lane(lane, target, load.scalar);
            result = result.term.exists() ? choose(target.condition, loaded, result, bits_of(lane)) : loaded;
        }
    }
    for (const Target& target : targets) {
        Access* access =
            record(target, address, {.size = size * static_cast<std::int64_t>(load.lanes), .reads = true});
        if (load.lanes == 1 && targets.size() == 1) keep_result(access, value);
    }
}

/// Until there is a race, the threads of a block that read one address at one place in the trace get one
/// value: a write between their reads would have no barrier before or after it.
Number Executor::load_lane(Value lane, const Target& target, ScalarType scalar) {
    const std::size_t number = *target.region;
    const Region& region = trace_.regions[number];
    if (region.space == Space::local) return load_local(lane, locals_[number], target.offset, scalar);
    for (const auto& [table, its_region] : table_regions_)
        if (its_region == number && !region.parameter)
            return load_table(lane, function_.context().tables[table], target.offset, scalar);

    const Symbol*& contents = contents_[{number, scalar}];
    if (contents == nullptr) contents = terms_.symbol(loaded_range(scalar));
    const Symbol* symbol = contents;
    TermList arguments;
    if (region.is_written) {
        const bool is_plain = !setting_.survey.orders_by_atomics && !setting_.survey.has_pipelines;
        // In global memory that holds for all blocks, which matters where they must agree to meet.
        const bool is_of_grid = setting_.contract.is_cooperative && region.space == Space::global;
        arguments = variables(!is_plain    ? everything()
                              : is_of_grid ? every_loop()
                                           : varies::with_blocks | every_loop());
        symbol = terms_.symbol(loaded_range(scalar));
    }
    arguments.push_back(target.offset);
    if (region.parameter && !is_any_float(scalar)) trace_.inputs[symbol] = {*region.parameter, scalar};
    return as_loaded(terms_.apply(symbol, std::move(arguments)), scalar);
}

Number Executor::load_local(Value lane, const Local& local, Term offset, ScalarType scalar) {
    Number anything = as_loaded(unknown(lane, loaded_range(scalar), variables(everything())), scalar);
    if (!setting_.survey.matters[index(lane)]) return anything;
    Number result = local.starts_as_zeros ? as_loaded(terms_.constant(0), scalar) : anything;
    for (const Local::Store& store : local.stores) {
        const Term happened = relative_to(store.guard, guard_);
        const Term overlaps =
            store.offset < offset + bytes_in(scalar) && offset < store.offset + bytes_in(store.scalar);
        const Term is_same = store.scalar == scalar ? equal(store.offset, offset) : terms_.truth(false);
        // Aligned accesses of one size overlap only if they are the same.
        if (store.scalar == scalar)
            result = choose(happened && is_same, store.value, result, bits_of(lane));
        else
            result = choose(happened && overlaps, anything, result, bits_of(lane));
    }
    return result;
}

Number Executor::load_table(Value lane, const ir::Table& table, Term offset, ScalarType scalar) {
    const std::int64_t size = bytes_in(scalar);
    TermList entries;
    Interval range{infinity, -infinity};
    for (std::int64_t at = 0; setting_.survey.matters[index(lane)] && at + size <= std::ssize(table.bytes);
         at += size) {
        entries.push_back(
            terms_.constant(ir::read_scalar(scalar, &table.bytes[static_cast<std::size_t>(at)])));
        range = either(range, entries.back()->range);
    }
    if (entries.empty() || table.alignment < size)
        range = loaded_range(scalar);
    else if (std::ssize(entries) <= most_table_entries)
        return as_loaded(look_up(quotient(offset, size), entries), scalar);
    return as_loaded(terms_.apply(terms_.symbol(range), {offset}), scalar);
}

void Executor::store(Value value) {
    const auto store = function_.as<ir::view::Store>(value);
    TermList values;
    for (const Value stored : store.values) {
        const Term term = used(stored).term;
        values.push_back(term->is_boolean() ? as_number(term) : term);
    }
    if (store.space == Space::registers)
        return record_registers(signed_value(store.address) + store.offset,
                                {.size = bytes_in(store.scalar) * std::ssize(values), .writes = true});
    const Number address = number(store.address);
    const std::int64_t size = bytes_in(store.scalar);
    for (const Target& target : targets_of(address, store.offset, store.space)) {
        record(target, address, {.size = size * std::ssize(values), .writes = true, .values = values});
        const Space space = trace_.regions[*target.region].space;
        if (space == Space::global && (store.flags & ir::flag::pointer) != 0 &&
            windows_.contains(Space::shared))
            for (const Term unknown : unknowns_in(values[0]))
                if (unknown == windows_[Space::shared]) require(!target.condition, Code::shared_escape);
        if (space != Space::local) continue;

        stored_locals_.insert(*target.region);
        Local& local = locals_[*target.region];
        for (std::int64_t at = 0; const Value stored : store.values) {
            Number kept = number(stored);
            kept.is_undefined = {};
            if (size < 4 && store.scalar != ScalarType::boolean)
                kept = {wrapped(kept.term, loaded_range(store.scalar))};
            local.stores.push_back(
                {guard_ && target.condition, target.offset + size * at++, store.scalar, kept});
        }
        if (local.stores.size() > most_local_stores) forget({*target.region});
    }
}

void Executor::atomic(Value value) {
    const auto atomic = function_.as<ir::view::Atomic>(value);
    for (const Value operand : function_.operands(value)) used(operand);
    Access access{.size = bytes_in(atomic.scalar),
                  .reads = atomic.kind != ir::Atomic::store,
                  .writes = atomic.kind != ir::Atomic::load,
                  .manner = Access::Manner::atomic,
                  .scope = atomic.scope};
    if (atomic.kind == ir::Atomic::add && is_integer(atomic.scalar))
        access.values = {signed_value(atomic.value)};
    const Number address = number(atomic.address);
    const std::vector<Target> targets = targets_of(address, atomic.offset, atomic.space);
    if (access.reads) {
        TermList arguments = variables(everything());
        if (targets.size() == 1) arguments.push_back(targets[0].offset);
        const Symbol* symbol = terms_.symbol(loaded_range(atomic.scalar));
        numbers_[index(value)] = as_loaded(terms_.apply(symbol, std::move(arguments)), atomic.scalar);
        if (targets.size() == 1 && is_integer(atomic.scalar))
            if (const std::optional<std::size_t> parameter = trace_.regions[*targets[0].region].parameter)
                trace_.inputs[symbol] = {*parameter, atomic.scalar};
    }
    for (const Target& target : targets) {
        if (!ir::is_common(trace_.regions[*target.region].space))
            require(!target.condition, Code::address_space);
        Access* recorded = record(target, address, access);
        if (access.reads && targets.size() == 1) keep_result(recorded, value);
    }
}

/// Each matrix has its rows' addresses from eight of the lanes.
void Executor::move_matrices(Value value) {
    const bool loads = function_[value].op == Op::load_matrices;
    const std::size_t count = loads ? function_.as<ir::view::LoadMatrices>(value).count
                                    : function_.as<ir::view::StoreMatrices>(value).words.size();
    meet_warp(Meeting::Kind::matrix, terms_.constant(-1));
    give_any_results(value);
    const Number address = number(function_.operand(value, 0));
    for (Target target : targets_of(address, 0, Space::shared)) {
        target.condition =
            target.condition && launch_.lane() < rows_in_matrix * static_cast<std::int64_t>(count);
        record(target, address, {.size = matrix_row_bytes, .reads = loads, .writes = !loads});
    }
}

} // namespace dslc::prover
