// What a kernel brings that dslc does not make itself: printf's formats, and PTX in `asm`.
#include "runtime/sim/instructions/printf.hpp"
#include "source.hpp"

#include <random>

namespace dslc::sim::test {
namespace {

/// Each argument has 8 bytes to itself, so a 4-byte one is followed by another in its upper half.
std::string printed(const std::string& format, std::vector<u64> arguments = {}) {
    constexpr Address format_address = 0x1000, arguments_address = 0x10000;
    arguments.resize(64);
    const ReadMemory read = [&](Address address, u32 size) -> u64 {
        if (address >= arguments_address)
            return arguments.at((address - arguments_address) / 8) >> 8 * (address % 8) &
                   ~u64{0} >> (64 - 8 * size);
        return static_cast<u8>(format.c_str()[address - format_address]);
    };
    return print_formatted(read, format_address, arguments_address).text;
}

TEST(Printf, FormatsAsCDoes) {
    EXPECT_EQ(printed("%d|%-4u|%#06llx|%hd 100%%", {0x7ffffffff, 255, 0x1ffff}), "-1|7   |0x00ff|-1 100%");
    EXPECT_EQ(printed("%c %+8.2f %g", {'a', std::bit_cast<u64>(2.5), std::bit_cast<u64>(1e20)}),
              "a    +2.50 1e+20");
    EXPECT_EQ(printed("[%.3s] %s %p", {0x1000, 0, 0xabc}), "[[%.] (null) 0xabc");
    EXPECT_EQ(printed("%*d|", {0x5fffffffd}), "5  |");
}

TEST(Printf, SurvivesAnyFormat) {
    EXPECT_EQ(printed("%n %Lf %5$d %ll %"), "%n %Lf %5$d %ll %");
    EXPECT_EQ(printed("%99999999999999d").size(), 65536);
    std::mt19937 random;
    for (int round = 0; round < 2000; ++round) {
        std::string format = "<";
        for (int at = 0; at < 8; ++at) format += "%%%%*.-#09hlLndsfcp"[random() % 19];
        EXPECT_THAT(printed(format), testing::StartsWith("<"));
    }
}

class Foreign : public Source {};

TEST_F(Foreign, PrintfGoesToTheCallbackInThreadOrderOrElseToStandardOutput) {
    const Program program = compile(R"(kernel k() block(3) grid(2) {
        if (threadIdx.x != 1) printf("%s%d.%d=%.1f ", "t", blockIdx.x, threadIdx.x, f32(threadIdx.x) / 4);
    })");
    std::vector<std::string> texts;
    const Device listening =
        Device::simulator({.on_print = [&](std::string_view text) { texts.emplace_back(text); }});
    listening.load(program).kernel("k")();
    EXPECT_THAT(texts, testing::ElementsAre("t0.0=0.0 ", "t0.2=0.5 ", "t1.0=0.0 ", "t1.2=0.5 "));

    testing::internal::CaptureStdout();
    device().load(program).kernel("k")();
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "t0.0=0.0 t0.2=0.5 t1.0=0.0 t1.2=0.5 ");
}

TEST_F(Foreign, EachCopyOfAnAsmHasItsOwnNames) {
    const std::string twice =
        R"(asm("{ .reg.pred p; .reg .u32 t; .local .u32 kept; st.local.u32 [kept], %0; mov.u32 t, 0; again: add.u32 t, t, 1; setp.lt.u32 p, t, 3; @p bra again; ld.local.u32 %0, [kept]; add.u32 %0, %0, t; }" : "+r"(x));)";
    EXPECT_EQ(result_of("block(1) { i32 x = 1; " + twice + twice + " y[0] = x; }")[0], 7);
}

TEST_F(Foreign, AnUnknownInstructionIsUnsupportedAtItsSourceLine) {
    EXPECT_THAT(running("{\n y[0] = 1;\n asm(\"{\\n\\n pmevent 1;\\n }\");\n y[1] = 2; }"),
                dslc::test::throws<Error>("unsupported", {"line 3: ", "'pmevent'"}));
}

TEST_F(Foreign, PrintfOfAStrayFormatIsOutOfBounds) {
    EXPECT_THAT(
        running(
            R"(block(1) { asm("{ .param .b64 a; .param .b32 r; st.param.b64 [a], 8; call (r), vprintf, (a, a); }"); })"),
        faults("out-of-bounds"));
}

} // namespace
} // namespace dslc::sim::test
