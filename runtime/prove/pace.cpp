#include "runtime/prove/pace.hpp"

#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"

#include <dslc/profile.hpp>

#include <algorithm>

namespace dslc::search {

Pace::Pace(const ProveOptions& options) : options_(options) {
    if (!(options.timeout.count() > 0))
        throw Error(to_string(Code::usage),
                    formatted("the timeout must be above 0 seconds, not {}", options.timeout.count()));
}

Pace::Clock::time_point Pace::after(double share) const {
    constexpr std::chrono::duration<double> longest = std::chrono::years(1); // The clock can count that.
    return start_ + std::chrono::duration_cast<Clock::duration>(share * std::min(options_.timeout, longest));
}

bool Pace::goes_on() {
    constexpr std::chrono::milliseconds report_interval{100};
    const Clock::time_point now = Clock::now();
    if (options_.on_progress && !cancellation_ && now >= next_report_) {
        next_report_ = now + report_interval;
        try {
            if (!options_.on_progress(progress))
                throw Cancelled(to_string(Code::cancelled), "the proof was stopped");
        } catch (...) {
            cancellation_ = std::current_exception();
        }
    }
    return !cancellation_ && now < after(1);
}

void Pace::throw_if_cancelled() const {
    if (cancellation_) std::rethrow_exception(cancellation_);
}

} // namespace dslc::search
