// Draws launches and data of the kinds that tests forget.
#pragma once

#include "runtime/prove/runner.hpp"

namespace dslc::search {

class Drawer {
public:
    Drawer(Runner& runner, const Traits& traits) : runner_(runner), space_(runner.space()), traits_(traits) {}

    /// Every open knob as near to this value as the contract allows.
    std::optional<Knobs> uniform(Int128 value);
    /// Values up to about 2^bits: around the kernel's constants, their multiples, and each other.
    std::optional<Knobs> small(int bits);
    /// A small launch with a few values grown to where 32 bits end, or as far as they can go.
    std::optional<Knobs> large();

    /// The first, the last, and a few between.
    std::vector<Dim3> blocks(const Dim3& grid);
    /// Distinct values, in each array that has no more than `most_bytes`.
    std::vector<Filling> distinct_data(const Knobs& knobs, std::uint64_t most_bytes) const;
    /// Awkward ones, likewise.
    std::vector<Filling> data(const Knobs& knobs, std::uint64_t most_bytes);

    Dice& dice() { return dice_; }

private:
    std::optional<Knobs> mended(Knobs knobs, const Knob* held = nullptr);
    std::int64_t constant_up_to(std::int64_t most);
    std::int64_t size_up_to(std::int64_t most);
    Int128 small_value(const Knob& knob, const Knobs& others, int bits);
    Int128 large_value(const Knob& knob);
    void grow(Knobs& knobs, const Knob& knob);
    long double landmark(const Knobs& knobs, const Geometry& geometry);
    long double real(const Knobs& knobs, const Geometry& geometry);
    Filling integers(const Knobs& knobs, const Geometry& geometry);
    Filling reals(const Knobs& knobs, const Geometry& geometry);

    Runner& runner_;
    const Space& space_;
    const Traits& traits_;
    Dice dice_;
};

} // namespace dslc::search
