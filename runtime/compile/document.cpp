#include "runtime/compile/document.hpp"

#include "runtime/compile/checked.hpp"
#include "runtime/compile/pipeline.hpp"

#include <algorithm>
#include <utility>

namespace dslc::pipeline {

Document::Document(std::string_view source, const Options& options, const ImportReader& read_import) {
    const int arch = target_to_check(options).arch;
    as_compiler([&] {
        parsed_ = std::make_unique<Parsed>(source, options, read_import);
        check_program({arch, options.fma, check::Coverage::generics, &references_});
        return true;
    });
    std::ranges::sort(references_, {}, [](const check::Reference& one) {
        return std::pair(one.use.begin, one.declaration.begin);
    });
    references_.erase(std::unique(references_.begin(), references_.end()), references_.end());
}

void Document::check_program(check::Settings settings) {
    Diagnostics& found = parsed_->diagnostics();
    try {
        parsed_->report_errors();
        checker_ = std::make_unique<check::Checker>(parsed_->unit(), parsed_->sources(), found, settings);
        found.throw_if_failed();
        diagnostics_ = found.take_warnings();
        check_default_instances();
    } catch (const CompileError& error) {
        diagnostics_ = error.diagnostics();
    }
}

/// These give their names types. What is wrong with them is for whoever asks for such an instance.
void Document::check_default_instances() {
    try {
        for (const syntax::Node declaration : files().front().tree.root().children()) {
            const syntax::Definition kernel{declaration};
            if (!kernel.is(syntax::Kind::kernel) || kernel.generics().empty()) continue;
            bool has_defaults = true;
            for (const syntax::GenericParameter parameter : kernel.generics())
                has_defaults = has_defaults && parameter.default_argument().is_present();
            if (has_defaults) checker_->kernel(kernel.name());
        }
    } catch (const CompileError&) {
        return;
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
