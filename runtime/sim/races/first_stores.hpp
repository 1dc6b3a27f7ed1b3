// The atomic stores that gave shared bytes their first value. Atomics don't race with each other, but one
// that reads must come after some store, or it may find the bytes unwritten.
#pragma once

#include "runtime/sim/races/history.hpp"

#include <map>

namespace dslc::sim {

class FirstStores {
public:
    /// One thread's access to bytes of one word.
    struct Visit {
        u32 block = 0, thread = 0;
        Time time = 0;
        ByteMask bytes = 0;
    };

    bool is_empty() const { return stores_.empty(); }
    void clear() { stores_.clear(); }

    void note_atomic_store(Address word, const Visit& store, bool were_written);
    /// Any later access races with this one, unless it is ordered after it.
    void note_plain_store(Address word, ByteMask bytes);
    /// The bytes that only atomics have stored, with none of those ordered before the read.
    ByteMask find_unordered(Address word, const Visit& read, const Clock& known) const;

private:
    std::map<Address, std::vector<Visit>> stores_; ///< Each thread's first, by word.
};

} // namespace dslc::sim
