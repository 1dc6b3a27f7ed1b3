#include "dsl/std/library.hpp"

namespace dslc {

std::span<const LibraryFile> library_files() {
    static constexpr LibraryFile files[] = {
#include "library_files.inc"
    };
    return files;
}

} // namespace dslc
