#include "runtime/sim/device/host_backend.hpp"

#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"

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

class HostEvent final : public backend::Event {
public:
    void synchronize() override {}
    double milliseconds_since(const backend::Event& start) const override {
        return std::chrono::duration<double, std::milli>(time_ - static_cast<const HostEvent&>(start).time_)
            .count();
    }

private:
    std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
};

using Steps = std::vector<std::function<void()>>;

class HostGraph final : public backend::Graph {
public:
    explicit HostGraph(Steps steps) : steps_(std::move(steps)) {}
    void launch(backend::Stream& /*stream*/) override {
        for (const auto& step : steps_) step();
    }

private:
    Steps steps_;
};

class HostStream final : public backend::Stream {
public:
    void* native_handle() const override { return nullptr; }
    void synchronize() override {}
    std::unique_ptr<backend::Event> record() override { return std::make_unique<HostEvent>(); }
    void wait(const backend::Event& /*event*/) override {}
    void begin_capture() override { captured.emplace(); }
    std::unique_ptr<backend::Graph> end_capture() override {
        return std::make_unique<HostGraph>(std::exchange(captured, std::nullopt).value());
    }
    bool may_use_graph_memory() const override { return false; }
    // No other code can capture the simulator's streams.
    std::uint64_t capture_id() const override { return 0; }
    std::weak_ptr<const void> tie_to_capture() override { return {}; }

    std::optional<Steps> captured;
};

class HostFunction final : public backend::Function {
public:
    HostFunction(std::shared_ptr<Machine> machine, std::unique_ptr<Executable> code,
                 KernelResources resources)
        : machine_(std::move(machine)), code_(std::move(code)), resources_(resources) {}

    KernelResources resources() const override { return resources_; }

    backend::Launched launch(backend::Stream& stream, const contract::Launch& launch) override {
        if (std::optional<Steps>& captured = static_cast<HostStream&>(stream).captured) {
            captured->emplace_back([this, launch] { run_and_keep_fault(launch); });
            return backend::Launched::into_graph;
        }
        run_and_keep_fault(launch);
        return backend::Launched::to_run;
    }

    Profile profile(const contract::Launch& launch) override {
        Profile profile;
        run(launch, &profile);
        return profile;
    }

    bool can_fault() const override { return true; }

    std::exception_ptr take_fault() override {
        const std::lock_guard lock(fault_mutex_);
        if (std::exchange(was_cancelled_, false)) machine_->cancelled = false;
        return std::exchange(fault_, nullptr);
    }

private:
    void run(const contract::Launch& launch, Profile* profile) {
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
            if (array.is_cleared) clear_sparingly({std::bit_cast<std::byte*>(array.address), array.bytes});
        if (launch.grid.count() != 0) code_->run({launch, regions, machine_->options, profile});
    }

    /// As on a GPU, what goes wrong in a kernel surfaces at the next wait.
    void run_and_keep_fault(const contract::Launch& launch) {
        if (machine_->cancelled) return;
        try {
            run(launch, nullptr);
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
    std::unique_ptr<Executable> code_;
    KernelResources resources_;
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
        machine_->options = options;
        if (!options.on_print) machine_->options.on_print = print_as_the_driver_does;
    }

    const DeviceInfo& info() const override { return info_; }

    std::unique_ptr<backend::Function> load(std::shared_ptr<const contract::Image> image) override {
        const KernelResources resources{
            .static_shared_bytes = image->contract.shared.window_start,
            .max_threads_per_block = image->contract.max_threads.value_or(info_.limits.threads_per_block)};
        return std::make_unique<HostFunction>(machine_, load_(std::move(image)), resources);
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

    void synchronize() override {}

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
