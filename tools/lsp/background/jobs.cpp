#include "tools/lsp/background/jobs.hpp"

#include "dsl/support/format.hpp"
#include "runtime/compile/checked.hpp"
#include "runtime/compile/program_internals.hpp"

#include <dslc/shared_map.hpp>

#include <algorithm>

namespace dslc::lsp {
namespace {

Program compile_program(const Analysis& analysis) {
    return pipeline::ProgramInternals::compile(analysis.root().source.text, analysis.options(),
                                               analysis.replay());
}

/// Those that are not generic, those that are instantiated, and the defaults of the rest.
std::vector<std::string> instances_in(const Analysis& analysis, const Program& program) {
    std::vector<std::string> names = program.kernels();
    for (const std::string& generic : program.generic_kernels()) {
        const auto is_instance = [&](const std::string& name) { return name.starts_with(generic + "<"); };
        if (std::ranges::none_of(names, is_instance)) names.push_back(generic);
    }
    std::erase_if(names, [&](const std::string& name) { return anchor_of(analysis, name) == nullptr; });
    return names;
}

std::string shared_summary(const SharedMap& map) {
    const std::string bytes = counted(map.total_bytes(), "shared byte");
    return map.missing.empty() ? bytes
                               : formatted("at least {}, depending on {}", bytes, joined(map.missing, ", "));
}

/// The first line of the text, so that an editor claims no more than the command does.
std::string headline_of(const Proof& proof, const std::string& text) {
    if (proof.verdict == Verdict::refuted)
        return "refuted: " +
               joined(proof.counterexamples, ", ", [](const Counterexample& one) { return one.fault.code; });
    std::string line = text.substr(0, text.find('\n')).substr(proof.kernel.size() + 2);
    constexpr std::string_view pointer = "the assumptions below";
    if (const std::size_t at = line.find(pointer); at != std::string::npos)
        line.replace(at, pointer.size(), "assumptions");
    return line;
}

} // namespace

const Use* anchor_of(const Analysis& analysis, std::string_view instance) {
    const FileIndex& file = analysis.root();
    const std::string_view name = instance.substr(0, instance.find('<'));
    if (const auto named = file.by_name.find(name); named != file.by_name.end())
        for (const Symbol* symbol : named->second)
            if (symbol->is(Symbol::Is::kernel)) return file.use_at(symbol->span.begin);
    for (const Node declaration : file.parsed.tree.root().children())
        for (const Node item : declaration.is(Kind::instantiate) ? declaration.children() : syntax::Nodes())
            if (const Node written = syntax::GenericName{item}.name(); written.text() == name)
                return file.use_of(written);
    return nullptr;
}

void build_kernels(const Analysis& analysis, const Tell& tell) {
    const Options& options = analysis.options();
    tell({.diagnostics =
              pipeline::ProgramInternals::diagnose(analysis.root().source.text, options, analysis.replay())});
    std::optional<Program> program;
    try {
        program = compile_program(analysis);
    } catch (const CompileError&) {
        return; // It has just been told.
    }
    const Target target = pipeline::target_to_check(options);
    for (const std::string& name : instances_in(analysis, *program)) {
        try {
            const KernelImage image = program->build(name, target);
            const SharedMap map = map_shared(image);
            tell({image.name(), shared_summary(map), to_string(map)});
        } catch (
            const CompileError&) { // That has been told too, unless it is a generic that needs arguments.
        } catch (const LaunchError& error) {
            tell({.diagnostics = error.diagnostics()});
        }
    }
}

void prove_kernels(const Analysis& analysis, const std::vector<std::string>& kernels,
                   const ProveOptions& options, const Tell& tell) {
    const Program program = compile_program(analysis);
    for (const std::string& kernel : kernels) {
        try {
            Proof proof = prove(program, kernel, options);
            std::vector<Diagnostic> diagnostics = std::exchange(proof.diagnostics, {});
            const std::string text = to_string(proof);
            tell({kernel, headline_of(proof, text), text, std::move(diagnostics)});
        } catch (const Error& error) {
            tell({kernel, "no verdict", error.what(), error.diagnostics()});
        }
    }
}

} // namespace dslc::lsp
