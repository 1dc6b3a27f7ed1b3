// The table of architectures.
#include "common/errors.hpp"
#include "dsl/contract/targets.hpp"

namespace dslc::contract {
namespace {

using test::throws;

TEST(Targets, HaveTheDocumentedLimits) {
    const std::vector<std::tuple<std::string, std::size_t, std::string>> rows{
        {"sm_75", 65'536, "6.3"},   {"sm_80", 166'912, "7.0"},   {"sm_86", 101'376, "7.1"},
        {"sm_87", 166'912, "7.4"},  {"sm_89", 101'376, "7.8"},   {"sm_90", 232'448, "7.8"},
        {"sm_100", 232'448, "8.6"}, {"sm_120", 101'376, "8.7"},  {"sm_90a", 232'448, "8.0"},
        {"sm_88", 101'376, "9.0"},  {"sm_103", 232'448, "8.8"},  {"sm_110", 232'448, "9.0"},
        {"sm_121", 101'376, "8.8"}, {"sm_100a", 232'448, "8.6"}, {"sm_121a", 101'376, "8.8"}};
    for (const auto& [name, shared_per_block, version] : rows) {
        const Target target = Target::named(name);
        EXPECT_EQ(target.name(), name);
        EXPECT_EQ(target.limits.shared_per_block, shared_per_block) << name;
        EXPECT_EQ(lowest_ptx_version(target), version) << name;
    }
}

TEST(Targets, AnUnknownNameListsTheKnownOnes) {
    for (const char* name : {"sm_70", "90", "", "sm_090", "sm_91a"})
        EXPECT_THAT([&] { Target::named(name); }, throws<CompileError>("target", {"sm_75, sm_80", "sm_120"}));
    EXPECT_THAT([] { Target::named("sm_100f"); }, throws<CompileError>("target", {"use sm_100"}));
}

TEST(Targets, AGpuGetsTheNewestThatItCanRunAndKeepsItsOwnLimits) {
    for (const auto& [capability, arch] :
         {std::pair{75, 75}, {88, 88}, {90, 90}, {101, 100}, {103, 103}, {121, 121}, {150, 121}}) {
        const Target target = target_for_device(capability, {.shared_per_block = 123'456});
        EXPECT_EQ(target.arch, arch);
        EXPECT_EQ(target.limits.shared_per_block, 123'456);
    }
    EXPECT_THAT([] { target_for_device(70, {}); }, throws<DeviceError>("device", {"7.0", "sm_75"}));
}

} // namespace
} // namespace dslc::contract
