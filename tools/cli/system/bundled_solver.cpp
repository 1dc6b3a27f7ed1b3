#include "tools/cli/system/bundled_solver.hpp"

#include <cstdlib>
#include <filesystem>

namespace dslc::cli {

std::string bundled_solver() {
    namespace fs = std::filesystem;
    if (const char* chosen = std::getenv("DSLC_Z3"); chosen != nullptr && *chosen != '\0') return {};
    std::error_code error;
    const fs::path program = fs::read_symlink("/proc/self/exe", error);
    if (error) return {};
    // The command is PREFIX/bin/dslc, and its own package is in PREFIX/lib/python3.N/site-packages.
    for (fs::directory_iterator entry(program.parent_path().parent_path() / "lib", error), end; entry != end;
         entry.increment(error)) {
        if (!entry->path().filename().string().starts_with("python3")) continue;
        for (const char* folder : {"site-packages", "dist-packages"}) {
            const fs::path packages = entry->path() / folder;
            const fs::path library = packages / "z3/lib/libz3.so";
            if (fs::exists(packages / "dslc", error) && fs::exists(library, error)) return library;
        }
    }
    return {};
}

} // namespace dslc::cli
