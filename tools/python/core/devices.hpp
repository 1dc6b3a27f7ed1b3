// The devices that launches run on. Whatever is not said to release Python's lock relies on it.
#pragma once

#include "errors.hpp"
#include "gil.hpp"

#include <dslc/device.hpp>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dslc::python {

/// The keywords that only the simulator can serve.
struct SimulatorKeywords {
    std::optional<std::uint64_t> schedule;
    std::optional<std::uint64_t> max_steps;
    bool keep_going = false;
    bool is_fast = false; ///< From `device="sim:fast"`.

    bool operator==(const SimulatorKeywords&) const = default;
};

/// What `device=` and the simulator's keywords ask for.
struct DeviceChoice {
    enum class Kind : std::uint8_t { automatic, simulator, gpu };

    Kind kind = Kind::automatic;
    std::optional<int> index;
    SimulatorKeywords simulator;

    /// False if the keyword is none of these. None changes nothing, and a wrong value is a ValueError.
    bool read(std::string_view keyword, nb::handle value);
    /// Throws ValueError if one keyword asks for a GPU and another for the simulator, or the fast mode has a
    /// schedule.
    void check() const;
    /// A keyword that asks for the simulator, or null.
    const char* simulator_keyword() const;
};

/// The GPUs that the process has used.
class Gpus {
public:
    /// The one for a launch that names none, or why there is none.
    const GpuChoice& choice();
    /// The kernel then stays loaded, as a framework's own do. Unloading waits for the GPU, and the garbage
    /// collector could ask for that in the middle of anyone's capture.
    Kernel load(int index, const Program& program, const std::string& kernel);
    Stream wrap_stream(int index, void* handle);
    const Device& device(int index) { return open(index).device; }

private:
    struct Gpu {
        Device device;
        Stream last_stream;
    };
    Gpu& open(int index);

    std::map<int, Gpu> gpus_;
    std::vector<Kernel> loaded_;
    std::optional<GpuChoice> choice_;
};

/// A kernel on a simulator of its own, for one thread at a time.
class Simulation {
public:
    /// Needs no lock.
    Simulation(const Program& program, const std::string& kernel, const SimulatorKeywords& keywords);
    Simulation(const Simulation&) = delete;
    Simulation& operator=(const Simulation&) = delete;

    const Kernel& kernel() const { return kernel_; }
    const SimulatorKeywords& keywords() const { return keywords_; }
    /// Calls `launch` without the lock, and waits for it. A signal's handler may stop it by raising.
    void run(const std::function<void()>& launch);

private:
    SimulatorOptions options();
    /// Runs Python from within the simulator. False once that has raised.
    bool call_back(const std::function<void()>& work);

    SimulatorKeywords keywords_;
    const Unlocked* unlocked_ = nullptr;
    std::exception_ptr raised_;
    Device device_;
    Kernel kernel_;
};

} // namespace dslc::python
