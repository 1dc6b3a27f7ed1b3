// From PTX text to a Kernel: decodes each statement, then settles what depends on the whole body.
#include "dsl/support/format.hpp"
#include "dsl/support/scalar.hpp"
#include "runtime/sim/code/decoder.hpp"
#include "runtime/sim/code/flow.hpp"
#include "runtime/sim/machine/simulator.hpp"

#include <algorithm>

namespace dslc::sim {
namespace {

bool names(const ptx::Statement& statement, std::string_view symbol) {
    return !symbol.empty() && std::ranges::count(statement.operands, symbol, &ptx::Operand::name) > 0;
}

/// The values of an entry's directive, with 1 for those left out.
std::optional<Triple> directive_of(const ptx::Entry& entry, std::string_view name, u64 largest_product) {
    const auto found = std::ranges::find(entry.directives, name, &ptx::Directive::name);
    if (found == entry.directives.end()) return std::nullopt;
    Triple values{1, 1, 1};
    u64 product = 1;
    for (std::size_t at = 0; at < std::min(found->values.size(), values.size()); ++at) {
        values[at] = static_cast<u32>(std::min(found->values[at], largest_product + 1));
        product *= values[at];
    }
    if (product == 0 || product > largest_product)
        throw PtxError(found->line,
                       formatted("the simulator takes a '{}' of 1 to {}", name, largest_product));
    return values;
}

/// The registers that the launch bounds allow each thread; 0 if they leave that open.
u32 register_bound(const ptx::Entry& entry) {
    constexpr u32 register_file = 1U << 16, most = 256, step = 8;
    if (const auto stated = directive_of(entry, ".maxnreg", register_file))
        return std::min(align_up((*stated)[0], step), most);
    auto block = directive_of(entry, ".reqntid", register_file);
    if (!block) block = directive_of(entry, ".maxntid", register_file);
    const auto blocks = directive_of(entry, ".minnctapersm", register_file);
    if (!block || !blocks) return 0;
    const u32 threads = align_up((*block)[0] * (*block)[1] * (*block)[2], warpgroup_size);
    return std::min(register_file / threads / (*blocks)[0] / step * step, most);
}

class Loader {
public:
    Loader(const ptx::Entry& entry, std::string_view stop_symbol)
        : statements_(entry.statements), stop_symbol_(stop_symbol), register_bound_(register_bound(entry)),
          decoder_(entry, kernel_) {
        constexpr u32 largest_cluster = 16;
        kernel_.cluster =
            directive_of(entry, ".reqnctapercluster", largest_cluster).value_or(kernel_.cluster);
    }

    Kernel load() {
        for (const ptx::Statement& statement : statements_) decoder_.find_wgmma_registers(statement);
        for (const ptx::Statement& statement : statements_) decode(statement);
        decode({.opcode = "exit"});
        link_branches();
        kernel_.local.size = align_up<u64>(kernel_.local.size, sizeof(u64)); // Each lane's is then aligned.
        // ptxas starts with the largest count of any setmaxnreg, as far as the bounds allow.
        kernel_.registers_at_start = std::min(kernel_.registers_at_start, register_bound_);
        find_uses_of_atomics(kernel_);
        find_shared_pointer_stores(kernel_);
        survey_accesses();
        if (kernel_.hands_over) find_polling_loops(kernel_);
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
            if (Instruction& first = kernel_.code[starts_[at]]; first.role == Role::branch) {
                first.leads_to_stop = stops[first.target];
                first.target = starts_[first.target];
                if (first.target <= starts_[at]) kernel_.code[first.target].heads_loop = true;
                stops[at] = first.leads_to_stop && !statement.guard;
            } else if (statement.opcode != "exit" && statement.opcode != "ret") {
                first.leads_to_stop = names(statement, stop_symbol_);
                const bool writes = first.leads_to_stop && !statement.opcode.starts_with("ld.");
                stops[at] = stops[at + 1] || (writes && !statement.guard);
            }
        }
    }

    void survey_accesses() {
        bool releases = false, acquires = false, looks = false;
        for (const Instruction& instruction : kernel_.code) {
            const MemoryOperand& memory = instruction.memory;
            if ((instruction.role != Role::access && instruction.role != Role::fence) ||
                instruction.leads_to_stop)
                continue;
            releases |= instruction.semantics.releases;
            acquires |= instruction.semantics.acquires;
            looks |= memory.use >= Use::value;
            if (instruction.role != Role::access || !is_store(memory.kind)) continue;
            const auto narrow = [&](Space space, u32& size) {
                if (memory.space == space || memory.space == Space::generic)
                    size = std::min(size, memory.size());
            };
            narrow(Space::shared, kernel_.narrowest_shared_store);
            narrow(Space::global, kernel_.narrowest_global_store);
        }
        kernel_.hands_over = releases && acquires && looks;
    }

    const std::vector<ptx::Statement>& statements_;
    std::string_view stop_symbol_;
    u32 register_bound_;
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
