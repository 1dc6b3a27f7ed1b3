#include "callable.hpp"

#include "dsl/support/codes.hpp"
#include "tools/html/views.hpp"
#include "tuning.hpp"

#include <dslc/manifest.hpp>

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <utility>

namespace dslc::python {
namespace {

/// That of the variant which the launch would use.
SharedMap map_for(const Kernel& kernel, const LaunchOptions& options, std::span<const Argument> arguments) {
    return html::map_for_launch(kernel.chosen_with(options, arguments).image(), options, arguments);
}

} // namespace

Callable::Callable(Program program, const std::string& name, Generics generics, DeviceChoice device,
                   Gpus& gpus)
    : program_(std::move(program)), request_(name),
      generics_(std::move(generics)), callee_{name,
                                              {},
                                              device,
                                              nb::module_::import_("dslc._frameworks").attr("framework_of")},
      gpus_(gpus) {
    KernelPattern pattern = unlocked([&] { return program_.pattern(request_, generics_); });
    callee_.parameters = std::move(pattern.parameters);
    generic_patterns_ = std::move(pattern.generics);
    inference_.find_uses();
    if (generics_.empty()) return;
    std::string given;
    for (const GenericPattern& generic : generic_patterns_)
        if (!generic.argument.empty())
            given += (given.empty() ? "" : ", ") + generic.name + "=" + generic.argument;
    const bool is_whole = std::ranges::count(generic_patterns_, "", &GenericPattern::argument) == 0;
    callee_.name = is_whole ? signature().name : pattern.name + "<" + given + ">";
}

Signature Callable::signature(Generics more) const {
    more.insert(generics_.begin(), generics_.end());
    return unlocked([&] { return program_.signature(request_, more); });
}

nb::tuple Callable::contract(Generics more, std::optional<int> gpu) {
    const std::string instance = signature(std::move(more)).name;
    const Device device = gpu ? gpus_.device(*gpu) : Device::simulator();
    const std::string& arch = program_.options().arch;
    const Target target = arch.empty() ? device.target() : Target::named(arch);
    const auto [manifest, unread] = unlocked([&] {
        return std::pair(to_json(Manifest{.kernels = {program_.build(instance, target)}}),
                         program_.unread_arrays(instance, target));
    });
    return nb::make_tuple(decode(manifest), device.limits().sm_count, unread);
}

void Callable::launch(const nb::args& positional, const nb::kwargs& keywords) {
    Call call(callee_, positional, keywords);
    Instance& instance = instance_for(call);
    const std::optional<int> gpu = call.choose_gpu(instance.signature.parameters, gpus_);
    if (!gpu) {
        if (call.device().simulator_keyword() == nullptr)
            nb::module_::import_("dslc._errors").attr("announce_simulator")(decode(call.gpu_problem()));
        return simulate(instance, call, [&](const Kernel& kernel, std::span<const Argument> arguments) {
            kernel.launch_with(call.options(), arguments);
        });
    }

    const Kernel& kernel = on_gpu(instance, *gpu);
    const std::vector<Argument> arguments = call.arguments(kernel.image().parameters());
    call.choose_stream(*gpu, gpus_);
    const LaunchOptions& options = call.options();
    unlocked([&] { // The driver blocks when its queue is full.
        kernel.launch_with(options, arguments);
        // Later waits are the framework's, which would never report the fault.
        if (options.stream && program_.options().checked.value_or(false)) options.stream->synchronize();
    });
    call.hold_own_streams();
}

void Callable::inspect(Call& call, const Simulate& ask) {
    Instance& instance = instance_for(call);
    const std::optional<int> gpu = call.choose_gpu(instance.signature.parameters, gpus_);
    if (!gpu) return simulate(instance, call, ask);
    const Kernel& kernel = on_gpu(instance, *gpu);
    ask(kernel, call.arguments(kernel.image().parameters()));
}

std::size_t Callable::shared_bytes(const nb::args& positional, const nb::kwargs& keywords) {
    Call call(callee_, positional, keywords);
    std::size_t bytes = 0;
    inspect(call, [&](const Kernel& kernel, std::span<const Argument> arguments) {
        bytes = kernel.shared_bytes_with(call.options(), arguments);
    });
    return bytes;
}

SharedMap Callable::layout(const nb::args& positional, const nb::kwargs& keywords) {
    Call call(callee_, positional, keywords);
    SharedMap map;
    inspect(call, [&](const Kernel& kernel, std::span<const Argument> arguments) {
        map = map_for(kernel, call.options(), arguments);
    });
    return map;
}

std::int64_t Callable::resident_blocks(const nb::args& positional, const nb::kwargs& keywords) {
    Call call(callee_, positional, keywords);
    std::int64_t blocks = 0;
    inspect(call, [&](const Kernel& kernel, std::span<const Argument> arguments) {
        blocks = kernel.resident_blocks_with(call.options(), arguments);
    });
    return blocks;
}

KernelResources Callable::resources(const nb::args& positional, const nb::kwargs& keywords) {
    Call call(callee_, positional, keywords);
    KernelResources found;
    inspect(call, [&](const Kernel& kernel, std::span<const Argument> arguments) {
        found = kernel.chosen_with(call.options(), arguments).resources();
    });
    return found;
}

nb::object Callable::profile(const nb::args& positional, const nb::kwargs& keywords) {
    Call call(callee_, positional, keywords);
    Instance& instance = instance_for(call);
    if (call.choose_gpu(instance.signature.parameters, gpus_))
        throw DeviceError(to_string(Code::device),
                          "only the simulator can profile a kernel; pass host arrays");
    Profile profile;
    std::string view, page;
    simulate(instance, call, [&](const Kernel& kernel, std::span<const Argument> arguments) {
        profile = kernel.profile_with(call.options(), arguments);
        const html::ProfiledLaunch launch{program_, profile, map_for(kernel, call.options(), arguments),
                                          program_.options().checked.value_or(true)};
        view = html::profile_view(launch);
        page = html::profile_page(launch);
    });
    nb::list lines;
    for (LineProfile& line : profile.lines) lines.append(std::move(line));
    return nb::module_::import_("dslc._profile").attr("Profile")(lines, decode(view), decode(page));
}

nb::dict Callable::variant(const nb::args& positional, const nb::kwargs& keywords) {
    Call call(callee_, positional, keywords);
    Variant found;
    inspect(call, [&](const Kernel& kernel, std::span<const Argument> arguments) {
        found = kernel.chosen_with(call.options(), arguments).variant();
    });
    return to_python(found);
}

nb::tuple Callable::tune(nb::handle settings, const nb::args& positional, const nb::kwargs& keywords) {
    Call call(callee_, positional, keywords);
    Tuner tuner(settings);
    Instance& instance = instance_for(call);
    if (const std::optional<int> gpu = call.choose_gpu(instance.signature.parameters, gpus_)) {
        const Kernel& kernel = on_gpu(instance, *gpu);
        const std::vector<Argument> arguments = call.arguments(kernel.image().parameters());
        call.choose_stream(*gpu, gpus_);
        unlocked([&] { tuner.run(kernel, call.options(), arguments); });
    } else {
        if (call.device().simulator_keyword() == nullptr)
            nb::module_::import_("dslc._errors").attr("announce_simulator")(decode(call.gpu_problem()));
        simulate(instance, call, [&](const Kernel& kernel, std::span<const Argument> arguments) {
            tuner.run(kernel, call.options(), arguments);
        });
    }
    return tuner.report();
}

Callable::Instance& Callable::instance_for(Call& call) {
    Inference::Findings findings = inference_.read(call);
    if (const auto known = instances_.find(findings); known != instances_.end()) return known->second;
    Instance made{signature(inference_.spell(findings))};
    return instances_.try_emplace(std::move(findings), std::move(made)).first->second;
}

const Kernel& Callable::on_gpu(Instance& instance, int gpu) {
    if (const auto known = instance.on_gpu.find(gpu); known != instance.on_gpu.end()) return known->second;
    const Kernel kernel = gpus_.load(gpu, program_, instance.signature.name);
    report_warnings(instance, kernel);
    return instance.on_gpu.try_emplace(gpu, kernel).first->second;
}

void Callable::simulate(Instance& instance, Call& call, const Simulate& work) {
    std::unique_ptr<Simulation> simulation;
    if (!instance.idle.empty()) {
        simulation = std::move(instance.idle.back());
        instance.idle.pop_back();
    }
    if (const SimulatorKeywords& keywords = call.device().simulator;
        !simulation || simulation->keywords() != keywords)
        simulation = unlocked(
            [&] { return std::make_unique<Simulation>(program_, instance.signature.name, keywords); });
    const Kernel& kernel = simulation->kernel();
    report_warnings(instance, kernel);
    const std::vector<Argument> arguments = call.arguments(kernel.image().parameters());
    simulation->run([&] { work(kernel, arguments); });
    instance.idle.push_back(std::move(simulation));
}

/// Compiling the program has reported those of the kernels that it names.
void Callable::report_warnings(Instance& instance, const Kernel& kernel) const {
    if (instance.has_warned) return;
    if (std::ranges::count(program_.kernels(), instance.signature.name) == 0) warn(kernel.image().warnings());
    warn_of_tuning(kernel.tuning_warnings());
    instance.has_warned = true;
}

} // namespace dslc::python
