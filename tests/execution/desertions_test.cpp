// A checked launch ends with its fault and leaves the device usable, whoever fails and whoever waits for
// them.
#include "common/devices.hpp"
#include "common/errors.hpp"
#include "common/files.hpp"
#include "dsl/support/format.hpp"

#include <dslc/manifest.hpp>

namespace dslc::test {
namespace {

struct Victims {
    std::int32_t block, first, last, round, stagger;
};

class Desertions : public OnEachDevice {
protected:
    void SetUp() override {
        OnEachDevice::SetUp();
        if (!IsSkipped() && !HasFatalFailure() && device().target().arch != 90)
            GTEST_SKIP() << "these kernels need sm_90";
    }

    bool is_gpu() const { return device().info().index >= 0; }

    /// From a manifest, so that the simulator too gets the code that is meant for a GPU.
    Kernel built(const std::string& source, const std::string& name) const {
        const KernelImage image =
            compile(source, {.checked = true}).build(name, Target::named("sm_90"), true);
        return device().load(parse_manifest(to_json({.kernels = {image}})).kernel(name));
    }

    void check(const std::string& name, int result) const {
        const Kernel kernel = built(read_file("tests/execution/desertions.dsl"), name);
        const auto ones = device().upload(std::vector<f16>(64 * 64, f16(1)), {64, 64});
        const std::size_t blocks = is_gpu() ? 600 : 4;
        const auto run = [&](Victims victims) {
            auto y = device().zeros<int>(static_cast<std::int64_t>(blocks));
            if (kernel.image().parameters()[0].name == "ones")
                kernel(ones, y, victims);
            else
                kernel(y, victims);
            return y.download();
        };
        for (const Victims& victims : all_victims()) {
            SCOPED_TRACE(formatted("block {}, threads {} to {}, round {}", victims.block, victims.first,
                                   victims.last, victims.round));
            EXPECT_THAT([&] { run(victims); }, throws<Fault>("assert", {"'assert(false)' failed"}));
        }
        EXPECT_EQ(run({0, 0, 0, -1, 0}), std::vector(blocks, result));
    }

private:
    /// The simulator stops at the first fault, so one case serves there.
    std::vector<Victims> all_victims() const {
        if (!is_gpu()) return {{1, 130, 140, 1, 0}};
        std::vector<Victims> all;
        for (const int block : {1, 599, -1})
            for (const auto& [first, last] :
                 {std::pair{0, 0}, {133, 133}, {32, 63}, {150, 200}, {0, 127}, {128, 255}, {0, 1023}})
                for (const int round : {0, 1, 2})
                    for (const int stagger : {0, 2000}) all.push_back({block, first, last, round, stagger});
        return all;
    }
};
DSLC_ON_EACH_DEVICE(Desertions);

TEST_P(Desertions, NobodyUsesWhatWasNotWrittenBeforeABarrier) { check("offsets_across_barriers", 3); }
TEST_P(Desertions, NobodyUsesWhatAMissingLaneGave) { check("offsets_across_lanes", 3); }
TEST_P(Desertions, GroupsLetGo) { check("groups", 3); }
TEST_P(Desertions, GroupsThatArriveForEachOtherLetGo) { check("ping_pong", 6); }
TEST_P(Desertions, GatesFindRoomBesideFullStaticMemory) { check("crowded", 3); }
TEST_P(Desertions, ALockIsGivenUp) { check("locked", 24); }
TEST_P(Desertions, AWarpMultipliesWholeOrNotAtAll) { check("warp_products", 48); }
TEST_P(Desertions, AWarpgroupMultipliesWholeOrNotAtAll) { check("warpgroup_products", 192); }
TEST_P(Desertions, ABlockStaysForItsPeers) { check("peers", 768); }
TEST_P(Desertions, ABlockStaysForMulticasts) { check("multicasts", 3); }

TEST_P(Desertions, GatesTakeNothingFromAnUnsizedArray) {
    const Kernel kernel = built(read_file("tests/execution/desertions.dsl"), "unsized");
    auto y = device().zeros<int>(1);
    kernel.launch({.shared = 400}, y, 99);
    EXPECT_EQ(y.download(), std::vector{100});
}

TEST_P(Desertions, TheHopperGemmEndsWhereverItFails) {
    const std::string source = read_file("examples/gemm_bf16.dsl");
    const std::int64_t size = is_gpu() ? 4096 : 64;
    const auto a = device().zeros<bf16>({size, size});
    auto c = device().zeros<bf16>({size, size});
    for (const auto& [line, thread] : {std::pair{"tma_multicast(", 0},
                                       {"wgmma_wait<1>", 170},
                                       {"store_matrix(", 300},
                                       {"shrink_registers", 40}}) {
        std::string failing = source;
        failing.insert(source.find(line),
                       formatted("assert(blockIdx.x != 1 || threadIdx.x != {}); ", thread));
        const Kernel kernel = built(failing, "gemm_bf16");
        const auto run = [&] {
            kernel(a, a, c);
            device().synchronize();
        };
        EXPECT_THAT(run, throws<Fault>("assert", {"failed"})) << line;
    }
}

} // namespace
} // namespace dslc::test
