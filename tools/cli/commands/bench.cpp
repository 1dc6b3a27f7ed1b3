// dslc bench
#include "dsl/support/format.hpp"
#include "dsl/support/printable.hpp"
#include "tools/cli/bench/ranking.hpp"
#include "tools/cli/bench/sweep.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/commands/device_arguments.hpp"
#include "tools/cli/commands/launch_arguments.hpp"
#include "tools/cli/commands/outputs.hpp"
#include "tools/cli/commands/source.hpp"
#include "tools/cli/system/output_file.hpp"

#include <algorithm>
#include <exception>
#include <utility>

namespace dslc::cli {
namespace {

Device open_gpu(const Request& request) {
    try {
        return Device::gpu(request.device.gpu_index);
    } catch (const DeviceError& error) {
        Diagnostic diagnostic = error.diagnostics().front();
        diagnostic.notes.emplace_back().message = "`dslc bench` needs a GPU; `dslc run --profile` does not";
        throw DeviceError(std::move(diagnostic));
    }
}

class Benchmark {
public:
    Benchmark(const Request& request, Reporter& reporter)
        : request_(request), reporter_(reporter), source_(request.files.front()), device_(open_gpu(request)) {
    }

    /// A sweep may well hold variants that can't be built or launched, but none that go wrong as they run.
    void attempt(const Variant& variant) {
        try {
            measurements_.push_back(measure(variant));
        } catch (const CompileError& error) {
            pass_over(variant, error);
        } catch (const LaunchError& error) {
            pass_over(variant, error);
        } catch (const Fault& error) {
            reporter_.report(error.diagnostics());
            pass_over(variant, error);
        } catch (const DeviceError& error) {
            reporter_.report(error.diagnostics());
            pass_over(variant, error);
        }
    }

    /// If no variant ran, the first one's error ends the command.
    void conclude() const {
        if (measurements_.empty()) std::rethrow_exception(first_error_);
        write_standard_output(printable(ranking_of(measurements_), Newlines::kept));
    }

private:
    Measurement measure(const Variant& variant) {
        Options defaults = variant.options; // It times what it is told to, whatever tuning has found.
        defaults.tuning_file = "";
        const Program program = source_.load(defaults, reporter_);
        check_standard_output(request_, program);
        const Kernel kernel = device_.load(program).kernel(the_kernel(request_, program));
        const KernelImage& image = kernel.image();
        reporter_.report(image.warnings());
        for (const Assignment& value : request_.values) require_parameter({&image, 1}, value.name);
        const DeviceArguments data(
            device_, image,
            host_arguments(kernel, with_random_arrays(with_enumerators(request_, program), image), reporter_),
            request_);

        if (!std::exchange(has_named_device_, true))
            reporter_.note(formatted("timing {} on {}", image.name(), describe_device(device_)));
        const LaunchOptions options{
            .grid = request_.grid, .block = request_.block, .shared = request_.shared};
        return {.label = variant.label.empty() ? image.name() : variant.label,
                .timing = time_launches(device_, [&] { kernel.launch_with(options, data.arguments()); }),
                .resources = kernel.resources(),
                .shared_bytes = kernel.shared_bytes_with(options, data.arguments()),
                .array_bytes = data.buffer_bytes()};
    }

    void pass_over(const Variant& variant, const Error& error) {
        if (!first_error_) first_error_ = std::current_exception();
        if (variant.label.empty()) return;
        const Diagnostic& cause = error.diagnostics().front();
        reporter_.note(formatted("left out {}: {} [{}]", variant.label, cause.message, cause.code));
    }

    const Request& request_;
    Reporter& reporter_;
    SourceFile source_;
    Device device_;
    bool has_named_device_ = false;
    std::vector<Measurement> measurements_;
    std::exception_ptr first_error_;
};

} // namespace

void bench_command(const Request& request, Reporter& reporter) {
    const std::vector<Variant> variants = variants_of(request.options);
    Benchmark benchmark(request, reporter);
    for (const Variant& variant : variants) benchmark.attempt(variant);
    benchmark.conclude();
}

} // namespace dslc::cli
