// All that the front end can tell of a source, however broken it is. An editor's tools start here.
#pragma once

#include "dsl/check/checker.hpp"
#include "runtime/compile/parsed.hpp"

#include <memory>
#include <span>

namespace dslc::pipeline {

class Document {
public:
    /// Parses and checks. Throws CompileError only for an unknown architecture or a text that is too large.
    Document(std::string_view source, const Options& options, const ImportReader& read_import = {});
    Document(const Document&) = delete;
    Document& operator=(const Document&) = delete;

    /// Each has its tree, its comments and its syntax errors. The source itself comes first.
    const std::vector<ParsedFile>& files() const { return parsed_->files(); }
    const Sources& sources() const { return parsed_->sources(); }
    /// The errors and warnings of the parser and the checker.
    const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

    /// The checker's types and values. Null if it gave up, as it does at a limit.
    const check::Context* context() const { return checker_ ? &checker_->context() : nullptr; }

    /// In the order of the source. They leave out the generics that have no instance, and of any `static if`
    /// the branches that are never taken. A kernel's default arguments count as an instance.
    const check::References& references() const { return references_; }
    /// Those of the name that covers an offset. A field in a generic may mean another in each instance.
    std::span<const check::Reference> references_at(std::uint32_t offset) const;

private:
    void check_program(check::Settings settings);
    void check_default_instances();

    std::unique_ptr<Parsed> parsed_;
    std::vector<Diagnostic> diagnostics_;
    check::References references_;
    std::unique_ptr<check::Checker> checker_;
};

} // namespace dslc::pipeline
