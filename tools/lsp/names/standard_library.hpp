// All of `std`, where a program's own analysis parses only what it names. It is built into the compiler, so
// an editor is shown read-only copies in the user's cache folder.
#pragma once

#include "tools/lsp/names/file_index.hpp"

namespace dslc::lsp {

class StandardLibrary {
public:
    StandardLibrary();

    const std::deque<FileIndex>& files() const { return files_; }
    /// By the name that an import gives it, such as "std/reduce.dsl"; or null.
    const FileIndex* find(std::string_view name) const;
    /// Whether a program may import it.
    static bool is_public(const FileIndex& file) { return !file.source.name.starts_with("std/math/"); }
    /// Adds a file and those that it imports.
    void add_with_imports(std::string_view name, std::set<const FileIndex*>& into) const;

    /// Whether a path or an identity is that of a copy.
    bool has_copy_at(std::string_view path) const { return path.starts_with(folder_); }
    /// Makes the copies that are missing. Throws std::exception.
    void write_copies() const;

private:
    Sources sources_;
    std::deque<pipeline::ParsedFile> parsed_;
    std::deque<FileIndex> files_;
    std::string folder_; ///< It ends with a slash.
};

} // namespace dslc::lsp
