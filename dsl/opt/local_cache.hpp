// Store-to-load forwarding and dead-store elimination for local arrays, in the straight code that unrolling
// makes. Without it, every trip would emit loads and stores only for promote_locals to delete them.
//
// It is a write-back cache of words. Its user must flush it wherever control flow splits or joins, and before
// anything that may reach local memory in another way.
#pragma once

#include "dsl/ir/builder.hpp"

namespace dslc::opt {

class LocalCache {
public:
    explicit LocalCache(ir::Builder& builder) : b_(builder) {}

    /// A `local` has just been made. What was held for an earlier life of its slot is dead.
    void begin_life(ir::Value local);
    /// Whether `load` and `store` take an access whose address is `local`.
    bool covers(const ir::Inst& access, ir::Value local) const;
    /// Appends the value of each lane.
    void load(const ir::Inst& access, ir::Value local, ir::Values& lanes);
    void store(const ir::Inst& access, ir::Value local, std::span<const ir::Value> lanes);
    /// Makes the stores that were held back, and forgets everything.
    void flush();
    /// Forgets everything, after the thread has ended.
    void discard();

private:
    struct Word {
        ir::Value value = ir::Value::none;
        ir::Value local = ir::Value::none;
        std::uint32_t origin = 0; ///< Of the store that is held back.
        std::uint16_t offset = 0;
        ScalarType scalar{};
        bool is_dirty = false;
    };
    struct Array {
        ir::Value local = ir::Value::none; ///< The latest life of the slot.
        std::size_t first_word = 0;
    };

    std::size_t slot_of(ir::Value local) const { return b_[local].as<ir::view::Local>().slot; }
    std::span<Word> words_of(const ir::Inst& access, ir::Value local);
    void hold(Word& word, ir::Value value, ScalarType scalar);
    void write_back(Word& word);

    ir::Builder& b_;
    std::vector<Array> arrays_; ///< By slot.
    std::vector<Word> words_;
    std::vector<std::size_t> dirty_; ///< In words_, in the order of the stores that first changed them.
    std::vector<std::size_t> held_;  ///< Likewise, all that have a value.
};

} // namespace dslc::opt
