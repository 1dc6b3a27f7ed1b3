// The standard library: the .dsl files in this folder, built into the compiler.
#pragma once

#include <span>
#include <string_view>

namespace dslc {

struct LibraryFile {
    std::string_view path; ///< As an import names it: "std/math/exp.dsl".
    std::string_view text;
};

std::span<const LibraryFile> library_files();

} // namespace dslc
