#include "runtime/tune/race.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace dslc::tuning {
namespace {

struct Round {
    std::size_t samples; ///< In all, by its end.
    double margin;       ///< How many times the leader's time a variant may take, and still enter.
    double microseconds; ///< A long kernel stops short of its samples once they take this long.
};

/// The last is there twice, for a variant that comes back into the lead as the others' times settle.
constexpr std::array rounds{Round{2, 0, 2e3}, Round{6, 1.5, 10e3}, Round{15, 1.1, 30e3},
                            Round{35, 1.03, 60e3}, Round{35, 1.0, 60e3}};

/// What events can resolve, and what one sample of a short kernel may be off by.
constexpr double slack_microseconds = 0.5;

/// Of an even number, the lower one, since disturbances only add time.
double median_of(std::vector<double> samples) {
    std::ranges::sort(samples);
    return samples[(samples.size() - 1) / 2];
}

/// Writing would leave the cache full of dirty lines, and the timed kernel would pay for storing them.
constexpr std::string_view sweeper_source = R"(
kernel sweep(align(16) u32 zeros[n], i32 n) block(128) grid(ceil_div(n, 2048)) {
    u32x4 seen;
    for (i32 i = 0; i < 4; i++) seen |= as_vec<4>(zeros)[min((blockIdx.x * 4 + i) * 128 + threadIdx.x, n / 4 - 1)];
    if ((seen.x | seen.y | seen.z | seen.w) != 0) zeros[0] = 1;
})";

class Stopwatch {
public:
    Stopwatch(const Workbench& bench, const TuneOptions& options)
        : bench_(bench), options_(options), stream_(options.launch.stream.value()),
          sweeper_(stream_.device().load(compile(sweeper_source)).kernel("sweep")),
          zeros_(stream_.device().zeros<std::uint32_t>(
              std::min(sweep_bytes, stream_.device().info().memory_bytes / 32) / sizeof(std::uint32_t))) {}

    /// The sweep also keeps the GPU busy while the host queues the rest, so the host's time is not counted.
    std::pair<Event, Event> queue_sample(const Kernel& kernel) {
        if (options_.cold) bench_.reset();
        sweeper_.launch({.stream = stream_}, zeros_);
        if (!options_.cold) {
            bench_.reset();
            kernel.launch_with(options_.launch, bench_.arguments());
            bench_.reset();
        }
        Event start = stream_.record();
        kernel.launch_with(options_.launch, bench_.arguments());
        return {std::move(start), stream_.record()};
    }

private:
    static constexpr std::size_t sweep_bytes = std::size_t{256} << 20; ///< Twice the largest L2 cache.

    const Workbench& bench_;
    const TuneOptions& options_;
    Stream stream_;
    Kernel sweeper_;
    Buffer<std::uint32_t> zeros_;
};

bool wants_sample(const std::vector<double>& samples, const Round& round) {
    if (samples.empty()) return true;
    const auto taken = static_cast<double>(samples.size());
    return samples.size() < round.samples &&
           (taken * median_of(samples) < round.microseconds || (round.margin > 0 && samples.size() < 3));
}

} // namespace

std::vector<double> race(std::span<const Kernel> kernels, const Workbench& bench, const TuneOptions& options,
                         std::optional<double> to_beat, const ShowProgress& show) {
    Stopwatch stopwatch(bench, options);
    std::vector<std::vector<double>> samples(kernels.size());
    std::vector<double> medians(kernels.size());
    for (const Round& round : rounds) {
        const double lead =
            std::min(std::ranges::min(medians), to_beat.value_or(std::numeric_limits<double>::max()));
        std::vector<std::size_t> entrants;
        for (std::size_t index = 0; index < kernels.size(); ++index)
            if (samples[index].empty() || medians[index] <= lead * round.margin + slack_microseconds)
                entrants.push_back(index);

        // They take turns, so that a change of the GPU's clock falls on all alike.
        for (;;) {
            std::erase_if(entrants, [&](std::size_t index) { return !wants_sample(samples[index], round); });
            if (entrants.empty()) break;
            std::vector<std::pair<Event, Event>> events;
            for (const std::size_t index : entrants) {
                show(kernels.size() - entrants.size(), kernels.size());
                events.push_back(stopwatch.queue_sample(kernels[index]));
            }
            for (std::size_t turn = 0; turn < entrants.size(); ++turn) {
                std::vector<double>& taken = samples[entrants[turn]];
                taken.push_back(1000 * events[turn].second.milliseconds_since(events[turn].first));
                medians[entrants[turn]] = std::round(100 * median_of(taken)) / 100;
            }
        }
    }
    show(kernels.size(), kernels.size());
    return medians;
}

} // namespace dslc::tuning
