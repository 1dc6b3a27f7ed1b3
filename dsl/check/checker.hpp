// The checker's interface: from a parsed program to typed kernels.
#pragma once

#include "dsl/check/declarations/tuned.hpp"
#include "dsl/check/names/references.hpp"
#include "dsl/source/diagnostics.hpp"
#include "dsl/syntax/unit.hpp"
#include "dsl/typed/program.hpp"

#include <dslc/signature.hpp>

#include <map>
#include <memory>

namespace dslc::check {

struct Context;

/// How much of a program is checked before any kernel is asked for.
enum class Coverage : std::uint8_t {
    nothing,    ///< So a kernel that is asked for meets only the constants that it uses.
    assertions, ///< Only what the top-level assertions need. The program has no kernels or constants to list.
    program,    ///< All that is not generic, and what that instantiates.
    generics,   ///< That, and the names in the generics that nothing instantiates.
};

struct Settings {
    int arch = 0;
    bool fma = true;
    Coverage coverage = Coverage::program;
    References* references = nullptr; ///< If set, gets the declaration that each name means.
    Tuning* tuning = nullptr;
};

class Checker {
public:
    /// Errors go to `diagnostics`; after any, neither the checker nor what it returns may be used. The unit
    /// must outlive the checker, and may hold syntax errors.
    Checker(const syntax::Unit& unit, const Sources& sources, Diagnostics& diagnostics, Settings settings);
    Checker(const Checker&) = delete;
    Checker& operator=(const Checker&) = delete;
    ~Checker();

    /// The kernels that are not generic and those named by `instantiate`.
    const std::vector<const Kernel*>& kernels() const;
    std::vector<std::string> generic_kernels() const;
    std::vector<Constant> constants() const;

    /// The kernel that a name such as `sum<f32, 256>` stands for, instantiated if need be; null after an
    /// error. `named` gives generic arguments that the name does not.
    const Kernel* kernel(syntax::Node name, const std::map<std::string, syntax::Node>& named = {});
    KernelPattern pattern(syntax::Node name, const std::map<std::string, syntax::Node>& named);
    /// Checks the names in a generic kernel that is named without the arguments that it needs. False, with
    /// nothing checked, for any other name.
    bool check_bare_generic(syntax::Node name);
    /// The instance checked so far whose contract has this name, or null.
    const Kernel* find_instance(std::string_view name) const;

    /// The library's math functions, such as "exp_f32", that are called and have no body yet. No kernel may
    /// be lowered until there are none.
    const std::vector<std::string>& undefined_functions() const;
    /// Checks their definitions, which the unit must hold by now. Those may call further ones.
    void define_functions();

    /// Whether anything checked so far could have come out otherwise for another architecture.
    bool depends_on_arch() const;
    /// Whether anything checked so far is a `tune(...)` that the host has left open.
    bool has_tuned_constants() const;
    /// For an editor, which may read the types and the values in it even after an error.
    const Context& context() const { return *context_; }

private:
    std::unique_ptr<Context> context_;
};

} // namespace dslc::check
