// What the prover and an editor need of a Program beyond its public face.
#pragma once

#include "dsl/opt/subject.hpp"
#include "runtime/compile/parsed.hpp"

#include <dslc/program.hpp>

#include "dsl/contract/image.hpp"

namespace dslc::pipeline {

/// A kernel as a proof takes it. It shares nothing that can change with its program.
struct ProofInput {
    contract::Contract contract;
    std::shared_ptr<const ir::Context> context;
    opt::Subject code;
    Sources sources;
};

class TunedSource;

/// Each call may throw CompileError.
struct ProgramInternals {
    static Program compile(std::string_view source, const Options& options, const ImportReader& read_import);
    static std::vector<Diagnostic> diagnose(std::string_view source, const Options& options,
                                            const ImportReader& read_import);
    static contract::Contract contract_of(const Program& program, std::string_view kernel, int arch);
    /// Null if the program has no `tune(...)` that its defines leave open.
    static std::shared_ptr<const TunedSource> tuned_source(const Program& program, std::string_view kernel);
    static ProofInput input_for_proof(const Program& program, std::string_view kernel, int arch);
};

} // namespace dslc::pipeline
