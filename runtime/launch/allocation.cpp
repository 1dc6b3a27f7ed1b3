#include "runtime/launch/allocation.hpp"

#include <utility>

namespace dslc::runtime {

void Allocation::note_use(const Queue& queue) {
    // Most launches add nothing, and so take no lock. A wait clears these before it begins, so one that
    // clears them after this look covers the work.
    if (is_scattered_ || noted_stream_ == queue.stream.get()) return;
    const std::lock_guard lock(mutex_);
    if (queue.is_foreign || (stream_ && stream_ != queue.stream)) {
        is_scattered_ = true;
    } else {
        stream_ = queue.stream;
        noted_stream_ = stream_.get();
    }
}

void Allocation::wait(std::string_view action) {
    device_->wait(action, [&] {
        const std::lock_guard turn(waiting_mutex_);
        std::unique_lock lock(mutex_);
        noted_stream_ = nullptr;
        const std::shared_ptr<backend::Stream> stream = std::exchange(stream_, nullptr);
        const bool was_scattered = is_scattered_.exchange(false);
        lock.unlock();

        try {
            if (was_scattered || has_escaped_)
                device_->backend().synchronize();
            else if (stream)
                stream->synchronize();
        } catch (...) {
            is_scattered_ = true; // The next wait must still cover that work.
            throw;
        }
    });
}

} // namespace dslc::runtime
