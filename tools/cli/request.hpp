// What the command line asks for.
#pragma once

#include <dslc/program.hpp>
#include <dslc/shape.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dslc::cli {

/// NAME=VALUE.
struct Assignment {
    std::string name;
    std::string value;
};

struct DeviceChoice {
    enum class Kind : std::uint8_t { automatic, gpu, simulator };

    Kind kind = Kind::automatic;
    int gpu_index = 0;
    bool is_fast = false; ///< The simulator's fast mode.
};

struct Request {
    enum class Command : std::uint8_t {
        show_text,
        compile,
        check,
        layout,
        run,
        prove,
        bench,
        tune,
        devices,
        lsp
    };
    enum class Emit : std::uint8_t { ptx, json, header, cubin, ir };

    Command command = Command::show_text;
    std::string text; ///< The help or the version.

    std::vector<std::string> files; ///< Exactly one, but for `check`.
    std::vector<std::string> kernels;
    Options options;

    // compile
    std::string output = "-";
    Emit emit = Emit::ptx;
    std::string cpp_namespace;
    std::string depfile;
    std::vector<std::string> printed_passes;
    bool times_passes = false;

    // layout, run, prove and bench
    std::vector<Assignment> values;
    std::optional<Dim3> grid;
    std::optional<Dim3> block;
    std::optional<std::size_t> shared;

    // run and bench
    DeviceChoice device;
    std::map<std::string, std::vector<std::int64_t>> strides; ///< By the name of an array.

    // run
    std::vector<std::string> prints;
    std::vector<Assignment> outputs;
    bool profiles = false;
    std::optional<std::string> html;
    std::optional<std::uint64_t> schedule;
    std::optional<std::uint64_t> max_steps;
    bool keeps_going = false;
    std::vector<Dim3> only_blocks;

    // prove
    std::vector<std::string> skipped_faults;
    std::optional<double> timeout_seconds;

    // tune
    bool keeps_cache_warm = false;
    bool tunes_again = false;
    std::map<ScalarType, double> tolerances;
    std::vector<std::string> ignored_arrays;
    std::vector<std::map<std::string, std::string>> only_variants;

    /// A flag of the request that only the simulator can serve; empty if there is none.
    std::string_view simulator_flag() const;
};

/// Reads the arguments that follow the program's name. Throws UsageError.
Request parse_request(std::vector<std::string> arguments);

/// Whether they hold `--diagnostics json`, which must be known even if the rest is wrong.
bool wants_json_diagnostics(std::span<const std::string> arguments);

} // namespace dslc::cli
