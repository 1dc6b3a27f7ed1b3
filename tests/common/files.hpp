// Reads the files that tests keep beside their code. Paths are relative to the repository's root.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace dslc::test {

inline std::string read_file(const std::filesystem::path& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

/// The `.dsl` files in a folder, in order.
inline std::vector<std::string> sources_in(const std::filesystem::path& folder) {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(folder))
        if (entry.path().extension() == ".dsl") paths.push_back(entry.path().string());
    std::ranges::sort(paths);
    return paths;
}

} // namespace dslc::test
