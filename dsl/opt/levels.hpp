// How often a value changes: its level is the number of loops that it must be computed inside.
#pragma once

#include "dsl/ir/function.hpp"

namespace dslc::opt {

class Levels {
public:
    /// Takes in the instructions that `function` has gained since the last call.
    void update(const ir::Function& function) {
        if (levels_.empty()) levels_.reserve(function.size());
        for (auto value = static_cast<ir::Value>(levels_.size()); value != function.last(); ++value) {
            const ir::Inst& inst = function[value];
            if (inst.op == ir::Op::loop) ++depth_;
            if (inst.op == ir::Op::end && function[inst.link].op == ir::Op::loop) --depth_;
            levels_.push_back(level_of(function, value));
        }
    }

    int operator[](ir::Value value) const { return levels_[index(value)]; }

private:
    int level_of(const ir::Function& function, ir::Value value) const {
        if (!ir::is_pure(function[value].op)) return depth_;
        int level = 0;
        for (const ir::Value operand : function.operands(value)) level = std::max(level, (*this)[operand]);
        return level;
    }

    std::vector<int> levels_;
    int depth_ = 0;
};

} // namespace dslc::opt
