#include "dsl/support/zeroed_pages.hpp"

#include <new>

#include <sys/mman.h>

namespace dslc {

ZeroedPages::ZeroedPages(std::size_t size, std::size_t margin) {
    const std::size_t mapped = size + 2 * margin + 1; // A mapping can't be empty.
    void* const start =
        mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc(); // NOLINT(performance-no-int-to-ptr)
    mapping_.reset(start, [mapped](void* pages) { munmap(pages, mapped); });
    madvise(start, mapped, MADV_NOHUGEPAGE); // Or each scattered write could take megabytes.
    bytes_ = {static_cast<std::byte*>(start) + margin, size};
}

} // namespace dslc
