// The fixture that runs one test on both the simulator and the GPU:
//
//     class Saxpy : public dslc::test::OnEachDevice {};
//     DSLC_ON_EACH_DEVICE(Saxpy);
//     TEST_P(Saxpy, Adds) { auto x = device().upload(...); ... }
//
// Without a GPU its GPU tests skip and say why; with DSLC_REQUIRE_GPU=1 they fail instead. With DSLC_FAST=1
// the simulator is in its fast mode, where only the tests that expect no race can pass.
#pragma once

#include <dslc/dslc.hpp>

#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>

namespace dslc::test {

enum class DeviceKind { simulator, gpu };

inline std::ostream& operator<<(std::ostream& out, DeviceKind kind) {
    return out << (kind == DeviceKind::gpu ? "gpu" : "sim");
}

inline bool gpu_is_required() {
    const char* value = std::getenv("DSLC_REQUIRE_GPU");
    return value != nullptr && std::string_view(value) == "1";
}

/// A fixture with a device.
class WithDevice : public testing::Test {
protected:
    const Device& device() const { return *device_; }
    Module load(std::string_view source, const Options& options = {}) const {
        return device().load(compile(source, options));
    }

    /// For SetUp. If there is no such device, the test's body does not run.
    void open(DeviceKind kind) {
        if (kind == DeviceKind::simulator) {
            device_ = Device::simulator({.fast = std::getenv("DSLC_FAST") != nullptr});
            return;
        }
        try {
            // Held for the whole run, since making the GPU's context anew takes most of a second.
            static const Device keeps_context = Device::gpu();
            device_ = Device::gpu();
        } catch (const DeviceError& error) {
            if (gpu_is_required()) FAIL() << "DSLC_REQUIRE_GPU=1, but " << error.what();
            GTEST_SKIP() << error.what();
        }
    }

private:
    std::optional<Device> device_;
};

class OnSimulator : public WithDevice {
protected:
    void SetUp() override { open(DeviceKind::simulator); }
};

class OnGpu : public WithDevice {
protected:
    void SetUp() override { open(DeviceKind::gpu); }
};

class OnEachDevice : public WithDevice, public testing::WithParamInterface<DeviceKind> {
protected:
    void SetUp() override { open(GetParam()); }
};

} // namespace dslc::test

/// Names the tests Devices/Fixture.Test/sim and Devices/Fixture.Test/gpu.
#define DSLC_ON_EACH_DEVICE(Fixture)                                                                         \
    INSTANTIATE_TEST_SUITE_P(                                                                                \
        Devices, Fixture, testing::Values(dslc::test::DeviceKind::simulator, dslc::test::DeviceKind::gpu),   \
        testing::PrintToStringParamName())
