// What the generator makes of a seed: one program in two languages, and all that a launch of it needs.
#pragma once

#include <dslc/dslc.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dslc::differential {

using Bytes = std::vector<std::byte>;

/// A scalar in memory.
struct Cell {
    std::size_t offset = 0;
    ScalarType type = ScalarType::u8;
};

/// A kernel's argument. All but scalars lie in the sample's memory.
struct Input {
    std::string name;
    std::optional<Scalar> scalar;
    std::size_t offset = 0;
    ElementType element;
    std::vector<std::int64_t> shape; ///< Empty for a struct or a vector that is passed by value.
};

struct Sample {
    std::uint64_t seed = 0;
    /// Each holds the kernel `k`. They have the same number of lines, and each line does the same in both.
    std::string dsl, cuda;
    std::string arch;
    bool fma = true;

    Dim3 grid, block;
    std::size_t dynamic_bytes = 0;            ///< All the dynamic shared memory, as CUDA counts it.
    std::optional<std::size_t> unsized_bytes; ///< That of the unsized array alone.

    std::vector<Input> inputs;
    Bytes memory;
    std::vector<Cell> results; ///< All that the kernel may write, but for the padding in structs.
};

/// The same seed gives the same sample everywhere. Its program ends, has no fault, and has one right result.
Sample generate(std::uint64_t seed);

} // namespace dslc::differential
