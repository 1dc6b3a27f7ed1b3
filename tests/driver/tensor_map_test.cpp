// The host's side of tensor maps, clusters and sm_90a, over a fake libcuda.
#include "allocation_counter.hpp"
#include "dsl/contract/image.hpp"
#include "fixture.hpp"
#include "runtime/cuda/cuda_backend.hpp"
#include "runtime/launch/device_state.hpp"

namespace dslc::test {
namespace {

namespace cuda = runtime::cuda;

class FakeHopper : public FakeDriver {
protected:
    FakeHopper() {
        fake.on_launch = [this](void** values, fake_cuda::Object&) {
            in = *static_cast<fake_cuda::TensorMap*>(values[1]);
            out = *static_cast<fake_cuda::TensorMap*>(values[2]);
            last_extent = *static_cast<std::int64_t*>(values[5]);
        };
    }

    /// The fake runs no PTX, so plain arrays become tensor maps in the contract alone.
    static KernelImage image(std::array<int, 3> cluster = {1, 1, 1}, const std::string& grid = "") {
        const Program source =
            compile("kernel k(u8 tag, const bf16 a[p][q][r], f32 b[r], i64 p, i64 q, i64 r) " + grid + " {}");
        auto made = std::make_shared<contract::Image>(*source.build("k", Target::named("sm_90")).internal());
        made->target.specific = true;
        made->contract.cluster = cluster;
        made->contract.parameters[1].box = {1, 8, 64};
        made->contract.parameters[1].swizzle = 128;
        made->contract.parameters[2].box = {16};
        return KernelImage(made);
    }

    fake_cuda::TensorMap in;
    fake_cuda::TensorMap out;
    std::int64_t last_extent = 0;
};

TEST_F(FakeHopper, AnArrayBecomesATensorMapWithoutTheHeap) {
    const Device device = Device::gpu();
    const Kernel kernel = device.load(image());
    auto a = device.zeros<bf16>({2, 3, 40});
    auto b = device.zeros<float>(40);
    kernel(1, a, b);
    const std::size_t allocations = heap_allocations();
    kernel(1, a, b);
    EXPECT_EQ(heap_allocations(), allocations);

    EXPECT_EQ(std::tuple(in.type, in.swizzle, in.base),
              std::tuple(cuda::map_bf16, cuda::map_swizzle_128, a.data()));
    EXPECT_THAT(in.extents, ElementsAre(40, 3, 2, 0, 0));
    EXPECT_THAT(in.strides, ElementsAre(80, 240, 0, 0));
    EXPECT_THAT(in.box, ElementsAre(64, 8, 1, 0, 0));
    EXPECT_EQ(std::tuple(out.type, out.swizzle, out.base, out.extents[0], out.box[0], last_extent),
              std::tuple(cuda::map_f32, cuda::map_swizzle_none, b.data(), 40, 16, 40));

    const Stream stream = device.create_stream();
    stream.capture([&] { kernel(1, device.zeros<bf16>({1, 1, 8}), device.zeros<float>(8)); }).launch(stream);
    EXPECT_EQ(in.extents[0], 8);
    EXPECT_EQ(fake.kernels_run, 3);
}

TEST_F(FakeHopper, WhatNoTensorMapCanDescribeIsRefusedWithTheCure) {
    const Device device = Device::gpu();
    const Kernel kernel = device.load(image());
    auto a = device.zeros<bf16>(100);
    auto b = device.zeros<float>(100);
    EXPECT_THAT(
        [&] {
            kernel(1, a.view().slice(4, {1, 1, 8}), b.view().slice(0, 8));
        },
        throws<LaunchError>("launch", {"'a' must be aligned to 16", "pass a copy"}));
    EXPECT_THAT(
        [&] {
            kernel(1, a.view().slice(0, {1, 2, 12}), b.view().slice(0, 12));
        },
        throws<LaunchError>("launch", {"'a'", "16 bytes", "bf16[1][2][12]", "last extent to 16"}));

    const auto plan = [&](const Shape& shape) {
        return [=] { plan_launch(image(), {.shapes = {{"a", shape}}}); };
    };
    EXPECT_NO_THROW(plan({1LL << 32, 1, 8})());
    EXPECT_THAT(plan({(1LL << 32) + 1, 1, 8}), throws<LaunchError>("launch", {"'a'", "2^32", "slices"}));
    EXPECT_NO_THROW(plan({1, (1 << 20) - 1, 1 << 19})());
    EXPECT_THAT(plan({1, 1 << 20, 1 << 19}), throws<LaunchError>("launch", {"'a'", "2^40"}));
}

TEST_F(FakeHopper, AnEmptyArrayReadsAsZeroAndIsNotWritten) {
    const Device device = Device::gpu();
    const Kernel kernel = device.load(image());
    kernel(1, device.zeros<bf16>({2, 3, 0}), View<float>(nullptr, 0));
    EXPECT_EQ(fake.kernels_run, 1);
    EXPECT_THAT(in.extents, ElementsAre(1, 1, 1, 0, 0));
    EXPECT_EQ(*static_cast<const std::uint64_t*>(in.base), 0);
    EXPECT_NE(in.base, out.base);
}

TEST_F(FakeHopper, ADriverWithoutTensorMapsSaysSo) {
    cuda::Driver driver(cuda::driver_library);
    driver.cuTensorMapEncodeTiled = nullptr;
    const Device device(std::make_shared<runtime::DeviceState>(cuda::make_backend(driver, 0)));
    EXPECT_NO_THROW(device.load(program).kernel("plain"));
    EXPECT_THAT([&] { device.load(image()); }, throws<DeviceError>("device", {"too old", "CUDA 12.0"}));
}

TEST_F(FakeHopper, CodeForSm90aRunsOnNothingElse) {
    fake.gpus = {{"Newer", 100}, {"Older", 80}};
    for (const int index : {0, 1})
        EXPECT_THAT([&] { Device::gpu(index).load(image()); },
                    throws<CompileError>("target", {"sm_90a", fake.gpus[index].name}));
}

TEST_F(FakeHopper, TheGridIsWholeClusters) {
    const auto grid_of = [&](const std::string& clause, const OptionalDim3& given, int p) {
        return plan_launch(image({2, 4, 1}, clause), {.shapes = {{"a", {p, 1, 8}}}, .grid = given}).grid;
    };
    EXPECT_EQ(grid_of("", {}, 1), Dim3(2, 4, 1));
    EXPECT_EQ(grid_of("grid(p, 8)", {}, 6), Dim3(6, 8, 1));
    EXPECT_EQ(grid_of("grid(p)", {}, 0), Dim3(0, 1, 1));
    EXPECT_THAT([&] { grid_of("grid(p, 8)", {}, 5); },
                throws<LaunchError>("launch", {"x is 5 (p = 5)", "cluster's 2", "up to 6"}));
    EXPECT_THAT(
        [&] {
            grid_of("grid(p, 8)", {2, 6}, 2);
        },
        throws<LaunchError>("launch", {"y is 6,", "cluster's 4"}));
}

} // namespace
} // namespace dslc::test
