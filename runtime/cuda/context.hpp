// A GPU's primary context, which is shared with the CUDA runtime and every library built on it.
#pragma once

#include "runtime/cuda/driver.hpp"

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace dslc::runtime::cuda {

class Context {
public:
    Context(const Driver& driver, int device);
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context();

    const Driver& driver() const { return driver_; }

    /// Makes a context the thread's current one for a scope, and then leaves the thread's own as it was.
    class Current {
    public:
        explicit Current(const Context& context) noexcept : driver_(context.driver_) {
            CUctx_st* current = nullptr;
            if (driver_.cuCtxGetCurrent(&current) == success && current == context.handle_) return;
            result_ = driver_.cuCtxPushCurrent(context.handle_);
            is_pushed_ = result_ == success;
        }
        Current(const Current&) = delete;
        Current& operator=(const Current&) = delete;
        ~Current() {
            CUctx_st* popped = nullptr;
            if (is_pushed_) driver_.cuCtxPopCurrent(&popped);
        }

        int result() const { return result_; }

    private:
        const Driver& driver_;
        int result_ = success;
        bool is_pushed_ = false;
    };

    /// Calls the driver with this context current. While other code captures a stream in CUDA's default mode,
    /// as PyTorch does, any thread that allocates, frees, loads or waits spoils that capture, unless the
    /// thread's own mode is relaxed. So it is, for the call.
    template <class... Parameters, class... Arguments>
    int try_call(int (*Driver::*function)(Parameters...), Arguments... arguments) const noexcept {
        const Current current(*this);
        if (current.result() != success) return current.result();
        int mode = capture_relaxed;
        const bool is_relaxed = driver_.cuThreadExchangeStreamCaptureMode(&mode) == success;
        const int result = (driver_.*function)(arguments...);
        if (is_relaxed) driver_.cuThreadExchangeStreamCaptureMode(&mode);
        return result;
    }

    /// Likewise, and throws DeviceError if it fails.
    template <class Function, class... Arguments>
    void call(std::string_view action, Function function, Arguments... arguments) const {
        driver_.check(try_call(function, arguments...), action);
    }

    void synchronize() const { call("wait for the GPU", &Driver::cuCtxSynchronize); }

    /// These are complete when they return. They use a stream of their own, which waits for no kernel and
    /// disturbs no capture.
    void write(Address to, std::span<const std::byte> bytes) const;
    void read(Address from, std::span<std::byte> bytes) const;
    void clear(Address at, std::size_t bytes) const;

    /// Freeing waits for the whole GPU, so during one of dslc's captures it is put off to the end. After
    /// cudaDeviceReset, which has freed everything, it is left out.
    using Release = std::function<void(const Context&)>;
    void release(Release free) noexcept;
    void capture_began();
    void capture_ended() noexcept;

private:
    /// Changes when the context is reset, though its handle does not. Absent if the driver can't tell.
    std::optional<unsigned long long> current_id() const noexcept;
    void release_now(const Release& free) const noexcept;

    Driver driver_;
    int device_;
    CUctx_st* handle_ = nullptr;
    std::optional<unsigned long long> id_;
    CUstream_st* transfers_ = nullptr;

    std::mutex release_mutex_;
    int captures_ = 0;
    std::vector<Release> put_off_;
};

/// Owns one of the driver's handles, and keeps its context alive. Failures to free are ignored: they come
/// from a driver that is shutting down, or from a context that a kernel has crashed.
template <class Handle, int (*Driver::*destroy)(Handle)>
class Owned {
public:
    explicit Owned(std::shared_ptr<Context> context) : context_(std::move(context)) {}
    Owned(const Owned&) = delete;
    Owned& operator=(const Owned&) = delete;
    ~Owned() {
        if (handle_)
            context_->release(
                [handle = handle_](const Context& context) { context.try_call(destroy, handle); });
    }

    /// Calls a function whose first parameter receives the handle.
    template <class Function, class... Arguments>
    int try_create(Function function, Arguments... arguments) {
        Handle made{};
        const int result = context_->try_call(function, &made, arguments...);
        if (result == success) handle_ = made;
        return result;
    }

    template <class Function, class... Arguments>
    void create(std::string_view action, Function function, Arguments... arguments) {
        context_->driver().check(try_create(function, arguments...), action);
    }

    Handle get() const { return handle_; }
    Context& context() const { return *context_; }
    const std::shared_ptr<Context>& shared_context() const { return context_; }

private:
    std::shared_ptr<Context> context_;
    Handle handle_{};
};

} // namespace dslc::runtime::cuda
