#include "dsl/ir/memory_versions.hpp"

#include "dsl/ir/views.hpp"

namespace dslc::ir {
namespace {

/// How many stores to other offsets of the same base a load looks past.
constexpr int max_stores_passed = 8;

std::size_t class_number(const Inst& access) {
    return static_cast<std::size_t>(view::alias_class_of(access));
}

} // namespace

void MemoryVersions::note_write(Space space, Value here) {
    if (space == Space::generic)
        for (const Space other : writable_spaces) in(other) = {here, here};
    else
        in(space) = in(Space::generic) = {here, here};
}

void MemoryVersions::note_store(const Inst& store, Value here) {
    if (view::alias_class_of(store) == AliasClass::any) return note_write(store.space, here);
    in(Space::generic).of_all = in(store.space).of_all = here;
    if (store.space == Space::generic) in(Space::global).of_all = in(Space::shared).of_all = here;
    Value& last = last_stores_[class_number(store)];
    visible_.push_back({here, last});
    last = here;
}

Value MemoryVersions::version(const Inst& load) const {
    if (view::alias_class_of(load) == AliasClass::any) return in(load.space).of_all;
    return std::max(in(load.space).of_unclassed, last_stores_[class_number(load)]);
}

Value MemoryVersions::forwarded(const Function& function, const Inst& load, Value address) const {
    Value latest = last_stores_[class_number(load)];
    if (latest == Value::none || load.has(flag::streaming | flag::skips_l1)) return Value::none;
    const std::int64_t offset = load.as<view::Load>().offset;
    const auto size = static_cast<std::int64_t>(size_of(load.scalar));
    for (int passed = 0; passed <= max_stores_passed && latest >= in(load.space).of_unclassed; ++passed) {
        const auto* found = std::ranges::lower_bound(visible_, latest, {}, &ClassedStore::store);
        if (found == visible_.end() || found->store != latest) break;
        const auto store = function.as<view::Store>(latest);
        if (store.address != address || store.space != load.space) break;
        const std::int64_t within = offset - store.offset;
        const auto bytes = static_cast<std::int64_t>(store.values.size() * size_of(store.scalar));
        if (within + size > 0 && within < bytes) {
            const bool is_lane = store.scalar == load.scalar && within % size == 0;
            return is_lane ? store.values[static_cast<std::size_t>(within / size)] : Value::none;
        }
        latest = found->previous;
    }
    return Value::none;
}

} // namespace dslc::ir
