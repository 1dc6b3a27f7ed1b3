// The simulator as a device's kernel: turns a checked launch into the simulator's, and its outcome into
// errors.
#include "dsl/contract/launch/scope.hpp"
#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"
#include "runtime/backend/fault.hpp"
#include "runtime/sim/device/host_backend.hpp"
#include "runtime/sim/device/parted_run.hpp"
#include "runtime/sim/report/report.hpp"

#include <algorithm>
#include <chrono>

namespace dslc::runtime {
namespace simulated {
namespace {

constexpr std::chrono::milliseconds progress_interval{100};

sim::Triple triple_of(const Dim3& size) {
    return {static_cast<sim::u32>(size.x), static_cast<sim::u32>(size.y), static_cast<sim::u32>(size.z)};
}

/// The device's buffers and the launch's foreign views, joined where they overlap or touch.
std::vector<sim::Buffer> reachable_buffers(const host::Run& run) {
    std::vector<host::Region> regions = run.buffers;
    for (const contract::BoundArgument& argument : run.launch.arguments)
        if (argument.bytes > 0) regions.push_back({argument.memory.address, argument.bytes});
    std::ranges::sort(regions, {}, &host::Region::address);

    std::vector<sim::Buffer> buffers;
    for (const host::Region& region : regions) {
        if (buffers.empty() || region.address > buffers.back().address + buffers.back().bytes.size()) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): device addresses are host addresses.
            buffers.push_back({region.address, {reinterpret_cast<std::byte*>(region.address), region.bytes}});
        } else {
            std::span<std::byte>& bytes = buffers.back().bytes;
            const std::uint64_t end = region.address + region.bytes - buffers.back().address;
            bytes = {bytes.data(), std::max<std::uint64_t>(bytes.size(), end)};
        }
    }
    for (const contract::BoundArgument& argument : run.launch.arguments)
        if (!argument.memory.axes.empty())
            std::ranges::upper_bound(buffers, argument.memory.address, {}, &sim::Buffer::address)[-1]
                .has_gaps = true;
    return buffers;
}

/// A gap lies between the rows of a strided argument, and belongs to no other.
bool touches_gap(const contract::Launch& launch, sim::Address address, sim::u32 size) {
    for (const sim::Address place : {address, address + size - 1}) {
        bool is_spanned = false, is_covered = false;
        for (const contract::BoundArgument& argument : launch.arguments) {
            if (is_covered || place - argument.memory.address >= argument.bytes) continue;
            is_spanned = true;
            is_covered = contract::covers(argument.memory, place);
        }
        if (is_spanned && !is_covered) return true;
    }
    return false;
}

/// Empty unless the kernel may start before the one ahead of it has ended.
std::function<bool(sim::Address, sim::u32)> unfinished_writes(const host::Run& run,
                                                              const contract::Contract& contract) {
    if (!contract.is_overlapped || run.options.fast) return {};
    return [earlier = run.earlier](sim::Address address, sim::u32 size) {
        return earlier != nullptr &&
               std::ranges::any_of(earlier->written, [&](const contract::Footprint& array) {
                   return contract::overlap_of(array, {address, size}) != contract::Overlap::none;
               });
    };
}

/// Throws LaunchError for one that the grid lacks. A cooperative launch always runs whole.
std::vector<sim::Triple> chosen_blocks(const host::Run& run, const contract::Contract& contract) {
    std::vector<sim::Triple> blocks;
    for (const Dim3& index : run.options.only_blocks) {
        for (std::size_t axis = 0; axis < 3; ++axis)
            if (index[axis] < 0 || index[axis] >= run.launch.grid[axis])
                contract::refuse(contract.location, formatted("the grid {} has no block {} to run",
                                                              to_string(run.launch.grid), to_string(index)));
        blocks.push_back(triple_of(index));
    }
    if (contract.is_cooperative) blocks.clear();
    return blocks;
}

host::Tally tally_of(const sim::Outcome& outcome) {
    host::Tally tally{.steps = outcome.steps};
    if (outcome.faults.empty() || outcome.faults.front().kind != sim::FaultKind::out_of_bounds) return tally;
    const sim::Access& access = outcome.faults.front().parties.at(0).access.value();
    if (access.space == sim::Space::global) tally.stray = access.address;
    return tally;
}

/// Passes the simulator's frequent calls on at a pace that suits a progress bar.
std::function<bool(sim::u64)> paced_progress(const host::Run& run) {
    if (!run.options.on_progress) return {};
    using Clock = std::chrono::steady_clock;
    return [&run, due = Clock::now() + progress_interval](sim::u64 done) mutable {
        if (Clock::now() < due) return true;
        due = Clock::now() + progress_interval;
        return run.options.on_progress({done, static_cast<std::uint64_t>(run.launch.grid.count())});
    };
}

sim::Kernel load_kernel_of(const contract::Image& image) {
    try {
        return sim::load_kernel(image.ptx, image.symbol, contract::fault_record_symbol);
    } catch (const sim::PtxError& error) {
        const auto frames = frames_at(image, error.line());
        throw Error(Diagnostic{.code = to_string(Code::unsupported),
                               .message = error.what(),
                               .location = frames.front().location,
                               .notes = call_notes(frames)});
    }
}

class SimulatedKernel final : public host::Executable {
public:
    explicit SimulatedKernel(std::shared_ptr<const contract::Image> image)
        : image_(std::move(image)), kernel_(load_kernel_of(*image_)) {}

    void run(const host::Run& run) override {
        const NamedArrays arrays(image_->contract, run.launch);
        const auto [outcome, has_parted_lanes] = simulate({
            .grid = triple_of(run.launch.grid),
            .block = triple_of(run.launch.block),
            .dynamic_shared_bytes = static_cast<sim::u32>(run.launch.dynamic_shared_bytes),
            .sm_count = static_cast<sim::u32>(run.launch.sm_count),
            .parameters = run.launch.parameter_bytes,
            .buffers = reachable_buffers(run),
            .shared_ranges = arrays.shared_ranges(),
            .profile = run.profile != nullptr,
            .schedule = run.options.schedule,
            .max_steps = run.options.max_steps,
            .keeps_going = run.options.keep_going,
            .only_blocks = chosen_blocks(run, image_->contract),
            .is_in_gap = [&](sim::Address address,
                             sim::u32 size) { return touches_gap(run.launch, address, size); },
            .is_cooperative = image_->contract.is_cooperative,
            .may_be_unfinished = unfinished_writes(run, image_->contract),
            .on_progress = paced_progress(run),
            .print = std::cref(run.options.on_print),
            .fast_cores = run.options.fast ? run.options.cores : 0,
        });

        if (run.tally != nullptr) *run.tally = tally_of(outcome);
        const Scene scene{*image_, kernel_, arrays,
                          run.earlier != nullptr ? std::string_view(run.earlier->name) : ""};
        if (outcome.cancelled)
            throw Cancelled(to_string(Code::cancelled),
                            formatted("the simulation of '{}' was stopped", image_->contract.name));
        if (!outcome.faults.empty()) throw fault_of(report_faults(scene, outcome.faults), has_parted_lanes);
        if (run.profile != nullptr) *run.profile = report_costs(scene, outcome.costs);
    }

private:
    JudgedRun simulate(const sim::Launch& launch) const {
        try {
            return run_together_and_apart(kernel_, launch);
        } catch (const sim::LimitError& error) {
            throw limit_fault(error.what());
        } catch (const std::bad_alloc&) {
            throw limit_fault("the simulator ran out of memory; try a smaller launch");
        }
    }

    static Fault fault_of(std::vector<Diagnostic> reports, bool has_parted_lanes) {
        for (Diagnostic& report : reports)
            if (has_parted_lanes)
                report.notes.push_back(
                    {report.location,
                     "this happens if lanes come to active_mask() one by one, as a GPU may let them; "
                     "name the lanes with a ballot() before they part"});
        return Fault(std::move(reports));
    }

    Fault limit_fault(std::string message) const {
        return Fault(Diagnostic{.code = to_string(Code::limit),
                                .message = std::move(message),
                                .location = image_->contract.location});
    }

    std::shared_ptr<const contract::Image> image_;
    sim::Kernel kernel_;
};

} // namespace
} // namespace simulated

std::unique_ptr<host::Executable> load_simulated(std::shared_ptr<const contract::Image> image) {
    return std::make_unique<simulated::SimulatedKernel>(std::move(image));
}

} // namespace dslc::runtime
