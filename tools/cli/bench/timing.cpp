// A sample is a graph of launches between two events. The graph keeps the host's cost of a launch out of the
// figure, and makes a sample of a short kernel long enough for the events' resolution.
#include "tools/cli/bench/timing.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace dslc::cli {
namespace {

constexpr double sample_seconds = 1e-3;
constexpr double total_seconds = 0.2;
constexpr int most_launches_in_sample = 100;
constexpr int fewest_samples = 5, most_samples = 101;

/// Gives the seconds of each run. All are queued before any is waited for, so the GPU never idles.
std::vector<double> time_each(const Stream& stream, int count, const std::function<void()>& run) {
    std::vector<Event> events{stream.record()};
    for (int done = 0; done < count; ++done) {
        run();
        events.push_back(stream.record());
    }
    std::vector<double> seconds;
    for (std::size_t at = 1; at < events.size(); ++at)
        seconds.push_back(events[at].milliseconds_since(events[at - 1]) / 1000);
    return seconds;
}

int count_that_fills(double total, double each, int fewest, int most) {
    return each * most <= total ? most : std::max(fewest, static_cast<int>(std::ceil(total / each)));
}

} // namespace

Timing time_launches(const Device& device, const std::function<void()>& launch) {
    const Stream stream = device.default_stream();
    const double estimate = time_each(stream, 2, launch).back(); // The first launch also loads the code.
    const int launches = count_that_fills(sample_seconds, estimate, 1, most_launches_in_sample);
    const int samples = count_that_fills(total_seconds, estimate * launches, fewest_samples, most_samples);
    const Graph sample = stream.capture([&] {
        for (int done = 0; done < launches; ++done) launch();
    });

    const int warm_ups = samples / 4;
    std::vector<double> seconds = time_each(stream, warm_ups + samples, [&] { sample.launch(stream); });
    seconds.erase(seconds.begin(), seconds.begin() + warm_ups);
    std::ranges::sort(seconds);
    const auto quartile = [&](std::size_t number) { return seconds[(seconds.size() - 1) * number / 4]; };
    const double median = quartile(2);
    return {median / launches, median > 0 ? (quartile(3) - quartile(1)) / median : 0};
}

} // namespace dslc::cli
