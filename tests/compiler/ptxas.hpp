// Asks NVIDIA's assembler whether it takes some PTX.
#pragma once

#include "common/files.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <unistd.h>

namespace dslc::test {

/// Fails, with what ptxas said, on any error or warning.
inline testing::AssertionResult assembles(const std::string& ptx) {
    const std::string stem = testing::TempDir() + "dslc_ptxas_" + std::to_string(getpid());
    std::ofstream(stem + ".ptx") << ptx;
    const std::size_t target = ptx.find(".target ") + 8;
    const char* program = std::getenv("DSLC_PTXAS");
    const std::string command = "'" + std::string(program != nullptr ? program : "ptxas") +
                                "' -arch=" + ptx.substr(target, ptx.find('\n', target) - target) + " '" +
                                stem + ".ptx' -o '" + stem + ".cubin' > '" + stem + ".log' 2>&1";
    const int status = std::system(command.c_str());
    const std::string log = read_file(stem + ".log");
    for (const char* extension : {".ptx", ".cubin", ".log"}) std::filesystem::remove(stem + extension);
    return status == 0 && log.empty() ? testing::AssertionSuccess()
                                      : testing::AssertionFailure() << "ptxas gave " << status << ":\n"
                                                                    << log;
}

} // namespace dslc::test
