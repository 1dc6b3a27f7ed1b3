// The devices that launches run on. Whatever is not said to release Python's lock relies on it.
#pragma once

#include "errors.hpp"
#include "gil.hpp"

#include <dslc/device.hpp>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace dslc::python {

/// What `device=` asks for.
struct DeviceChoice {
    enum class Kind : std::uint8_t { automatic, simulator, gpu };

    Kind kind = Kind::automatic;
    std::optional<int> index;

    /// From "auto", "sim", "gpu" or "gpu:N". Anything else is a ValueError.
    static DeviceChoice parse(nb::handle text);
};

/// The GPUs that the process has used.
class Gpus {
public:
    /// The one for a launch that names none, if the machine has any.
    std::optional<int> first();
    /// The kernel then stays loaded, as a framework's own do. Unloading waits for the GPU, and the garbage
    /// collector could ask for that in the middle of anyone's capture.
    Kernel load(int index, const Program& program, const std::string& kernel);
    Stream wrap_stream(int index, void* handle);

private:
    struct Gpu {
        Device device;
        Stream last_stream;
    };
    Gpu& open(int index);

    std::map<int, Gpu> gpus_;
    std::vector<Kernel> loaded_;
    std::optional<std::optional<int>> first_;
};

/// A kernel on a simulator of its own, for one thread at a time.
class Simulation {
public:
    /// Needs no lock.
    Simulation(const Program& program, const std::string& kernel);
    Simulation(const Simulation&) = delete;
    Simulation& operator=(const Simulation&) = delete;

    const Kernel& kernel() const { return kernel_; }
    /// Calls `launch` without the lock, and waits for it. A signal's handler may stop it by raising.
    void run(const std::function<void()>& launch);

private:
    SimulatorOptions options();
    /// Runs Python from within the simulator. False once that has raised.
    bool call_back(const std::function<void()>& work);

    const Unlocked* unlocked_ = nullptr;
    std::exception_ptr raised_;
    Device device_;
    Kernel kernel_;
};

} // namespace dslc::python
