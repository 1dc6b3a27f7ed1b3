#include "runtime/tune/judge.hpp"

#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"
#include "dsl/support/leaves.hpp"
#include "dsl/support/scalar.hpp"
#include "runtime/launch/launch.hpp"

#include <algorithm>
#include <cstring>

namespace dslc::tuning {
namespace {

/// Its totals are those of Judge::Totals. NaN equals NaN, and an infinity only itself.
constexpr std::string_view comparer_source = R"(
kernel compare<T, Exact>(const T* wanted, const T* other, i64 count, i64 step, f64 tolerance, f64 magnitude,
                         f64 ceiling, zeroed f64 totals[7]) block(128) {
    f64 sums[7] = {};
    for (i64 i = global_id(); i < count; i += i64(gridDim.x) * blockDim.x) {
        Exact exact_y = Exact(wanted[i * step]), exact_x = Exact(other[i * step]);
        f64 y = f64(exact_y), x = f64(exact_x);
        bool differs = exact_x != exact_y && !(isnan(x) && isnan(y));
        f64 size = isfinite(y) ? abs(y) : 0.0;
        if (differs && !(tolerance > 0 && abs(x - y) <= tolerance * (size + magnitude))) {
            sums[0] += 1;
            if (isfinite(x) && isfinite(y)) sums[5] = max(sums[5], abs(x - y) / (size + magnitude));
        }
        if (size > ceiling) continue;
        sums[6] = max(sums[6], size);
        sums[1] += size;
        sums[2] += isfinite(y) ? 1.0 : 0.0;
        sums[3] += differs ? size : 0.0;
        sums[4] += differs && isfinite(y) ? 1.0 : 0.0;
    }
    for (i32 distance = 16; distance > 0; distance /= 2) {
        for (i32 k = 0; k < 5; k++) sums[k] += shfl_xor(sums[k], distance);
        for (i32 k = 5; k < 7; k++) sums[k] = max(sums[k], shfl_xor(sums[k], distance));
    }
    if (lane_id() != 0) return;
    for (i32 k = 0; k < 5; k++) atomic_add(&totals[k], sums[k]);
    for (i32 k = 5; k < 7; k++)
        if (sums[k] > 0) atomic_max(&totals[k], sums[k]);
})";

} // namespace

struct Judge::Totals {
    double mismatches;
    double sum_of_all; ///< Of the magnitudes of the reference's finite results,
    double count_of_all;
    double sum_of_unequal; ///< and of those that the other array does not have exactly.
    double count_of_unequal;
    double needed_tolerance;
    double largest;

    bool is_mostly_same() const { return mismatches < count_of_all / 2; }
};

Judge::Judge(const Workbench& bench, const TuneOptions& options)
    : bench_(bench), options_(options), stream_(options.launch.stream.value()),
      totals_(stream_.device().zeros<double>(sizeof(Totals) / sizeof(double))) {
    for (const Output& output : bench.outputs()) {
        const ValueType& type = output.parameter->type;
        if (std::ranges::count(options.ignore, output.parameter->name) > 0) continue;
        const bool is_struct = type.kind == ValueType::Kind::structure;
        for (const Leaf& leaf : is_struct ? leaves_of(type) : std::vector<Leaf>{{0, scalar_of(type)}}) {
            const auto given = options.tolerances.find(leaf.type);
            columns_.push_back(
                {&output, leaf.type == ScalarType::boolean ? ScalarType::u8 : leaf.type, leaf.offset,
                 is_struct ? type.size : size_of(leaf.type),
                 given != options.tolerances.end() ? given->second : default_tolerance(leaf.type)});
        }
    }
}

void Judge::prepare() {
    const Program program = compile(comparer_source);
    const Device device = stream_.device();
    const Target target = runtime::target_on(*device.internal(), device.target());
    for (const Column& column : columns_) {
        if (comparers_.contains(column.type)) continue;
        const std::string_view type = to_string(column.type);
        const KernelImage image = program.build(
            formatted("compare<{}, {}>", type, is_narrow_float(column.type) ? "f32" : type), target);
        comparers_.emplace(column.type,
                           std::make_shared<runtime::KernelState>(runtime::KernelState{
                               device.internal(), runtime::load_kernel(*device.internal(), image, true)}));
    }
}

/// The gaps of a strided array are compared too, and no variant may change them. The reference's
/// magnitudes above `ceiling` count in no sum.
Judge::Totals Judge::compare(const Column& column, std::uint64_t other, double ceiling) {
    const std::size_t size = size_of(column.type), scalars = (column.output->bytes - column.offset) / size;
    const std::size_t count = column.output->bytes / column.stride;
    const Device device = stream_.device();
    const std::size_t most_blocks =
        device.is_simulator() ? 1 : 8 * static_cast<std::size_t>(device.limits().sm_count);
    comparers_.at(column.type)
        .launch({.grid = std::min(count / 128 + 1, most_blocks), .stream = stream_},
                static_cast<const AnyView&>(
                    view_at(column.output->expected + column.offset, column.type, scalars)),
                static_cast<const AnyView&>(view_at(other + column.offset, column.type, scalars)), count,
                column.stride / size, column.tolerance, column.magnitude, ceiling, totals_);
    Totals totals{};
    totals_.download_bytes(std::as_writable_bytes(std::span(&totals, 1)));
    return totals;
}

/// A mask, such as -1e9 among scores, would make any error in the rest look small. So large results that
/// stand far above all others, with nothing between, are left out.
Judge::Totals Judge::compare_unmasked(const Column& column) {
    constexpr double least_mask = 1000, mask_spread = 4, least_gap = 256;
    constexpr int most_masks = 3;
    Totals totals = compare(column, column.output->working);
    for (int masks = 0; masks < most_masks && column.tolerance > 0 && totals.largest >= least_mask; ++masks) {
        const Totals rest = compare(column, column.output->working, totals.largest / mask_spread);
        if (rest.count_of_all == 0 || rest.largest * least_gap > totals.largest) break;
        totals = rest;
    }
    return totals;
}

void Judge::run(const Kernel& kernel) const {
    bench_.reset(cleared_);
    kernel.launch_with(options_.launch, bench_.arguments());
    stream_.synchronize();
}

/// What the reference has not written may be anything, so the magnitude is that of what it has changed.
void Judge::set_reference(const Kernel& kernel, const Output* cleared) {
    cleared_ = cleared;
    run(kernel);
    bench_.keep_as_expected();
    bench_.reset(cleared_);
    for (Column& column : columns_) {
        column.magnitude = 0;
        const Totals totals = compare_unmasked(column);
        const double of_all = totals.sum_of_all / std::max(totals.count_of_all, 1.0);
        const double of_changed = totals.sum_of_unequal / std::max(totals.count_of_unequal, 1.0);
        // Where another variant has left its answer, only a few small values differ.
        const bool holds_answer = totals.mismatches < totals.count_of_all / 100 && cleared != column.output;
        column.magnitude = holds_answer || column.output->parameter->is_zeroed ? of_all : of_changed;
    }
}

bool Judge::expects_only_zeros() {
    return !columns_.empty() && std::ranges::all_of(columns_, [&](const Column& column) {
        const Totals totals = compare(column, column.output->expected);
        return totals.count_of_all > 0 && totals.largest == 0;
    });
}

std::vector<const Output*> Judge::unchanged_outputs() {
    std::vector<const Output*> found;
    for (const Column& column : columns_) {
        const Output* output = column.output;
        const Totals totals = compare(column, output->original);
        if (totals.is_mostly_same() && totals.sum_of_all > 0 && output->is_alone &&
            !output->parameter->is_zeroed && std::ranges::count(found, output) == 0)
            found.push_back(output);
    }
    return found;
}

void Judge::check(const Kernel& kernel) {
    run(kernel);
    for (const Column& column : columns_) {
        const Totals totals = compare(column, column.output->working);
        if (totals.mismatches == 0) continue;
        const bool is_near = is_any_float(column.type) && totals.needed_tolerance > 0;
        throw Error(
            to_string(Code::tuning),
            formatted("'{}' differs from the default's in {}{}", column.output->parameter->name,
                      counted(static_cast<std::uint64_t>(totals.mismatches), "value"),
                      is_near ? formatted(", by up to {:.2g} where the tolerance for {} is {:.2g}",
                                          totals.needed_tolerance, to_string(column.type), column.tolerance)
                              : ""));
    }
}

} // namespace dslc::tuning

/// A few units in the last place for the narrow floats. Those that sums are kept in get room for the rounding
/// of a long sum in another order.
double dslc::default_tolerance(ScalarType type) {
    if (type == ScalarType::f64) return 1e-10;
    if (type == ScalarType::f32) return 1e-4;
    if (!is_narrow_float(type)) return 0;
    return (is_fp8(type) ? 1.0 : 4.0) / (1 << scalar_info(type).fraction_bits);
}
