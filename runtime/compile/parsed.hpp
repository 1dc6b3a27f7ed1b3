// A program's files, read and parsed.
#pragma once

#include "dsl/source/diagnostics.hpp"
#include "dsl/syntax/tree.hpp"

#include <dslc/program.hpp>

#include <map>
#include <set>

namespace dslc::pipeline {

/// Throws CompileError if the file can't be read.
std::string read_source(const std::filesystem::path& path);

class Parsed {
public:
    /// Parses the source, what it imports and the options' defines. Throws CompileError.
    Parsed(std::string_view source, const Options& options);
    Parsed(const Parsed&) = delete;
    Parsed& operator=(const Parsed&) = delete;

    const syntax::Unit& unit() const { return unit_; }
    const Sources& sources() const { return sources_; }
    const std::vector<std::string>& imports() const { return imports_; }
    Diagnostics& diagnostics() { return diagnostics_; }

    /// A kernel's name with its generic arguments, as the host gives it. Throws CompileError.
    syntax::Node kernel_name(std::string_view text);

private:
    void add_file(const std::string& name, std::string_view text, int depth);
    std::optional<syntax::Node> library_file(const std::string& path);
    void import_file(syntax::Node import, int depth);

    Sources sources_;

    Diagnostics diagnostics_{sources_};
    syntax::Tree tree_;
    syntax::Unit unit_;
    std::set<std::filesystem::path> imported_;
    std::vector<std::string> imports_; ///< The same, as they were reached, and without the source itself.
    std::map<std::string, syntax::Node> library_;
    std::map<std::string, syntax::Node, std::less<>> kernel_names_;
};

} // namespace dslc::pipeline
