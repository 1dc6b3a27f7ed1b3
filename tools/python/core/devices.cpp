#include "devices.hpp"

#include <charconv>
#include <cmath>
#include <tuple>
#include <utility>

namespace dslc::python {
namespace {

[[noreturn]] void refuse_value(const std::string& rule, nb::handle value) {
    throw nb::value_error((rule + ", not " + text_of(nb::repr(value))).c_str());
}

std::pair<DeviceChoice::Kind, std::optional<int>> device_in(nb::handle text) {
    using Kind = DeviceChoice::Kind;
    const std::string name = text_of(text);
    if (name == "auto") return {Kind::automatic, std::nullopt};
    if (name == "sim" || name == "sim:fast") return {Kind::simulator, std::nullopt};
    if (name == "gpu") return {Kind::gpu, std::nullopt};
    if (constexpr std::string_view prefix = "gpu:"; name.starts_with(prefix)) {
        int index = -1;
        const char* end = name.data() + name.size();
        if (std::from_chars(name.data() + prefix.size(), end, index).ptr == end && index >= 0)
            return {Kind::gpu, index};
    }
    refuse_value("device takes 'auto', 'sim', 'sim:fast', 'gpu' or 'gpu:N'", text);
}

std::uint64_t u64_in(std::string_view keyword, std::uint64_t least, nb::handle value) {
    if (PyFloat_Check(value.ptr())) {
        const double real = PyFloat_AsDouble(value.ptr());
        if (real == std::trunc(real) && real >= static_cast<double>(least) && real < 0x1p64)
            return static_cast<std::uint64_t>(real);
    }
    std::uint64_t number = 0;
    if (!PyBool_Check(value.ptr()) && PyIndex_Check(value.ptr()) != 0 && nb::try_cast(value, number) &&
        number >= least)
        return number;
    refuse_value(std::string(keyword) + " takes an integer from " + std::to_string(least) + " to 2**64 - 1",
                 value);
}

} // namespace

bool DeviceChoice::read(std::string_view keyword, nb::handle value) {
    const bool is_given = !value.is_none();
    if (keyword == "device") {
        if (is_given) std::tie(kind, index) = device_in(value);
        if (is_given) simulator.is_fast = kind == Kind::simulator && text_of(value) != "sim";
    } else if (keyword == "schedule") {
        if (is_given) simulator.schedule = u64_in(keyword, 0, value);
    } else if (keyword == "max_steps") {
        if (is_given) simulator.max_steps = u64_in(keyword, 1, value);
    } else if (keyword == "keep_going") {
        if (is_given) simulator.keep_going = static_cast<bool>(nb::bool_(value));
    } else {
        return false;
    }
    return true;
}

void DeviceChoice::check() const {
    if (simulator.is_fast && simulator.schedule.value_or(0) != 0)
        throw nb::value_error(
            "schedule needs device='sim', since the fast mode leaves the order of blocks to its cores");
    if (const char* keyword = simulator_keyword(); keyword != nullptr && kind == Kind::gpu)
        throw nb::value_error(
            (std::string(keyword) + " runs on the simulator, but device asks for a GPU").c_str());
}

const char* DeviceChoice::simulator_keyword() const {
    if (kind == Kind::simulator) return "device";
    if (simulator.schedule) return "schedule";
    if (simulator.max_steps) return "max_steps";
    return simulator.keep_going ? "keep_going" : nullptr;
}

const GpuChoice& Gpus::choice() {
    if (!choice_) choice_ = unlocked(choose_gpu);
    return *choice_;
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

Simulation::Simulation(const Program& program, const std::string& kernel, const SimulatorKeywords& keywords)
    : keywords_(keywords), device_(Device::simulator(options())),
      kernel_(device_.load(program).kernel(kernel)) {}

SimulatorOptions Simulation::options() {
    const auto check_signals = [] {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
    };
    const auto print = [](std::string_view text) {
        nb::builtins()["print"](decode(text), nb::arg("end") = "");
    };
    return {.on_progress = [=, this](const Progress& /*progress*/) { return call_back(check_signals); },
            .on_print = [=, this](std::string_view text) { call_back([&] { print(text); }); },
            .schedule = keywords_.schedule.value_or(0),
            .max_steps = keywords_.max_steps.value_or(0),
            .keep_going = keywords_.keep_going,
            .fast = keywords_.is_fast};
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
