// One file, checked as a program of its own, with all that it imports. It never changes: an edit makes a new
// one.
#pragma once

#include "dsl/check/context.hpp"
#include "runtime/compile/document.hpp"
#include "tools/lsp/names/standard_library.hpp"

namespace dslc::lsp {

class Analysis {
public:
    /// An import as it was read.
    struct Input {
        std::string path;
        std::error_code error;
        std::string text; ///< Decoded.
    };

    /// Of the options' defines it takes those that name a constant or an alias of this program. The library
    /// must outlive it.
    Analysis(std::string_view text, Options options, const pipeline::ImportReader& read_import,
             const StandardLibrary& library);

    const FileIndex& root() const { return files_.front(); }
    /// The root comes first. The standard library is not among them.
    const std::deque<FileIndex>& files() const { return files_; }
    const StandardLibrary& library() const { return library_; }
    const Options& options() const { return options_; }
    const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }
    std::size_t error_count() const;
    /// Whether the root is one of the standard library's copies, which makes no program by itself.
    bool is_of_library() const { return library_.has_copy_at(root().identity); }

    const std::vector<Input>& inputs() const { return inputs_; }
    /// Gives the imports as they were.
    pipeline::ImportReader replay() const;

    /// By the name that diagnostics give it, or null.
    const FileIndex* find_file(std::string_view name) const;
    const FileIndex* find_by_identity(std::string_view identity) const;
    /// The file that an import leads to, or null.
    const FileIndex* imported_by(const FileIndex& file, syntax::Import import) const;
    bool imports(const FileIndex& library_file) const { return imported_.contains(&library_file); }

    /// The top-level declarations of a name, as a file sees them.
    std::vector<const Symbol*> globals(const FileIndex& from, std::string_view name) const;

    // What the checker has found. A generic has an answer for each of its instances, and none if it has none.

    /// The declarations that a name means. Null stands for a built-in.
    std::vector<const Symbol*> checked_meanings(const FileIndex& file, const Use& use) const;
    /// What a symbol stands for. A field's entity has its type, and a function's that of its result.
    std::vector<check::Entity> entities_of(const Symbol& symbol) const;
    /// The struct or the enum that declares a type, or null.
    const Symbol* declaration_of(const check::Type* type) const;
    /// Null for a type that has no members or enumerators.
    const check::Enclosure* enclosure_of(const check::Type* type) const;

private:
    void check(std::string_view text, const pipeline::ImportReader& read_import);
    void index_files();
    void collect_entities() const;
    const Symbol* symbol_at(Span in_program) const;

    const StandardLibrary& library_;
    Options options_;
    std::vector<Input> inputs_;
    std::unique_ptr<pipeline::Document> document_;
    std::vector<Diagnostic> diagnostics_;
    std::deque<FileIndex> files_;
    std::set<const FileIndex*> imported_; ///< Of the library.
    /// Where the checker's offsets for each file start, and the reverse.
    std::map<const FileIndex*, std::uint32_t> bases_;
    std::map<std::uint32_t, const FileIndex*> files_by_base_;
    /// By the checker's offset of the declared name. It is filled when it is first needed.
    mutable std::vector<std::pair<std::uint32_t, check::Entity>> entities_;
};

} // namespace dslc::lsp
