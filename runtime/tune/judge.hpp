// Holds each variant's results against the default's. The comparing is done on the device, by a kernel.
#pragma once

#include "runtime/tune/workbench.hpp"

#include <dslc/tune.hpp>

#include <limits>

namespace dslc::tuning {

class Judge {
public:
    /// `options` name a stream. They and the workbench must outlive it.
    Judge(const Workbench& bench, const TuneOptions& options);

    /// Loads the kernels that compare. Any thread may do it, ahead of the rest.
    void prepare();

    /// Begins a round, by running the variant that the others must agree with. In it `cleared`, unless that
    /// is null, starts as zeros.
    void set_reference(const Kernel& kernel, const Output* cleared);
    /// Whether the reference's results are all zeros, which a wrong variant is likely to give too.
    bool expects_only_zeros();
    /// The arrays that the reference left mostly as it found them, as it does an output that already holds
    /// the answer. A variant that skips some of such an array would pass, so each is worth a round in which
    /// it starts as zeros.
    std::vector<const Output*> unchanged_outputs();

    /// Runs a variant, and throws Error (`tuning`) if its results differ.
    void check(const Kernel& kernel);

private:
    /// One scalar of each element of an array.
    struct Column {
        const Output* output = nullptr;
        ScalarType type = ScalarType::u8;
        std::size_t offset = 0;
        std::size_t stride = 0; ///< In bytes.
        double tolerance = 0;
        double magnitude = 0; ///< The mean one, of the reference's results.
    };
    struct Totals;

    void run(const Kernel& kernel) const;
    Totals compare(const Column& column, std::uint64_t other,
                   double ceiling = std::numeric_limits<double>::max());
    Totals compare_unmasked(const Column& column);

    const Workbench& bench_;
    const TuneOptions& options_;
    Stream stream_;
    std::vector<Column> columns_;
    std::map<ScalarType, Kernel> comparers_;
    Buffer<double> totals_;
    const Output* cleared_ = nullptr;
};

} // namespace dslc::tuning
