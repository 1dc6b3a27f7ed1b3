// A program's files, read and parsed.
#pragma once

#include "dsl/source/diagnostics.hpp"
#include "dsl/syntax/unit.hpp"
#include "dsl/syntax/views.hpp"
#include "runtime/compile/library_reader.hpp"

#include <dslc/program.hpp>

#include <filesystem>
#include <functional>
#include <map>
#include <set>

namespace dslc::pipeline {

/// One name for a file, however the imports reach it.
std::filesystem::path identity_of(const std::filesystem::path& path);

/// Throws CompileError if the file can't be read.
std::string read_source(const std::filesystem::path& path);

struct ParsedFile : syntax::ParseResult {
    const SourceFile* source = nullptr;
};

/// Stands in for the file system: fills in the text of an import, or says why it can't.
using ImportReader = std::function<std::error_code(const std::filesystem::path&, std::string& text)>;

class Parsed {
public:
    /// Parses the source, what it imports and the options' defines. Their errors wait for report_errors(),
    /// and only a text that is too large throws CompileError.
    /// Imports come from `read_import` if it is given, else from the options if they have any, else from
    /// files.
    Parsed(std::string_view source, const Options& options, ImportReader read_import = {});
    Parsed(const Parsed&) = delete;
    Parsed& operator=(const Parsed&) = delete;

    /// The source itself comes first, then the files that it imports, but none of the standard library.
    const std::vector<ParsedFile>& files() const { return files_; }
    const syntax::Unit& unit() const { return unit_; }
    const Sources& sources() const { return sources_; }
    const std::vector<std::string>& imports() const { return imports_; }
    Diagnostics& diagnostics() { return diagnostics_; }
    LibraryReader& library() { return library_; }

    /// Hands the errors of parsing to diagnostics(), ahead of a check, and has it ignore their consequences.
    /// Throws CompileError if they leave nothing that could be checked.
    void report_errors();

    /// A kernel's name or a generic argument, as the host has written it. Throws CompileError.
    syntax::Node host_text(std::string_view text);

private:
    void add_file(const std::string& name, std::string_view text, int depth);
    void correct_guesses();
    void add_damage(const syntax::Damage& damage);
    void import_file(syntax::Import import, int depth);
    void refuse_import(Code code, Span span, std::string message);
    void add_define(const std::string& name, std::string_view text);
    syntax::Node keep_value(syntax::Tree tree);

    ImportReader read_import_;
    Sources sources_;
    Diagnostics diagnostics_{sources_};
    std::vector<ParsedFile> files_;
    std::vector<std::size_t> file_order_; ///< Each file comes after those that it imports.
    std::vector<syntax::Tree> values_;
    syntax::Unit unit_;
    LibraryReader library_{sources_, unit_.library};
    std::vector<Diagnostic> errors_;
    bool can_be_checked_ = true;
    std::set<std::filesystem::path> imported_;
    std::vector<std::string> imports_; ///< The same, as they were reached, and without the source itself.
    std::map<std::string, syntax::Node, std::less<>> host_texts_;
};

} // namespace dslc::pipeline
