#include "runtime/sim/races/first_stores.hpp"

namespace dslc::sim {

void FirstStores::note_atomic_store(Address word, const Visit& store, bool were_written) {
    if (were_written && !stores_.contains(word)) return;
    std::vector<Visit>& stores = stores_[word];
    bool is_first = !were_written;
    for (const Visit& other : stores) {
        if ((other.bytes & store.bytes) == 0) continue;
        if (other.block == store.block && other.thread == store.thread && other.bytes == store.bytes) return;
        is_first = true;
    }
    if (is_first) stores.push_back(store);
}

void FirstStores::note_plain_store(Address word, ByteMask bytes) {
    const auto found = stores_.find(word);
    if (found == stores_.end()) return;
    for (Visit& store : found->second) store.bytes &= static_cast<ByteMask>(~bytes);
}

ByteMask FirstStores::find_unordered(Address word, const Visit& read, const Clock& known) const {
    const auto found = stores_.find(word);
    if (found == stores_.end()) return 0;
    ByteMask stored = 0, ordered = 0;
    for (const Visit& store : found->second) {
        stored |= store.bytes;
        const bool is_own = store.block == read.block && store.thread == read.thread;
        if (is_own || known.knows(store.block, store.thread, store.time)) ordered |= store.bytes;
        if (is_within(read.bytes, ordered)) break;
    }
    return static_cast<ByteMask>(read.bytes & stored & ~ordered);
}

} // namespace dslc::sim
