// The memory behind a Buffer, and the work that a copy to or from it must wait for.
#pragma once

#include "runtime/launch/device_state.hpp"

namespace dslc::runtime {

class Allocation {
public:
    Allocation(std::shared_ptr<DeviceState> device, std::size_t bytes)
        : device_(std::move(device)), memory_(device_->backend().allocate(bytes)) {}

    const std::shared_ptr<DeviceState>& device() const { return device_; }
    backend::Memory& memory() const { return *memory_; }

    /// For work that was just queued.
    void note_use(const Queue& queue);
    /// The user has the address, so work that dslc does not see may use the memory at any time.
    void note_escape() { has_escaped_ = true; }
    /// Waits for the work noted so far, and throws the device's faults.
    void wait(std::string_view action);

private:
    std::shared_ptr<DeviceState> device_;
    std::unique_ptr<backend::Memory> memory_;
    std::atomic<bool> has_escaped_ = false;

    // The work since the last wait. One stream covers the common case; for any other, the whole device is
    // waited for.
    std::mutex mutex_;
    std::shared_ptr<backend::Stream> stream_;
    std::atomic<const backend::Stream*> noted_stream_ = nullptr; ///< The same, to be read without the lock.
    std::atomic<bool> is_scattered_ = false;
    std::mutex waiting_mutex_; ///< A second wait must not return while the first has taken its work.
};

} // namespace dslc::runtime
