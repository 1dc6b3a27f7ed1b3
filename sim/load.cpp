// From PTX text to a Kernel: decodes each statement, then settles what depends on the whole body.
#include "sim/decoder.hpp"
#include "sim/simulator.hpp"

#include <algorithm>

namespace dslc::sim {
namespace {

/// Whether the statement is an unconditional write to the symbol, or takes its address for one.
bool starts_stop(const ptx::Statement& statement, std::string_view symbol) {
    return !symbol.empty() && !statement.guard && !statement.opcode.starts_with("ld.") &&
           std::ranges::count(statement.operands, symbol, &ptx::Operand::name) > 0;
}

class Loader {
public:
    Loader(const ptx::Entry& entry, std::string_view stop_symbol)
        : statements_(entry.statements), stop_symbol_(stop_symbol), decoder_(entry, kernel_) {}

    Kernel load() {
        for (const ptx::Statement& statement : statements_) decode(statement);
        decode({.opcode = "exit"});
        link_branches();
        demote_unused_updates();
        const auto stop = std::ranges::find(kernel_.globals.variables, stop_symbol_, &Variable::name);
        if (stop != kernel_.globals.variables.end()) kernel_.stop_symbol = *stop;
        return std::move(kernel_);
    }

private:
    void decode(const ptx::Statement& statement) {
        starts_.push_back(static_cast<Pc>(kernel_.code.size()));
        decoder_.decode(statement);
    }

    /// Turns targets from statements into instructions, and marks the branches after which a write to the
    /// stop symbol is certain. It goes backwards, because the code that does so comes last.
    void link_branches() {
        std::vector<bool> stops(statements_.size() + 1);
        for (std::size_t at = statements_.size(); at-- > 0;) {
            const ptx::Statement& statement = statements_[at];
            if (Instruction& branch = kernel_.code[starts_[at]]; branch.role == Role::branch) {
                branch.leads_to_stop = stops[branch.target];
                branch.target = starts_[branch.target];
                stops[at] = branch.leads_to_stop && !statement.guard;
            } else if (statement.opcode != "exit" && statement.opcode != "ret") {
                stops[at] = stops[at + 1] || starts_stop(statement, stop_symbol_);
            }
        }
    }

    /// A thread learns nothing from an atomic whose result it never reads.
    void demote_unused_updates() {
        for (Instruction& instruction : kernel_.code) {
            MemoryOperand& memory = instruction.memory;
            if (memory.kind == AccessKind::update && !decoder_.is_read(instruction.operands[0]))
                memory.kind = memory.kind_if_unused;
        }
    }

    const std::vector<ptx::Statement>& statements_;
    std::string_view stop_symbol_;
    Kernel kernel_;
    Decoder decoder_;
    std::vector<Pc> starts_; ///< Each statement's first instruction.
};

} // namespace

Kernel load_kernel(std::string_view ptx, std::string_view entry, std::string_view stop_symbol) {
    const ptx::Entry syntax = ptx::read_entry(ptx, entry);
    return Loader(syntax, stop_symbol).load();
}

} // namespace dslc::sim
