// Runs one launch on the simulator, and judges whether it refutes the claim.
#pragma once

#include "runtime/launch/binder.hpp"
#include "runtime/prove/filling.hpp"
#include "runtime/prove/pace.hpp"
#include "runtime/prove/space.hpp"
#include "runtime/sim/device/host_backend.hpp"

namespace dslc::search {

/// A larger array can only be zeros, which take no memory.
inline constexpr std::uint64_t most_filled_bytes = 1 << 25;

struct Trial {
    Knobs knobs;
    std::vector<Filling> data; ///< For each parameter. Those of integers and bools mean nothing.
    std::uint64_t schedule = 0;
    /// Empty for all. An index past the grid means the last, so that these outlive its shrinking.
    std::vector<Dim3> only_blocks{};
};

struct Result {
    enum class Kind : std::uint8_t {
        clean,
        faulted,
        too_long,         ///< It ran out of steps, memory or time.
        excused,          ///< It is outside the claim, or what went wrong was not the kernel's doing.
        broke_assumption, ///< It is outside the claim because an `assume` failed.
        not_run,
    };

    Kind kind = Kind::not_run;
    std::uint64_t steps = 0;
    Diagnostic fault{};

    bool faulted() const { return kind == Kind::faulted; }
};

class Runner {
public:
    /// `image` is a checked build for the simulator. `reals` has the values that the claim gives to floats.
    Runner(KernelImage image, const prover::Claim& claim, std::map<std::size_t, Scalar> reals,
           const Space& space, const Traits& traits, Pace& pace);

    const std::vector<Parameter>& parameters() const { return image_.parameters(); }
    const Space& space() const { return space_; }
    Pace& pace() const { return pace_; }
    /// Whether the parameter's Filling has any effect.
    bool takes_data(std::size_t parameter) const;
    /// Empty unless the simulator can't run this kernel at all.
    const std::string& problem() const { return problem_; }

    Result run(const Trial& trial, std::uint64_t max_steps);
    /// Where a plain pointer leaves its buffer, this makes that longer and tries again.
    Result run_with_room(Trial& trial, std::uint64_t max_steps);
    Counterexample describe(const Trial& trial, Diagnostic fault) const;

    /// All that was done so far, in about the time of one instruction of a warp.
    std::uint64_t work = 0;

private:
    /// A plain pointer, and the elements that it would need.
    using Shortage = std::optional<std::pair<std::size_t, std::uint64_t>>;

    Result judge(const Trial& trial, std::uint64_t max_steps, Shortage& shortage);
    Result simulate(const Trial& trial, const Geometry& geometry, const SimulatorOptions& options,
                    std::vector<Diagnostic>& faults, Shortage& shortage);
    bool excuses_stray(std::uint64_t address, const contract::Launch& launch, Shortage& shortage) const;
    bool can_refute(const Diagnostic& fault, bool is_whole) const;
    Filling filling_of(const Trial& trial, std::size_t parameter) const;
    std::optional<Scalar> scalar_argument(const Trial& trial, std::size_t parameter) const;

    KernelImage image_;
    const prover::Claim& claim_;
    std::map<std::size_t, Scalar> reals_;
    const Space& space_;
    Pace& pace_;
    std::uint64_t work_for_each_step_;
    Device device_ = Device::simulator();
    runtime::Binder binder_;
    std::unique_ptr<runtime::host::Executable> code_;
    std::string problem_;
    bool has_pointers_in_data_ = false;
    bool has_pointers_ = false; ///< There, or as parameters.
    bool has_assumptions_ = false;
};

} // namespace dslc::search
