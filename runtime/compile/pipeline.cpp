#include "runtime/compile/pipeline.hpp"

#include "dsl/analysis/diagnose.hpp"
#include "dsl/contract/shared/limit.hpp"
#include "dsl/opt/passes.hpp"
#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"
#include "runtime/compile/target_needs.hpp"

#include <deque>

namespace dslc::pipeline {
namespace {

/// The threads of the largest block that a launch is taken to have.
int largest_block_of(const check::Kernel& kernel) {
    if (const int threads = kernel.block[0] * kernel.block[1] * kernel.block[2]; threads > 0) return threads;
    // A requirement may keep a block that depends on the arguments to any size.
    const bool may_be_bounded = !kernel.contract.block.empty() && !kernel.contract.requirements.empty();
    return may_be_bounded ? 1 : kernel.contract.max_threads.value_or(1024);
}

} // namespace

Lowered lower_and_diagnose(const check::Kernel& kernel, lower::Settings settings, const Sources& sources,
                           Diagnostics& diagnostics) {
    auto context = std::make_shared<ir::Context>();
    ir::Function function = lower::lower_kernel(kernel, settings, *context, sources, diagnostics);
    opt::promote_locals(function);

    const ir::LiveCode live(function);
    analysis::report_shared_escapes(function, live, diagnostics);
    analysis::warn_of_divergent_barriers(function, live, diagnostics);
    analysis::warn_of_partial_masks(function, live, largest_block_of(kernel), diagnostics);
    if (context->register_bytes > 0) {
        for (const auto pass : opt::register_allocation) pass(function);
        analysis::report_indexed_accumulators(function, diagnostics);
    }
    return {&kernel, std::move(context), std::move(function)};
}

void OperationBudget::spend(std::size_t operations, const Lowered& kernel, const Sources& sources) {
    constexpr std::size_t operations_for_each_byte = 16;
    const std::size_t most = free + operations_for_each_byte * sources.size();
    if ((spent += operations) <= most) return;
    const contract::Contract& contract = kernel.kernel->contract;
    throw CompileError(
        Diagnostic{.code = to_string(Code::limit),
                   .message = formatted("{} gives the kernels up to '{}' more than {} operations", cause,
                                        contract.name, with_commas(most)),
                   .location = contract.location,
                   .notes = {{contract.location, "compile fewer kernels together"}}});
}

ir::Function optimized(const Lowered& lowered, const Options& options) {
    ir::Function function = lowered.function;
    // Whether a kernel compiles must not depend on optimisation, which may take its arrays out of memory.
    if (options.optimize || !emit::fits_local_memory(function))
        for (const auto pass : opt::optimizations) pass(function);
    // One pass over the result is cheap, and a fault in a pass becomes an error rather than wrong code.
    ir::verify(function, "optimisation");
    return function;
}

emit::Module generate(std::span<const Lowered* const> kernels, Target target, const Sources& sources,
                      const Options& options) {
    std::deque<ir::Function> functions;
    std::vector<emit::Entry> entries;
    OperationBudget growth{"unrolling", 1'500'000};
    for (const Lowered* lowered : kernels) {
        target = target_for(*lowered->kernel, target, sources);
        contract::check_constant_shared_limit(lowered->kernel->contract, target);
        entries.push_back(
            {&lowered->kernel->contract, &functions.emplace_back(optimized(*lowered, options))});
        const std::size_t size = functions.back().size();
        growth.spend(size - std::min<std::size_t>(size, lowered->function.size()), *lowered, sources);
    }
    return emit::emit_module(entries, target, sources, options.line_info);
}

} // namespace dslc::pipeline
