// Launches that follow a file of results. Those in stored/ are samples of each released format, and are never
// rewritten. They are for an sm_90 GPU, so the simulator follows them too.
#include "common/scratch_folder.hpp"
#include "tune/stored/format1.h"

#include <dslc/dslc.hpp>

#include <gmock/gmock.h>

namespace dslc::test {
namespace {

class StoredResults : public testing::Test {
protected:
    Kernel load(const Options& options = {}) const {
        folder.write("format1.tune.json", results);
        return device.load(compile_file(folder.write("format1.dsl", source), options)).kernel("fill");
    }

    /// What ran: the threads, and then whether it was wide.
    template <class Launchable>
    std::vector<int> ran(const Launchable& kernel, int n, const LaunchOptions& options = {}) const {
        auto y = device.zeros<int>(n), chosen = device.zeros<int>(2);
        kernel.launch(options, y, chosen);
        EXPECT_THAT(y.download(), testing::Each(7));
        return chosen.download();
    }

    void expect_defaults_and_warning(const std::string& words) const {
        const Kernel kernel = load();
        EXPECT_EQ(ran(kernel, 1024), fallback);
        ASSERT_EQ(kernel.tuning_warnings().size(), 1);
        EXPECT_THAT(kernel.tuning_warnings()[0].message, testing::HasSubstr(words));
    }

    const std::vector<int> fallback{32, 0}, small{64, 0}, large{128, 1}, large_ragged{128, 0};
    ScratchFolder folder;
    Device device = Device::simulator();
    std::string source = ScratchFolder::text_of("tests/tune/stored/format1.dsl");
    std::string results = ScratchFolder::text_of("tests/tune/stored/format1.tune.json");
};

TEST_F(StoredResults, ServeTheirShapesAndTheNearest) {
    const Kernel kernel = load();
    for (int pass = 0; pass < 2; ++pass) {
        EXPECT_EQ(ran(kernel, 64), small);
        EXPECT_EQ(ran(kernel, 1024), large);
        EXPECT_EQ(ran(kernel, 200), small);
        EXPECT_EQ(ran(kernel, 400), large);
        EXPECT_EQ(ran(kernel, 1023), large_ragged);
    }
    EXPECT_THAT(kernel.tuning_warnings(), testing::IsEmpty());
    auto y = device.zeros<int>(1024), chosen = device.zeros<int>(2);
    EXPECT_EQ(to_string(kernel.chosen({}, y, chosen).variant()), "THREADS=128 WIDE=true");
    EXPECT_EQ(to_string(kernel.variant()), "THREADS=32 WIDE=false");
    EXPECT_THROW(kernel(y, y), LaunchError);
    EXPECT_EQ(ran(kernel, 1024), large);
}

TEST_F(StoredResults, ServeAGeneratedHeader) {
    const Launcher& launcher = format1_dsl::launchers::fill();
    EXPECT_EQ(ran(launcher, 64), small);
    EXPECT_EQ(ran(launcher, 2048), large);
    EXPECT_EQ(ran(launcher, 1023), small); // Only the winners are embedded.
}

TEST_F(StoredResults, DoNotServeALaunchThatBringsItsOwnGrid) {
    EXPECT_EQ(ran(load(), 1024, {.grid = 32}), fallback);
}

TEST_F(StoredResults, DoNotServeOtherOptionsOrArchitectures) {
    EXPECT_EQ(ran(load({.defines = {{"THREADS", "16"}}}), 1024), (std::vector{16, 0}));
    EXPECT_EQ(ran(load({.tuning_file = ""}), 1024), fallback);
    device = Device::simulator({.arch = "sm_80"});
    EXPECT_EQ(ran(load(), 1024), fallback);
}

TEST_F(StoredResults, OutliveCommentsOtherKernelsAndChangedChoices) {
    source = with_replaced(source, "= 7;", "=7; /* seven */") + "kernel other() {}";
    source = with_replaced(source, "32, 64, 128", "32, 256, 128");
    const Kernel kernel = load();
    EXPECT_EQ(ran(kernel, 1024), large);
    EXPECT_EQ(ran(kernel, 64), fallback); // Its winner is no choice any more.
    EXPECT_THAT(kernel.tuning_warnings(), testing::IsEmpty());
}

TEST_F(StoredResults, AreStaleOnceTheKernelChanges) {
    source = with_replaced(source, "!= 0", "> 0");
    expect_defaults_and_warning("is stale");
}

TEST_F(StoredResults, AreStaleIfTheDefaultIsOneThatTheyRefuse) {
    results = with_replaced(results, "\"microseconds\":",
                            R"("refused": {"THREADS=32 WIDE=false": "it differs"}, "microseconds":)");
    expect_defaults_and_warning("is stale");
}

TEST_F(StoredResults, AreAWarningIfDamagedOrTooNew) {
    const std::string sound = std::exchange(results, "");
    expect_defaults_and_warning("is damaged");
    results = sound.substr(0, sound.size() / 2);
    expect_defaults_and_warning("is damaged: it is not JSON");
    results = with_replaced(sound, "\"arch\": 90", "\"arch\": []");
    expect_defaults_and_warning("is damaged: its results[0].arch");
    results = with_replaced(sound, "\"format\": 1", "\"format\": 999");
    expect_defaults_and_warning("has format 999");
}

TEST_F(StoredResults, NeverBringAValueThatTheSourceLacks) {
    results = with_replaced(results, "THREADS=128 WIDE=true\": 2", "THREADS=16 WIDE=true\": 2");
    EXPECT_EQ(ran(load(), 1024), large_ragged);
}

TEST_F(StoredResults, PassOverAVariantThatOnlyALaunchCanRefuse) {
    // The hash leaves the choices out, so this block of 2,048 threads takes the place of the winner.
    source = with_replaced(source, "32, 64, 128", "32, 64, 128, 2048");
    results = with_replaced(results, "THREADS=128 WIDE=true\": 2", "THREADS=2048 WIDE=true\": 2");
    EXPECT_EQ(ran(load(), 1024), large_ragged);
}

} // namespace
} // namespace dslc::test
