// All that the front end can tell of a source, however broken it is. An editor's tools start here.
#pragma once

#include "dsl/check/names/references.hpp"
#include "runtime/compile/parsed.hpp"

#include <memory>
#include <span>

namespace dslc::pipeline {

class Document {
public:
    /// Parses and checks. Throws CompileError only for an unknown architecture or a text that is too large.
    Document(std::string_view source, const Options& options);

    /// Each has its tree, its comments and its syntax errors. The source itself comes first.
    const std::vector<ParsedFile>& files() const { return parsed_->files(); }
    const Sources& sources() const { return parsed_->sources(); }
    /// The errors and warnings of the parser and the checker.
    const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

    /// In the order of the source. Of a generic that has no instance, they leave out the fields, and of any
    /// `static if` the branches that are never taken.
    const check::References& references() const { return references_; }
    /// Those of the name that covers an offset. A field in a generic may mean another in each instance.
    std::span<const check::Reference> references_at(std::uint32_t offset) const;

private:
    void analyze(std::string_view source, const Options& options);

    std::unique_ptr<Parsed> parsed_;
    std::vector<Diagnostic> diagnostics_;
    check::References references_;
};

} // namespace dslc::pipeline
