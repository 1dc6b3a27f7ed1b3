// Holds the simulator's verdicts on synchronising programs against themselves, and against a GPU.
#pragma once

#include "../sample.hpp"
#include "../workers.hpp"

namespace dslc::differential::sync {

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
    std::string complaints_of_gpu(Sample sample, const Bytes& expected, const std::string& title,
                                  Journal& journal);
    void confirm(const Sample& sample, const Bytes& expected, const std::string& title, Journal& journal);

    std::optional<Device> gpu_; ///< Opened by each worker for itself.
};

} // namespace dslc::differential::sync
