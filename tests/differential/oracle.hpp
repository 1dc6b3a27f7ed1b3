// Runs the samples' CUDA C++ with a compiler that is not ours.
#pragma once

#include "sample.hpp"

#include <filesystem>
#include <span>

namespace dslc::differential {

struct Oracle {
    std::string name;
    /// A shell command that compiles and links, once it is given a source and `-o`.
    std::string compiler;
    /// Where results are kept, so that a later run of the same batch need not compile it. Empty for nowhere.
    std::filesystem::path cache;

    /// Each sample's memory after its launch. They are compiled together, since most of the time of a small
    /// compilation goes on its headers. A result is empty if that sample can't be built or run.
    std::vector<Bytes> results(std::span<const Sample> samples) const;

private:
    /// Finds the samples that spoil a batch.
    std::vector<Bytes> results_by_halves(std::span<const Sample> samples) const;
};

Oracle host_oracle(const std::string& compiler);
Oracle gpu_oracle(const std::string& nvcc, const Device& gpu);

/// One program that runs the samples in turn.
std::string oracle_source(std::span<const Sample> samples);

} // namespace dslc::differential
