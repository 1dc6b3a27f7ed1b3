#include "runtime/tune/tunable.hpp"

#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"
#include "runtime/compile/program_internals.hpp"
#include "runtime/launch/launch.hpp"
#include "runtime/tune/embedding.hpp"
#include "runtime/tune/results_file.hpp"

#include <algorithm>

namespace dslc::tuning {
namespace {

/// "const f32[][], f32*, i32": all that must be the same for one launch's arguments to suit two variants.
std::string types_of(const KernelImage& image) {
    return joined(image.parameters(), ", ", [](const Parameter& parameter) {
        const bool is_struct = parameter.type.kind == ValueType::Kind::structure;
        return formatted("{}{}{}{}{}", parameter.is_const ? "const " : "", parameter.type.name,
                         is_struct ? formatted("({})", parameter.type.size) : "",
                         parameter.kind == Parameter::Kind::pointer ? "*" : "",
                         joined(parameter.extents, "", [](const std::string& /*extent*/) { return "[]"; }));
    });
}

bool takes_declared_choices(const check::Tuning& tuning) {
    return std::ranges::all_of(tuning.met, [&](const check::TunedConstant& constant) {
        const auto chosen = tuning.chosen.find(constant.name);
        return chosen != tuning.chosen.end() && std::ranges::count(constant.choices, chosen->second) > 0;
    });
}

} // namespace

Variant variant_of(const check::Tuning& tuning) {
    Variant variant;
    for (const check::TunedConstant& constant : tuning.met) {
        const auto chosen = tuning.chosen.find(constant.name);
        variant[constant.name] = chosen != tuning.chosen.end() ? chosen->second : constant.choices.front();
    }
    return variant;
}

Family::Family(std::shared_ptr<const pipeline::TunedSource> source, const KernelImage& image,
               Variant fallback, bool checked)
    : source_(std::move(source)), target_(image.internal()->target),
      is_checked_(checked), subject_{image.name(),         types_of(image),        source_->flags(),
                                     source_->text_hash(), source_->stored_name(), std::move(fallback)} {}

std::optional<Family> Family::of(const Program& program, std::string_view name, const KernelImage& image,
                                 bool checked) {
    auto source = pipeline::ProgramInternals::tuned_source(program, name);
    if (!source) return std::nullopt;
    check::Tuning tuning;
    source->check(tuning, image.internal()->target.arch);
    if (tuning.met.empty()) return std::nullopt;
    return Family(std::move(source), image, variant_of(tuning), checked);
}

Results Family::read(std::vector<Diagnostic>& warnings) const {
    Results stored = read_results(file(), subject_, warnings);
    const std::string& given = source_->options().tuning_results;
    if (given.empty()) return stored;
    Results all, known;
    try {
        all = parse_results(given);
    } catch (const Error& error) {
        warnings.push_back({Severity::warning, to_string(Code::tuning),
                            "the given table of results " + error.diagnostics().front().message});
    }
    for (const Results* results : {&all, &stored})
        for (const Result& one : *results)
            if (one.subject.is_same_code(subject_)) merge(known, one);
    drop_if_contradicted(known, subject_);
    return known;
}

KernelImage Family::build(check::Tuning& tuning) const {
    KernelImage image = source_->build(tuning, target_, is_checked_);
    if (types_of(image) != subject_.types)
        throw CompileError(to_string(Code::type),
                           formatted("its parameters are ({}), and the default's are ({})", types_of(image),
                                     subject_.types));
    return image;
}

std::optional<KernelImage> Family::build_if_declared(const Variant& variant) const {
    check::Tuning tuning{variant};
    try {
        KernelImage image = build(tuning);
        if (variant_of(tuning) == variant) return image;
    } catch (const CompileError&) {
        if (takes_declared_choices(tuning)) throw;
    }
    return std::nullopt;
}

Embedded embed_variants(const Program& program, std::string_view name, const KernelImage& image,
                        bool checked) {
    Embedded embedded;
    const std::optional<Family> family = Family::of(program, name, image, checked);
    if (!family) return embedded;
    Results results = family->read(embedded.warnings);
    std::erase_if(results,
                  [&](const Result& one) { return !runtime::runs_on(image.internal()->target, one.arch); });

    std::map<Variant, std::optional<KernelImage>> built{{family->fallback(), image}};
    embedded.variants.emplace_back(family->fallback(), image);
    for (const Result& result : results) {
        for (const Variant& variant : result.ranked()) {
            const auto [entry, is_new] = built.try_emplace(variant);
            try {
                if (is_new) entry->second = family->build_if_declared(variant);
            } catch (const CompileError& error) {
                embedded.warnings.push_back(
                    {Severity::warning, to_string(Code::tuning),
                     formatted("the tuned variant {} is left out: {}", to_string(variant),
                               error.diagnostics().front().message)});
            }
            if (!entry->second) continue;
            if (is_new) embedded.variants.emplace_back(variant, *entry->second);
            break;
        }
    }
    const auto is_left_out = [&](const auto& entry) { return !built[entry.first]; };
    for (Result& result : results) {
        std::erase_if(result.microseconds, is_left_out);
        std::erase_if(result.refused, is_left_out);
    }
    embedded.results = to_json(results);
    if (embedded.variants.size() == 1) embedded.variants.clear();
    return embedded;
}

KernelImage build_variant(const Program& program, std::string_view name, const Variant& variant,
                          const Target& target, bool checked) {
    if (variant.empty()) return program.build(name, target, checked);
    check::Tuning tuning{variant};
    return pipeline::ProgramInternals::tuned_source(program, name)->build(tuning, target, checked);
}

} // namespace dslc::tuning

namespace dslc::runtime {

void attach_variants(KernelState& kernel, const Program& program, std::string_view name, bool checked) {
    const std::optional<tuning::Family> family =
        tuning::Family::of(program, name, kernel.loaded.image, checked);
    if (!family) return;
    kernel.tunable = std::make_shared<Tunable>(*family);
    const auto variants = std::make_shared<Variants>(
        kernel.loaded, family->fallback(),
        [source = *family](const Variant& variant) { return source.build_if_declared(variant); });
    std::vector<Diagnostic> warnings;
    variants->rank(tuning::ranked_shapes(family->read(warnings), variants->key(), kernel.device->info()));
    for (Diagnostic& warning : warnings) variants->warn(std::move(warning));
    kernel.loaded.variants = variants;
}

void attach_variants(LoadedKernel& kernel, const DeviceInfo& device,
                     const std::vector<std::pair<Variant, KernelImage>>& variants, std::string_view results) {
    const auto image_of = [variants](const Variant& wanted) -> std::optional<KernelImage> {
        for (const auto& [variant, image] : variants)
            if (variant == wanted) return image;
        return std::nullopt;
    };
    const auto ranked = std::make_shared<Variants>(kernel, variants.front().first, image_of);
    try {
        ranked->rank(tuning::ranked_shapes(tuning::parse_results(results), ranked->key(), device));
    } catch (const Error& error) {
        ranked->warn({Severity::warning, to_string(Code::tuning),
                      "the header's table of results " + error.diagnostics().front().message});
    }
    kernel.variants = ranked;
}

} // namespace dslc::runtime
