// Compares a test's output with the file beside its source, or rewrites that file if DSLC_UPDATE is set.
#pragma once

#include "common/files.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

namespace dslc::test {

inline void expect_file(const std::string& source, const char* extension, const std::string& actual) {
    const std::filesystem::path path = std::filesystem::path(source).replace_extension(extension);
    if (std::getenv("DSLC_UPDATE") != nullptr) std::ofstream(path, std::ios::binary) << actual;
    EXPECT_EQ(read_file(path), actual) << "DSLC_UPDATE=1 rewrites " << path;
}

} // namespace dslc::test
