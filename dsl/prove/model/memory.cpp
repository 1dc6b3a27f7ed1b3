// The executor's loads, stores and atomics.
#include "dsl/prove/model/executor.hpp"

#include "dsl/ir/fold.hpp"

namespace dslc::prover {
namespace {

using ir::Op;
using ir::Space;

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

} // namespace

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
