// Runs a sample through dslc, by its public interface alone, and compares results.
#pragma once

#include "sample.hpp"

namespace dslc::differential {

enum class Build : std::uint8_t { optimised, unoptimised, checked };

std::string_view to_string(Build build);

/// A simulator that gives up on a launch which runs for far longer than any sample should.
Device impatient_simulator();

Program compiled(const Sample& sample, Build build);

/// Starts the kernel on a copy of the sample's memory that lies on its device.
void launch(const Kernel& kernel, const Sample& sample, std::byte* memory);

/// The sample's memory after its launch. Throws what dslc throws.
Bytes result_of(const Sample& sample, const Program& program, const Device& device);

/// The first result in which two copies of the sample's memory differ, in words. All NaNs count as one.
std::optional<std::string> difference(const Sample& sample, const Bytes& got, const Bytes& expected);

} // namespace dslc::differential
