// Runs dslc source on the simulator, through the public API.
#pragma once

#include "common/devices.hpp"
#include "common/errors.hpp"

namespace dslc::sim::test {

class Source : public dslc::test::OnSimulator {
protected:
    /// Runs `kernel k(i32 y[n], i32 n)` on 256 zeros, and gives y. Messages count `rest` from line 1.
    std::vector<int> result_of(const std::string& rest) const {
        auto y = device().zeros<int>(256);
        load("kernel k(i32 y[n], i32 n) " + rest).kernel("k")(y);
        return y.download();
    }

    auto running(const std::string& rest) const {
        return [this, rest] { result_of(rest); };
    }

    static auto faults(const std::string& code, const std::vector<std::string>& pieces = {}) {
        return dslc::test::throws<dslc::Fault>(code, pieces);
    }

    /// The text with each `@` replaced.
    static std::string with(std::string text, const std::string& filling) {
        for (std::size_t at = text.find('@'); at != std::string::npos; at = text.find('@'))
            text.replace(at, 1, filling);
        return text;
    }
};

} // namespace dslc::sim::test
