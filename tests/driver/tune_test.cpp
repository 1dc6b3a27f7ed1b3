// Timing variants and keeping their results. On the fake GPU a launch takes a microsecond for each block.
#include "allocation_counter.hpp"
#include "common/scratch_folder.hpp"
#include "fixture.hpp"

#include <filesystem>

#include <sys/wait.h>
#include <unistd.h>

namespace dslc::test {
namespace {

class FakeTuning : public FakeDriver {
protected:
    FakeTuning() { fake.gpus[0].memory_bytes = 1 << 13; } // The sweep of the L2 cache takes a share of it.

    /// A variant takes the less time the nearer its BEST is to n.
    Kernel load(const std::string& choices = "10, 100, 1000") const {
        const std::string source =
            "const i32 BEST = tune(" + choices +
            "); kernel k(u8 y[n], i32 n) block(1) grid(abs(n - BEST) + 10) { y[0] = 1; }";
        return Device::gpu().load(compile(source, {.tuning_file = file})).kernel("k");
    }
    static TuneReport tune_at(const Kernel& kernel, int n, const TuneOptions& options = {}) {
        return tune(kernel, options, kernel.device().zeros<std::uint8_t>(n));
    }
    unsigned blocks_at(const Kernel& kernel, int n) const {
        kernel(kernel.device().zeros<std::uint8_t>(n));
        return fake.last_launch.grid[0];
    }
    static std::vector<std::string> timed(const TuneReport& report) {
        std::vector<std::string> names;
        for (const TunedVariant& one : report.variants)
            if (one.status == TunedVariant::Status::timed) names.push_back(to_string(one.variant));
        return names;
    }

    ScratchFolder folder;
    std::string file = folder.path("k.json");
};

TEST_F(FakeTuning, LaunchesUseTheWinnerOfTheNearestShapeInThisProcessAndTheNext) {
    const Kernel kernel = load();
    EXPECT_EQ(blocks_at(kernel, 100), 100);
    EXPECT_EQ(fake.kernels_run, 1); // A launch tunes nothing.
    const TuneReport report = tune_at(kernel, 100);
    EXPECT_THAT(timed(report), ElementsAre("BEST=100", "BEST=10", "BEST=1000"));
    EXPECT_EQ(report.best().microseconds, 10);
    EXPECT_EQ(report.file, file);
    tune_at(kernel, 900);
    for (const Kernel& one : {kernel, load()}) {
        EXPECT_EQ(blocks_at(one, 100), 10);
        EXPECT_EQ(blocks_at(one, 110), 20);
        EXPECT_EQ(blocks_at(one, 2000), 1010);
    }
}

TEST_F(FakeTuning, SlowVariantsAreDroppedEarlyAndEachSampleStartsCold) {
    int launches = 0, sweeps = 0;
    fake.on_launch = [&](void** /*parameters*/, fake_cuda::Object& /*module*/) {
        launches += fake.last_launch.grid[0] == 910 ? 1 : 0;
        sweeps += fake.last_launch.grid[0] == 1 && fake.last_launch.block[0] == 128 ? 1 : 0;
    };
    tune_at(load(), 100);
    EXPECT_EQ(launches, 3); // One to check it, and two samples.
    EXPECT_EQ(fake.calls["cuLibraryLoadData"], 3);
    EXPECT_GE(sweeps, fake.calls["cuEventElapsedTime"]);
}

TEST_F(FakeTuning, OnlyNewVariantsAreTimed) {
    tune_at(load(), 100);
    EXPECT_THAT(timed(tune_at(load("10, 90, 100, 1000"), 100)), ElementsAre("BEST=90"));
    const int before = fake.calls["cuEventElapsedTime"];
    EXPECT_EQ(to_string(tune_at(load(), 100).best().variant), "BEST=100");
    EXPECT_EQ(fake.calls["cuEventElapsedTime"], before);
    EXPECT_EQ(timed(tune_at(load(), 100, {.again = true})).size(), 3);
    EXPECT_EQ(timed(tune_at(load(), 100, {.cold = false})).size(), 3);
}

TEST_F(FakeTuning, AGpuPrefersItsOwnResultsToThoseOfItsArchitecture) {
    tune_at(load(), 100);
    fake.gpus[0].name = "Fake H200";
    EXPECT_EQ(blocks_at(load(), 100), 10);
    EXPECT_EQ(timed(tune_at(load(), 1000)).size(), 3);
    EXPECT_EQ(blocks_at(load(), 100), 910);
}

TEST_F(FakeTuning, AVariantThatTheDriverRefusesIsSkipped) {
    const Kernel kernel = Device::gpu()
                              .load(compile(R"(
        const i32 THREADS = tune(32, 512);
        kernel k(const u8 y[n], i32 n) block(THREADS) {})"))
                              .kernel("k");
    fake.max_threads_per_block = 256;
    fake.failures["cuLibraryLoadData"] = 801; // It then loads a module instead.
    const TuneReport report = tune_at(kernel, 1);
    EXPECT_THAT(report.variants.back().reason, HasSubstr("enough for a block of 256 threads"));
    EXPECT_THAT(timed(report), ElementsAre("THREADS=32"));
}

TEST_F(FakeTuning, AVariantThatCrashesIsNamedAndLeftOutNextTime) {
    fake.on_launch = [&](void** /*parameters*/, fake_cuda::Object& /*module*/) {
        if (fake.last_launch.grid[0] == 910)
            fake.failures = {{"cuStreamSynchronize", 700}, {"cuCtxSynchronize", 700}};
    };
    EXPECT_THAT([&] { tune_at(load(), 100); },
                testing::ThrowsMessage<DeviceError>(HasSubstr("the variant BEST=1000 did it")));
    fake.failures.clear();
    EXPECT_THAT(timed(tune_at(load(), 100)), ElementsAre("BEST=100", "BEST=10"));
    EXPECT_THAT(timed(tune_at(load(), 100, {.again = true})), ElementsAre("BEST=100", "BEST=10"));
}

TEST_F(FakeTuning, SourcesOfOneNameShareAFile) {
    const auto load_from = [&](const std::string& place, const std::string& value) {
        std::filesystem::create_directories(folder.path(place));
        const std::string source = folder.write(
            place + "/k.dsl",
            "const i32 B = tune(20, 10); kernel k(u8 y[n], i32 n) block(1) grid(B) { y[0] = " + value +
                "; }");
        return Device::gpu().load(compile_file(source, {.tuning_file = file})).kernel("k");
    };
    tune_at(load_from("a", "1"), 1);
    tune_at(load_from("b", "2"), 1);
    EXPECT_EQ(blocks_at(load_from("a", "1"), 1), 10);
    EXPECT_THAT(folder.read("k.json"), HasSubstr(R"("source": "a/k.dsl")"));
    EXPECT_THAT(load_from("b", "3").tuning_warnings().at(0).message, HasSubstr("is stale"));
}

TEST_F(FakeTuning, ADamagedFileIsSetAsideAndALaterOneLeftAlone) {
    folder.write("k.json", "<<<<<<< ours");
    EXPECT_THAT(tune_at(load(), 100).warnings.at(0).message, HasSubstr("is damaged"));
    EXPECT_EQ(folder.read("k.json.damaged"), "<<<<<<< ours");
    EXPECT_EQ(blocks_at(load(), 100), 10);

    for (const auto& [name, text] :
         {std::pair("later.json", R"({"format": 2})"), std::pair("notes.txt", "mine"),
          std::pair("config.json", R"({"layers": 2})"), std::pair("list.json", "[1]")}) {
        file = folder.write(name, text);
        const Kernel kernel = load();
        EXPECT_EQ(tune_at(kernel, 100).file, "");
        EXPECT_EQ(folder.read(name), text);
        EXPECT_EQ(blocks_at(kernel, 100), 10);
    }
}

TEST_F(FakeTuning, AMissingFolderIsMadeAndOneThatCanNotBeIsAWarning) {
    file = folder.path("new/deeper/k.json");
    EXPECT_EQ(tune_at(load(), 100).file, file);
    file += "/k.json";
    const Kernel kernel = load();
    EXPECT_THAT(tune_at(kernel, 100).warnings.at(0).message, HasSubstr("can't be written"));
    EXPECT_EQ(blocks_at(kernel, 100), 10);
}

TEST_F(FakeTuning, ProcessesThatWriteAtOnceLoseNothing) {
    constexpr int processes = 4, each = 3;
    for (int process = 0; process < processes; ++process) {
        if (fork() != 0) continue;
        const Kernel kernel = load("10, 100");
        for (int turn = 1; turn <= each; ++turn) tune_at(kernel, 10 * process + turn);
        _exit(0);
    }
    for (int status = 0; wait(&status) > 0;) EXPECT_EQ(status, 0);
    const Kernel kernel = load("10, 100");
    for (int shape = 0; shape < processes * each; ++shape)
        EXPECT_THAT(timed(tune_at(kernel, 10 * (shape / each) + shape % each + 1)), IsEmpty());
}

TEST_F(FakeTuning, ALaunchOfANewSizeAllocatesNothing) {
    const Kernel kernel = load();
    tune_at(kernel, 100);
    auto y = kernel.device().zeros<std::uint8_t>(200);
    const std::array views{y.view().slice(0, 120), y.view().slice(0, 130), y.view().slice(0, 140)};
    kernel(y);
    kernel(views[0]);
    const std::size_t before = heap_allocations();
    for (const View<std::uint8_t>& view : views) kernel(view);
    EXPECT_EQ(heap_allocations(), before);
    EXPECT_EQ(fake.last_launch.grid[0], 50);
}

} // namespace
} // namespace dslc::test
