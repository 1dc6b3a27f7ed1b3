// GPUs and the simulator.
#pragma once

#include <dslc/buffer.hpp>
#include <dslc/kernel.hpp>
#include <dslc/profile.hpp>
#include <dslc/program.hpp>
#include <dslc/stream.hpp>
#include <dslc/target.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dslc {

namespace runtime {
class DeviceState;
}

struct DeviceInfo {
    std::string name;
    int index = -1;     ///< The GPU's number; -1 for the simulator.
    int capability = 0; ///< 90 for compute capability 9.0.
    std::size_t memory_bytes = 0;
    Limits limits;
    bool is_fast = false; ///< Whether it is the simulator in its fast mode.
};

struct GpuList {
    std::vector<DeviceInfo> gpus;
    std::string why_none; ///< If there are none: "libcuda.so.1 was not found".
};

/// Asks the driver which GPUs there are. A missing or failing driver is a reason, not an exception.
GpuList list_gpus();

/// What Device::best() goes by.
struct GpuChoice {
    std::optional<int> index; ///< Of the first GPU that dslc supports.
    /// Why there is none, if a driver is there but fails, or its GPUs are too old. It is empty on a machine
    /// that has no driver or shows no GPU.
    std::string problem;
};

/// Opens no GPU, and prints nothing.
GpuChoice choose_gpu();

struct SimulatorOptions {
    std::string arch = "sm_90"; ///< The architecture whose limits the simulator has.
    /// Called on the launching thread, several times a second during a long launch. Returning false stops
    /// the launch, and the next wait throws Cancelled.
    std::function<bool(const Progress&)> on_progress{};
    /// Called on the launching thread with the text of each `printf`. Left empty, the text goes to standard
    /// output, as a GPU's does.
    std::function<void(std::string_view)> on_print{};
    /// The seed that picks the order in which blocks, warps and the sides of a branch run. With 0 they run
    /// in the order of their numbers.
    std::uint64_t schedule = 0;
    /// A launch whose warps have run this many instructions in all ends with a Fault that says where each
    /// warp stood. 0 sets no limit.
    std::uint64_t max_steps = 0;
    /// Whether a launch goes on after a fault. Its Fault then has a diagnostic for each distinct one.
    bool keep_going = false;
    /// If not empty, only the blocks with these indices run, each with the rest of its cluster. That repeats
    /// a fault of a launch that is too large to simulate.
    std::vector<Dim3> only_blocks{};
    /// The fast mode, for checking numbers: blocks run on several cores, and nothing looks for races, hazards
    /// or reads of unwritten memory. It takes no `schedule`, and makes no profile.
    bool fast = false;
    /// The most cores that the fast mode uses. 0 stands for all that the process may.
    unsigned cores = 0;
};

/// A handle, and its copies refer to the same device. It and all that it makes may be used from several
/// threads, and destroyed in any order.
class Device {
public:
    /// The first GPU that dslc supports, else the simulator. If that is for a problem with the driver or the
    /// GPU, a line on standard error says so; choose_gpu() gives the same as data.
    static Device best();
    /// Throws DeviceError, which says why, if there is no such GPU.
    static Device gpu(int index = 0);
    /// Throws Error (`usage`) for options that exclude each other.
    static Device simulator(const SimulatorOptions& options = {});

    const DeviceInfo& info() const;
    bool is_simulator() const { return info().index < 0; }
    const Limits& limits() const { return info().limits; }
    /// What code for this device is compiled for.
    const Target& target() const;

    Module load(const Program& program) const;
    Kernel load(const KernelImage& image) const;

    /// A buffer of zeros.
    AnyBuffer zeros(const ElementType& element, const Shape& shape) const;
    template <class T>
    Buffer<T> zeros(const Shape& shape) const {
        return Buffer<T>(zeros(ElementType::of<T>(), shape));
    }

    /// A buffer that holds a copy of host data, which must fill the shape.
    AnyBuffer upload(const ElementType& element, const Shape& shape, std::span<const std::byte> bytes) const;
    template <std::ranges::contiguous_range Range, class T = std::ranges::range_value_t<Range>>
    Buffer<T> upload(const Range& values, const Shape& shape) const {
        return Buffer<T>(upload(ElementType::of<T>(), shape, std::as_bytes(std::span(values))));
    }
    template <std::ranges::contiguous_range Range, class T = std::ranges::range_value_t<Range>>
    Buffer<T> upload(const Range& values) const {
        return upload(values, std::ranges::size(values));
    }

    /// Where launches go that name no stream. On a GPU it is CUDA's legacy default stream.
    Stream default_stream() const;
    /// A new stream. As with cudaStreamCreate, its work is ordered with that of the default stream.
    Stream create_stream() const;
    /// Wraps a CUstream or cudaStream_t that someone else owns.
    Stream wrap_stream(void* native_handle) const;

    /// Waits for all work on the device. Throws Fault if a kernel had one.
    void synchronize() const;

    /// Whether each can use what the other made: they are one GPU, or copies of one simulator.
    bool operator==(const Device& other) const;

    /// For dslc's own use.
    const std::shared_ptr<runtime::DeviceState>& internal() const { return state_; }
    explicit Device(std::shared_ptr<runtime::DeviceState> state) : state_(std::move(state)) {}

private:
    std::shared_ptr<runtime::DeviceState> state_;
};

} // namespace dslc
