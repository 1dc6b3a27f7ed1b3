// Random choices that are the same with every standard library, as those of <random>'s distributions are not.
#pragma once

#include "types.hpp"

#include <random>

namespace dslc::differential {

class Random {
public:
    explicit Random(std::uint64_t seed) : engine_(seed) {}

    std::uint64_t bits() { return engine_(); }
    int below(int count) { return static_cast<int>(bits() % static_cast<std::uint64_t>(count)); }
    int between(int low, int high) { return low + below(high - low + 1); }
    bool percent(int chance) { return below(100) < chance; }

    template <class T>
    T one_of(std::initializer_list<T> choices) {
        return choices.begin()[bits() % choices.size()];
    }
    template <class T>
    const T& one_of(const std::vector<T>& choices) {
        return choices[bits() % choices.size()];
    }

    /// Small numbers, the range's ends, and the neighbours of powers of two come up more than their share.
    Exact integer(Range range) {
        const Exact near = between(-2, 2);
        const Exact power =
            Exact{1} << (percent(50) ? one_of({7, 8, 15, 16, 24, 31, 32, 53, 63}) : below(64));
        const Exact favourite =
            one_of<Exact>({near, near + 2, between(-9, 40), Exact{1} << below(6), power, power + near,
                           near - power, range.low + near, range.high + near});
        return range.has(favourite) && percent(85) ? favourite : range.low + bits() % (range.span() + 1);
    }

    /// Mostly moderate numbers, since infinities and NaN spread through all that follows them.
    double real(const Type& type);

private:
    std::mt19937_64 engine_;
};

} // namespace dslc::differential
