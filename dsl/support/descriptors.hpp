// What a forked child does with the files that it has inherited.
#pragma once

#include <algorithm>

#include <unistd.h>

namespace dslc {

/// `closefrom`, which glibc has only from 2.34 on. The Python wheels run on older systems.
inline void close_descriptors_from(int first) {
    constexpr long close_range_call = 436; // On every architecture, since Linux 5.9.
    if (::syscall(close_range_call, first, ~0U, 0) == 0) return;
    const long end = std::min(::sysconf(_SC_OPEN_MAX), 1L << 20);
    for (int descriptor = first; descriptor < end; ++descriptor) ::close(descriptor);
}

} // namespace dslc
