#include "tuning.hpp"

#include "dsl/support/scalar.hpp"
#include "gil.hpp"

#include <array>

namespace dslc::python {

Tuner::Tuner(nb::handle settings)
    : options_{.cold = nb::cast<bool>(settings.attr("cold")),
               .again = nb::cast<bool>(settings.attr("again"))},
      progress_(settings.attr("progress")) {
    const nb::object ignored = settings.attr("ignore");
    for (const nb::handle name : ignored) options_.ignore.push_back(text_of(name));
    const nb::object only = settings.attr("only");
    for (const nb::handle choices : only) {
        Variant& variant = options_.only.emplace_back();
        for (const auto& [name, value] : nb::cast<nb::dict>(choices)) variant[text_of(name)] = text_of(value);
    }
    for (const auto& [name, tolerance] : nb::cast<nb::dict>(settings.attr("tolerances"))) {
        const std::optional<ScalarType> type = scalar_named(text_of(name));
        if (!type)
            throw nb::value_error(
                ("tolerance names the type '" + text_of(name) + "', which is none of dslc's").c_str());
        options_.tolerances[*type] = nb::cast<double>(tolerance);
    }
}

bool Tuner::show(const TuneProgress& progress) {
    Unlocked::relocked([&] {
        constexpr std::array stages{"compiling", "checking", "timing"};
        try {
            if (PyErr_CheckSignals() != 0) throw nb::python_error();
            progress_(stages.at(static_cast<std::size_t>(progress.stage)), progress.done, progress.total);
        } catch (const std::exception&) {
            raised_ = std::current_exception();
        }
    });
    return !raised_;
}

void Tuner::run(const Kernel& kernel, const LaunchOptions& launch, std::span<const Argument> arguments) {
    options_.launch = launch;
    options_.on_progress = [this](const TuneProgress& progress) { return show(progress); };
    try {
        report_ = tune_with(kernel, options_, arguments);
    } catch (const Cancelled&) {
        if (!raised_) throw;
    }
}

nb::tuple Tuner::report() const {
    if (raised_) std::rethrow_exception(raised_);
    warn_of_tuning(report_.warnings);
    constexpr std::array statuses{"timed", "known", "checked", "skipped", "refused"};
    nb::list variants;
    for (const TunedVariant& one : report_.variants)
        variants.append(
            nb::make_tuple(to_python(one.variant), statuses.at(static_cast<std::size_t>(one.status)),
                           one.microseconds ? nb::cast(*one.microseconds) : nb::none(), decode(one.reason)));
    return nb::make_tuple(variants, nb::bytes(report_.file.data(), report_.file.size()),
                          decode(to_string(report_)), decode(report_.results));
}

nb::dict to_python(const Variant& variant) {
    const nb::object value_of = nb::module_::import_("dslc._tuning").attr("value_of");
    nb::dict choices;
    for (const auto& [name, text] : variant) choices[decode(name)] = value_of(decode(text));
    return choices;
}

void warn_of_tuning(const std::vector<Diagnostic>& warnings) {
    if (!warnings.empty()) nb::module_::import_("dslc._errors").attr("warn_of_tuning")(to_python(warnings));
}

} // namespace dslc::python
