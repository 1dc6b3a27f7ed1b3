// Points-to analysis: which arrays each address may have come from. It reads the IR before it is flattened.
//
// An address is followed through offsets, selects, phis and the local variables that hold it. It is lost when
// it goes to other memory or becomes a number, and so is one whose offset is made of addresses, since that
// may rightly lead from one array to another.
#pragma once

#include "dsl/ir/live_code.hpp"

namespace dslc::analysis {

struct Pointees {
    std::vector<std::size_t> arrays; ///< Rows of Context::arrays.
    bool may_be_other = false;       ///< It may also be null, or an address that is not followed.

    /// The array that it surely came from.
    std::optional<std::size_t> only() const {
        if (arrays.size() != 1 || may_be_other) return std::nullopt;
        return arrays[0];
    }
};

class PointsTo {
public:
    PointsTo(const ir::Function& function, const ir::LiveCode& live);

    const Pointees& operator[](ir::Value value) const { return sets_[set_of(value)]; }

    /// For a value that is an address plus an offset, or the same address in another space: that address.
    /// None for any other.
    ir::Value base_of(ir::Value value) const;

    bool escapes(std::size_t array) const { return escapes_[array]; }

    /// The local variable at this address, if the pointers that it holds are followed.
    std::optional<std::size_t> holder_at(ir::Value address) const;
    const Pointees& held_by(std::size_t holder) const { return sets_[held_[holder]]; }

private:
    /// A position in sets_. One for each array alone follows these three.
    using Set = std::uint32_t;
    static constexpr Set unvisited = 0;
    static constexpr Set plain = 1; ///< A number that owes nothing to any address, such as an index, or null.
    static constexpr Set lost = 2;  ///< An address that is not followed, or a number made of addresses.

    static Set set_for(std::size_t array) { return static_cast<Set>(lost + 1 + array); }
    Set set_of(ir::Value value) const {
        return function_[value].op == ir::Op::constant ? plain : of_value_[index(value)];
    }

    bool sweep();
    bool update(ir::Value value);
    Set derive(ir::Value value);
    Set derive_access(ir::Value access);
    Set derive_number(ir::Value value);
    Set join(Set a, Set b);
    void escape(Set set);
    void escape_array(std::size_t array);
    void raise(bool& flag);

    const ir::Function& function_;
    const ir::LiveCode& live_;
    std::vector<Pointees> sets_;
    std::vector<Set> of_value_;
    std::vector<Set> held_; ///< For each array, the pointers that are stored in it.
    std::vector<bool> escapes_;
    bool stores_lost_numbers_ = false;
    bool memory_changed_ = false; ///< In this sweep, so that an earlier load may give more.
};

} // namespace dslc::analysis
