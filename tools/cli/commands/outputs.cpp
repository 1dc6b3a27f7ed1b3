#include "tools/cli/commands/outputs.hpp"

#include "dsl/support/format.hpp"
#include "tools/cli/data/values.hpp"
#include "tools/cli/errors.hpp"
#include "tools/cli/system/output_file.hpp"
#include "tools/cli/system/paths.hpp"

#include <filesystem>
#include <string>
#include <vector>

namespace dslc::cli {
namespace {

/// A file that the command reads or writes.
struct UsedFile {
    std::string path;
    std::string role;        ///< For messages: "the source", "--depfile".
    std::string parameter{}; ///< Whose values it holds, if any.
};

std::vector<UsedFile> files_read(const Request& request, const Program& program) {
    const std::string& source = request.files.front();
    std::vector<UsedFile> files{{source == "-" ? "/dev/stdin" : source, "the source"}};
    for (const std::string& imported : program.imports())
        files.push_back({imported, formatted("the source '{}', which is imported", imported)});
    std::error_code ignored;
    if (const std::string results = program.options().tuning_file.value_or("");
        std::filesystem::exists(results, ignored))
        files.push_back({results, "the tuning file"});
    for (const auto& [name, value] : request.values)
        if (names_npy_file(value)) files.push_back({value, formatted("the input of '{}'", name), name});
    return files;
}

std::vector<UsedFile> files_named_as_outputs(const Request& request) {
    std::vector<UsedFile> files;
    if (request.output != "-") files.push_back({request.output, "-o"});
    if (!request.depfile.empty()) files.push_back({request.depfile, "--depfile"});
    if (request.html) files.push_back({*request.html, "--html"});
    for (const auto& [name, path] : request.outputs) files.push_back({path, "--out " + name, name});
    return files;
}

void refuse_overwriting(const UsedFile& output, const std::string& name,
                        const std::vector<UsedFile>& inputs) {
    for (const UsedFile& input : inputs)
        if ((input.parameter.empty() || input.parameter != output.parameter) &&
            is_same_regular_file(input.path, output.path))
            throw UsageError(formatted("{} would overwrite {}", name, input.role));
}

/// Through one descriptor, the second follows the first.
void refuse_sharing(const UsedFile& first, const UsedFile& second) {
    const std::optional<int> descriptor = own_descriptor(first.path);
    if (descriptor && descriptor == own_descriptor(second.path)) return;
    if (is_same_regular_file(first.path, second.path))
        throw UsageError(formatted("{} and {} both name '{}'", first.role, second.role, second.path));
}

} // namespace

void check_standard_output(const Request& request, const Program& program) {
    const UsedFile standard_output{"/dev/stdout", "standard output"};
    refuse_overwriting(standard_output, standard_output.role, files_read(request, program));
    for (const UsedFile& output : files_named_as_outputs(request)) refuse_sharing(standard_output, output);
}

void check_outputs(const Request& request, const Program& program) {
    const std::vector<UsedFile> inputs = files_read(request, program);
    const std::vector<UsedFile> outputs = files_named_as_outputs(request);
    const bool prints = request.command == Request::Command::compile
                            ? request.output == "-"
                            : !request.prints.empty() || request.profiles;

    if (prints) check_standard_output(request, program);
    for (auto output = outputs.begin(); output != outputs.end(); ++output) {
        refuse_overwriting(*output, formatted("the output '{}'", output->path), inputs);
        for (auto earlier = outputs.begin(); earlier != output; ++earlier) refuse_sharing(*earlier, *output);
    }
    for (const UsedFile& output : outputs) OutputFile::check_writable(output.path);
}

} // namespace dslc::cli
