// The flags and their help. The only file that sees CLI11.
#include "tools/cli/request.hpp"

#include "dsl/support/format.hpp"
#include "tools/cli/errors.hpp"
#include "tools/cli/flag_values.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <filesystem>
#include <functional>

namespace dslc::cli {
namespace {

constexpr const char* values_help = R"(Values:
  n=64  x=1,2,3  x=FILE.npy       a scalar, a list, a NumPy file
  x=zeros  x=iota  x=fill:2.5     patterns, for arrays whose extents are known
  x=random  x=random:SEED         floats from 0 to 1, integers from 0 to 99
  p=iota/64                       a pattern for a plain pointer needs a count
An array that is not const may be left out, and is then zeros. An extent may be
left out if a list or a file gives it.

Example:
  dslc run examples/saxpy.dsl a=2 x=1,2,3 y=10,20,30 --print y)";

constexpr const char* prove_help = R"(Values of scalar parameters, --block and --grid narrow the claim.

Exit status:
  0  proved: no launch faults, under the assumptions that are listed
  1  refuted: the simulator found a fault, and a `dslc run` line repeats it
  4  undecided: there is no proof, and no launch that was tried faulted

Example:
  dslc prove examples/reduce.dsl --skip overflow)";

constexpr const char* bench_help = R"(Values are as for `dslc run`, but an array that is left out is random.
-D NAME=A,B,C times each value, and several such options each combination.

Example:
  dslc bench examples/saxpy.dsl a=2 n=1e8 -D THREADS=128,256,512)";

constexpr const char* tune_help = R"(Values are as for `dslc run`, but an array that is left out is random.
The variants are those of the constants that are declared as `tune(A, B, ...)`.
The results for gemm.dsl go to gemm.tune.json, where launches and headers find them.

Example:
  dslc tune gemm.dsl m=4096 n=4096 k=4096)";

/// Declares the commands to CLI11, with callbacks that fill a request.
class Grammar {
public:
    explicit Grammar(Request& request) : request_(request) {
        app_.set_version_flag("--version", "dslc " DSLC_VERSION);
        app_.require_subcommand(1);
        app_.footer(
            "`dslc FILE` is short for `dslc compile FILE`. `dslc COMMAND --help` lists a command's options.");
        add_compile();
        add_check();
        add_layout();
        add_run();
        add_prove();
        add_bench();
        add_tune();
        add_command("devices", "List the GPUs and the simulator", Request::Command::devices);
        add_command("lsp", "Serve an editor, on standard input and output", Request::Command::lsp)
            .add_flag("--stdio")
            ->description("Changes nothing; some editors pass it");
    }

    void parse(std::vector<std::string> arguments) {
        if (needs_default_command(arguments.front())) arguments.insert(arguments.begin(), "compile");
        std::ranges::reverse(arguments); // CLI11 takes them from the back.
        try {
            app_.parse(arguments);
        } catch (const CLI::CallForVersion& version) {
            request_ = {.text = formatted("{}\n", version.what())};
        } catch (const CLI::CallForHelp&) {
            request_ = {.text = app_.help()};
        } catch (const UsageError&) {
            refuse_unknown_option();
            throw;
        } catch (const CLI::ParseError& error) {
            refuse_unknown_option();
            throw UsageError(formatted("{}; see `dslc {} --help`", error.what(), chosen_command()));
        }
    }

private:
    using Take = std::function<void(const std::string&)>;

    std::vector<std::string> command_names() const {
        std::vector<std::string> names;
        for (const CLI::App* command : app_.get_subcommands({})) names.push_back(command->get_name());
        return names;
    }

    std::string chosen_command() const {
        return app_.get_subcommands().empty() ? "COMMAND" : app_.get_subcommands().front()->get_name();
    }

    /// It comes before any other complaint, since its value has been taken for a file or a NAME=VALUE.
    void refuse_unknown_option() const {
        for (const std::string& word : app_.remaining(true)) {
            if (word == "--") return;
            if (word.size() > 1 && word.starts_with('-'))
                throw UsageError(formatted("unknown option '{0}' for `dslc {1}`; see `dslc {1} --help`",
                                           word.substr(0, word.find('=')), chosen_command()));
        }
    }

    bool needs_default_command(const std::string& first) const {
        const std::vector<std::string> names = command_names();
        if (first == "-h" || first == "--help" || first == "--version" ||
            std::ranges::count(names, first) > 0)
            return false;
        std::error_code ignored;
        if (first.find_first_of("-./") != std::string::npos || std::filesystem::exists(first, ignored))
            return true;
        throw UsageError(formatted("'{}' is neither a file nor a command ({})", first, joined(names, ", ")));
    }

    /// An option with one value. If it is given again, as by a script that adds to a line, the last counts.
    static CLI::Option* once(CLI::App& command, const char* flag, const char* form, const char* help,
                             const Take& take) {
        return command.add_option_function<std::string>(flag, take, help)->type_name(form)->take_last();
    }

    /// An option that takes one value each time it is given, and so never swallows the arguments after it.
    static CLI::Option* repeated(CLI::App& command, const char* flag, const char* form, const char* help,
                                 const Take& take) {
        const auto take_each = [take](const CLI::results_t& values) {
            std::ranges::for_each(values, take);
            return true;
        };
        return command.add_option(flag, take_each, help)->type_name(form)->take_all();
    }

    CLI::App& add_command(const char* name, const char* help, Request::Command which) {
        CLI::App& command = *app_.add_subcommand(name, help);
        command.callback([this, which] { request_.command = which; });
        command.add_option("--diagnostics", "The form of messages on standard error")
            ->type_name("text|json")
            ->take_last()
            ->check(CLI::IsMember({"text", "json"}).description(""));
        return command;
    }

    CLI::Option* add_source_options(CLI::App& command, const char* arch_help) {
        Options& options = request_.options;
        repeated(command, "--kernel", "NAME", "A kernel, such as 'sum<f32, 256>'",
                 [this](const std::string& name) { request_.kernels.push_back(name); });
        repeated(command, "-D", "NAME=VALUE", "Override a top-level constant",
                 [&options](const std::string& text) {
                     const Assignment define = parse_assignment("-D NAME=VALUE", text);
                     options.defines[define.name] = define.value;
                 });
        once(command, "--arch", "sm_NN", arch_help,
             [&options](const std::string& arch) { options.arch = arch; });
        once(command, "-O", "", "-O0 turns the optimiser off", [&options](const std::string& level) {
            options.optimize = level != "0";
        })->check(CLI::IsMember({"0", "1", "2", "3"}).description(""));
        command.add_flag_callback(
            "--no-fma", [&options] { options.fma = false; }, "Never fuse a multiply and an add");
        command.add_flag_callback(
            "--line-info", [&options] { options.line_info = true; },
            "Name source lines in the PTX, for profilers");
        return command.add_flag_callback(
            "--checked", [&options] { options.checked = true; },
            "Check bounds, alignment, overflow and asserts as the kernel runs");
    }

    void add_one_file(CLI::App& command) {
        once(command, "FILE", "", "The source, or - for standard input", [this](const std::string& file) {
            request_.files = {file};
        })->required();
    }

    void add_values(CLI::App& command, const char* help) {
        repeated(command, "VALUES", "NAME=VALUE", help,
                 [this](const std::string& text) {
                     request_.values.push_back(parse_assignment("NAME=VALUE", text));
                 })
            ->expected(0, -1)
            ->allow_extra_args();
    }

    void add_launch_options(CLI::App& command) {
        add_values(command, "The kernel's arguments");
        once(command, "--grid", "X[,Y[,Z]]", "Blocks (default: the grid clause, else 1)",
             [this](const std::string& text) { request_.grid = parse_dim3("--grid", text); });
        once(command, "--block", "X[,Y[,Z]]", "Threads, for a kernel with no block clause",
             [this](const std::string& text) { request_.block = parse_dim3("--block", text); });
        once(command, "--shared", "BYTES", "The size of an unsized extern shared array",
             [this](const std::string& text) { request_.shared = parse_bytes(text); });
    }

    void add_strides(CLI::App& command) {
        repeated(command, "--strides", "NAME=S[,S...]",
                 "Lay a strided array out with these strides, in elements", [this](const std::string& text) {
                     const Assignment given = parse_assignment("--strides NAME=S[,S...]", text);
                     request_.strides[given.name] = parse_strides(given.value);
                 });
    }

    void add_tuning_file(CLI::App& command) {
        once(command, "--tuning-file", "FILE",
             "The results of tuning (default: gemm.tune.json for gemm.dsl; '' for none)",
             [this](const std::string& file) { request_.options.tuning_file = file; });
    }

    void add_compile() {
        CLI::App& command = add_command("compile", "Compile kernels to PTX, a manifest or a C++ header",
                                        Request::Command::compile);
        add_one_file(command);
        add_source_options(command, "The target (default: sm_80)");
        once(command, "-o", "OUT", "Write to a file, not to standard output",
             [this](const std::string& file) { request_.output = file; });
        once(command, "--emit", "ptx|json|header|cubin|ir",
             "PTX (the default), a manifest for another host, a C++ header, machine code from ptxas, or the "
             "compiler's intermediate form",
             [this](const std::string& form) { request_.emit = parse_emit(form); });
        once(command, "--namespace", "NAME", "The header's namespace (default: saxpy_dsl for saxpy.dsl)",
             [this](const std::string& name) { request_.cpp_namespace = name; });
        add_tuning_file(command);
        once(command, "--depfile", "FILE", "Also list the files that were read, as a rule for Make or Ninja",
             [this](const std::string& file) { request_.depfile = file; });
        repeated(command, "--print-after", "PASS|all",
                 "Show the intermediate form after a pass, on standard error",
                 [this](const std::string& pass) { request_.printed_passes.push_back(pass); });
        command.add_flag_callback(
            "--time-passes", [this] { request_.times_passes = true; },
            "Show how long each step of the compiler takes, on standard error");
    }

    void add_check() {
        CLI::App& command =
            add_command("check", "Report every compile-time diagnostic", Request::Command::check);
        repeated(command, "FILE", "", "The sources, or - for standard input",
                 [this](const std::string& file) { request_.files.push_back(file); })
            ->required()
            ->expected(1, -1)
            ->allow_extra_args();
        add_source_options(command, "The target (default: sm_90)");
    }

    void add_layout() {
        CLI::App& command = add_command("layout", "Map each kernel's shared memory, and give its occupancy",
                                        Request::Command::layout);
        add_one_file(command);
        add_source_options(command, "The target (default: sm_90)");
        add_launch_options(command);
    }

    void add_run() {
        CLI::App& command =
            add_command("run", "Run a kernel on a GPU or on the simulator", Request::Command::run);
        command.footer(values_help);
        add_one_file(command);
        CLI::Option* const checked =
            add_source_options(command, "The target (default: the GPU's; sm_90 on the simulator)");
        command
            .add_flag_callback(
                "--unchecked", [this] { request_.options.checked = false; },
                "Leave those checks out on the simulator too")
            ->excludes(checked);
        add_launch_options(command);
        add_strides(command);
        once(command, "--device", "auto|gpu|gpu:N|sim|sim:fast",
             "Where to run (default: a GPU if there is one); sim:fast uses all cores, and looks for no races",
             [this](const std::string& text) { request_.device = parse_device(text); });
        repeated(command, "--print", "NAME", "Print an array after the run",
                 [this](const std::string& name) { request_.prints.push_back(name); });
        repeated(command, "--out", "NAME=FILE.npy", "Save an array after the run",
                 [this](const std::string& text) {
                     request_.outputs.push_back(parse_assignment("--out NAME=FILE.npy", text));
                 });
        add_tuning_file(command);
        add_simulator_options(command);
    }

    void add_simulator_options(CLI::App& command) {
        command.add_flag_callback(
            "--profile", [this] { request_.profiles = true; },
            "Show each line's bank conflicts and coalescing; runs on the simulator");
        once(command, "--html", "FILE", "With --profile: also write it as a page, with pictures of the banks",
             [this](const std::string& file) { request_.html = file; });
        once(command, "--schedule", "SEED", "Interleave the threads in another order; runs on the simulator",
             [this](const std::string& text) {
                 request_.schedule = parse_u64("--schedule", "an integer seed", 0, text);
             });
        once(command, "--max-steps", "N", "Stop after N instructions of warps; runs on the simulator",
             [this](const std::string& text) {
                 request_.max_steps = parse_u64("--max-steps", "a count of instructions", 1, text);
             });
        command.add_flag_callback(
            "--keep-going", [this] { request_.keeps_going = true; },
            "Report each distinct fault, not only the first; runs on the simulator");
        repeated(command, "--only-block", "X[,Y[,Z]]",
                 "Run this block and not the whole grid; runs on the simulator",
                 [this](const std::string& text) {
                     request_.only_blocks.push_back(parse_dim3("--only-block", text, {0, 0, 0}));
                 });
    }

    void add_prove() {
        CLI::App& command = add_command("prove", "Prove that no launch faults, or find one that does",
                                        Request::Command::prove);
        command.footer(prove_help);
        add_one_file(command);
        add_source_options(command, "The target (default: sm_90)");
        add_tuning_file(command);
        add_values(command, "Only launches with these values of scalars");
        once(command, "--grid", "X[,Y[,Z]]", "Only launches with this grid",
             [this](const std::string& text) { request_.grid = parse_dim3("--grid", text); });
        once(command, "--block", "X[,Y[,Z]]", "Only launches with this block",
             [this](const std::string& text) { request_.block = parse_dim3("--block", text); });
        once(command, "--shared", "BYTES", "Only launches that give an unsized extern shared array this size",
             [this](const std::string& text) { request_.shared = parse_bytes(text); });
        repeated(command, "--skip", "CODE", "Assume that no such fault happens, as in --skip overflow",
                 [this](const std::string& text) { request_.skipped_faults.push_back(parse_fault(text)); });
        once(command, "--timeout", "SECONDS", "The most time for each kernel (default: 20)",
             [this](const std::string& text) { request_.timeout_seconds = parse_seconds(text); });
    }

    void add_bench() {
        CLI::App& command =
            add_command("bench", "Time a kernel on a GPU, and rank its variants", Request::Command::bench);
        command.footer(bench_help);
        add_one_file(command);
        add_source_options(command, "The target (default: the GPU's)");
        add_launch_options(command);
        add_strides(command);
        once(command, "--device", "gpu|gpu:N", "Where to run (default: the first GPU)",
             [this](const std::string& text) { request_.device = parse_device(text); });
    }

    void add_tune() {
        CLI::App& command =
            add_command("tune", "Time a kernel's variants, and keep the results", Request::Command::tune);
        command.footer(tune_help);
        add_one_file(command);
        add_source_options(command, "The target (default: the GPU's)");
        add_launch_options(command);
        add_strides(command);
        once(command, "--device", "gpu|gpu:N|sim",
             "Where to run (default: the first GPU); the simulator only checks",
             [this](const std::string& text) { request_.device = parse_device(text); });
        add_tuning_file(command);
        command.add_flag("--warm", request_.keeps_cache_warm, "Time with the arrays in the L2 cache");
        command.add_flag("--again", request_.tunes_again, "Also time the variants that have a result");
        repeated(command, "--tolerance", "[TYPE=]X", "How far a variant's results may be from the default's",
                 [this](const std::string& text) { parse_tolerance(text, request_.tolerances); });
        repeated(command, "--ignore", "NAME", "Don't compare this array, such as a workspace",
                 [this](const std::string& name) { request_.ignored_arrays.push_back(name); });
        repeated(command, "--only", "'NAME=VALUE ...'", "Try just such variants, and the default",
                 [this](const std::string& text) { request_.only_variants.push_back(parse_variant(text)); });
    }

    Request& request_;
    CLI::App app_{"Compiles GPU kernels to PTX, and runs them on a GPU or on a simulator.", "dslc"};
};

void refuse_repeats(const std::vector<Assignment>& assignments, std::string Assignment::*part) {
    for (const Assignment& assignment : assignments)
        if (std::ranges::count(assignments, assignment.*part, part) > 1)
            throw UsageError(formatted("'{}' is given more than once", assignment.*part));
}

void check_simulator_flags(const Request& request) {
    if (request.html && !request.profiles) throw UsageError("--html goes with --profile");
    if (request.html == "") throw UsageError("--html names no file");
    if (request.device.is_fast && (request.profiles || request.schedule))
        throw UsageError(
            formatted("{} needs --device sim, since the fast mode {}", request.simulator_flag(),
                      request.profiles ? "records no accesses" : "leaves the order of blocks to its cores"));
    if (request.device.is_fast && request.command == Request::Command::tune)
        throw UsageError(
            "`dslc tune` checks variants with --device sim, since the fast mode looks for no races");
}

/// What no single flag can tell.
void check_consistency(const Request& request) {
    refuse_repeats(request.values, &Assignment::name);
    refuse_repeats(request.outputs, &Assignment::value);
    for (const Assignment& output : request.outputs)
        if (output.value.empty()) throw UsageError(formatted("--out {}= names no file", output.name));
    if (!request.cpp_namespace.empty() && request.emit != Request::Emit::header)
        throw UsageError("--namespace goes with --emit header");
    if (!request.depfile.empty() && request.output == "-")
        throw UsageError("--depfile needs -o, which names the rule's target");
    const bool times = request.command == Request::Command::bench;
    if ((times || request.command == Request::Command::run) && request.kernels.size() > 1)
        throw UsageError(formatted("`dslc {}` takes one --kernel", times ? "bench" : "run"));
    if (request.command == Request::Command::tune && request.kernels.size() > 1)
        throw UsageError("`dslc tune` takes one --kernel");
    if (times && request.device.kind == DeviceChoice::Kind::simulator)
        throw UsageError("`dslc bench` needs a GPU; on the simulator, use `dslc run --profile`");
    check_simulator_flags(request);
    if (!request.simulator_flag().empty() && request.device.kind == DeviceChoice::Kind::gpu)
        throw UsageError(formatted("{} runs on the simulator, but --device asks for a GPU{}",
                                   request.simulator_flag(),
                                   request.profiles ? "; there, use --line-info and Nsight Compute" : ""));
}

} // namespace

std::string_view Request::simulator_flag() const {
    if (profiles) return "--profile";
    if (schedule) return "--schedule";
    if (max_steps) return "--max-steps";
    if (!only_blocks.empty()) return "--only-block";
    return keeps_going ? "--keep-going" : "";
}

Request parse_request(std::vector<std::string> arguments) {
    if (arguments.empty()) throw UsageError("expected a command or a file; see `dslc --help`");
    Request request;
    Grammar(request).parse(std::move(arguments));
    check_consistency(request);
    return request;
}

bool wants_json_diagnostics(std::span<const std::string> arguments) {
    const auto is_flag_and_json = [](const std::string& flag, const std::string& value) {
        return flag == "--diagnostics" && value == "json";
    };
    return std::ranges::count(arguments, "--diagnostics=json") > 0 ||
           std::ranges::adjacent_find(arguments, is_flag_and_json) != arguments.end();
}

} // namespace dslc::cli
