// The arguments of one call from Python, on their way to those of a launch.
#pragma once

#include "array.hpp"
#include "devices.hpp"

#include <dslc/kernel.hpp>
#include <dslc/signature.hpp>

#include <optional>
#include <string>
#include <vector>

namespace dslc::python {

/// The value of the keyword `grid` or `block`. Throws LaunchError.
Dim3 dimensions_in(std::string_view name, nb::handle value);

/// What a call needs to know of a kernel, generic or not.
struct Callee {
    std::string name;
    std::vector<ParameterPattern> parameters;
    DeviceChoice device;
    nb::object framework_of; ///< The function in dslc/_frameworks.py.
};

/// Everything here throws LaunchError, by the name of the parameter.
class Call {
public:
    /// Matches the arguments with the parameters, and reads the keywords that mean the launch.
    Call(const Callee& callee, const nb::args& positional, const nb::kwargs& keywords);

    const LaunchOptions& options() const { return options_; }
    const DeviceChoice& device() const { return device_; }

    /// Why the launch is on the simulator, if it looked for a GPU and the driver failed.
    const std::string& gpu_problem() const { return gpu_problem_; }

    /// Null or None if the call gives no argument.
    nb::handle value(std::size_t parameter) const { return slots_[parameter].value; }
    /// Null if the argument is not an array.
    Array* try_array(std::size_t parameter);
    /// Null if there is no argument.
    Array* array(std::size_t parameter);

    /// The GPU that the arrays, or else `device=`, choose; none for the simulator.
    std::optional<int> choose_gpu(const std::vector<Parameter>& parameters, Gpus& gpus);
    /// Settles the stream of a launch on that GPU: the one given, else the current one of the arrays.
    /// The one given is made to wait for the current ones, and either for those that arrays name themselves.
    void choose_stream(int gpu, Gpus& gpus);
    /// Makes those last ones wait for the launch in turn, as `__cuda_array_interface__` asks.
    void hold_own_streams() const;
    /// The result refers to this call.
    std::vector<Argument> arguments(const std::vector<Parameter>& parameters);

private:
    struct Slot {
        nb::handle value;
        std::optional<Array> array;
        std::vector<std::byte> bytes; ///< Of a struct, a vector or a `constant` array.
        bool is_memory = false;       ///< The kernel gets the array's address.
    };

    void read_keyword(std::string_view name, nb::handle value);
    std::optional<std::size_t> first_array(const std::vector<Parameter>& parameters);
    void* current_stream() const;
    void wait_for_current_streams(const Stream& stream) const;
    void warn_of_doubts(const std::vector<Parameter>& parameters) const;
    Argument argument(std::size_t index, const Parameter& parameter);
    Argument constants(std::size_t index, const Parameter& parameter);
    Culprit culprit(std::size_t parameter) const;

    const Callee& callee_;
    std::vector<Slot> slots_;
    LaunchOptions options_;
    DeviceChoice device_;
    nb::handle stream_;
    std::vector<void*>
        own_streams_; ///< Those that arrays name, but for that of the launch once it is chosen.
    std::string gpu_problem_;
};

} // namespace dslc::python
