#include "devices.hpp"

#include <charconv>
#include <utility>

namespace dslc::python {

DeviceChoice DeviceChoice::parse(nb::handle text) {
    const std::string name = text_of(text);
    if (name == "auto") return {Kind::automatic};
    if (name == "sim") return {Kind::simulator};
    if (name == "gpu") return {Kind::gpu};
    if (constexpr std::string_view prefix = "gpu:"; name.starts_with(prefix)) {
        int index = -1;
        const char* end = name.data() + name.size();
        if (std::from_chars(name.data() + prefix.size(), end, index).ptr == end && index >= 0)
            return {Kind::gpu, index};
    }
    PyErr_Format(PyExc_ValueError, "device takes 'auto', 'sim', 'gpu' or 'gpu:N', not %R", text.ptr());
    throw nb::python_error();
}

std::optional<int> Gpus::first() {
    if (!first_) {
        const Device best = unlocked(Device::best);
        first_.emplace(best.is_simulator() ? std::nullopt : std::optional(best.info().index));
        if (!best.is_simulator()) gpus_.try_emplace(best.info().index, Gpu{best, best.default_stream()});
    }
    return *first_;
}

Gpus::Gpu& Gpus::open(int index) {
    if (const auto known = gpus_.find(index); known != gpus_.end()) return known->second;
    const Device device = unlocked([&] { return Device::gpu(index); });
    return gpus_.try_emplace(index, Gpu{device, device.default_stream()}).first->second;
}

Kernel Gpus::load(int index, const Program& program, const std::string& kernel) {
    const Device device = open(index).device;
    Kernel loaded = unlocked([&] { return device.load(program).kernel(kernel); });
    loaded_.push_back(loaded);
    return loaded;
}

Stream Gpus::wrap_stream(int index, void* handle) {
    Gpu& gpu = open(index);
    if (gpu.last_stream.native_handle() != handle) gpu.last_stream = gpu.device.wrap_stream(handle);
    return gpu.last_stream;
}

Simulation::Simulation(const Program& program, const std::string& kernel)
    : device_(Device::simulator(options())), kernel_(device_.load(program).kernel(kernel)) {}

SimulatorOptions Simulation::options() {
    const auto check_signals = [] {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
    };
    const auto print = [](std::string_view text) {
        nb::builtins()["print"](decode(text), nb::arg("end") = "");
    };
    return {.on_progress = [=, this](const Progress& /*progress*/) { return call_back(check_signals); },
            .on_print = [=, this](std::string_view text) { call_back([&] { print(text); }); }};
}

bool Simulation::call_back(const std::function<void()>& work) {
    if (raised_) return false;
    unlocked_->locked([&] {
        try {
            work();
        } catch (const std::exception&) {
            raised_ = std::current_exception();
        }
    });
    return !raised_;
}

void Simulation::run(const std::function<void()>& launch) {
    try {
        const Unlocked guard;
        unlocked_ = &guard;
        launch();
        device_.synchronize();
    } catch (const Error&) {
        if (!raised_) throw;
    }
    if (raised_) std::rethrow_exception(std::exchange(raised_, nullptr));
}

} // namespace dslc::python
