// The clock of one call of `prove`: its deadline, and the caller's progress callback.
#pragma once

#include <dslc/prove.hpp>

#include <chrono>
#include <exception>

namespace dslc::search {

class Pace {
public:
    using Clock = std::chrono::steady_clock;

    /// Throws Error (`usage`) for a timeout that is not positive.
    explicit Pace(const ProveOptions& options);

    /// The time by which this share of the timeout has passed.
    Clock::time_point after(double share) const;
    /// Tells the caller of the progress, if that is due. It is false once the time is up or the caller has
    /// said to stop. It never throws, so the solver and the simulator may call it.
    bool goes_on();
    /// Throws Cancelled if the callback said to stop, or else whatever it threw.
    void throw_if_cancelled() const;

    ProveProgress progress;

private:
    const ProveOptions& options_;
    Clock::time_point start_ = Clock::now();
    Clock::time_point next_report_ = start_;
    std::exception_ptr cancellation_;
};

} // namespace dslc::search
