#include "runtime/sim/device/parted_run.hpp"

namespace dslc::runtime::simulated {
namespace {

constexpr sim::u64 most_copied_bytes = sim::u64{256} << 20;

bool needs_second_run(const sim::Kernel& kernel, const sim::Launch& launch) {
    if (!kernel.asks_active_lanes || launch.schedule != 0 || launch.fast_cores != 0) return false;
    sim::u64 bytes = 0;
    for (const sim::Buffer& buffer : launch.buffers) bytes += buffer.bytes.size();
    return bytes <= most_copied_bytes;
}

bool is_clean_outcome(const sim::Outcome& outcome) { return !outcome.cancelled && outcome.faults.empty(); }

} // namespace

JudgedRun run_together_and_apart(const sim::Kernel& kernel, const sim::Launch& launch) {
    if (!needs_second_run(kernel, launch)) return {sim::run(kernel, launch)};
    sim::Launch second = launch;
    second.profile = false;
    second.print = nullptr;
    std::vector<std::vector<std::byte>> copies;
    for (sim::Buffer& buffer : second.buffers)
        buffer.bytes = copies.emplace_back(buffer.bytes.begin(), buffer.bytes.end());

    JudgedRun together{sim::run(kernel, launch)};
    if (!is_clean_outcome(together.outcome)) return together;
    sim::Kernel parted = kernel;
    parted.parts_lanes = true;
    JudgedRun apart{sim::run(parted, second), true};
    return is_clean_outcome(apart.outcome) ? together : apart;
}

} // namespace dslc::runtime::simulated
