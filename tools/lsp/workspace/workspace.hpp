// The editor's buffers, which stand in for their files, and the folders around them.
#pragma once

#include "tools/lsp/names/analysis.hpp"
#include "tools/lsp/workspace/folder_scan.hpp"

namespace dslc::lsp {

struct Settings {
    std::string arch;
    std::map<std::string, std::string> defines;
    std::vector<std::string> folders; ///< Beyond the workspace's own. A relative one starts from the first.
    bool proves_on_save = true;
    double prover_seconds = 20;

    bool operator==(const Settings&) const = default;
};

using SharedAnalysis = std::shared_ptr<const Analysis>;

struct Buffer {
    std::string uri;
    std::string path;
    std::string identity;
    std::string text; ///< As the editor has it.
    std::int64_t version = 0;
    SharedAnalysis analysis;  ///< The latest, which may be out of date. Null after an edit.
    std::int64_t touched = 0; ///< Counts the workspace's edits and saves, up to the last of this buffer.
};

/// Texts to try in place of files' own, by their identities.
using Drafts = std::map<std::string, std::string>;

class Workspace {
public:
    std::map<std::string, Buffer> buffers; ///< By their URIs.
    std::vector<std::string> folders;

    const Settings& settings() const { return settings_; }
    void configure(Settings settings);
    const StandardLibrary& library() const { return library_; }

    /// It is the same object for as long as nothing that it has read changes, in the editor or on disk.
    const SharedAnalysis& analysis_of(Buffer& buffer) const;
    /// A new one, of a file that need not be open.
    SharedAnalysis analyze(const std::string& path, const Drafts& drafts = {}) const;

    /// The open files that import this one, directly or not.
    std::vector<SharedAnalysis> open_importers(const FileIndex& file);
    /// The programs that any of these files is part of, its own included, whether they are open or not. It
    /// leaves out those with a `known` root, and given a word, those that have it in no other file.
    std::vector<SharedAnalysis> programs_with(const std::vector<const FileIndex*>& files,
                                              std::string_view word, const std::set<std::string>& known = {});

    // Through links, one file may be open in several buffers. Each is checked with its own text, and an
    // import reads the one that was last edited or saved.

    void touch(Buffer& buffer) { buffer.touched = ++touches_; }
    /// The buffer of this very path, else the one that an import reads, else null.
    const Buffer* find_buffer(const std::string& path) const;
    /// A buffer of the same file with another text, or null.
    const Buffer* find_rival(const Buffer& buffer) const;
    /// As the editor spells it, if the file is open.
    std::string uri_of(const std::string& path) const;

private:
    const Buffer* last_touched(const std::string& path) const;
    /// From the drafts, else from the buffer if there is one, else from the disk.
    static std::error_code read(const std::string& path, const Buffer* buffer, std::string& text,
                                const Drafts& drafts = {});
    bool is_current(const Analysis& analysis) const;
    std::vector<std::string> all_folders() const;

    StandardLibrary library_;
    Settings settings_;
    FolderScan scan_;
    std::int64_t touches_ = 0;
};

} // namespace dslc::lsp
