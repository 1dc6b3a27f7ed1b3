#include "dsl/opt/local_cache.hpp"

namespace dslc::opt {
namespace {

constexpr std::int64_t cached_word_bytes = 4;
constexpr std::int64_t largest_cached_array = 1024; ///< More than a thread's registers hold.

} // namespace

using ir::Value;

void LocalCache::begin_life(Value local) {
    const std::vector<ir::Slot>& slots = b_.function().context().slots;
    const std::int64_t bytes = slots[slot_of(local)].size;
    if (bytes > largest_cached_array) return;
    arrays_.resize(slots.size());
    Array& array = arrays_[slot_of(local)];
    if (array.local == Value::none) {
        array.first_word = words_.size();
        words_.resize(words_.size() + static_cast<std::size_t>(bytes / cached_word_bytes));
    }
    array.local = local;
    std::size_t at = array.first_word;
    for (std::int64_t offset = 0; offset + cached_word_bytes <= bytes; offset += cached_word_bytes)
        words_[at++] = {.local = local, .offset = static_cast<std::uint16_t>(offset)};
}

bool LocalCache::covers(const ir::Inst& access, Value local) const {
    const std::size_t slot = slot_of(local);
    const std::int64_t offset = access.as<ir::view::Access>().offset;
    const auto bytes = static_cast<std::int64_t>(ir::view::lanes_of(access)) * cached_word_bytes;
    return slot < arrays_.size() && arrays_[slot].local == local && access.flags == 0 &&
           scalar_info(access.scalar).size == cached_word_bytes && offset >= 0 &&
           (offset & (bytes - 1)) == 0 && offset + bytes <= b_.function().context().slots[slot].size;
}

std::span<LocalCache::Word> LocalCache::words_of(const ir::Inst& access, Value local) {
    const auto first = static_cast<std::size_t>(access.as<ir::view::Access>().offset / cached_word_bytes);
    return {&words_[arrays_[slot_of(local)].first_word + first], ir::view::lanes_of(access)};
}

void LocalCache::hold(Word& word, Value value, ScalarType scalar) {
    if (word.value == Value::none) held_.push_back(static_cast<std::size_t>(&word - words_.data()));
    word.value = value;
    word.scalar = scalar;
}

void LocalCache::load(const ir::Inst& access, Value local, ir::Values& lanes) {
    const std::span<Word> words = words_of(access, local);
    const auto is_held = [&](const Word& word) {
        return word.value != Value::none && word.scalar == access.scalar;
    };
    if (!std::ranges::all_of(words, is_held)) {
        for (Word& word : words) write_back(word);
        b_.set_origin(access.origin);
        ir::Values loaded;
        b_.load(access, local, loaded);
        for (std::size_t lane = 0; lane < words.size(); ++lane)
            hold(words[lane], loaded[lane], access.scalar);
    }
    for (const Word& word : words) lanes.push_back(word.value);
}

void LocalCache::store(const ir::Inst& access, Value local, std::span<const Value> lanes) {
    const std::span<Word> words = words_of(access, local);
    // A vector is written through, so that it stays one store if the array stays in memory.
    const bool is_held_back = lanes.size() == 1;
    if (!is_held_back) b_.make(access, ir::view::listed({local}, lanes));
    for (std::size_t lane = 0; lane < words.size(); ++lane) {
        Word& word = words[lane];
        hold(word, lanes[lane], access.scalar);
        if (is_held_back && !word.is_dirty) dirty_.push_back(static_cast<std::size_t>(&word - words_.data()));
        word.is_dirty = is_held_back;
        word.origin = access.origin;
    }
}

void LocalCache::write_back(Word& word) {
    if (!word.is_dirty) return;
    word.is_dirty = false;
    b_.set_origin(word.origin);
    b_.make(ir::view::Store{.address = word.local,
                            .offset = word.offset,
                            .scalar = word.scalar,
                            .space = ir::Space::local,
                            .values = {&word.value, 1}});
}

void LocalCache::flush() {
    if (held_.empty()) return;
    const std::uint32_t origin = b_.origin();
    for (const std::size_t at : dirty_) write_back(words_[at]);
    b_.set_origin(origin);
    discard();
}

void LocalCache::discard() {
    for (const std::size_t at : held_) {
        words_[at].value = Value::none;
        words_[at].is_dirty = false;
    }
    dirty_.clear();
    held_.clear();
}

} // namespace dslc::opt
