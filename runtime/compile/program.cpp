// The public Program: a parsed source, and what has been checked and lowered from it so far.
#include "dsl/analysis/read_arrays.hpp"
#include "dsl/support/codes.hpp"
#include "dsl/support/float_mode.hpp"
#include "dsl/support/format.hpp"
#include "runtime/compile/checked.hpp"
#include "runtime/compile/pipeline.hpp"
#include "runtime/compile/program_internals.hpp"
#include "runtime/compile/tuned_source.hpp"

#include <mutex>
#include <set>

namespace dslc {
namespace {

using pipeline::as_compiler;
using pipeline::KernelRequest;
using pipeline::Lowered;
using pipeline::target_to_check;

constexpr std::string_view default_arch_to_emit = "sm_80";

Target target_to_emit(const Options& options) {
    return Target::named(options.arch.empty() ? default_arch_to_emit : options.arch);
}

Options for_file(const std::filesystem::path& path, Options options) {
    options.file_name = path.string();
    // A descriptor's name has no folder that could hold one.
    const std::string& name = options.file_name;
    if (!options.tuning_file && name != "/dev/stdin" && !name.starts_with("/dev/fd/") &&
        !name.starts_with("/proc/"))
        options.tuning_file = std::filesystem::path(path).replace_extension(".tune.json").string();
    return options;
}

/// The program as checked for one architecture, and the kernels that have been lowered from it. Every call
/// may throw CompileError, after which the object may not be used.
class Compilation : public pipeline::Checked {
public:
    Compilation(pipeline::Parsed& parsed, int arch, bool fma,
                check::Coverage coverage = check::Coverage::program)
        : pipeline::Checked(parsed, {arch, fma, coverage}), parsed_(parsed), arch_(arch), fma_(fma) {}

    int arch() const { return arch_; }

    /// The warnings of a kernel that has just been instantiated go with it.
    const Lowered& lowered(const check::Kernel& kernel, bool checked) {
        if (const auto known = lowered_.find({&kernel, checked}); known != lowered_.end())
            return known->second;
        Lowered result =
            pipeline::lower_and_diagnose(kernel, {checked, fma_}, parsed_.sources(), parsed_.diagnostics());
        parsed_.diagnostics().throw_if_failed();
        result.warnings = parsed_.diagnostics().take_warnings();
        return lowered_.emplace(std::pair(&kernel, checked), std::move(result)).first->second;
    }

    std::vector<const Lowered*> all_lowered(bool checked) {
        pipeline::OperationBudget budget{"inlining", 4'000'000};
        std::vector<const Lowered*> all;
        for (const check::Kernel* kernel : checker().kernels()) {
            const Lowered& one = *all.emplace_back(&lowered(*kernel, checked));
            budget.spend(std::max<std::size_t>(one.context->origins.size(), one.code.function().size()), one,
                         parsed_.sources());
        }
        return all;
    }

private:
    pipeline::Parsed& parsed_;
    int arch_;
    bool fma_;
    std::map<std::pair<const check::Kernel*, bool>, Lowered> lowered_;
};

/// Gathers what is wrong with a source, each thing once.
class Diagnosis {
public:
    Diagnosis(std::string_view source, const Options& options, const std::vector<std::string>& kernels,
              const pipeline::ImportReader& read_import = {})
        : options_(options), target_(target_to_check(options)) {
        attempt([&] {
            pipeline::Parsed parsed(source, options, read_import);
            if (kernels.empty()) check_all(parsed);
            for (const std::string& kernel : kernels) attempt([&] { check_one(parsed, kernel); });
        });
    }

    std::vector<Diagnostic> found() && { return std::move(found_); }

private:
    void check_all(pipeline::Parsed& parsed) {
        Compilation program(parsed, target_.arch, options_.fma, check::Coverage::generics);
        add(parsed.diagnostics().take_warnings());
        for (const Lowered* kernel : program.all_lowered(options_.checked.value_or(false)))
            attempt([&] { build(*kernel, parsed.sources()); });
    }

    void check_one(pipeline::Parsed& parsed, const std::string& kernel) {
        Compilation program(parsed, target_.arch, options_.fma, check::Coverage::assertions);
        if (program.check_bare_generic(kernel)) return add(parsed.diagnostics().take_warnings());
        build(program.lowered(program.kernel({kernel}), options_.checked.value_or(false)), parsed.sources());
    }

    /// Some errors, such as `shared-limit`, show only when a kernel is built for a target.
    void build(const Lowered& kernel, const Sources& sources) {
        add(kernel.warnings);
        add(pipeline::cliff_warnings(kernel, sources, options_));
        pipeline::generate(std::array{&kernel}, target_, sources, options_);
    }

    template <class Step>
    void attempt(Step step) {
        try {
            step();
        } catch (const CompileError& error) {
            add(error.diagnostics());
        }
    }

    void add(const std::vector<Diagnostic>& diagnostics) {
        for (const Diagnostic& diagnostic : diagnostics)
            if (seen_.insert(to_string(diagnostic)).second) found_.push_back(diagnostic);
    }

    const Options& options_;
    Target target_;
    std::vector<Diagnostic> found_;
    std::set<std::string> seen_;
};

} // namespace

class Program::State {
public:
    State(std::string_view source, Options given, pipeline::ImportReader read_import = {})
        : options(std::move(given)), parsed_(source, options, std::move(read_import)) {
        const int arch = target_to_check(options).arch;
        checked_ = std::make_unique<Compilation>(parsed_, arch, options.fma);
        warnings_ = parsed_.diagnostics().take_warnings();
        generic_kernels = checked_->checker().generic_kernels();
        constants = checked_->checker().constants();
        has_tuned_constants_ = checked_->checker().has_tuned_constants();
        if (std::error_code ignored; has_tuned_constants_ && !options.tuning_file.value_or("").empty())
            tuning_file_ = std::filesystem::absolute(*options.tuning_file, ignored).string();
        for (const Lowered* lowered : lower({}, arch, options.checked.value_or(false))) {
            kernels.push_back(lowered->kernel->contract.name);
            warnings_.insert(warnings_.end(), lowered->warnings.begin(), lowered->warnings.end());
        }
    }

    /// Calls `use` with the named kernels, or with all, while no other thread can disturb them.
    template <class Use>
    auto with_kernels(const std::vector<std::string>& names, int arch, bool checked, Use use) {
        const std::scoped_lock lock(mutex_);
        return as_compiler([&] { return use(lower(names, arch, checked), parsed_.sources()); });
    }

    /// Calls `use` with the program as it is checked when there is no device, likewise.
    template <class Use>
    auto inspect(Use use) {
        const std::scoped_lock lock(mutex_);
        return as_compiler([&] { return with_checked(target_to_check(options).arch, use); });
    }

    /// Some warnings need optimised code, which is made only now.
    const std::vector<Diagnostic>& warnings() {
        const std::scoped_lock lock(mutex_);
        if (has_cliff_warnings_ || !options.optimize || options.checked.value_or(false)) return warnings_;
        has_cliff_warnings_ = true;
        return *as_compiler([&] {
            add_cliff_warnings();
            return &warnings_;
        });
    }

    const std::vector<std::string>& imports() const { return parsed_.imports(); }

    std::optional<std::string> source(std::string_view name) {
        const std::scoped_lock lock(mutex_);
        const Sources& sources = parsed_.sources();
        for (std::size_t index = 0; index < sources.file_count(); ++index)
            if (sources.file(index).name == name) return sources.file(index).text;
        return std::nullopt;
    }

    Signature signature(const KernelRequest& request) {
        return inspect([&](Compilation& program) {
            const check::Kernel& instance =
                program.kernel(request.generics.empty() ? request_for(request.name) : request);
            program.lowered(instance, options.checked.value_or(false)); // So that its warnings stay with it.
            requests_.try_emplace(instance.contract.name, request);
            return Signature{instance.contract.name, instance.contract.parameters};
        });
    }

    std::shared_ptr<const pipeline::TunedSource> tuned_source(const std::string& kernel) {
        if (!has_tuned_constants_) return nullptr;
        const std::scoped_lock lock(mutex_);
        Options settled = options;
        settled.tuning_file = tuning_file_;
        return std::make_shared<const pipeline::TunedSource>(parsed_, std::move(settled),
                                                             request_for(kernel));
    }

    const Options options;
    std::vector<std::string> kernels;
    std::vector<std::string> generic_kernels;
    std::vector<Constant> constants;

private:
    void add_cliff_warnings() {
        // A short source may unroll into a great deal. The kernels that are left get theirs when they are
        // built.
        constexpr std::size_t most_operations = 1'500'000;
        std::size_t operations = 0;
        std::set<std::string> seen;
        for (const Lowered* lowered : lower({}, target_to_check(options).arch, false)) {
            if (operations > most_operations) return;
            for (Diagnostic& cliff : pipeline::cliff_warnings(*lowered, parsed_.sources(), options))
                if (seen.insert(to_string(cliff)).second) warnings_.push_back(std::move(cliff));
            if (lowered->optimized_code) operations += lowered->optimized_code->function().size();
        }
    }

    KernelRequest request_for(const std::string& name) const {
        const auto known = requests_.find(name);
        return known != requests_.end() ? known->second : KernelRequest{name};
    }

    std::vector<const Lowered*> lower(const std::vector<std::string>& names, int arch, bool checked) {
        return with_checked(arch, [&](Compilation& /*program*/) { return lower_checked(names, checked); });
    }

    template <class Use>
    std::invoke_result_t<Use, Compilation&> with_checked(int arch, Use use) {
        // Few programs mention the architecture, so one check usually serves every target. One that has just
        // been seen to, by a new instantiation, is checked again.
        const auto is_stale = [&] {
            return !checked_ || (checked_->arch() != arch && checked_->checker().depends_on_arch());
        };
        for (;;) {
            if (is_stale()) {
                checked_ = std::make_unique<Compilation>(parsed_, arch, options.fma);
                parsed_.diagnostics().take_warnings();
            }
            try {
                auto result = use(*checked_);
                if (!is_stale()) return result;
            } catch (const CompileError&) {
                const bool was_for_another_arch = is_stale();
                checked_.reset();
                if (!was_for_another_arch) throw;
            }
        }
    }

    std::vector<const Lowered*> lower_checked(const std::vector<std::string>& names, bool checked) {
        std::vector<const Lowered*> lowered;
        if (names.empty()) return checked_->all_lowered(checked);
        std::set<const Lowered*> seen;
        for (const std::string& name : names) {
            const Lowered* one = &checked_->lowered(checked_->kernel(request_for(name)), checked);
            if (seen.insert(one).second) lowered.push_back(one);
        }
        return lowered;
    }

    std::mutex mutex_;
    std::vector<Diagnostic> warnings_;
    bool has_cliff_warnings_ = false;
    bool has_tuned_constants_ = false;
    std::string tuning_file_; ///< Absolute, since the process may change its folder.
    pipeline::Parsed parsed_;
    std::unique_ptr<Compilation> checked_;
    /// What each name that a Signature has shown was made from, since the program may have to be checked
    /// again.
    std::map<std::string, KernelRequest> requests_;
};

Program compile(std::string_view source, const Options& options) {
    return pipeline::ProgramInternals::compile(source, options, {});
}

Program compile_file(const std::filesystem::path& path, const Options& options) {
    return compile(pipeline::read_source(path), for_file(path, options));
}

std::vector<Diagnostic> diagnose(std::string_view source, const Options& options,
                                 const std::vector<std::string>& kernels) {
    return as_compiler([&] { return Diagnosis(source, options, kernels).found(); });
}

std::vector<Diagnostic> diagnose_file(const std::filesystem::path& path, const Options& options,
                                      const std::vector<std::string>& kernels) {
    try {
        return diagnose(pipeline::read_source(path), for_file(path, options), kernels);
    } catch (const CompileError& error) {
        return error.diagnostics();
    }
}

const Options& Program::options() const { return state_->options; }
const std::vector<std::string>& Program::kernels() const { return state_->kernels; }
const std::vector<std::string>& Program::generic_kernels() const { return state_->generic_kernels; }
const std::vector<Diagnostic>& Program::warnings() const { return state_->warnings(); }
const std::vector<std::string>& Program::imports() const { return state_->imports(); }

std::optional<std::string> Program::source(std::string_view file) const { return state_->source(file); }
const std::vector<Constant>& Program::constants() const { return state_->constants; }

Scalar Program::constant_as(std::string_view name, bool is_float, long double lowest,
                            long double highest) const {
    const DefaultFloatMode mode;
    const auto found = std::ranges::find(constants(), name, &Constant::name);
    if (found == constants().end()) {
        const std::string known =
            joined(constants(), ", ", [](const Constant& constant) { return constant.name; });
        throw Error(to_string(Code::name), formatted("the program has no constant '{}'{}", name,
                                                     known.empty() ? "" : "; it has " + known));
    }
    if (!found->shape.empty())
        throw Error(to_string(Code::type),
                    formatted("'{}' is a table; Program::constants() has its values", name));
    const Scalar value = found->values[0];
    const long double number = std::visit([](auto held) { return static_cast<long double>(held); }, value);
    if (is_float || (!std::holds_alternative<double>(value) && number >= lowest && number <= highest))
        return value;
    throw Error(to_string(Code::type),
                formatted("'{}' is the {} {}, which does not fit the type asked for", name,
                          to_string(found->type),
                          std::visit([](auto held) { return formatted("{}", held); }, value)));
}

template <class Float>
Float Program::nearest(const Scalar& value) {
    const DefaultFloatMode mode;
    // Being volatile, it is computed before the caller's mode comes back.
    const volatile Float result = std::visit([](auto held) { return static_cast<Float>(held); }, value);
    return result;
}

template float Program::nearest(const Scalar& value);
template double Program::nearest(const Scalar& value);

std::string Program::ptx(const std::vector<std::string>& kernels) const {
    const Target target = target_to_emit(options());
    return state_->with_kernels(
        kernels, target.arch, options().checked.value_or(false),
        [&](const auto& lowered, const Sources& sources) {
            return pipeline::generate(lowered, target, sources, options()).listing.text;
        });
}

std::string Program::ir(const std::vector<std::string>& kernels) const {
    const int arch = target_to_emit(options()).arch;
    return state_->with_kernels(kernels, arch, options().checked.value_or(false),
                                [&](const auto& lowered, const Sources& /*sources*/) {
                                    return joined(lowered, "\n", [&](const Lowered* one) {
                                        return formatted(
                                            "kernel {}\n{}", one->kernel->contract.name,
                                            ir::print(pipeline::optimized(*one, options()).function()));
                                    });
                                });
}

std::vector<ParameterPattern> Program::patterns(std::string_view kernel) const {
    return pattern(kernel).parameters;
}

KernelPattern Program::pattern(std::string_view kernel,
                               const std::map<std::string, std::string>& generics) const {
    return state_->inspect([&](Compilation& program) {
        return program.pattern({std::string(kernel), generics});
    });
}

std::vector<std::string> Program::unread_arrays(std::string_view kernel, const Target& target) const {
    return state_->with_kernels(
        {std::string(kernel)}, target.arch, false, [&](const auto& lowered, const Sources& /*sources*/) {
            const std::vector<Parameter>& parameters = lowered[0]->contract.parameters;
            const opt::Subject code = pipeline::optimized(*lowered[0], options());
            std::vector<std::string> names;
            for (std::size_t number = 0; number < parameters.size(); ++number)
                if (parameters[number].kind == Parameter::Kind::array && !parameters[number].is_const &&
                    !analysis::may_read_through(number, code.function(), code.live()))
                    names.push_back(parameters[number].name);
            return names;
        });
}

Signature Program::signature(std::string_view kernel,
                             const std::map<std::string, std::string>& generics) const {
    return state_->signature({std::string(kernel), generics});
}

KernelImage Program::build(std::string_view kernel, const Target& target, bool checked) const {
    return state_->with_kernels({std::string(kernel)}, target.arch, checked,
                                [&](const auto& lowered, const Sources& sources) {
                                    return pipeline::make_image(*lowered[0], target, sources, options());
                                });
}

Program pipeline::ProgramInternals::compile(std::string_view source, const Options& options,
                                            const ImportReader& read_import) {
    return Program(
        as_compiler([&] { return std::make_shared<Program::State>(source, options, read_import); }));
}

std::vector<Diagnostic> pipeline::ProgramInternals::diagnose(std::string_view source, const Options& options,
                                                             const ImportReader& read_import) {
    return as_compiler([&] { return Diagnosis(source, options, {}, read_import).found(); });
}

contract::Contract pipeline::ProgramInternals::contract_of(const Program& program, std::string_view kernel,
                                                           int arch) {
    return program.state_->with_kernels(
        {std::string(kernel)}, arch, true,
        [](const auto& lowered, const Sources& /*sources*/) { return lowered[0]->contract; });
}

std::shared_ptr<const pipeline::TunedSource>
pipeline::ProgramInternals::tuned_source(const Program& program, std::string_view kernel) {
    return program.state_->tuned_source(std::string(kernel));
}

pipeline::ProofInput pipeline::ProgramInternals::input_for_proof(const Program& program,
                                                                 std::string_view kernel, int arch) {
    return program.state_->with_kernels(
        {std::string(kernel)}, arch, true, [](const auto& lowered, const Sources& sources) {
            const auto context = std::make_shared<ir::Context>();
            return ProofInput{lowered[0]->contract, context,
                              lower_for_proof(*lowered[0]->kernel, *context, sources), sources};
        });
}

} // namespace dslc
