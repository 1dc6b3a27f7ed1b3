// Every example on ragged random input, against the host's reference.
#include "bench/suite/trial.hpp"
#include "common/devices.hpp"
#include "common/files.hpp"

#include <gmock/gmock.h>

#include <set>

namespace dslc::test {
namespace {

using bench::Example;

std::vector<Example> all_examples() {
    std::vector<Example> all = bench::examples();
    for (const auto* more : {&bench::other_instances(), &bench::tensor_core_examples()})
        all.insert(all.end(), more->begin(), more->end());
    return all;
}

struct ExampleCase {
    Example example;
    DeviceKind kind;

    friend std::ostream& operator<<(std::ostream& out, const ExampleCase& c) {
        return out << c.example.name << '_' << c.kind;
    }
};

std::vector<ExampleCase> example_cases() {
    std::vector<ExampleCase> cases;
    for (const Example& example : all_examples())
        for (const DeviceKind kind : {DeviceKind::simulator, DeviceKind::gpu})
            cases.push_back({example, kind});
    return cases;
}

class EachExample : public WithDevice, public testing::WithParamInterface<ExampleCase> {
protected:
    void SetUp() override { open(GetParam().kind); }
};
INSTANTIATE_TEST_SUITE_P(Devices, EachExample, testing::ValuesIn(example_cases()),
                         testing::PrintToStringParamName());

TEST_P(EachExample, MatchesTheHost) {
    const Example& example = GetParam().example;
    const Program program = compile_file(example.path());
    const Kernel kernel = device().load(program).kernel(example.kernel);
    EXPECT_TRUE(program.warnings().empty() && kernel.image().warnings().empty());

    for (const Shape& size : example.ragged_sizes) {
        SCOPED_TRACE(to_string(size));
        const bench::Problem problem = example.make_problem(size);
        bench::Trial trial(device(), kernel.image(), problem);
        EXPECT_LE(trial.error_of([&] { trial.launch(kernel); }), problem.tolerance);
        EXPECT_GT(trial.error_of([] {}), problem.tolerance) << "the check passes without a launch";
    }
}

class Scan : public OnEachDevice {};
DSLC_ON_EACH_DEVICE(Scan);

// In a small launch, the tile just before nearly always has its prefix ready.
TEST_P(Scan, LooksBackToTheNearestPrefix) {
    const Kernel kernel = load(R"(
        import "examples/scan.dsl";
        kernel after(u64 states[n], u32 y[1], i32 prefixes, i32 n) block(32) {
            for (i32 i = threadIdx.x; i < n; i += 32)
                states[i] = i < prefixes ? state_of(PREFIX, 1000 * (i + 1)) : state_of(OWN_SUM, 1);
            sync();
            y[0] = look_back<u32>(states, n);
        })")
                              .kernel("after");
    constexpr unsigned tiles = 100;
    auto states = device().zeros<std::uint64_t>(tiles);
    auto y = device().zeros<std::uint32_t>(1);
    for (const unsigned prefixes : {0U, 1U, 40U, 68U, 69U, tiles}) {
        kernel(states, y, prefixes);
        EXPECT_EQ(y.download()[0], 1000 * prefixes + tiles - prefixes);
    }
}

TEST(Examples, AllHaveAReference) {
    std::set<std::string> checked;
    for (const Example& example : all_examples()) checked.insert(example.path());
    EXPECT_THAT(sources_in("examples"), testing::ElementsAreArray(checked));
}

} // namespace
} // namespace dslc::test
