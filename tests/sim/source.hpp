// Runs dslc source on the simulator, through the public API.
#pragma once

#include "common/devices.hpp"
#include "common/errors.hpp"

#include <cstdlib>
#include <functional>
#include <map>

namespace dslc::sim::test {

/// How many schedules each verdict is held over, beside the plain one. DSLC_SCHEDULES asks for more.
inline std::uint64_t schedule_count() {
    const char* count = std::getenv("DSLC_SCHEDULES");
    return count != nullptr ? std::stoull(count) : 8;
}

class Source : public dslc::test::OnSimulator {
protected:
    /// Does the work under many schedules, which must agree on whether it has a fault. Then it does it under
    /// the plain one, and lets that fault out. If there is none, the fast mode may find none.
    void on_each_schedule(const std::string& source, const std::function<void(const Device&)>& work) const {
        std::map<std::uint64_t, std::string> faults;
        for (std::uint64_t seed = 1; seed <= schedule_count(); ++seed) {
            try {
                work(Device::simulator({.on_print = [](std::string_view) {}, .schedule = seed}));
            } catch (const dslc::Fault& fault) {
                faults[seed] = fault.what();
            }
        }
        std::string fault_when_fast;
        try {
            work(Device::simulator({.on_print = [](std::string_view) {}, .fast = true, .cores = 2}));
        } catch (const dslc::Fault& fault) {
            fault_when_fast = fault.what();
        }
        try {
            work(device());
        } catch (const dslc::Fault&) {
            EXPECT_EQ(faults.size(), schedule_count()) << "some schedules find this clean:\n" << source;
            throw;
        }
        EXPECT_EQ(fault_when_fast, "") << source;
        EXPECT_TRUE(faults.empty()) << "schedule " << faults.begin()->first << ": " << faults.begin()->second
                                    << source;
    }

    /// Runs `kernel k(i32 y[n], i32 n)` on 256 zeros, and gives y. Messages count `rest` from line 1.
    std::vector<int> result_of(const std::string& rest, const Options& options = {}) const {
        const Program program = compile("kernel k(i32 y[n], i32 n) " + rest, options);
        std::vector<int> result;
        on_each_schedule(rest, [&](const Device& simulator) {
            auto y = simulator.zeros<int>(256);
            simulator.load(program).kernel("k")(y);
            result = y.download();
        });
        return result;
    }

    auto running(const std::string& rest, const Options& options = {}) const {
        return [this, rest, options] { result_of(rest, options); };
    }

    static auto faults(const std::string& code, const std::vector<std::string>& pieces = {}) {
        return dslc::test::throws<dslc::Fault>(code, pieces);
    }

    /// The text with each `@` replaced.
    static std::string with(std::string text, const std::string& filling) {
        for (std::size_t at = text.find('@'); at != std::string::npos;
             at = text.find('@', at + filling.size()))
            text.replace(at, 1, filling);
        return text;
    }
};

} // namespace dslc::sim::test
