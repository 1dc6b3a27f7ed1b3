#include "tools/cli/data/host_array.hpp"

#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"
#include "dsl/support/machine.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include <sys/mman.h>

namespace dslc::cli {
namespace {

/// Asking the system reads files, which is not worth it for a small array.
bool fits_in_memory(std::size_t size) { return size < 1 << 20 || size <= usable_memory(); }

/// Touching a gigabyte in small pages takes longer than reading it from a file. This is only a hint.
void prefer_huge_pages(std::byte* data, std::size_t size) {
    constexpr std::size_t huge_page = 2 << 20;
    void* start = data;
    if (std::align(huge_page, huge_page, start, size)) madvise(start, size, MADV_HUGEPAGE);
}

} // namespace

std::optional<std::size_t> checked_size(std::size_t element_size, std::span<const std::int64_t> shape) {
    if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 0; })) return std::nullopt;
    if (std::ranges::count(shape, 0) > 0) return 0;
    auto bytes = static_cast<std::int64_t>(element_size);
    for (const std::int64_t extent : shape)
        if (__builtin_mul_overflow(bytes, extent, &bytes)) return std::nullopt;
    return bytes;
}

std::string bracketed(std::span<const std::int64_t> shape) {
    return joined(shape, "", [](std::int64_t extent) { return formatted("[{}]", extent); });
}

HostArray::HostArray(ValueType element, Extents shape, Storage storage)
    : element_(std::move(element)), shape_(std::move(shape)) {
    const std::optional<std::size_t> count = checked_size(1, shape_);
    const std::optional<std::size_t> size = checked_size(element_.size, shape_);
    if (!count || !size || (storage == Storage::whole && !fits_in_memory(*size)))
        throw Error(to_string(Code::limit), formatted("an array {}{} does not fit in this machine's memory",
                                                      element_.name, bracketed(shape_)));
    count_ = *count;
    if (storage == Storage::lazy) {
        constexpr std::size_t margin = 1 << 28; // So that an overrun reaches no other array.
        pages_ = ZeroedPages(*size, margin);
        return;
    }
    bytes_.reserve(*size);
    prefer_huge_pages(bytes_.data(), *size);
    bytes_.resize(*size);
}

bool HostArray::reshape(Extents shape) {
    if (checked_size(1, shape) != count_) return false;
    shape_ = std::move(shape);
    return true;
}

} // namespace dslc::cli
