#include "runtime/allocation.hpp"

namespace dslc::runtime {

void Allocation::note_use(const Queue& queue) {
    const std::lock_guard lock(mutex_);
    ++uses_.count;
    if (queue.is_foreign || (uses_.stream && uses_.stream != queue.stream))
        uses_.is_scattered = true;
    else if (!uses_.stream)
        uses_.stream = queue.stream;
}

void Allocation::wait(std::string_view action) {
    device_->wait(action, [&] {
        std::unique_lock lock(mutex_);
        const Uses earlier = uses_;
        lock.unlock();

        if (earlier.is_scattered || has_escaped_)
            device_->backend().synchronize();
        else if (earlier.stream)
            earlier.stream->synchronize();

        // Unless another thread has queued more meanwhile, nothing is left to wait for.
        lock.lock();
        if (uses_.count == earlier.count) uses_ = {.count = earlier.count};
    });
}

} // namespace dslc::runtime
