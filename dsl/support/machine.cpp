#include "dsl/support/machine.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

namespace dslc {
namespace {

/// Where a container sees its own limit, under versions 2 and 1 of control groups.
constexpr std::array container_limits{"/sys/fs/cgroup/memory.max",
                                      "/sys/fs/cgroup/memory/memory.limit_in_bytes"};

/// The number that a file holds. One that is missing, or says "max", sets no limit.
std::uint64_t limit_in(const char* path) {
    std::uint64_t limit = UINT64_MAX;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return limit;
    std::array<char, 32> digits{};
    const ssize_t count = read(file, digits.data(), digits.size());
    close(file);
    if (count > 0) std::from_chars(digits.data(), digits.data() + count, limit);
    return limit;
}

} // namespace

std::uint64_t usable_memory() {
    std::uint64_t bytes = UINT64_MAX;
    struct sysinfo machine {};
    if (sysinfo(&machine) == 0) bytes = (machine.totalram + machine.totalswap) * machine.mem_unit;
    if (rlimit resident{}; getrlimit(RLIMIT_RSS, &resident) == 0)
        bytes = std::min<std::uint64_t>(bytes, resident.rlim_cur);
    for (const char* const path : container_limits) bytes = std::min(bytes, limit_in(path));
    return bytes;
}

std::uint64_t resident_memory() {
    std::uint64_t mapped_pages = 0, resident_pages = 0;
    std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
    return resident_pages * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
}

unsigned usable_cores() {
    cpu_set_t allowed;
    std::int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                             : sysconf(_SC_NPROCESSORS_ONLN);
    std::int64_t quota = 0, period = 0; // With no quota, the file starts with "max".
    std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;
    if (quota > 0 && period > 0) cores = std::min(cores, (quota + period - 1) / period);
    return static_cast<unsigned>(std::max<std::int64_t>(cores, 1));
}

} // namespace dslc
