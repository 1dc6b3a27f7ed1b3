// The search's random choices. They are the same on every machine, as <random>'s distributions are not.
#pragma once

#include <cstdint>
#include <iterator>

namespace dslc::search {

/// SplitMix64's finaliser.
constexpr std::uint64_t scrambled(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

class Dice {
public:
    std::uint64_t next() { return scrambled(state_ += 0x9e3779b97f4a7c15); }
    std::uint64_t below(std::uint64_t limit) { return next() % limit; }
    /// Both ends are included.
    std::int64_t between(std::int64_t lowest, std::int64_t highest) {
        return lowest + static_cast<std::int64_t>(below(static_cast<std::uint64_t>(highest - lowest) + 1));
    }
    bool one_in(std::uint64_t count) { return below(count) == 0; }

    template <class Items>
    auto among(const Items& items) {
        return items[below(std::size(items))];
    }

private:
    std::uint64_t state_ = 0;
};

} // namespace dslc::search
