// Holds the prover to a verdict, in ways that do not depend on the machine's speed.
#pragma once

#include "runtime/prove/engines.hpp"

#include <gtest/gtest.h>

#include <filesystem>

namespace dslc::test {

inline void expect_verdict(const Program& program, const std::string& kernel, ProveOptions options,
                           Verdict verdict) {
    options.timeout = std::chrono::minutes(10);
    const Proof proof = prove(program, kernel, options);
    EXPECT_EQ(to_string(proof.verdict), to_string(verdict)) << to_string(proof);
}

/// For a kernel that is not decided. It gets a short try, which must not end in the wrong verdict.
inline void expect_no_verdict(const Program& program, const std::string& kernel, ProveOptions options,
                              Verdict wrong) {
    options.timeout = std::chrono::seconds(1);
    const Proof proof = prover::prove_with(program, kernel, options, {.long_search = 0});
    EXPECT_NE(to_string(proof.verdict), to_string(wrong)) << to_string(proof);
}

inline std::string name_of_file(const testing::TestParamInfo<std::string>& test) {
    return std::filesystem::path(test.param).stem().string();
}

} // namespace dslc::test
