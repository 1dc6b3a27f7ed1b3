// The executor's asynchronous work: copies, mbarriers, TMA, `wgmma`, and the groups that they are committed
// in.
#include "dsl/prove/model/executor.hpp"

namespace dslc::prover {
namespace {

using ir::Op;
using ir::Space;

/// Both ends of a TMA store are in one group.
std::size_t counter_of(ir::Queue queue) {
    return queue == ir::Queue::copies ? 0 : queue == ir::Queue::wgmmas ? 1 : 2;
}

} // namespace

void Executor::asynchronous(Value value) {
    const ir::Inst& inst = function_[value];
    switch (inst.op) {
    case Op::copy_async: return copy_async(value);
    case Op::commit: {
        const ir::Queue queue = inst.as<ir::view::Commit>().queue;
        if (queue == ir::Queue::wgmmas) meet_warpgroup({});
        commits_.at(counter_of(queue)) = commits_.at(counter_of(queue)) + 1;
        return;
    }
    case Op::await: {
        const auto wait = function_.as<ir::view::Await>(value);
        if (wait.queue == ir::Queue::wgmmas) meet_warpgroup({});
        if (is_recording_)
            trace_.waits.push_back(
                {here(), wait.queue, commits_.at(counter_of(wait.queue)) - signed_value(wait.groups_left)});
        return;
    }
    case Op::mbarrier_init: {
        const auto init = function_.as<ir::view::MbarrierInit>(value);
        return signal(Signal::Kind::start, init.mbarrier, init.arrivals);
    }
    case Op::arrive:
        return signal(Signal::Kind::arrival, function_.as<ir::view::Arrive>(value).mbarrier, Value::none);
    case Op::wait_phase: {
        const auto wait = function_.as<ir::view::WaitPhase>(value);
        return signal(Signal::Kind::wait, wait.mbarrier, wait.phase);
    }
    case Op::tma_load: return tma_load(value);
    case Op::tma_store: return tma_store(value);
    case Op::proxy_fence:
        if (is_recording_) trace_.fences.push_back(here());
        return;
    case Op::set_registers:
        meet_warpgroup({});
        if (is_recording_) trace_.register_moves.push_back(here());
        return;
    case Op::init_fence: return;
    default: throw InternalError("the prover met an asynchronous operation that it does not know");
    }
}

Access Executor::work_in(ir::Queue queue, std::int64_t size, bool writes) const {
    return {.size = size,
            .reads = !writes,
            .writes = writes,
            .manner = Access::Manner::queued,
            .queue = queue,
            .group = commits_.at(counter_of(queue))};
}

void Executor::copy_async(Value value) {
    const auto copy = function_.as<ir::view::CopyAsync>(value);
    const Number to = number(copy.to);
    for (const Target& target : targets_of(to, 0, Space::shared))
        record(target, to, work_in(ir::Queue::copies, copy.bytes, true));

    const Term outer = guard_;
    guard_ = outer && !equal(used(copy.bytes_read).term, 0);
    const Number from = number(copy.from);
    if (!guard_.is_false())
        for (const Target& target : targets_of(from, 0, Space::global))
            record(target, from, work_in(ir::Queue::copies, copy.bytes, false));
    guard_ = outer;
}

/// To the proof of races, setting an mbarrier up is a write and every use of it a read.
void Executor::signal(Signal::Kind kind, Value mbarrier, Value number) {
    const Number address = used(mbarrier);
    const Term given = number == Value::none ? Term() : used(number).as_signed(32);
    const bool starts = kind == Signal::Kind::start;
    const std::vector<Target> targets = targets_of(address, 0, Space::shared);
    // Under `if (step > 0)`, `(step - 1) % stages` is a plain remainder.
    Substitution here_only;
    here_only.assume(guard_);
    if (targets.size() > 1) lose_order("a choice between arrays of mbarriers", true);
    for (const Target& target : targets)
        if (const Access* access =
                record(target, address, {.size = mbarrier_bytes, .reads = !starts, .writes = starts}))
            trace_.signals.push_back({kind, access->point, access->region, here_only(access->offset),
                                      given.exists() ? here_only(given) : given});
}

Number Executor::define_tensor_map(Value value) {
    const std::size_t number = function_[value].as<ir::view::TensorMap>().parameter;
    const Parameter& parameter = setting_.contract.parameters[number];
    if (!map_regions_.contains(number))
        map_regions_[number] = add_region({.name = parameter.name,
                                           .space = Space::global,
                                           .parameter = number,
                                           .is_written = !parameter.is_const},
                                          1);
    return {trace_.regions[map_regions_[number]].base, true, true};
}

/// Records the end of a TMA copy that lies in global memory, and returns the bytes of the other. There are
/// none if the proof does not follow it.
std::optional<std::int64_t> Executor::record_box(Value map, std::span<const Value> indices, bool writes) {
    const std::vector<Target> targets = targets_of(number(map), 0, Space::global);
    if (targets.size() != 1 || !trace_.regions[*targets[0].region].parameter) return std::nullopt;
    const Region& region = trace_.regions[*targets[0].region];
    const Parameter& parameter = setting_.contract.parameters[*region.parameter];
    const std::int64_t row_bytes = parameter.box.back() * static_cast<std::int64_t>(parameter.type.size);
    if (row_bytes < parameter.swizzle) return std::nullopt;

    Access access = work_in(ir::Queue::tma_stores, 1, writes);
    if (!writes)
        access = {.size = 1,
                  .reads = true,
                  .manner = Access::Manner::signalled,
                  .signal = trace_.signals.size() - 1};
    for (std::size_t axis = 0; axis < indices.size(); ++axis)
        access.box.push_back({used(indices[axis]).as_signed(32), parameter.box[indices.size() - 1 - axis]});
    record(targets[0], {}, std::move(access));
    return row_bytes * parameter.box[parameter.box.size() - 2];
}

/// The arrival that announces its bytes has just been recorded.
void Executor::tma_load(Value value) {
    if (!is_recording_) return;
    const auto load = function_.as<ir::view::TmaLoad>(value);
    const bool is_announced = !trace_.signals.empty() && trace_.signals.back().kind == Signal::Kind::arrival;
    const std::optional<std::int64_t> bytes =
        is_announced ? record_box(load.map, load.indices, false) : std::nullopt;
    if (!bytes) return lose_order("this TMA copy", true);
    const Number tile = number(load.tile);
    for (const Target& target : targets_of(tile, 0, Space::shared))
        record(target, tile,
               {.size = *bytes,
                .writes = true,
                .manner = Access::Manner::signalled,
                .signal = trace_.signals.size() - 1});
}

void Executor::tma_store(Value value) {
    if (!is_recording_) return;
    const auto store = function_.as<ir::view::TmaStore>(value);
    const std::optional<std::int64_t> bytes = record_box(store.map, store.indices, true);
    if (!bytes) return lose_order("this TMA copy", true);
    const Number tile = number(store.tile);
    for (const Target& target : targets_of(tile, 0, Space::shared))
        record(target, tile, work_in(ir::Queue::tma_store_reads, *bytes, false));
}

void Executor::meet_warpgroup(TermList uniform) {
    if (!is_recording_) return;
    const Term warpgroup = launch_.warpgroup();
    require((warpgroup + 1) * threads_in_warpgroup <= launch_.threads(), Code::inactive_lane);
    const Term everyone = terms_.truth(true);
    trace_.meetings.push_back(
        {Meeting::Kind::warpgroup, here(), warpgroup, everyone, everyone, std::move(uniform)});
}

/// Every thread of the warpgroup is taken to read all of each factor.
void Executor::wgmma(Value value) {
    const auto product = function_.as<ir::view::Wgmma>(value);
    meet_warpgroup({used(product.left).term, used(product.right).term, as_number(used(product.adds).term)});
    const auto read = [&](Value factor, Value bytes, bool is_held) {
        const Access access = work_in(ir::Queue::wgmmas, ir::bits_of(function_[bytes]), false);
        if (is_held) return record_registers(signed_value(factor), access);
        const Number tile = number(factor);
        for (const Target& target : targets_of(tile, 0, Space::shared)) record(target, tile, access);
    };
    read(product.left, product.left_high, product.left_in_registers);
    read(product.right, product.right_high, false);
    record_registers(signed_value(product.sums), work_in(ir::Queue::wgmmas, 2 * product.columns, true));
}

/// Accumulators are touched a word at a time, so a run of touches becomes one.
void Executor::record_registers(Term offset, Access access) {
    if (!is_recording_) return;
    if (!registers_) registers_ = add_region({.name = "an accumulator", .space = Space::registers}, 1);
    const bool is_run = !trace_.accesses.empty() && trace_.accesses.back().point.order == order_;
    if (Access* last = is_run ? &trace_.accesses.back() : nullptr;
        last != nullptr && last->region == registers_ && last->manner == Access::Manner::plain &&
        access.manner == last->manner && last->point.guard == guard_ && last->point.loops == loops_ &&
        within(offset - last->offset, {0, last->size}).is_true() && (offset - last->offset).is_constant()) {
        last->size =
            std::max(last->size, static_cast<std::int64_t>((offset - last->offset)->number) + access.size);
        return;
    }
    access.point = here();
    access.region = *registers_;
    access.offset = offset;
    trace_.accesses.push_back(std::move(access));
}

} // namespace dslc::prover
