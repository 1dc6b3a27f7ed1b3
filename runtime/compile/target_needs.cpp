#include "runtime/compile/target_needs.hpp"

#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"

namespace dslc::pipeline {

Target target_for(const check::Kernel& kernel, Target target, const Sources& sources) {
    using check::Feature;
    const check::TargetNeed& need = kernel.need;
    if (need.feature == Feature::everywhere) return target;
    const Target needed = check::first_target_with(need.feature);
    if (needed.specific ? target.arch == needed.arch : target.arch >= needed.arch) {
        target.specific = target.specific || needed.specific;
        return target;
    }
    throw CompileError(
        Diagnostic{.code = to_string(Code::target),
                   .message = formatted("'{}' needs {}{}, and the target is {}", need.what, needed.name(),
                                        needed.specific ? "" : " or later", target.name()),
                   .location = sources.locate(need.span),
                   .notes = {{kernel.contract.location,
                              formatted("to build '{}' for such a GPU, set the architecture to {}",
                                        kernel.contract.name, needed.name())}}});
}

} // namespace dslc::pipeline
