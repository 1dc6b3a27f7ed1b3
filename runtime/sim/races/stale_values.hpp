// What an atomic load of global memory may still find, although a later write has run. Under a schedule the
// simulator sometimes gives that, as a GPU does, so that code which needs a seq_cst fence goes wrong without
// it.
//
// It keeps to cases that the memory model surely allows: the value just before the last write, while nothing
// has read that write or fenced after it, and where the older value carried no release.
#pragma once

#include "runtime/sim/races/clock.hpp"

#include <optional>
#include <unordered_map>

namespace dslc::sim {

class StaleValues {
public:
    struct Write {
        u64 before = 0, after = 0;
        u32 size = 0;
        u32 block = 0, thread = 0;
        Time time = 0;
    };

    void note_write(Address address, const Write& write) { unseen_[address] = write; }
    /// A read has seen the last write, so no later one may go back.
    void settle(Address address) { unseen_.erase(address); }
    void note_seq_cst_fence() {
        if (!unseen_.empty()) unseen_ = decltype(unseen_)();
    }

    /// The older value, if the thread need not know of the write that left `present` there.
    std::optional<u64> find(Address address, u32 size, u64 present, u32 block, u32 thread,
                            const Clock& known) const {
        const auto found = unseen_.find(address);
        if (found == unseen_.end()) return std::nullopt;
        const Write& write = found->second;
        const bool is_known = (write.block == block && write.thread == thread) ||
                              known.has_run(write.block, write.thread, write.time);
        if (is_known || write.size != size || write.after != present) return std::nullopt;
        return write.before;
    }

private:
    std::unordered_map<Address, Write> unseen_;
};

} // namespace dslc::sim
