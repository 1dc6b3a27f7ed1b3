// dslc prove
#include "dsl/support/format.hpp"
#include "dsl/support/printable.hpp"
#include "runtime/tune/embedding.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/commands/launch_arguments.hpp"
#include "tools/cli/commands/source.hpp"
#include "tools/cli/data/npy.hpp"
#include "tools/cli/data/scalars.hpp"
#include "tools/cli/errors.hpp"
#include "tools/cli/system/bundled_solver.hpp"
#include "tools/cli/system/interrupt.hpp"
#include "tools/cli/system/progress_bar.hpp"

#include <dslc/prove.hpp>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace dslc::cli {
namespace {

/// Values that are not for this kernel are passed over.
std::map<std::string, Scalar> narrowing_values(const Request& request, const KernelImage& kernel) {
    std::map<std::string, Scalar> values;
    for (const auto& [name, text] : request.values) {
        const std::size_t at = parameter_index(kernel, name);
        if (at == kernel.parameters().size()) continue;
        const Parameter& parameter = kernel.parameters()[at];
        Scalar& value = values[name]; // For what is no scalar, `prove` has the error.
        if (parameter.kind != Parameter::Kind::value || parameter.type.kind != ValueType::Kind::scalar)
            continue;
        std::array<std::byte, sizeof(std::uint64_t)> bytes{};
        try {
            parse_scalar(parameter.type.scalar, text, bytes.data());
        } catch (const DataError& error) {
            throw DataError(formatted("in the value of '{}': {}", name, error.message()));
        }
        value = load_scalar(parameter.type.scalar, bytes.data());
    }
    return values;
}

/// It is new, so nothing in it can be anyone's.
std::filesystem::path make_data_folder() {
    const char* const parent = std::getenv("TMPDIR");
    const std::string place = parent != nullptr && *parent != '\0' ? parent : "/tmp";
    std::string path = place + "/dslc-prove-XXXXXX";
    if (mkdtemp(path.data()) != nullptr) return path;
    const char* const reason = std::strerror(errno);
    throw FileError(formatted("can't make a folder in '{}' for the launch's data: {}", place, reason));
}

/// Saves the data that is too long for a line, and makes its paths the text. Says where, or else nothing.
std::filesystem::path save_long_data(Counterexample& launch, const KernelImage& kernel) {
    std::filesystem::path folder;
    for (auto& [name, data] : launch.data) {
        if (!data.text.empty()) continue;
        HostArray array(kernel.parameters()[parameter_index(kernel, name)].type, data.shape.extents());
        const std::span<std::byte> bytes = array.bytes();
        for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = data.bytes[at % data.bytes.size()];

        if (folder.empty()) folder = make_data_folder();
        const std::filesystem::path path = folder / (name + ".npy");
        OutputFile file(path);
        write_npy(file, array);
        file.commit();
        data.text = path.string();
    }
    return folder;
}

void report_proof(Proof proof, const Program& program, const KernelImage& kernel, Reporter& reporter) {
    std::vector<Diagnostic> failures;
    for (std::size_t at = 0; at < proof.counterexamples.size(); ++at) {
        Counterexample& launch = proof.counterexamples[at];
        Diagnostic& error = proof.diagnostics[at];
        try {
            const std::filesystem::path folder = save_long_data(launch, kernel);
            if (folder.empty()) continue;
            error.notes.back().message =
                formatted("this launch repeats it, with data that was saved in '{}':", folder.string());
            error.detail = formatted("{}    {}\n", launch.fault.detail,
                                     dslc::run_command(program, kernel.name(), launch));
        } catch (const FileError& failure) { // The fault itself is still worth telling.
            failures.push_back(failure.diagnostics().front());
        }
    }
    reporter.report(std::exchange(proof.diagnostics, {}));
    reporter.report(failures);
    write_standard_output(to_string(proof));
}

Proof prove_with_progress(const Request& request, const Program& program, const KernelImage& kernel,
                          ProgressBar& bar) {
    ProveOptions options{.values = narrowing_values(request, kernel),
                         .block = request.block,
                         .grid = request.grid,
                         .skip = request.skipped_faults,
                         .solver_library = bundled_solver(),
                         .shared = request.shared};
    if (request.timeout_seconds) options.timeout = std::chrono::duration<double>(*request.timeout_seconds);
    options.on_progress = [&](const ProveProgress& progress) {
        bar.show(kernel.name(), progress);
        return !was_interrupted();
    };
    const InterruptGuard guard;
    try {
        Proof proof = prove(program, kernel.name(), options);
        throw_if_interrupted();
        return proof;
    } catch (const Cancelled&) {
        throw Interrupted();
    }
}

bool prove_and_report(const Request& request, const Program& program, const KernelImage& kernel,
                      Reporter& reporter) {
    ProgressBar bar(!reporter.writes_json());
    try {
        Proof proof = prove_with_progress(request, program, kernel, bar);
        bar.erase();
        const bool is_proved = proof.proved();
        report_proof(std::move(proof), program, kernel, reporter);
        return is_proved;
    } catch (const LaunchError& error) {
        bar.erase();
        reporter.report(error.diagnostics());
        return false;
    }
}

/// The variants that a generated header would hold beside the default, each as a program whose defines fix
/// it.
bool prove_winners(const Request& request, const SourceFile& source, const Program& program,
                   const std::string& name, const KernelImage& fallback, Reporter& reporter) {
    const tuning::Embedded tuned = tuning::embed_variants(program, name, fallback, false);
    reporter.report(tuned.warnings);
    bool are_all_proved = true;
    for (std::size_t index = 1; index < tuned.variants.size(); ++index) {
        const auto& [variant, image] = tuned.variants[index];
        Options options = request.options;
        options.defines.insert(variant.begin(), variant.end());
        write_standard_output(
            formatted("with {}, which tuning has chosen:\n", printable(to_string(variant))));
        are_all_proved =
            prove_and_report(request, source.load(options, reporter), image, reporter) && are_all_proved;
    }
    return are_all_proved;
}

} // namespace

bool prove_command(const Request& given, Reporter& reporter) {
    const SourceFile source(given.files.front());
    const Program program = source.load(given.options, reporter);
    const Request request = with_enumerators(given, program);
    std::vector<std::string> names;
    std::vector<KernelImage> kernels;
    for (const std::string& name : chosen_kernels(request, program)) {
        for (KernelImage& image : build_each(program, {&name, 1}, reporter))
            kernels.push_back(std::move(image));
        names.resize(kernels.size(), name);
    }
    if (kernels.empty()) return false;
    for (const Assignment& value : request.values) require_parameter(kernels, value.name);

    bool are_all_proved = true;
    for (std::size_t index = 0; index < kernels.size(); ++index) {
        are_all_proved = prove_and_report(request, program, kernels[index], reporter) && are_all_proved;
        are_all_proved =
            prove_winners(request, source, program, names[index], kernels[index], reporter) && are_all_proved;
    }
    return are_all_proved;
}

} // namespace dslc::cli
