#include "runtime/sim/code/merging.hpp"

#include <map>

namespace dslc::sim {
namespace {

class MergeFinder {
public:
    explicit MergeFinder(const std::vector<Instruction>& code) : code_(code), merges_(code.size()) {}

    std::vector<Merge> find() {
        std::vector<bool> is_target(code_.size());
        for (const Instruction& instruction : code_)
            if (instruction.role == Role::branch) is_target[instruction.target] = true;
        for (Pc pc = 0; pc < code_.size(); ++pc) {
            if (is_target[pc]) close_all();
            visit(pc);
        }
        return std::move(merges_);
    }

private:
    using Group = std::map<Address, Pc>; ///< The accesses from one base register, by offset.

    void visit(Pc pc) {
        const Instruction& instruction = code_[pc];
        if (instruction.role == Role::computation)
            close(instruction.operands[0]);
        else if (instruction.role == Role::access)
            visit_access(pc);
        else if (!instruction.leads_to_stop)
            close_all(); // Checks don't count: an unchecked build has none.
    }

    void visit_access(Pc pc) {
        const Instruction& instruction = code_[pc];
        const MemoryOperand& memory = instruction.memory;
        const bool may_be_shared = memory.space == Space::shared || memory.space == Space::generic;
        if (is_atomic(memory.kind) || (may_be_shared && memory.kind != kind_)) close_all();
        if (memory.space == Space::shared && !is_atomic(memory.kind) && instruction.guard == no_register) {
            kind_ = memory.kind;
            groups_[memory.base].emplace(memory.offset, pc);
        }
        for (u32 at = 0; at < memory.elements && is_load(memory.kind); ++at) close(instruction.operands[at]);
    }

    /// The register is about to change.
    void close(Register base) {
        if (const auto group = groups_.extract(base)) merge(group.mapped());
    }

    void close_all() {
        for (const auto& [base, group] : groups_) merge(group);
        groups_.clear();
    }

    void merge(const Group& group) {
        for (const u8 size : {u8{16}, u8{8}})
            for (const auto& [start, pc] : group)
                if (start % size == 0 && merges_[pc].size == 0) merge_run(group, start, size);
    }

    void merge_run(const Group& group, Address start, u8 size) {
        std::vector<std::pair<Pc, u8>> parts;
        u32 filled = 0;
        for (auto part = group.find(start); part != group.end() && filled < size;
             part = group.find(start + filled)) {
            parts.emplace_back(part->second, filled);
            filled += code_[part->second].memory.size();
        }
        if (filled != size || parts.size() < 2) return;
        for (const auto& [pc, offset] : parts) merges_[pc] = {size, offset};
    }

    const std::vector<Instruction>& code_;
    std::vector<Merge> merges_;
    std::map<Register, Group> groups_;
    AccessKind kind_ = AccessKind::read;
};

} // namespace

std::vector<Merge> find_merges(const std::vector<Instruction>& code) { return MergeFinder(code).find(); }

} // namespace dslc::sim
