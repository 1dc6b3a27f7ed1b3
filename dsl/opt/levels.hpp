// How often a value changes: its level is the number of loops that it must be computed inside.
#pragma once

#include "dsl/ir/function.hpp"

namespace dslc::opt {

class Levels {
public:
    /// Takes in the instructions that `function` has gained since the last call.
    void update(const ir::Function& function) {
        if (levels_.size() < function.size()) levels_.resize(2 * function.size());
        const ir::Value last = function.last();
        for (ir::Value value = known_; value != last; ++value) {
            const ir::Op op = function[value].op;
            if (op == ir::Op::loop) ++depth_;
            if (depth_ == 0) continue;
            if (op == ir::Op::end && function[function.header_of(value)].op == ir::Op::loop) --depth_;
            levels_[index(value)] = level_of(function, value);
        }
        known_ = last;
    }

    int operator[](ir::Value value) const { return levels_[index(value)]; }

private:
    std::uint16_t level_of(const ir::Function& function, ir::Value value) const {
        if (!ir::is_pure(function[value].op)) return depth_;
        std::uint16_t level = 0;
        for (const ir::Value operand : function.operands(value))
            level = std::max(level, levels_[index(operand)]);
        return level;
    }

    std::vector<std::uint16_t> levels_;
    ir::Value known_ = ir::Value::none;
    std::uint16_t depth_ = 0;
};

} // namespace dslc::opt
