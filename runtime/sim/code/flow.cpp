#include "runtime/sim/code/flow.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace dslc::sim {
namespace {

bool is_atomic_read(const Instruction& instruction) {
    return instruction.role == Role::access && (instruction.memory.kind == AccessKind::atomic_read ||
                                                instruction.memory.kind == AccessKind::update);
}

bool is_comparison(const Instruction& instruction) {
    return instruction.operation == Operation::equality || instruction.operation == Operation::comparison;
}

/// The registers whose values an access puts in memory.
std::span<const Register> stored_by(const Instruction& access) {
    const std::span operands(access.operands.data(), access.operand_count);
    return is_load(access.memory.kind) ? operands.first(0)
                                       : operands.subspan(access.combine != nullptr ? 1 : 0);
}

/// A value for each register and for each space of memory, which only ever rises.
template <class T>
class Marks {
public:
    explicit Marks(const Kernel& kernel) : registers_(kernel.register_count) {}

    T of(Register index) const { return index < registers_.size() ? registers_[index] : T(); }
    T of(std::span<const Register> indices) const {
        T highest = T();
        for (const Register index : indices) highest = std::max(highest, of(index));
        return highest;
    }
    T of(Space space) const {
        return space == Space::generic ? std::ranges::max(spaces_) : spaces_[static_cast<std::size_t>(space)];
    }

    void raise(Register index, T value) {
        if (index < registers_.size()) raise_to(registers_[index], value);
    }
    void raise(std::span<const Register> indices, T value) {
        for (const Register index : indices) raise(index, value);
    }
    void raise(Space space, T value) {
        for (std::size_t at = 0; at < spaces_.size(); ++at)
            if (space == Space::generic || at == static_cast<std::size_t>(space))
                raise_to(spaces_[at], value);
    }

    /// Repeats the pass until it raises nothing.
    template <class Pass>
    void settle(Pass pass) {
        for (has_risen_ = true; has_risen_; pass()) has_risen_ = false;
    }

private:
    void raise_to(T& mark, T value) {
        has_risen_ |= value > mark;
        mark = std::max(mark, value);
    }

    std::vector<T> registers_;
    std::array<T, static_cast<std::size_t>(Space::generic)> spaces_{};
    bool has_risen_ = false;
};

/// Finds the loops that make one read-modify-write from a compare-and-swap: it expects what was last read,
/// and tries again if it finds anything else. What such a loop reads tells its thread no more than `red`
/// does.
class RetryLoops {
public:
    explicit RetryLoops(const Kernel& kernel) : kernel_(kernel), code_(kernel.code) {
        for (Pc pc = 0; pc < code_.size(); ++pc)
            if (code_[pc].operation == Operation::compare_and_swap) examine(pc);
    }

    /// Whether it is one of such a loop's reads, swaps or comparisons.
    bool include(Pc pc) const { return members_.contains(pc); }

private:
    /// The instructions, other than copies, whose results the register may hold. False if it may be a
    /// constant.
    bool find_origins(Register index, std::set<Pc>& origins) {
        if (writers_.empty()) list_writers();
        std::set<Register> seen{index};
        for (std::vector<Register> rest{index}; !rest.empty();) {
            const Register next = rest.back();
            rest.pop_back();
            if (next >= writers_.size() || writers_[next].empty()) return false;
            for (const Pc pc : writers_[next]) {
                if (code_[pc].operation != Operation::copy) origins.insert(pc);
                for (const Register source : kernel_.sources_of(code_[pc]))
                    if (code_[pc].operation == Operation::copy && seen.insert(source).second)
                        rest.push_back(source);
            }
        }
        return true;
    }

    void list_writers() {
        writers_.resize(kernel_.register_count);
        for (Pc pc = 0; pc < code_.size(); ++pc)
            for (const Register result : kernel_.results_of(code_[pc])) writers_[result].push_back(pc);
    }

    void examine(Pc swap) {
        Pc end = swap;
        while (end < code_.size() && (code_[end].role != Role::branch || code_[end].target > swap)) ++end;
        std::set<Pc> reads;
        if (end == code_.size() || !find_origins(code_[swap].operands[1], reads)) return;
        const Pc head = code_[end].target;
        const auto is_read = [&](Pc pc) { return code_[pc].role == Role::access; };
        const auto is_inside = [&](Pc pc) { return pc >= head && pc <= end; };
        if (!std::ranges::all_of(reads, is_read) || std::ranges::none_of(reads, is_inside)) return;

        reads.insert(swap);
        members_.insert(reads.begin(), reads.end());
        for (Pc pc = swap; pc < end; ++pc) {
            std::set<Pc> compared;
            const auto is_traced = [&](Register source) { return find_origins(source, compared); };
            if (code_[pc].operation == Operation::equality &&
                std::ranges::all_of(kernel_.sources_of(code_[pc]), is_traced) &&
                std::ranges::includes(reads, compared))
                members_.insert(pc);
        }
    }

    const Kernel& kernel_;
    const std::vector<Instruction>& code_;
    std::vector<std::vector<Pc>> writers_; ///< For each register.
    std::set<Pc> members_;
};

/// Passes the use of an instruction's results back to its operands.
void pass_use_back(const Kernel& kernel, const Instruction& instruction, bool ignores_values,
                   Marks<Use>& uses) {
    // A check ends the launch or changes nothing.
    if (instruction.leads_to_stop) return;
    uses.raise(instruction.guard, Use::value);
    const Use use = uses.of(kernel.results_of(instruction));
    const auto sources = kernel.sources_of(instruction);
    if (instruction.role == Role::access) {
        const MemoryOperand& memory = instruction.memory;
        uses.raise(memory.base, std::max(use, Use::value));
        uses.raise(memory.space, use);
        if (!ignores_values) uses.raise(stored_by(instruction), std::max(uses.of(memory.space), Use::kept));
    } else if (instruction.role != Role::computation) {
        uses.raise(sources, std::max(use, Use::value));
    } else if (!ignores_values && use != Use::none) {
        uses.raise(sources, is_comparison(instruction) && use >= Use::value ? Use::steering : use);
    }
}

/// The loop's one access, if that is an atomic load of one place, which every round makes and none leaves a
/// trace of.
std::optional<Pc> poll_of(const Kernel& kernel, Pc head, Pc end) {
    std::optional<Pc> poll;
    std::set<Register> carried, written, derived;
    for (Pc pc = head; pc < end; ++pc) {
        const Instruction& instruction = kernel.code[pc];
        if (instruction.leads_to_stop || instruction.role == Role::pause) continue;
        if (instruction.role == Role::branch && instruction.target > end && poll) continue;
        const bool loads =
            instruction.role == Role::access && instruction.memory.kind == AccessKind::atomic_read && !poll;
        if ((!loads && instruction.role != Role::computation) || instruction.guard != no_register)
            return std::nullopt;
        if (loads) poll = pc;
        bool is_derived = loads;
        for (const Register source : kernel.sources_of(instruction)) {
            if (!written.contains(source)) carried.insert(source);
            is_derived |= derived.contains(source);
        }
        for (const Register result : kernel.results_of(instruction)) {
            written.insert(result);
            if (is_derived) derived.insert(result);
        }
    }
    if (!poll || written.contains(kernel.code[*poll].memory.base)) return std::nullopt;
    return std::ranges::any_of(carried, [&](Register index) { return derived.contains(index); })
               ? std::nullopt
               : poll;
}

} // namespace

void find_polling_loops(Kernel& kernel) {
    for (Pc pc = 0; pc < kernel.code.size(); ++pc) {
        Instruction& branch = kernel.code[pc];
        if (branch.role != Role::branch || branch.target > pc) continue;
        if (const auto poll = poll_of(kernel, branch.target, pc))
            branch.polls = kernel.code[*poll].polls = true;
    }
}

void find_uses_of_atomics(Kernel& kernel) {
    std::vector<Instruction>& code = kernel.code;
    if (std::ranges::none_of(code, is_atomic_read)) return;
    const RetryLoops loops(kernel);
    Marks<Use> uses(kernel);
    // The loops' own atomics are judged before what the loops do with them counts.
    for (const bool is_for_loops : {true, false}) {
        uses.settle([&] {
            for (auto pc = static_cast<Pc>(code.size()); pc-- > 0;)
                pass_use_back(kernel, code[pc], is_for_loops && loops.include(pc), uses);
        });
        for (Pc pc = 0; pc < code.size(); ++pc)
            if (is_atomic_read(code[pc]) && loops.include(pc) == is_for_loops)
                code[pc].memory.use = uses.of(kernel.results_of(code[pc]));
    }
    for (Instruction& instruction : code) {
        MemoryOperand& memory = instruction.memory;
        if (memory.kind == AccessKind::update && memory.use == Use::none) memory.kind = memory.kind_if_unused;
    }
}

void find_shared_pointer_stores(Kernel& kernel) {
    if (std::ranges::count(kernel.code, Operation::shared_pointer, &Instruction::operation) == 0) return;
    Marks<u8> holds(kernel);
    holds.settle([&] {
        for (Instruction& instruction : kernel.code) {
            if (is_comparison(instruction)) continue;
            MemoryOperand& memory = instruction.memory;
            u8 result = instruction.operation == Operation::shared_pointer
                            ? 1
                            : holds.of(kernel.sources_of(instruction));
            if (instruction.role == Role::access) {
                memory.may_hold_shared_pointer = holds.of(stored_by(instruction)) != 0;
                // A pointer that goes to global memory is a fault, and is followed no further.
                if (memory.space != Space::global)
                    holds.raise(memory.space, holds.of(stored_by(instruction)));
                result = memory.space == Space::global ? 0 : holds.of(memory.space);
            }
            holds.raise(kernel.results_of(instruction), result);
        }
    });
}

} // namespace dslc::sim
