#include "runtime/compile/document.hpp"

#include "runtime/compile/checked.hpp"
#include "runtime/compile/pipeline.hpp"

#include <algorithm>
#include <utility>

namespace dslc::pipeline {

Document::Document(std::string_view source, const Options& options) {
    as_compiler([&] {
        analyze(source, options);
        return true;
    });
    std::ranges::sort(references_, {}, [](const check::Reference& one) {
        return std::pair(one.use.begin, one.declaration.begin);
    });
    references_.erase(std::unique(references_.begin(), references_.end()), references_.end());
}

void Document::analyze(std::string_view source, const Options& options) {
    const int arch = Target::named(options.arch.empty() ? default_arch_to_check : options.arch).arch;
    parsed_ = std::make_unique<Parsed>(source, options);
    try {
        const Checked checked(*parsed_, {arch, options.fma, check::Coverage::generics, &references_});
        diagnostics_ = parsed_->diagnostics().take_warnings();
    } catch (const CompileError& error) {
        diagnostics_ = error.diagnostics();
    }
}

std::span<const check::Reference> Document::references_at(std::uint32_t offset) const {
    const auto first =
        std::partition_point(references_.begin(), references_.end(),
                             [&](const check::Reference& one) { return one.use.end <= offset; });
    const auto last = std::partition_point(
        first, references_.end(), [&](const check::Reference& one) { return one.use.begin <= offset; });
    return {first, last};
}

} // namespace dslc::pipeline
