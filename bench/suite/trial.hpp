// One problem in a device's memory, ready for a kernel or for anything else that solves it.
#pragma once

#include "problems.hpp"

#include <dslc/dslc.hpp>

#include <functional>

namespace dslc::bench {

class Trial {
public:
    /// The image gives the parameters and the shapes. The problem must outlive the trial.
    Trial(const Device& device, const KernelImage& image, const Problem& problem);
    Trial(const Trial&) = delete; // The arguments point into it.
    Trial& operator=(const Trial&) = delete;

    const Problem& problem() const { return problem_; }
    const KernelImage& image() const { return image_; }
    const AnyBuffer& buffer(const std::string& name) const { return buffers_.at(name); }

    /// Does not wait, and clears only the arrays that the kernel declares `zeroed`.
    void launch(const Kernel& kernel) const { kernel.launch_with({}, arguments_); }

    /// Resets what a launch writes, calls `solve`, and compares the output with the host's.
    double error_of(const std::function<void()>& solve);

private:
    const Problem& problem_;
    KernelImage image_;
    std::map<std::string, AnyBuffer> buffers_;
    std::vector<Argument> arguments_;
    std::vector<std::byte> result_;
};

} // namespace dslc::bench
