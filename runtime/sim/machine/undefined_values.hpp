// The values in a warp's registers that are undefined, because a shuffle took them from a lane that had no
// part in it. They may be computed with and dropped. It is a fault only if one has an effect.
#pragma once

#include "runtime/sim/code/kernel.hpp"
#include "runtime/sim/machine/fault.hpp"

#include <unordered_map>

namespace dslc::sim {

class UndefinedValues {
public:
    /// The shuffle that a value came from.
    struct Origin {
        const Instruction* shuffle = nullptr; ///< Null if the value is defined.
        FaultKind kind = FaultKind::source_absent;
        Lane lane = 0, source = 0;
        Mask mask = 0;

        explicit operator bool() const { return shuffle != nullptr; }
    };

    bool is_empty() const { return origins_.empty(); }
    void clear() { origins_.clear(); }
    Origin of(Register index, Lane lane) const;
    void set(Register index, Lane lane, const Origin& origin);

    /// Comes before each instruction: follows the values through it, and reports those that it acts on.
    /// `lanes` are those of the active ones for which its guard holds. Gives those that are to run it.
    Mask follow(const Warp& warp, const Instruction& instruction, Mask active, Mask lanes);

private:
    Origin first_among(std::span<const Register> registers, Lane lane) const;
    Origin of_result(const Warp& warp, const Instruction& computation, Lane lane) const;

    std::unordered_map<Register, std::array<Origin, warp_size>> origins_;
};

} // namespace dslc::sim
