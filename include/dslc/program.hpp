// Compiling source text.
#pragma once

#include <dslc/error.hpp>
#include <dslc/image.hpp>
#include <dslc/signature.hpp>
#include <dslc/target.hpp>
#include <dslc/types.hpp>

#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace dslc {

namespace pipeline {
struct ProgramInternals;
}

struct Options {
    /// New values for top-level constants and type aliases, as source text: {{"TILE", "16"}, {"Real",
    /// "f64"}}.
    std::map<std::string, std::string> defines{};
    /// "sm_90". Left empty, a device uses its own architecture and `Program::ptx` uses sm_80.
    std::string arch{};
    bool optimize = true;
    bool fma = true; ///< Whether a multiply and an add in one expression may fuse.
    /// Whether the code checks for faults as it runs. Left unset, it does on the simulator alone.
    std::optional<bool> checked{};
    bool line_info = false; ///< Whether the PTX names source lines, for profilers.
    /// What diagnostics call a source given as text. Its imports are relative to this path.
    std::string file_name = "<source>";
    /// The file that keeps the results of tuning; empty for none. Left unset, it is `gemm.tune.json` for the
    /// file `gemm.dsl`, and none for a source given as text.
    std::optional<std::string> tuning_file{};
    /// Further results of tuning, as TuneReport::results has them. Those in the file override these.
    std::string tuning_results{};
    /// If set, no file is read for an import: its text is here, by its name in Program::imports. One that is
    /// not among these counts as empty.
    std::optional<std::map<std::string, std::string>> imports{};
};

/// A parsed and checked source. Cheap to copy, and safe to use from several threads.
class Program {
public:
    const Options& options() const;
    /// The kernels that are not generic and those named by `instantiate`, in source order.
    const std::vector<std::string>& kernels() const;
    /// The names of the generic kernels.
    const std::vector<std::string>& generic_kernels() const;
    /// Warnings about the source and about all of `kernels()`. The first call may optimise those, to find out
    /// what stays in local memory.
    const std::vector<Diagnostic>& warnings() const;
    /// The files that it imports, directly or not, as diagnostics name them.
    const std::vector<std::string>& imports() const;
    /// The text that was compiled, of the file that diagnostics call so: the source, an import or a file of
    /// the standard library. Nothing if the program has read no such file.
    std::optional<std::string> source(std::string_view file) const;

    const std::vector<Constant>& constants() const;
    /// A top-level scalar constant. Throws Error if there is none, or if its value does not fit T.
    template <class T>
    T constant(std::string_view name) const;

    /// One PTX module that holds the named kernels, or all of `kernels()`.
    std::string ptx(const std::vector<std::string>& kernels = {}) const;
    /// The same kernels in the compiler's intermediate form, for reading. The form may change.
    std::string ir(const std::vector<std::string>& kernels = {}) const;

    /// The parameters of a kernel, such as "sum" or "sum<f32>", and how they show the generic arguments that
    /// are not written.
    std::vector<ParameterPattern> patterns(std::string_view kernel) const;
    /// The same and its generic parameters, after more generic arguments, as source text: {{"T", "f32"}}.
    KernelPattern pattern(std::string_view kernel,
                          const std::map<std::string, std::string>& generics = {}) const;
    /// That kernel's instance for such arguments. The rest take their defaults.
    Signature signature(std::string_view kernel,
                        const std::map<std::string, std::string>& generics = {}) const;

    /// The names of the writable arrays that the kernel surely never reads, not even in an atomic operation.
    std::vector<std::string> unread_arrays(std::string_view kernel, const Target& target) const;

    /// Compiles one kernel, such as "saxpy" or "sum<f32, 256>", into a module of its own.
    KernelImage build(std::string_view kernel, const Target& target, bool checked = false) const;

private:
    class State;
    explicit Program(std::shared_ptr<State> state) : state_(std::move(state)) {}
    Scalar constant_as(std::string_view name, bool is_float, long double lowest, long double highest) const;
    /// The nearest float or double, whatever floating-point mode the thread is in.
    template <class Float>
    static Float nearest(const Scalar& value);
    friend struct pipeline::ProgramInternals;
    friend Program compile(std::string_view source, const Options& options);

    std::shared_ptr<State> state_;
};

/// Parses and checks a source. Throws CompileError with every independent error in it.
Program compile(std::string_view source, const Options& options = {});
Program compile_file(const std::filesystem::path& path, const Options& options = {});

/// The errors and warnings that `dslc check` reports, for the options' architecture or else sm_90. Beyond
/// `compile`, it builds each kernel and finds undeclared names in generics that nothing instantiates. Given
/// `kernels`, it checks only those, what they use, and the file's syntax and top-level assertions.
std::vector<Diagnostic> diagnose(std::string_view source, const Options& options = {},
                                 const std::vector<std::string>& kernels = {});
std::vector<Diagnostic> diagnose_file(const std::filesystem::path& path, const Options& options = {},
                                      const std::vector<std::string>& kernels = {});

template <class T>
T Program::constant(std::string_view name) const {
    static_assert(std::is_arithmetic_v<T>, "a constant is read as an integer, a float or a bool");
    const Scalar value = constant_as(name, std::is_floating_point_v<T>, std::numeric_limits<T>::lowest(),
                                     std::numeric_limits<T>::max());
    if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>)
        return nearest<T>(value);
    else
        return std::visit([](auto held) { return static_cast<T>(held); }, value);
}

} // namespace dslc
