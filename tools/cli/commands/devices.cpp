// dslc devices
#include "dsl/support/format.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/system/output_file.hpp"

#include <dslc/device.hpp>

namespace dslc::cli {
namespace {

std::string device_row(const std::string& choice, const DeviceInfo& info) {
    const std::string memory =
        info.index < 0 ? "" : formatted("{:.1f} GiB, ", static_cast<double>(info.memory_bytes) / (1 << 30));
    return formatted("{:<6} {}: sm_{}, {}, {}{} bytes of shared memory a block\n", choice, info.name,
                     info.capability, counted(static_cast<std::uint64_t>(info.limits.sm_count), "SM"), memory,
                     with_commas(info.limits.shared_per_block));
}

} // namespace

void devices_command(const Reporter& reporter) {
    const GpuList list = list_gpus();
    for (const DeviceInfo& gpu : list.gpus)
        write_standard_output(device_row(formatted("gpu:{}", gpu.index), gpu));
    write_standard_output(device_row("sim", Device::simulator().info()));
    if (list.gpus.empty()) reporter.note("no GPU: " + list.why_none);
}

} // namespace dslc::cli
