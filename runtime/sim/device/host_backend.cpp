#include "runtime/sim/device/host_backend.hpp"

#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"
#include "dsl/support/machine.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <optional>
#include <utility>

namespace dslc::runtime::host {
namespace {

/// As on a GPU.
constexpr std::size_t host_alignment = 256;

/// What lies unused behind a buffer, so that an overrun reaches no other. Untouched, it takes no memory.
std::size_t gap_behind(std::size_t size) {
    return std::clamp(size, std::size_t{1} << 20, std::size_t{1} << 28);
}

using Bytes = std::shared_ptr<std::span<std::byte>>;

void print_as_the_driver_does(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
}

/// The system reads the byte, so that a GPU's address is an answer and not a crash.
bool is_readable(std::uint64_t address) {
    char byte = 0;
    const iovec to{&byte, 1};
    const iovec from{std::bit_cast<void*>(address), 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

/// Writes only where there is something to clear, so that lazy zeros stay unmapped.
void clear_sparingly(std::span<std::byte> bytes) {
    constexpr std::array<std::byte, 4096> zeros{};
    for (std::size_t at = 0; at < bytes.size(); at += zeros.size()) {
        const std::size_t size = std::min(zeros.size(), bytes.size() - at);
        if (std::memcmp(&bytes[at], zeros.data(), size) != 0) std::memset(&bytes[at], 0, size);
    }
}

/// What a device's objects share.
struct Machine {
    SimulatorOptions options;
    std::mutex running;
    std::atomic<bool> cancelled = false; ///< Launches are dropped until a wait has reported it.
    std::mutex buffers_mutex;
    std::map<std::uint64_t, Bytes> buffers;
    std::atomic<std::uint64_t> waits = 0; ///< How often the host has waited for the whole device.
};

Bytes allocate_bytes(std::size_t size, std::size_t most) {
    constexpr std::align_val_t alignment{host_alignment};
    void* data = size <= most ? ::operator new(size + gap_behind(size), alignment, std::nothrow) : nullptr;
    if (data == nullptr)
        throw DeviceError(to_string(Code::out_of_memory),
                          formatted("the simulator can't allocate {}", counted(size, "byte")));
    return {new std::span(static_cast<std::byte*>(data), size), [=](std::span<std::byte>* bytes) {
                ::operator delete(bytes->data(), alignment);
                delete bytes;
            }};
}

class HostMemory final : public backend::Memory {
public:
    HostMemory(std::shared_ptr<Machine> machine, Bytes bytes)
        : machine_(std::move(machine)), bytes_(std::move(bytes)) {
        const std::lock_guard lock(machine_->buffers_mutex);
        machine_->buffers.emplace(address(), bytes_);
    }
    ~HostMemory() override {
        const std::lock_guard lock(machine_->buffers_mutex);
        machine_->buffers.erase(address());
    }

    std::uint64_t address() const override { return reinterpret_cast<std::uintptr_t>(bytes_->data()); }
    void write(std::span<const std::byte> bytes) override { std::ranges::copy(bytes, bytes_->begin()); }
    void read(std::span<std::byte> bytes) const override { std::ranges::copy(*bytes_, bytes.begin()); }
    void clear() override { std::ranges::fill(*bytes_, std::byte{0}); }

private:
    std::shared_ptr<Machine> machine_;
    Bytes bytes_;
};

/// The last launch of a stream, until the host has waited for it.
struct LastLaunch {
    EarlierLaunch launch;
    std::uint64_t device_waits = 0; ///< Machine::waits when it was queued.
    std::atomic<bool> is_awaited = false;
};

std::byte* row_of(const backend::Plane& plane, std::uint64_t row) {
    return std::bit_cast<std::byte*>(plane.address + row * plane.pitch);
}

void clear_rows(const backend::Plane& plane, backend::FillWord /*zero*/) {
    for (std::uint64_t row = 0; row < plane.height; ++row) clear_sparingly({row_of(plane, row), plane.width});
}

class HostEvent final : public backend::Event {
public:
    explicit HostEvent(std::shared_ptr<LastLaunch> last) : last_(std::move(last)) {}

    void synchronize() override {
        if (last_) last_->is_awaited = true;
    }
    double milliseconds_since(const backend::Event& start) const override {
        return std::chrono::duration<double, std::milli>(time_ - static_cast<const HostEvent&>(start).time_)
            .count();
    }

private:
    std::shared_ptr<LastLaunch> last_;
    std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
};

using Steps = std::vector<std::function<void()>>;

class HostGraph final : public backend::Graph {
public:
    explicit HostGraph(Steps steps) : steps_(std::move(steps)) {}
    void launch(backend::Stream& stream) override;

private:
    Steps steps_;
};

class HostStream final : public backend::Stream {
public:
    void* native_handle() const override { return nullptr; }
    void synchronize() override { record()->synchronize(); }
    std::unique_ptr<backend::Event> record() override {
        const std::lock_guard lock(mutex_);
        return std::make_unique<HostEvent>(last_);
    }
    void wait(const backend::Event& /*event*/) override {}

    void copy(const backend::Plane& to, const backend::Plane& from) override {
        transfer([=] {
            for (std::uint64_t row = 0; row < to.height; ++row)
                std::memcpy(row_of(to, row), row_of(from, row), to.width);
        });
    }
    void fill(const backend::Plane& plane, backend::FillWord word) override {
        transfer([=] {
            for (std::uint64_t row = 0; row < plane.height; ++row)
                for (std::uint64_t at = 0; at < plane.width; at += word.size)
                    std::memcpy(row_of(plane, row) + at, &word.bits, word.size);
        });
    }

    /// Gives the launch that was last. Null stands for work that nothing overlaps.
    std::shared_ptr<LastLaunch> follow_with(std::shared_ptr<LastLaunch> next) {
        const std::lock_guard lock(mutex_);
        return std::exchange(last_, std::move(next));
    }

    bool is_capturing() const override { return captured.has_value(); }
    void begin_capture() override { captured.emplace(); }
    std::unique_ptr<backend::Graph> end_capture() override {
        return std::make_unique<HostGraph>(std::exchange(captured, std::nullopt).value());
    }
    bool may_use_graph_memory() const override { return false; }
    // No other code can capture the simulator's streams.
    std::uint64_t capture_id() const override { return 0; }
    std::weak_ptr<const void> tie_to_capture() override { return {}; }

    std::optional<Steps> captured;

private:
    void transfer(std::function<void()> work) {
        follow_with(nullptr);
        if (captured)
            captured->push_back(std::move(work));
        else
            work();
    }

    std::mutex mutex_;
    std::shared_ptr<LastLaunch> last_;
};

void HostGraph::launch(backend::Stream& stream) {
    static_cast<HostStream&>(stream).follow_with(nullptr);
    for (const auto& step : steps_) step();
}

class HostFunction final : public backend::Function {
public:
    HostFunction(std::shared_ptr<Machine> machine, std::shared_ptr<const contract::Image> image,
                 std::unique_ptr<Executable> code, const Limits& limits)
        : machine_(std::move(machine)), image_(std::move(image)), code_(std::move(code)), limits_(limits) {}

    KernelResources resources() const override {
        return {.static_shared_bytes = image_->contract.shared.window_start,
                .max_threads_per_block = image_->contract.max_threads.value_or(limits_.threads_per_block)};
    }

    std::int64_t resident_blocks(const Dim3& block, std::uint64_t dynamic_shared_bytes) const override {
        // The simulator plays the architecture that the code is for.
        Limits limits = image_->target.simulated ? image_->target.limits : limits_;
        limits.sm_count = limits_.sm_count;
        return contract::simulated_resident_blocks(image_->contract, limits, block, dynamic_shared_bytes);
    }

    backend::Launched launch(backend::Stream& stream, const contract::Launch& launch) override {
        auto& queue = static_cast<HostStream&>(stream);
        const std::shared_ptr<LastLaunch> last = overlapped_launch(queue, launch);
        if (queue.captured) {
            queue.captured->emplace_back([this, launch, last] { run_and_keep_fault(launch, last.get()); });
            return backend::Launched::into_graph;
        }
        run_and_keep_fault(launch, last.get());
        return backend::Launched::to_run;
    }

    Profile profile(const contract::Launch& launch) override {
        if (machine_->options.fast)
            throw Error(to_string(Code::usage),
                        "the simulator's fast mode records no accesses, so it can't profile");
        Profile profile;
        run(launch, &profile, nullptr);
        return profile;
    }

    bool can_fault() const override { return true; }

    std::exception_ptr take_fault() override {
        const std::lock_guard lock(fault_mutex_);
        if (std::exchange(was_cancelled_, false)) machine_->cancelled = false;
        return std::exchange(fault_, nullptr);
    }

private:
    /// Makes this launch the stream's last, and gives the one that it might overlap on a GPU.
    std::shared_ptr<LastLaunch> overlapped_launch(HostStream& stream, const contract::Launch& launch) const {
        auto next = std::make_shared<LastLaunch>();
        next->launch.name = image_->contract.name;
        next->device_waits = machine_->waits;
        for (std::size_t index = 0; index < launch.arguments.size(); ++index)
            if (!image_->contract.parameters[index].is_const)
                next->launch.written.push_back(launch.arguments[index].memory);
        std::shared_ptr<LastLaunch> last = stream.follow_with(std::move(next));
        const bool is_over = !last || last->is_awaited || last->device_waits != machine_->waits ||
                             std::ranges::any_of(launch.arguments, &contract::BoundArgument::is_cleared);
        return is_over ? nullptr : last;
    }

    void run(const contract::Launch& launch, Profile* profile, const EarlierLaunch* earlier) {
        const std::lock_guard lock(machine_->running);
        std::vector<Region> regions;
        std::vector<Bytes> kept_alive; // Another thread may free a buffer that the kernel can reach.
        {
            const std::lock_guard buffers_lock(machine_->buffers_mutex);
            for (const auto& [address, bytes] : machine_->buffers) {
                regions.push_back({address, bytes->size()});
                kept_alive.push_back(bytes);
            }
        }
        for (const contract::BoundArgument& array : launch.arguments)
            if (array.is_cleared)
                backend::for_each_filled_plane(array.memory, std::array{std::byte{0}}, clear_rows);
        if (launch.grid.count() != 0)
            code_->run({launch, regions, machine_->options, profile, nullptr, earlier});
    }

    /// As on a GPU, what goes wrong in a kernel surfaces at the next wait.
    void run_and_keep_fault(const contract::Launch& launch, const LastLaunch* last) {
        if (machine_->cancelled) return;
        try {
            run(launch, nullptr, last != nullptr ? &last->launch : nullptr);
        } catch (const Cancelled&) {
            keep_fault(true);
        } catch (const Fault&) {
            keep_fault(false);
        }
    }

    void keep_fault(bool is_cancellation) {
        const std::lock_guard lock(fault_mutex_);
        if (!fault_) fault_ = std::current_exception();
        if (is_cancellation) machine_->cancelled = was_cancelled_ = true;
    }

    std::shared_ptr<Machine> machine_;
    std::shared_ptr<const contract::Image> image_;
    std::unique_ptr<Executable> code_;
    Limits limits_;
    std::mutex fault_mutex_;
    std::exception_ptr fault_;
    bool was_cancelled_ = false;
};

DeviceInfo describe_simulator(const Target& target) {
    DeviceInfo info{.name = "simulator",
                    .capability = target.arch,
                    .memory_bytes =
                        static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE)),
                    .limits = target.limits};
    info.limits.sm_count = simulated_sm_count;
    return info;
}

class HostBackend final : public backend::Backend {
public:
    HostBackend(const SimulatorOptions& options, Loader load)
        : info_(describe_simulator(Target::named(options.arch))), load_(std::move(load)) {
        if (options.fast && options.schedule != 0)
            throw Error(to_string(Code::usage),
                        "the simulator's fast mode takes no schedule: its cores decide the order of blocks");
        info_.is_fast = options.fast;
        machine_->options = options;
        if (options.fast && options.cores == 0) machine_->options.cores = usable_cores();
        if (!options.on_print) machine_->options.on_print = print_as_the_driver_does;
    }

    const DeviceInfo& info() const override { return info_; }

    std::unique_ptr<backend::Function> load(std::shared_ptr<const contract::Image> image) override {
        return std::make_unique<HostFunction>(machine_, image, load_(image), info_.limits);
    }

    std::unique_ptr<backend::Memory> allocate(std::size_t bytes) override {
        return std::make_unique<HostMemory>(machine_, allocate_bytes(bytes, info_.memory_bytes));
    }

    backend::Reach reach(std::uint64_t address, std::uint64_t bytes) override {
        using Status = backend::Reach::Status;
        if (!is_readable(address)) return {Status::none};
        return {is_readable(address + bytes - 1) ? Status::whole : Status::cut_short};
    }

    std::unique_ptr<backend::Stream> create_stream() override { return std::make_unique<HostStream>(); }

    std::unique_ptr<backend::Stream> wrap_stream(void* native_handle) override {
        if (native_handle != nullptr)
            throw DeviceError(to_string(Code::device), "the simulator can't use a CUDA stream");
        return create_stream();
    }

    void synchronize() override { ++machine_->waits; }
    void settle_faults() override {}

private:
    DeviceInfo info_;
    Loader load_;
    std::shared_ptr<Machine> machine_ = std::make_shared<Machine>();
};

} // namespace

std::unique_ptr<backend::Backend> make_backend(const SimulatorOptions& options, Loader load) {
    return std::make_unique<HostBackend>(options, std::move(load));
}

} // namespace dslc::runtime::host
