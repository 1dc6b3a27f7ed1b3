// Z3, in a process of its own: it can then crash, run out of memory or ignore a timeout, and only be killed.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include <sys/types.h>

namespace dslc::prover {

class Z3Process {
public:
    /// With no `library`, it takes $DSLC_Z3, or else the system's.
    Z3Process(const std::string& library, const std::function<bool()>& goes_on);
    Z3Process(const Z3Process&) = delete;
    Z3Process& operator=(const Z3Process&) = delete;
    ~Z3Process() { stop(); }

    /// Such as "Z3 4.8.12", or empty if it could not be loaded.
    const std::string& name() const { return name_; }
    const std::string& problem() const { return problem_; }
    bool has_crashed() const { return has_crashed_; }

    /// What Z3 prints for a script in SMT-LIB. There is nothing if it crashes, uses more processor time than
    /// `allowance`, or `goes_on` returns false. It then starts afresh, so no script may rely on an earlier
    /// one.
    std::optional<std::string> run(const std::string& script, std::chrono::milliseconds allowance,
                                   const std::function<bool()>& goes_on);

private:
    std::optional<std::string> start(const std::function<bool()>& goes_on);
    void stop();
    std::chrono::nanoseconds time_used() const;

    std::string library_;
    std::string name_;
    std::string problem_;
    bool has_crashed_ = false;
    pid_t child_ = 0;
    int socket_ = -1;
};

} // namespace dslc::prover
