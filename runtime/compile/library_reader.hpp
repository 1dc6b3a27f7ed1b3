// Parses the declarations of the standard library that a program needs, as a linker picks from an archive.
#pragma once

#include "dsl/std/library.hpp"
#include "dsl/syntax/unit.hpp"

#include <string_view>
#include <vector>

namespace dslc::pipeline {

class LibraryReader {
public:
    /// The files that it opens are added to `sources`, and the declarations that it parses to `into`.
    LibraryReader(Sources& sources, std::vector<syntax::LibraryDeclaration>& into)
        : sources_(sources), declarations_(into) {}

    /// Lets the program see the public names of a file, and of the files that it imports. False if a program
    /// can import no such file. All imports come before anything is read.
    bool import_file(std::string_view path);
    /// Reads the imported declarations that a text of the program names.
    void read_named_in(const syntax::Tree& tree);
    /// Reads a declaration, imported or not, if there is one of this name.
    void read(std::string_view name);

private:
    bool is_imported(const LibraryEntry& entry) const;
    const SourceFile& open(std::size_t file);
    /// Also reads the declarations that this one names.
    void read(const LibraryEntry& entry);

    Sources& sources_;
    std::vector<syntax::LibraryDeclaration>& declarations_;
    std::vector<std::size_t> imported_files_;
    std::vector<const SourceFile*> opened_; ///< By the library's numbers.
    std::vector<const LibraryEntry*> entries_read_;
    std::vector<syntax::Tree> trees_;
};

} // namespace dslc::pipeline
