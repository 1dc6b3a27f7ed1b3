// Replaces the global operator new. The forms for arrays call these; the aligned ones are left alone.
#include "allocation_counter.hpp"

#include <cstdlib>
#include <new>

namespace {

std::size_t& allocation_count() {
    thread_local std::size_t count = 0;
    return count;
}

} // namespace

std::size_t dslc::test::heap_allocations() { return allocation_count(); }

// NOLINTBEGIN(cppcoreguidelines-no-malloc)
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
    ++allocation_count();
    return std::malloc(size == 0 ? 1 : size);
}

void* operator new(std::size_t size) {
    if (void* memory = operator new(size, std::nothrow)) return memory;
    throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
// NOLINTEND(cppcoreguidelines-no-malloc)
