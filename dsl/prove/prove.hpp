// The proof: whether any launch of a kernel can fault. It only ever says "no" or "perhaps, and here is how";
// runtime/prove turns the second into a refutation by running the launch.
#pragma once

#include "dsl/contract/image.hpp"
#include "dsl/opt/subject.hpp"
#include "dsl/support/codes.hpp"

#include <dslc/shape.hpp>

#include <chrono>
#include <functional>
#include <map>
#include <set>

namespace dslc::prover {

/// The kinds of fault that a proof rules out, in the order in which they are reported.
inline constexpr std::array proved_faults{
    Code::out_of_bounds,     Code::misaligned,    Code::overflow, Code::divide_by_zero, Code::assertion,
    Code::divergent_barrier, Code::inactive_lane, Code::race,     Code::async_hazard,   Code::uninitialized};

/// Which launches the proof is about: all that the contract and the limits accept, narrowed by these.
struct Claim {
    Limits limits;
    std::map<std::size_t, Int128> values{}; ///< Of integer and bool parameters, by their numbers.
    std::optional<Dim3> block{};
    std::optional<Dim3> grid{};
    std::optional<std::size_t> shared{}; ///< The bytes of the unsized array, only if there is one.
    std::set<Code> skipped{};            ///< Faults that are assumed not to happen.
};

/// A launch that may fault. What it leaves open, such as floats and most of the data, seems not to matter.
struct Witness {
    /// The bytes of one integer or bool, in an array or in a parameter that is a struct or a vector.
    struct Datum {
        std::size_t parameter = 0;
        std::int64_t offset = 0;
        ScalarType scalar{};
        std::int64_t bits = 0;
    };

    std::map<std::size_t, Int128> values; ///< Of every integer and bool parameter.
    Dim3 block;
    Dim3 grid;
    std::optional<std::size_t> shared; ///< The bytes of an unsized shared array, if there is one.
    std::vector<Dim3> blocks;          ///< The indices of the one or two blocks that are concerned.
    std::vector<Datum> data;
    Int128 trips = 0; ///< The most trips that a loop makes before the fault.
};

/// Something that the proof could not rule out.
struct Doubt {
    Code code{};
    std::uint32_t origin = 0;           ///< In ir::Context::origins; 0 for the kernel as a whole.
    std::optional<std::uint32_t> other; ///< The second access of a race or a hazard.
    std::string reason;                 ///< A clause, such as "the solver ran out of time".
    std::vector<Witness> witnesses;     ///< Smallest first. There may be none.
    std::string cure;        ///< A clause such as "requires(n <= 1000)" that is proved to remove it.
    bool is_derived = false; ///< It only follows from a doubt of another code, which tells the user more.
};

struct Control {
    std::chrono::steady_clock::time_point deadline;
    /// The SMs of the device that will run the witnesses. The claim is for any number.
    int witness_sm_count = 8;
    /// The path of Z3's library. Left empty, it is $DSLC_Z3, or else the system's.
    std::string solver_library{};
    /// Called several times a second with the obligations that are settled and their total. False stops the
    /// proof, as the deadline does.
    std::function<bool(std::size_t, std::size_t)> on_progress{};
    /// Called with each doubt as it arises. True says that it was confirmed, and then no more doubts of its
    /// code are looked for.
    std::function<bool(const Doubt&)> on_doubt{};
};

/// A fault is proved absent if no doubt has its code. That means that it is never a launch's first fault.
struct Attempt {
    std::vector<Doubt> doubts;
    std::vector<std::string> assumptions; ///< What the claim rests on, each a clause for the user.
    /// Each `assume` that may be a mistake: its origin, and a message.
    std::vector<std::pair<std::uint32_t, std::string>> suspect_assumptions;
    bool has_no_launch = false; ///< Nothing satisfies the contract and the claim.
    std::string solver;         ///< Such as "Z3 4.8.12". Empty if none could be loaded,
    std::string solver_problem; ///< and then this says why.
};

/// The axes of the block and the grid that a kernel reads. With no clause, the claim is for any size in
/// those.
struct FreeAxes {
    std::array<bool, 3> block{};
    std::array<bool, 3> grid{};
};

FreeAxes axes_read(const opt::Subject& code, const contract::Contract& contract);

/// `code` was lowered with Settings::for_proof, and has its arrays. `contract` has its shared layout.
Attempt attempt_proof(const opt::Subject& code, const contract::Contract& contract, const Claim& claim,
                      const Control& control);

} // namespace dslc::prover
