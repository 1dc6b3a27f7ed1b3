// An owned C stream.
#pragma once

#include <cstdio>
#include <memory>

namespace dslc::cli {

struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
};

using FileHandle = std::unique_ptr<std::FILE, CloseFile>;

} // namespace dslc::cli
