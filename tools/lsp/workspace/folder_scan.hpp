// The sources in some folders and what each imports. They are read again only when they have changed.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace dslc::lsp {

struct ScannedFile {
    std::string identity;
    std::string text;
    std::vector<std::string> imports; ///< Their paths, but for those of the standard library.
};

ScannedFile scan_text(const std::string& path, std::string text);

class FolderScan {
public:
    /// The paths of the .dsl files at any depth. It leaves out hidden folders, links to folders, and those
    /// that CMake, Python or npm have made.
    std::vector<std::string> sources_in(const std::vector<std::string>& folders);
    /// Null if it can't be read. It stays valid until that path is asked for again.
    const ScannedFile* file(const std::string& path);

private:
    using Time = std::filesystem::file_time_type;

    struct Listing {
        Time changed = Time::min();
        std::vector<std::string> folders;
        std::vector<std::string> sources;
    };

    const Listing& listing(const std::string& folder, bool is_named);

    std::map<std::string, Listing> listings_;
    std::map<std::string, std::pair<Time, ScannedFile>> files_;
};

} // namespace dslc::lsp
