// The simulator's face: load a kernel from PTX text, and run it.
#pragma once

#include "runtime/sim/code/kernel.hpp"
#include "runtime/sim/machine/fault.hpp"
#include "runtime/sim/memory/profile.hpp"
#include "runtime/sim/ptx/basics.hpp"
#include "runtime/sim/ptx/error.hpp"

#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace dslc::sim {

/// Decodes one entry of a module, or throws PtxError. If the module has a global called `stop_symbol`, a
/// thread that sets out to write it runs alone up to its exit or its next fence, and what it wrote is a
/// fault.
Kernel load_kernel(std::string_view ptx, std::string_view entry, std::string_view stop_symbol = {});

/// Global memory: host bytes, and the address at which the kernel finds them.
struct Buffer {
    Address address = 0;
    std::span<std::byte> bytes;
    bool has_gaps = false; ///< Launch::is_in_gap says where.
};

/// A part of shared memory that holds data.
struct SharedRange {
    u64 offset = 0; ///< From shared_base.
    u64 size = 0;
    /// For each byte of one element, whether it is padding, which may be read unwritten. Empty if none is.
    std::vector<bool> padding;
    bool is_in_union = false; ///< Those that are may overlap, and come in the order of their tags.
};

struct Launch {
    Triple grid{1, 1, 1};
    Triple block{1, 1, 1};
    u32 dynamic_shared_bytes = 0;
    u32 sm_count = 1;
    std::span<const std::byte> parameters; ///< The values in order, each at its alignment.
    std::vector<Buffer> buffers;           ///< All that the kernel may reach. They don't overlap.
    /// Left unset, every static symbol and all of dynamic memory hold data.
    std::optional<std::vector<SharedRange>> shared_ranges;
    bool profile = false;
    u64 schedule = 0;  ///< The seed of the order in which things run. With 0, it is that of their numbers.
    u64 max_steps = 0; ///< The instructions that all the warps together may run; 0 for any number.
    bool keeps_going = false; ///< After a fault.
    /// If not empty, only the clusters that hold these blocks of the grid run.
    std::vector<Triple> only_blocks;
    /// Whether any of so many bytes at an address, in a buffer that has gaps, are out of bounds.
    std::function<bool(Address, u32)> is_in_gap;
    bool is_cooperative = false; ///< It has the driver's counter for the grid's barrier.
    /// Set if the launch before this one may still run until a thread has waited for it: whether that may
    /// write any of these bytes. Before its wait, a thread may only read the others.
    std::function<bool(Address, u32)> may_be_unfinished;
    /// Called often, with the number of finished blocks. Returning false cancels the launch.
    std::function<bool(u64)> on_progress;
    /// Takes the text of each thread's printf. Left empty, the text is dropped.
    std::function<void(std::string_view)> print;
    /// If not 0, the launch runs in the fast mode, on at most so many threads. That keeps no history and no
    /// clocks, so it has no profile and no schedule. The two functions above are called on the caller's
    /// thread.
    u32 fast_cores = 0;
};

struct Outcome {
    std::vector<Fault> faults; ///< One at most, unless the launch keeps going.
    bool cancelled = false;
    u64 steps = 0;                 ///< As `max_steps` counts them; 0 in the fast mode.
    std::vector<AccessCost> costs; ///< If the launch asked for a profile.
};

/// A launch is larger than the simulator can hold.
class LimitError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Runs until every thread has exited, or to a fault that ends it. Outside the fast mode, the same launch
/// always has the same outcome. The module's globals start each launch with their initial values.
Outcome run(const Kernel& kernel, const Launch& launch);

} // namespace dslc::sim
