#include "tools/lsp/workspace/folder_scan.hpp"

#include "dsl/syntax/tree.hpp"
#include "tools/lsp/text/paths.hpp"
#include "tools/lsp/text/tokens.hpp"

#include <deque>

namespace dslc::lsp {
namespace {

namespace fs = std::filesystem;

/// Whether `known` is still the time of the last change; if not, it becomes that. A file system's clock is
/// coarse, so a change that was recent may be followed by another at the same time, and is not remembered.
bool is_unchanged(const std::string& path, fs::file_time_type& known) {
    std::error_code error;
    const fs::file_time_type changed = fs::last_write_time(path, error);
    if (!error && changed == known) return true;
    const bool is_settled = !error && changed < fs::file_time_type::clock::now() - std::chrono::seconds(2);
    known = is_settled ? changed : fs::file_time_type::min();
    return false;
}

} // namespace

ScannedFile scan_text(const std::string& path, std::string text) {
    ScannedFile file{identity_of(path), std::move(text)};
    const Tokens tokens(file.text);
    const std::vector<parser::Token>& all = tokens.all();
    for (std::size_t at = 0; at < all.size(); ++at) {
        if (!all[at].is("import")) continue;
        std::string name;
        while (at + 1 < all.size() && all[at + 1].kind == parser::TokenKind::string)
            name += syntax::unescaped(all[++at].text).value_or("");
        if (!name.empty() && !name.starts_with("std/"))
            file.imports.push_back(fs::path(path).parent_path() / name);
    }
    return file;
}

const FolderScan::Listing& FolderScan::listing(const std::string& folder, bool is_named) {
    Listing& known = listings_[folder];
    if (is_unchanged(folder, known.changed)) return known;
    known = {known.changed};
    std::error_code error;
    std::error_code ignored;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
        const std::string name = entry->path().filename();
        if (!is_named && (name == "CMakeCache.txt" || name == "pyvenv.cfg")) return known = {known.changed};
        if (name.starts_with('.') || name == "node_modules") continue;
        if (!entry->is_symlink(ignored) && entry->is_directory(ignored))
            known.folders.push_back(entry->path());
        else if (name.ends_with(".dsl"))
            known.sources.push_back(entry->path());
    }
    return known;
}

std::vector<std::string> FolderScan::sources_in(const std::vector<std::string>& folders) {
    // Someone may open their whole disk. The nearest folders come first.
    constexpr std::size_t most_folders = 20'000;
    std::vector<std::string> sources;
    std::deque<std::string> waiting(folders.begin(), folders.end());
    for (std::size_t seen = 0; seen < most_folders && !waiting.empty(); ++seen, waiting.pop_front()) {
        const Listing& found = listing(waiting.front(), seen < folders.size());
        sources.insert(sources.end(), found.sources.begin(), found.sources.end());
        waiting.insert(waiting.end(), found.folders.begin(), found.folders.end());
    }
    return sources;
}

const ScannedFile* FolderScan::file(const std::string& path) {
    auto& [changed, known] = files_.try_emplace(path, Time::min(), ScannedFile()).first->second;
    if (is_unchanged(path, changed)) return &known;
    std::string text;
    if (read_regular_file(path, text)) {
        files_.erase(path);
        return nullptr;
    }
    known = scan_text(path, std::move(text));
    return &known;
}

} // namespace dslc::lsp
