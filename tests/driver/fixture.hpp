// The fixture for tests of the public API over a fake libcuda. After each, nothing may have leaked or been
// misused.
#pragma once

#include "common/errors.hpp"
#include "fake_cuda/fake_cuda.hpp"

#include <dslc/dslc.hpp>

#include <dlfcn.h>

#include <filesystem>

namespace dslc::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// From now on the name libcuda.so.1 means the fake, whatever else is installed.
inline fake_cuda::State& load_fake() {
    const auto path =
        std::filesystem::read_symlink("/proc/self/exe").parent_path() / "fake_cuda/libcuda.so.1";
    void* library = dlopen(path.c_str(), RTLD_NOW);
    if (library == nullptr) throw std::runtime_error(dlerror());
    return reinterpret_cast<decltype(&fake_cuda_state)>(dlsym(library, "fake_cuda_state"))();
}

inline constexpr std::string_view driver_source = R"(
    kernel plain(u8 tag, f32 y[n], f64 scale, i32 n) block(32, 2) grid(n, 1, 3) { y[0] = f32(scale) * tag; }
    kernel large(u8 y[1], i32 n) block(1) {
        shared u8 fixed[1000];
        extern shared { align(128) u8 sized[n]; }
        fixed[y[0]] = 1;
        sized[y[0]] = 2;
        y[0] = fixed[0] + sized[0];
    }
    kernel quotient(i32 y[1], i32 b) block(1) { y[0] = 1 / b; })";

class FakeDriver : public testing::Test {
protected:
    FakeDriver() { fake = {}; }

    void TearDown() override {
        EXPECT_THAT(fake.misuses, IsEmpty());
        for (const auto& [id, thread] : fake.threads) {
            EXPECT_THAT(thread.context_stack, IsEmpty());
            EXPECT_EQ(thread.capture_mode, fake_cuda::capture_global);
        }
        for (const auto& [handle, object] : fake.objects) ADD_FAILURE() << "leaked: " << object->kind;
        for (const fake_cuda::Gpu& gpu : fake.gpus) EXPECT_EQ(gpu.references, 0);
    }

    /// Touches every driver function that can fail.
    void use_everything() const {
        const Device device = Device::gpu();
        const Module module = device.load(compile(driver_source, {.checked = true}));
        const Stream stream = device.create_stream();
        auto y = device.zeros<std::uint8_t>(1);
        y.upload(std::array<std::uint8_t, 1>{});
        const Event start = stream.record();
        stream.capture([&] { module.kernel("large")(y, 100'000); }).launch(stream);
        device.default_stream().wait(start);
        stream.record().milliseconds_since(start);
        y.download();
    }

    fake_cuda::State& fake = load_fake();
    Program program = compile(driver_source);
};

} // namespace dslc::test
