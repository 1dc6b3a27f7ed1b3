// Kernels that start before the one ahead of them has ended.
#include "common/devices.hpp"
#include "common/errors.hpp"

namespace dslc::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::Not;

/// Each is slow to write, so that one which read too soon would be wrong.
constexpr std::string_view chain_source = R"(
    kernel plain(restrict const i32 x[n], restrict i32 y[n], const i32 step[1], i32 n) block(32) grid(n / 32) overlapped {
        i32 value = x[n - 1 - global_id()] + step[0];
        nanosleep(3000);
        y[global_id()] = value;
    }
    kernel eager(restrict const i32 x[n], restrict i32 y[n], const i32 step[1], i32 n) block(32) grid(n / 32) overlapped {
        i32 value = step[0];
        wait_for_previous();
        value += x[n - 1 - global_id()];
        nanosleep(3000);
        y[global_id()] = value;
    }
    kernel idle(i32 skips) block(32) overlapped {
        if (skips) return;
        wait_for_previous();
    }
    kernel hasty(const i32 x[64], i32 y[64], bool writes) block(32) overlapped {
        i32 value = x[threadIdx.x];
        if (writes) y[threadIdx.x] = 1;
        wait_for_previous();
        y[threadIdx.x] = value;
    })";

class Overlapped : public OnEachDevice {};
DSLC_ON_EACH_DEVICE(Overlapped);

TEST_P(Overlapped, AChainGivesWhatItWouldInTurn) {
    const int pairs = device().is_simulator() ? 2 : 100;
    for (const Options& options :
         {Options{.checked = false}, Options{.checked = true}, Options{.arch = "sm_80"}}) {
        const Module module = load(chain_source, options);
        const Kernel plain = module.kernel("plain"), eager = module.kernel("eager"),
                     idle = module.kernel("idle");
        auto a = device().zeros<int>(64), b = device().zeros<int>(64);
        const auto step = device().upload(std::vector{1});
        const auto chain = [&](const LaunchOptions& where) {
            for (int pair = 0; pair < pairs; ++pair) {
                plain.launch(where, a, b, step);
                idle.launch(where, pair % 2);
                eager.launch(where, b, a, step);
            }
        };
        const Stream stream = device().create_stream();
        chain({});
        chain({.stream = stream});
        const Graph graph = stream.capture([&] { chain({}); });
        graph.launch(stream);
        graph.launch(stream);
        EXPECT_THAT(a.download(), Each(8 * pairs));
    }
}

TEST(OverlappedCode, WaitsOnlyWhereTheTargetCan) {
    const Program program = compile(chain_source);
    const std::string hopper = program.build("plain", Target::named("sm_90")).ptx();
    EXPECT_LT(hopper.find("griddepcontrol.wait"), hopper.find("ld.global"));
    EXPECT_THAT(hopper, Not(HasSubstr(".nc")));
    EXPECT_THAT(program.build("plain", Target::named("sm_80")).ptx(), Not(HasSubstr("griddepcontrol")));
}

class OverlappedOnSimulator : public OnSimulator {};

TEST_F(OverlappedOnSimulator, ReportsWhatIsTouchedBeforeTheWait) {
    for (const char* arch : {"sm_90", "sm_80"}) {
        const Module module = load(chain_source, {.arch = arch});
        auto a = device().zeros<int>(64), b = device().zeros<int>(64);
        const auto step = device().upload(std::vector{1});
        const Stream stream = device().create_stream();
        const auto produce = [&] { module.kernel("plain")(a, b, step); };
        const auto consume = [&] { module.kernel("hasty")(b, a, false); };
        const auto wait = [&] { device().synchronize(); };
        const auto too_soon = throws<Fault>(
            "race", {"reads x[0] before its wait_for_previous()", "kernel 'plain' may still write it"});

        produce();
        consume();
        EXPECT_THAT(wait, too_soon);
        stream.capture([&] { produce(), consume(); }).launch(stream);
        EXPECT_THAT(wait, too_soon);
        module.kernel("plain").launch({.stream = stream}, a, b, step);
        device().create_stream().synchronize();
        module.kernel("hasty").launch({.stream = stream}, b, a, false);
        EXPECT_THAT(wait, too_soon);
        module.kernel("hasty")(b, a, true);
        EXPECT_THAT(wait, throws<Fault>("race", {"writes y[0] before its wait_for_previous()"}));

        // Whatever comes between them waits for the first.
        for (const std::function<void()>& between : std::initializer_list<std::function<void()>>{
                 wait, [&] { b.download(); }, [&] { device().default_stream().fill(a, 0); },
                 [&] { module.kernel("idle")(0); }}) {
            produce();
            between();
            consume();
            wait();
        }
    }
}

TEST(StartNext, TakesThePlaceWhereTheNextKernelIsLetGo) {
    const auto steps_of = [](const std::string& rest) {
        const std::string ptx =
            compile("kernel k(i32 y[1]) " + rest, {.arch = "sm_90", .checked = false}).ptx();
        std::string steps;
        for (std::size_t at = 0; at < ptx.size(); ++at)
            for (const auto& [text, step] :
                 {std::pair{"griddepcontrol.wait", 'w'}, {"griddepcontrol.launch", 'n'}, {"st.global", 's'}})
                if (std::string_view(ptx).substr(at).starts_with(text)) steps += step;
        return steps;
    };
    EXPECT_EQ(steps_of("overlapped { y[0] = 1; }"), "wnsw");
    EXPECT_EQ(steps_of("overlapped { y[0] = 1; start_next(); }"), "wswnw");
    EXPECT_EQ(steps_of("overlapped { wait_for_previous(); y[0] = 1; start_next(); }"), "wswnw");
    // Even here, the next can't pass the one before.
    EXPECT_EQ(steps_of("overlapped { start_next(); wait_for_previous(); y[0] = 1; }"), "wnwsw");
    EXPECT_EQ(steps_of("{ y[0] = 1; start_next(); }"), "s");
}

} // namespace
} // namespace dslc::test
