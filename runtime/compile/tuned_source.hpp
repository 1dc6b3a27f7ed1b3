// A kernel's source, from which any thread can build any of its variants.
#pragma once

#include "runtime/compile/checked.hpp"

#include <dslc/kernel.hpp>
#include <dslc/program.hpp>

namespace dslc::pipeline {

struct SharedConstant {
    std::string constant;
    std::string kernel;
};

class TunedSource {
public:
    /// It copies what it needs of `parsed`.
    TunedSource(const Parsed& parsed, Options options, KernelRequest kernel);

    const Options& options() const { return options_; }
    /// A hash of the tokens of the declarations that the kernel reaches. The choices of `tune(...)` are left
    /// out, and so are comments, spaces, other kernels and the standard library. Files of results hold it, so
    /// it must stay the same from release to release.
    const std::string& text_hash() const { return text_hash_; }
    /// The options that change this kernel's code, as flags: "-DN=4 --no-fma".
    const std::string& flags() const { return flags_; }
    /// The source's path from the folder of the tuning file, or its bare name if there is none.
    const std::string& stored_name() const { return stored_name_; }
    /// One of these constants that another kernel of the source reaches too.
    std::optional<SharedConstant> shared_constant(const Variant& constants) const;

    // These fill in `tuning.met` with the constants that the kernel uses, even if they throw CompileError.
    // Other kernels of the source are not checked.
    void check(check::Tuning& tuning, int arch) const;
    KernelImage build(check::Tuning& tuning, const Target& target, bool checked) const;

private:
    void fingerprint(const Parsed& parsed);

    Options options_;
    KernelRequest kernel_;
    std::string text_;
    std::string text_hash_;
    std::string flags_;
    std::string stored_name_;
};

} // namespace dslc::pipeline
