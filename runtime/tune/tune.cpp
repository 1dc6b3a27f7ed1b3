// dslc::tune: builds the variants, checks them, times those that have no result yet, and keeps the times.
#include "dsl/contract/launch/residency.hpp"
#include "dsl/support/codes.hpp"
#include "dsl/support/float_mode.hpp"
#include "dsl/support/format.hpp"
#include "dsl/support/printable.hpp"
#include "runtime/launch/binder.hpp"
#include "runtime/launch/launch.hpp"
#include "runtime/launch/stream_state.hpp"
#include "runtime/tune/judge.hpp"
#include "runtime/tune/race.hpp"
#include "runtime/tune/results_file.hpp"

#include <algorithm>

namespace dslc::tuning {
namespace {

using Stage = TuneProgress::Stage;
using Status = TunedVariant::Status;

void check_options(const TuneOptions& options, const KernelImage& kernel) {
    for (const std::string& name : options.ignore) {
        const auto found = std::ranges::find(kernel.parameters(), name, &Parameter::name);
        if (found == kernel.parameters().end() || found->kind == Parameter::Kind::value)
            throw LaunchError(
                to_string(Code::launch),
                formatted("can't ignore '{}': kernel '{}' has no such array", name, kernel.name()));
    }
    for (const auto& [type, tolerance] : options.tolerances)
        if (!(tolerance >= 0))
            throw LaunchError(
                to_string(Code::launch),
                formatted("the tolerance for {} must be 0 or more, and is {}", to_string(type), tolerance));
}

/// "cold L2, f32 within 0.01, ignoring scratch"
std::string method_of(const TuneOptions& options) {
    std::string text = options.cold ? "cold L2" : "warm L2";
    for (const auto& [type, tolerance] : options.tolerances)
        text += formatted(", {} within {}", to_string(type), tolerance);
    for (const std::string& name : std::set(options.ignore.begin(), options.ignore.end()))
        text += ", ignoring " + name;
    return text;
}

class Session {
public:
    Session(const runtime::KernelState& kernel, TuneOptions options, std::span<const Argument> arguments)
        : kernel_(kernel), tunable_(*kernel.tunable), variants_(*kernel.loaded.variants),
          device_(kernel.device), options_(std::move(options)),
          arguments_(arguments), result_{.subject = tunable_.family.subject(),
                                         .gpu = device_.info().name,
                                         .arch = device_.info().capability,
                                         .geometry = runtime::LaunchGeometry::of(options_.launch),
                                         .method = method_of(options_)} {
        if (!options_.launch.stream) options_.launch.stream = device_.default_stream();
        for (const runtime::ShapeKey::Size& size : variants_.key().sizes())
            result_.shape[size.name] = runtime::ShapeKey::read(size, arguments);
    }

    TuneReport run() {
        if (device_.info().is_fast)
            throw Error(to_string(Code::usage),
                        "the simulator's fast mode looks for no races, so it can't check variants");
        if (options_.launch.stream->internal()->queue.stream->is_capturing())
            throw Error(to_string(Code::capture), "can't tune a kernel while its stream is being captured");
        // The arrays are ready after this, and no earlier work's fault is laid at a variant's door.
        device_.synchronize();
        contenders_ = build_contenders(tunable_.family, options_.only, shower(Stage::compiling));
        for (Contender& contender : contenders_) screen(contender);
        if (std::ranges::none_of(contenders_, is_in)) std::rethrow_exception(contenders_.front().error);
        if (!device_.is_simulator()) recall();
        if (!options_.ignore.empty()) warn_of_shared_constant();
        measure();
        keep();
        return report();
    }

private:
    static bool is_in(const Contender& contender) { return contender.image.has_value(); }

    ShowProgress shower(Stage stage) const {
        return [this, stage](std::size_t done, std::size_t total) {
            if (options_.on_progress && !options_.on_progress({stage, done, total}))
                throw Cancelled(to_string(Code::cancelled), "tuning was stopped");
        };
    }

    /// Spares the driver the variants that these arguments rule out.
    void screen(Contender& contender) const {
        if (!contender.image || contract::uses_resident_blocks(contender.image->internal()->contract)) return;
        try {
            runtime::Binder(*contender.image->internal(), kernel_.loaded.limits, *kernel_.device)
                .launch(options_.launch, arguments_);
        } catch (const LaunchError& error) {
            contender.put_out(Status::skipped, error);
        }
    }

    Results known() const {
        std::vector<Diagnostic> said_at_loading;
        Results results = tunable_.family.read(said_at_loading);
        for (const Result& one : tunable_.unsaved) merge(results, one);
        return results;
    }

    /// A refusal stands, since other data may hide the fault that it was for.
    void recall() {
        for (const Result& old : known()) {
            if (!old.has_key_of(result_) || old.method != result_.method) continue;
            for (Contender& contender : contenders_) {
                TunedVariant& outcome = contender.outcome;
                if (!contender.image) continue;
                if (const auto time = old.microseconds.find(outcome.variant);
                    time != old.microseconds.end() && !options_.again) {
                    outcome = {outcome.variant, Status::known, time->second};
                } else if (const auto why = old.refused.find(outcome.variant);
                           why != old.refused.end() && &contender != &contenders_.front()) {
                    outcome = {outcome.variant, Status::refused, std::nullopt, why->second};
                    contender.image.reset();
                }
            }
        }
    }

    void warn(std::string message, std::string note) {
        doubts_.push_back({.severity = Severity::warning,
                           .code = to_string(Code::tuning),
                           .message = std::move(message),
                           .notes = {{.message = std::move(note)}}});
    }

    void warn_of_shared_constant() {
        if (const auto shared = tunable_.family.shared_constant())
            warn(formatted("kernel '{}' reaches '{}' too, and may be launched with another value of it",
                           shared->kernel, shared->constant),
                 formatted("if it sets the layout of '{}', which is not compared, fix it with a define",
                           options_.ignore.front()));
    }

    void load(Contender& contender) const {
        try {
            runtime::KernelState state{kernel_.device, kernel_.loaded, contender.outcome.variant};
            state.loaded.variants.reset();
            if (&contender != &contenders_.front())
                state.loaded = runtime::load_kernel(*kernel_.device, *contender.image, true);
            runtime::check_launch(*kernel_.device, state.loaded, options_.launch, arguments_);
            contender.kernel.emplace(std::make_shared<runtime::KernelState>(std::move(state)));
        } catch (const LaunchError& error) {
            contender.put_out(Status::skipped, error);
        } catch (const DeviceError& error) {
            contender.put_out(Status::skipped, error);
        }
    }

    /// The default or, if that can't take these arguments, the first that can.
    Contender& reference() {
        for (Contender& contender : contenders_) {
            if (contender.image && !contender.kernel) load(contender);
            if (contender.kernel) return contender;
        }
        std::rethrow_exception(contenders_.front().error);
    }

    /// Variants that have a time are checked again, since the data or the default may be new.
    void measure() {
        const Kernel standard = *reference().kernel;
        const Workbench bench(kernel_.loaded.image, *options_.launch.stream, arguments_);
        Judge judge(bench, options_);
        std::vector<Contender*> left;
        for (Contender& contender : contenders_)
            if (is_in(contender)) left.push_back(&contender);
        const auto load_one = [&](std::size_t index) {
            if (index == 0) return judge.prepare();
            if (!left[index - 1]->kernel) load(*left[index - 1]);
        };
        in_parallel(left.size() + 1, load_one, [&](std::size_t done, std::size_t /*total*/) {
            shower(Stage::compiling)(std::max<std::size_t>(done, 1) - 1, left.size());
        });

        judge.set_reference(standard, nullptr);
        if (left.size() > 1 && judge.expects_only_zeros())
            warn(formatted("the results of kernel '{}' are all zeros, so a wrong variant may pass the check",
                           result_.subject.kernel),
                 "tune it on real or random data");
        const std::vector<const Output*> unchanged = judge.unchanged_outputs();
        check_all(judge, standard, left);
        for (const Output* output : unchanged) {
            try {
                judge.set_reference(standard, output);
            } catch (const Fault&) {
                continue; // It is an input after all, and zeros are none that the kernel takes.
            }
            check_all(judge, standard, left);
        }
        std::erase_if(left, [](const Contender* one) { return !one->kernel || one->outcome.microseconds; });
        for (Contender* contender : left) contender->outcome.status = Status::checked;
        if (!left.empty() && !device_.is_simulator()) time_all(bench, left);
    }

    void check_all(Judge& judge, const Kernel& standard, const std::vector<Contender*>& left) {
        for (std::size_t index = 0; index < left.size(); ++index) {
            shower(Stage::checking)(index, left.size());
            Contender& contender = *left[index];
            if (!contender.kernel || contender.kernel->internal() == standard.internal()) continue;
            try {
                judge.check(*contender.kernel);
            } catch (const Cancelled&) {
                throw;
            } catch (const LaunchError& error) {
                contender.put_out(Status::skipped, error);
            } catch (const DeviceError& error) {
                contender.put_out(Status::skipped, error);
                end_if_crashed(contender, error);
            } catch (const Error& error) {
                contender.put_out(Status::refused, error);
                result_.refused[contender.outcome.variant] = contender.outcome.reason;
            }
        }
    }

    /// After a crash CUDA refuses this process the GPU. The file remembers the culprit for the next one.
    void end_if_crashed(const Contender& contender, const DeviceError& error) {
        try {
            return device_.synchronize();
        } catch (const DeviceError&) {
            result_.refused[contender.outcome.variant] = "it crashed: " + contender.outcome.reason;
        }
        keep();
        Diagnostic diagnostic = error.diagnostics().front();
        diagnostic.notes.push_back(
            {.message = formatted("the variant {} did it; {}", to_string(contender.outcome.variant),
                                  file_.empty() ? "a checked build would find its fault and go on"
                                                : "tune again, in a new process, and it will be left out")});
        throw DeviceError(std::move(diagnostic));
    }

    void time_all(const Workbench& bench, const std::vector<Contender*>& fresh) {
        std::optional<double> to_beat;
        for (const Contender& contender : contenders_)
            if (const std::optional<double> time = contender.outcome.microseconds)
                to_beat = std::min(*time, to_beat.value_or(*time));
        std::vector<Kernel> kernels;
        kernels.reserve(fresh.size());
        for (const Contender* contender : fresh) kernels.push_back(*contender->kernel);
        const std::vector<double> times = race(kernels, bench, options_, to_beat, shower(Stage::timing));
        for (std::size_t index = 0; index < fresh.size(); ++index) {
            TunedVariant& outcome = fresh[index]->outcome;
            outcome.status = Status::timed;
            outcome.microseconds = result_.microseconds[outcome.variant] = times[index];
        }
    }

    void keep() {
        if (device_.is_simulator()) return;
        file_ = tunable_.family.file();
        if (!result_.microseconds.empty() || !result_.refused.empty()) merge(tunable_.unsaved, result_);
        std::erase_if(tunable_.unsaved, [&](const Result& one) {
            return !file_.empty() && warnings_.empty() && save_result(file_, one, warnings_);
        });
        if (!tunable_.unsaved.empty()) file_.clear();
        variants_.rank(ranked_shapes(known(), variants_.key(), device_.info()));
    }

    TuneReport report() const {
        std::multimap<std::tuple<int, double, std::string>, const TunedVariant*> sorted;
        for (const Contender& contender : contenders_) {
            const TunedVariant& one = contender.outcome;
            const int rank = contender.image ? 0 : one.status == Status::refused ? 1 : 2;
            // A tie goes as it does at a launch.
            sorted.emplace(std::tuple(rank, one.microseconds.value_or(0),
                                      one.microseconds ? to_string(one.variant) : ""),
                           &one);
        }
        TuneReport made{.file = file_, .warnings = warnings_, .results = to_json(known())};
        made.warnings.insert(made.warnings.end(), doubts_.begin(), doubts_.end());
        for (const auto& [order, variant] : sorted) made.variants.push_back(*variant);
        return made;
    }

    const runtime::KernelState& kernel_;
    runtime::Tunable& tunable_;
    runtime::Variants& variants_;
    Device device_;
    TuneOptions options_;
    std::span<const Argument> arguments_;

    Result result_; ///< What this session has found out.
    std::vector<Contender> contenders_;
    std::string file_;
    std::vector<Diagnostic> warnings_; ///< About the file.
    std::vector<Diagnostic> doubts_;   ///< About what the check is worth.
};

std::string time_text(const TunedVariant& variant) {
    if (variant.microseconds) return formatted("{:.2f}", *variant.microseconds);
    return variant.status == Status::checked   ? "checked"
           : variant.status == Status::skipped ? "skipped"
                                               : "refused";
}

} // namespace
} // namespace dslc::tuning

namespace dslc {

TuneReport tune_with(const Kernel& kernel, const TuneOptions& options, std::span<const Argument> arguments) {
    const runtime::KernelState& state = *kernel.internal();
    if (!state.tunable)
        throw Error(Diagnostic{
            .code = to_string(Code::tuning),
            .message = formatted("kernel '{}' has nothing to tune", kernel.image().name()),
            .location = kernel.image().internal()->contract.location,
            .notes = {
                {.message = kernel.variant().empty()
                                ? "it must come from a source, not from a header or a manifest, and use a "
                                  "constant such as "
                                  "'const i32 TILE = tune(128, 64);' that no define has set"
                                : "its variants are fixed; tune the kernel that Module::kernel gives"}}});
    const DefaultFloatMode mode;
    tuning::check_options(options, kernel.image());
    tuning::require_no_hidden_outputs(kernel.image());
    const std::lock_guard lock(state.tunable->mutex);
    return tuning::Session(state, options, arguments).run();
}

std::string to_string(const TuneReport& report) {
    std::size_t width = std::string_view("variant").size();
    for (const TunedVariant& one : report.variants) width = std::max(width, to_string(one.variant).size());
    std::string text = formatted("{:<{}}  {:>10}\n", "variant", width, "us");
    for (const TunedVariant& one : report.variants) {
        const std::string remark = one.status == TunedVariant::Status::known ? "known" : one.reason;
        text += formatted("{:<{}}  {:>10}{}{}\n", to_string(one.variant), width, tuning::time_text(one),
                          remark.empty() ? "" : "  ", remark);
    }
    return printable(text, Newlines::kept);
}

} // namespace dslc
