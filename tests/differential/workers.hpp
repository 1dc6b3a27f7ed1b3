// Runs seeds in several processes, so that a crash, a hang or a lost GPU costs one seed and names it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace dslc::differential {

/// What a worker tells the process that started it. It lies in memory that the two share.
class Journal {
public:
    /// Names the work that starts. If it crashes or outlasts the patience, that is a failure with this name.
    void begin(std::string_view work);
    void count(std::string_view name, std::uint64_t times = 1);
    /// Prints a failure of the current seed, and counts it.
    void fail(std::string_view report);

private:
    friend struct Workers;
    struct Counter {
        std::array<char, 56> name;
        std::uint64_t count;
    };
    std::uint64_t seed_ = 0;
    unsigned patience_ = 0;
    std::atomic<int>* failures_ = nullptr; ///< Of all workers.
    std::array<char, 1 << 15> work_{};
    std::array<Counter, 100> counters_{};
};

/// The journals' counts by name, with `failures` and `seeds`.
using Counts = std::map<std::string, std::uint64_t>;

struct Workers {
    std::uint64_t first = 1, count = 1;
    int jobs = 1;
    unsigned patience = 60; ///< Seconds for one piece of work.
    unsigned seconds = 0;   ///< No seed starts after so long. 0 sets no limit.
    int max_failures = 10;

    /// Each process has its own copy of `work`. One in which it throws is replaced. The caller must not have
    /// opened a GPU, which a child could not use.
    Counts run(const std::function<void(std::uint64_t seed, Journal&)>& work) const;
};

} // namespace dslc::differential
