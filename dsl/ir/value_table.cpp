#include "dsl/ir/value_table.hpp"

#include <bit>
#include <utility>

namespace dslc::ir {

ValueTable::ValueTable(std::size_t expected_size)
    : slots_(RawArray<Entry>::zeroed(std::bit_ceil(std::max<std::size_t>(3 * expected_size, 64)))),
      mask_(slots_.capacity() - 1) {
    history_.reserve(slots_.capacity() / 2, 0);
}

[[gnu::noinline]] void ValueTable::grow() {
    const RawArray<Entry> old = std::exchange(slots_, RawArray<Entry>::zeroed(4 * slots_.capacity()));
    mask_ = slots_.capacity() - 1;
    for (std::uint32_t& at : std::span(history_.data(), used_)) {
        const Entry entry = old[at];
        std::size_t free = entry.hash & mask_;
        while (slots_[free].value != Value::none) free = (free + 1) & mask_;
        slots_[free] = entry;
        at = static_cast<std::uint32_t>(free);
    }
    history_.reserve(slots_.capacity() / 2, used_);
}

} // namespace dslc::ir
