// Timing the variants of a kernel whose constants are declared with `tune(...)`. See docs/tuning.md.
#pragma once

#include <dslc/kernel.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace dslc {

/// The newest format of results files that this release knows.
inline constexpr int tuning_format = 1;

struct TuneProgress {
    enum class Stage : std::uint8_t { compiling, checking, timing };

    Stage stage = Stage::compiling;
    std::size_t done = 0;
    std::size_t total = 0;
};

struct TuneOptions {
    LaunchOptions launch{};
    bool cold = true;   ///< Whether the L2 cache is flushed before each timed launch.
    bool again = false; ///< Whether to time the variants that have a result too.
    /// Replaces default_tolerance for these types. An element `x` passes for the default's `y` if
    /// |x - y| <= tolerance * (|y| + the mean magnitude of the default's results, without masks).
    std::map<ScalarType, double> tolerances{};
    /// The names of arrays, such as workspaces, that may end up different from one variant to another.
    std::vector<std::string> ignore{};
    /// If there are any, just these and the default are tried. A constant that is left out has its default.
    std::vector<Variant> only{};
    /// Called on the caller's thread. If it returns false, `tune` throws Cancelled.
    std::function<bool(const TuneProgress&)> on_progress{};
};

/// 0 for integers and bool.
double default_tolerance(ScalarType type);

struct TunedVariant {
    enum class Status : std::uint8_t {
        timed,
        known,   ///< An earlier tuning has timed it, and it has passed the check again.
        checked, ///< Its result is right. The simulator times nothing.
        skipped, ///< It can't be built, or launched with these arguments on this device.
        refused, ///< It faulted, or its result differs from the default's.
    };

    Variant variant;
    Status status = Status::skipped;
    std::optional<double> microseconds{};
    std::string reason{}; ///< Why it was skipped or refused.
};

struct TuneReport {
    /// The fastest first, and those that were skipped or refused last. The first one can be launched.
    std::vector<TunedVariant> variants;
    std::string file; ///< That which holds the results; empty if none does.
    std::vector<Diagnostic> warnings;
    /// All that is now known of this kernel, as the text of a tuning file, for Options::tuning_results.
    std::string results{};

    const TunedVariant& best() const { return variants.front(); }
};

/// The table that `dslc tune` prints.
std::string to_string(const TuneReport& report);

/// Checks and times the variants of a kernel from Module::kernel, on copies of the arrays that it writes.
/// From then on the kernel's launches use the results, which also go to the program's tuning file.
/// If no variant can be launched, it throws what the default does.
TuneReport tune_with(const Kernel& kernel, const TuneOptions& options, std::span<const Argument> arguments);

template <class... Values>
TuneReport tune(const Kernel& kernel, const TuneOptions& options, Values&&... values) {
    return tune_with(kernel, options, std::array<Argument, sizeof...(Values)>{Argument(values)...});
}

} // namespace dslc
