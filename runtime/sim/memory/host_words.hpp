// The bytes of a thread's access, as the host's atomics.
//
// In the fast mode, clusters on different cores share global memory. A kernel's atomics are then sequentially
// consistent on the host, and a cluster stays on one core. So each of them releases and acquires all that any
// fence or scope could ask for, and fences need do nothing. Plain accesses are atomic on the host too, which
// costs nothing: two of them may write the same value, and a kernel's race must not become the simulator's.
#pragma once

#include "runtime/sim/ptx/basics.hpp"

namespace dslc::sim {

template <class T>
T load_word(const std::byte* bytes) {
    return __atomic_load_n(reinterpret_cast<const T*>(bytes), __ATOMIC_SEQ_CST);
}

/// A plain store, which orders nothing.
template <class T>
void store_word(std::byte* bytes, T value) {
    __atomic_store_n(reinterpret_cast<T*>(bytes), value, __ATOMIC_RELAXED);
}

/// Stores `value` if the bytes hold `seen`. If not, `seen` becomes what they hold.
template <class T>
bool swap_word(std::byte* bytes, T& seen, T value) {
    return __atomic_compare_exchange_n(reinterpret_cast<T*>(bytes), &seen, value, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

} // namespace dslc::sim
