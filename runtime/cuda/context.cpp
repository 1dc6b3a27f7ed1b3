#include "runtime/cuda/context.hpp"

namespace dslc::runtime::cuda {

Context::Context(const Driver& driver, int device) : driver_(driver), device_(device) {
    driver_.check(driver_.cuDevicePrimaryCtxRetain(&handle_, device_), "open the GPU");
    id_ = current_id();
    const int result = try_call(&Driver::cuStreamCreate, &transfers_, stream_non_blocking);
    if (result != success) driver_.cuDevicePrimaryCtxRelease(device_);
    driver_.check(result, "create a stream");
}

Context::~Context() {
    if (current_id() == id_) try_call(&Driver::cuStreamDestroy, transfers_);
    driver_.cuDevicePrimaryCtxRelease(device_);
}

void Context::write(Address to, std::span<const std::byte> bytes) const {
    if (bytes.empty()) return;
    call("copy to the GPU", &Driver::cuMemcpyHtoDAsync, to, bytes.data(), bytes.size(), transfers_);
    call("copy to the GPU", &Driver::cuStreamSynchronize, transfers_);
}

void Context::read(Address from, std::span<std::byte> bytes) const {
    if (bytes.empty()) return;
    call("copy from the GPU", &Driver::cuMemcpyDtoHAsync, bytes.data(), from, bytes.size(), transfers_);
    call("copy from the GPU", &Driver::cuStreamSynchronize, transfers_);
}

void Context::clear(Address at, std::size_t bytes) const {
    if (bytes == 0) return;
    call("clear GPU memory", &Driver::cuMemsetD8Async, at, 0, bytes, transfers_);
    call("clear GPU memory", &Driver::cuStreamSynchronize, transfers_);
}

std::optional<unsigned long long> Context::current_id() const noexcept {
    unsigned long long id = 0;
    if (driver_.cuCtxGetId == nullptr || driver_.cuCtxGetId(handle_, &id) != success) return std::nullopt;
    return id;
}

void Context::release_now(const Release& free) const noexcept {
    if (current_id() == id_) free(*this);
}

void Context::release(Release free) noexcept {
    const std::lock_guard lock(release_mutex_);
    if (captures_ > 0)
        put_off_.push_back(std::move(free));
    else
        release_now(free);
}

void Context::capture_began() {
    const std::lock_guard lock(release_mutex_);
    ++captures_;
}

void Context::capture_ended() noexcept {
    const std::lock_guard lock(release_mutex_);
    if (--captures_ > 0) return;
    for (const Release& free : put_off_) release_now(free);
    put_off_.clear();
}

} // namespace dslc::runtime::cuda
