// A parsed program, checked for one architecture and linked with the math functions that it calls.
#pragma once

#include "dsl/check/checker.hpp"
#include "runtime/compile/parsed.hpp"

#include <map>
#include <string>

namespace dslc::pipeline {

/// What a program is checked for: the options' architecture, or sm_90 if they name none.
Target target_to_check(const Options& options);

/// A kernel as the host asks for it.
struct KernelRequest {
    std::string name; ///< With any generic arguments: "sum<f32, 256>".
    std::map<std::string, std::string> generics;
};

/// Every call may throw CompileError, after which the object may not be used.
class Checked {
public:
    /// Throws the errors of parsing and of checking together.
    Checked(Parsed& parsed, check::Settings settings);

    const check::Checker& checker() const { return checker_; }

    /// The name of an instance that exists already is looked up. Any other is parsed and instantiated.
    const check::Kernel& kernel(const KernelRequest& request);
    KernelPattern pattern(const KernelRequest& request);
    /// See Checker::check_bare_generic.
    bool check_bare_generic(std::string_view name);

private:
    void link();
    std::map<std::string, syntax::Node> named_arguments(const KernelRequest& request);

    Parsed& parsed_;
    check::Checker checker_;
};

} // namespace dslc::pipeline
