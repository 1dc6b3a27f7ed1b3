#include "runtime/compile/checked.hpp"

namespace dslc::pipeline {

Target target_to_check(const Options& options) {
    return Target::named(options.arch.empty() ? "sm_90" : options.arch);
}
namespace {

Diagnostics& with_syntax_errors(Parsed& parsed) {
    parsed.report_errors();
    return parsed.diagnostics();
}

} // namespace

Checked::Checked(Parsed& parsed, check::Settings settings)
    : parsed_(parsed), checker_(parsed.unit(), parsed.sources(), with_syntax_errors(parsed), settings) {
    link();
}

/// Only the checker can tell whether `exp(x)` needs the function for f32 or for f64, and one may call
/// another.
void Checked::link() {
    for (;;) {
        parsed_.diagnostics().throw_if_failed();
        if (checker_.undefined_functions().empty()) return;
        for (const std::string& name : checker_.undefined_functions()) parsed_.library().read(name);
        checker_.define_functions();
    }
}

std::map<std::string, syntax::Node> Checked::named_arguments(const KernelRequest& request) {
    std::map<std::string, syntax::Node> named;
    for (const auto& [generic, text] : request.generics) named.emplace(generic, parsed_.host_text(text));
    return named;
}

const check::Kernel& Checked::kernel(const KernelRequest& request) {
    if (const check::Kernel* known =
            request.generics.empty() ? checker_.find_instance(request.name) : nullptr)
        return *known;
    const std::map<std::string, syntax::Node> named = named_arguments(request);
    const check::Kernel* found = checker_.kernel(parsed_.host_text(request.name), named);
    link();
    return *found;
}

KernelPattern Checked::pattern(const KernelRequest& request) {
    const std::map<std::string, syntax::Node> named = named_arguments(request);
    KernelPattern found = checker_.pattern(parsed_.host_text(request.name), named);
    link();
    return found;
}

bool Checked::check_bare_generic(std::string_view name) {
    const bool is_bare = checker_.check_bare_generic(parsed_.host_text(name));
    link();
    return is_bare;
}

} // namespace dslc::pipeline
