// Finding, compiling and loading all of a kernel's variants, on all cores.
#pragma once

#include "runtime/tune/tunable.hpp"

#include <dslc/tune.hpp>

namespace dslc::tuning {

struct Contender {
    TunedVariant outcome;
    std::optional<KernelImage> image{}; ///< Absent once it is out.
    std::optional<Kernel> kernel{};
    std::exception_ptr error{}; ///< That which put it out.

    /// Call it while handling `cause`.
    void put_out(TunedVariant::Status status, const Error& cause);
};

/// Reports that so many of so many things are done. It may throw.
using ShowProgress = std::function<void(std::size_t done, std::size_t total)>;

/// Calls `work` with each number below `count`, on all cores, while this thread shows the progress. The first
/// exception stops them all, and passes through.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work, const ShowProgress& show);

/// The default, and then the variants in `only` or, if it has none, all. One that does not compile is
/// skipped.
std::vector<Contender> build_contenders(const Family& family, const std::vector<Variant>& only,
                                        const ShowProgress& show);

} // namespace dslc::tuning
