// A kernel that has variants: how to build them, and what is known of them.
#pragma once

#include "runtime/compile/tuned_source.hpp"
#include "runtime/tune/results.hpp"

#include <mutex>

namespace dslc::tuning {

/// The choices that a check took.
Variant variant_of(const check::Tuning& tuning);

class Family {
public:
    /// `image` is the default, built from `name`. None if the kernel uses no tuned constant.
    static std::optional<Family> of(const Program& program, std::string_view name, const KernelImage& image,
                                    bool checked);

    const Subject& subject() const { return subject_; }
    const Variant& fallback() const { return subject_.fallback; }
    std::optional<pipeline::SharedConstant> shared_constant() const {
        return source_->shared_constant(fallback());
    }
    /// Empty if there is none.
    std::string file() const { return source_->options().tuning_file.value_or(""); }
    /// Those that the options give, and over them the file's.
    Results read(std::vector<Diagnostic>& warnings) const;

    /// For the default's target. Throws CompileError, also if the parameters are not the default's.
    KernelImage build(check::Tuning& tuning) const;
    /// The same for a variant that a file names. None if the source does not declare it.
    std::optional<KernelImage> build_if_declared(const Variant& variant) const;

private:
    Family(std::shared_ptr<const pipeline::TunedSource> source, const KernelImage& image, Variant fallback,
           bool checked);

    std::shared_ptr<const pipeline::TunedSource> source_;
    Target target_;
    bool is_checked_;
    Subject subject_;
};

} // namespace dslc::tuning

namespace dslc::runtime {

struct Tunable {
    explicit Tunable(tuning::Family its_family) : family(std::move(its_family)) {}

    const tuning::Family family;
    std::mutex mutex;        ///< Held while tuning.
    tuning::Results unsaved; ///< Those that no file holds.
};

} // namespace dslc::runtime
