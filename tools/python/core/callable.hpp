// What Python calls a Kernel: a name in a program, with the instances that calls have needed so far.
#pragma once

#include "call.hpp"
#include "inference.hpp"

#include <dslc/program.hpp>
#include <dslc/shared_map.hpp>

#include <map>
#include <memory>
#include <vector>

namespace dslc::python {

/// Python's lock guards its tables. It is released to compile, load, launch and simulate.
class Callable {
public:
    /// Generic arguments by name, as source text.
    using Generics = std::map<std::string, std::string>;

    /// `gpus` must outlive it. Throws CompileError if the program has no such kernel.
    Callable(Program program, const std::string& name, Generics generics, DeviceChoice device, Gpus& gpus);
    Callable(const Callable&) = delete;
    Callable& operator=(const Callable&) = delete;

    const std::string& name() const { return callee_.name; }
    const std::vector<ParameterPattern>& patterns() const { return callee_.parameters; }
    const std::vector<GenericPattern>& generic_patterns() const { return generic_patterns_; }
    /// That of the instance in which `more` and the defaults give what is left open.
    Signature signature(Generics more = {}) const;
    /// That instance's manifest for a GPU or the simulator, the device's SMs, and the arrays that it never
    /// reads.
    nb::tuple contract(Generics more, std::optional<int> gpu);

    /// The package's own record of this kernel: a Binding of dslc/_origin.py.
    nb::object binding = nb::none();

    void launch(const nb::args& positional, const nb::kwargs& keywords);
    std::size_t shared_bytes(const nb::args& positional, const nb::kwargs& keywords);
    std::int64_t resident_blocks(const nb::args& positional, const nb::kwargs& keywords);
    SharedMap layout(const nb::args& positional, const nb::kwargs& keywords);
    KernelResources resources(const nb::args& positional, const nb::kwargs& keywords);
    nb::object profile(const nb::args& positional, const nb::kwargs& keywords);
    /// The choices that this launch would use.
    nb::dict variant(const nb::args& positional, const nb::kwargs& keywords);
    nb::tuple tune(nb::handle settings, const nb::args& positional, const nb::kwargs& keywords);

private:
    struct Instance {
        Signature signature;
        std::map<int, Kernel> on_gpu{};
        /// A thread takes one for the length of a launch, so that several can simulate at once.
        std::vector<std::unique_ptr<Simulation>> idle{};
        bool has_warned = false;
    };
    using Simulate = std::function<void(const Kernel&, std::span<const Argument>)>;

    Instance& instance_for(Call& call);
    const Kernel& on_gpu(Instance& instance, int gpu);
    /// Calls `ask` with the kernel that the call would launch, on whichever device.
    void inspect(Call& call, const Simulate& ask);
    void simulate(Instance& instance, Call& call, const Simulate& work);
    void report_warnings(Instance& instance, const Kernel& kernel) const;

    Program program_;
    std::string request_; ///< The name that was asked for.
    Generics generics_;
    Callee callee_;
    std::vector<GenericPattern> generic_patterns_;
    Inference inference_{callee_.parameters};
    Gpus& gpus_;
    std::map<Inference::Findings, Instance> instances_;
};

} // namespace dslc::python
