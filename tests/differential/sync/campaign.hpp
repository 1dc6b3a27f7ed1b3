// Holds the simulator's verdicts on synchronising programs against themselves, and against a GPU.
#pragma once

#include "../workers.hpp"
#include "writer.hpp"

namespace dslc::differential::sync {

/// A launch's memory, or its fault.
struct Outcome {
    Bytes memory;
    std::string code, report;
};

struct Campaign {
    int schedules = 3; ///< On how many the simulator judges each program.
    int launches = 24; ///< Of each build of each clean program, on the GPU.
    bool uses_gpu = false;
    bool prints = false;
    bool reduces = false;

    /// Checks a seed's program, and weakens it step by step. A step that the simulator calls clean is kept,
    /// so the program drifts to the edge of what it accepts. Only clean programs reach the GPU.
    void run(std::uint64_t seed, Journal& journal);

private:
    /// Fails, and gives nothing, if the schedules disagree.
    std::optional<Outcome> agreed_outcome(const Draft& draft, Journal& journal) const;
    /// A program that is clean when checked must be so unchecked too, and give the same memory everywhere.
    void confirm(const Draft& draft, const Outcome& outcome, Journal& journal);
    std::string complaints_of_gpu(const Draft& draft, const Bytes& expected, Journal& journal);

    std::optional<Device> gpu_; ///< Opened by each worker for itself.
};

} // namespace dslc::differential::sync
