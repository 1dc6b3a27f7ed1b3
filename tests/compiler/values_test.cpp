// A value has the same bits, and fuses the same, however it reaches a kernel: as a literal, a constant, a
// generic argument, part of an instance's name or a variable.
#include "common/devices.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <sstream>

namespace dslc::test {
namespace {

struct Edge {
    std::string text; ///< As a generic argument.
    std::uint64_t bits;
    std::string literal = text; ///< As an initializer.
};

struct EdgesOfType {
    std::string type;
    int width;
    std::vector<Edge> edges;
};

std::vector<EdgesOfType> edge_values() {
    return {
        {"bool", 8, {{"false", 0}, {"true", 1}, {"0.5", 1}}},
        {"i8", 8, {{"-128", 0x80}, {"127", 0x7f}, {"-1", 0xff}}},
        {"u8", 8, {{"0", 0}, {"255", 0xff}}},
        {"i16", 16, {{"-32768", 0x8000}, {"32767", 0x7fff}}},
        {"u16", 16, {{"0", 0}, {"max_of<u16>", 0xffff}}},
        {"i32",
         32,
         {{"-2147483648", 0x80000000},
          {"2147483647", 0x7fffffff},
          {"16777217.0", 0x1000001},
          {"(-16777217.0)", 0xfeffffff},
          {"warpSize", 32}}},
        {"u32", 32, {{"2147483648", 0x80000000}, {"4294967295", 0xffffffff}}},
        {"i64",
         64,
         {{"-9223372036854775808", 0x8000000000000000},
          {"9223372036854775807", 0x7fffffffffffffff},
          {"4294967296", 0x100000000},
          {"(1e18)", 1000000000000000000},
          {"-1", 0xffffffffffffffff}}},
        {"u64",
         64,
         {{"0x8000000000000000", 0x8000000000000000},
          {"18446744073709551615", 0xffffffffffffffff, "18446744073709551615u"}}},
        {"f32",
         32,
         {{"0.0", 0},
          {"-0.0", 0x80000000},
          {"0.1", 0x3dcccccd},
          {"(-1.0 / 3)", 0xbeaaaaab},
          {"1e-45", 1},
          {"-1e-40f", 0x800116c2},
          {"3.4028235e38", 0x7f7fffff},
          {"1e10", 0x501502f9},
          {"INFINITY", 0x7f800000},
          {"(-INFINITY)", 0xff800000},
          {"NAN", 0x7fc00000},
          {"(-NAN)", 0xffc00000},
          {"(0.0 / 0)", 0x7fffffff},
          {"(bit_cast<f32>(0x7f800001))", 0x7f800001},
          // Just past a tie, on which an f64 would land.
          {"1.00000005960464477539063", 0x3f800001}}},
        {"f64",
         64,
         {{"0.0", 0},
          {"(-0.0)", 0x8000000000000000},
          {"(0.1)", 0x3fb999999999999a},
          {"0.1f", 0x3fb99999a0000000},
          {"(1.0 / 3)", 0x3fd5555555555555},
          {"(sqrt(2.0))", 0x3ff6a09e667f3bcd},
          {"5e-324", 1},
          {"(-1e-310)", 0x800012688b70e62b},
          {"(1.7976931348623157e308)", 0x7fefffffffffffff},
          {"1e19", 0x43e158e460913d00},
          {"INFINITY", 0x7ff0000000000000},
          {"(-INFINITY)", 0xfff0000000000000},
          {"NAN", 0x7ff8000000000000},
          {"(-NAN)", 0xfff8000000000000}}},
        {"f16",
         16,
         {{"0.0", 0},
          {"-0.0", 0x8000},
          {"0.1", 0x2e66},
          {"6e-8", 1},
          {"-65504", 0xfbff},
          {"INFINITY", 0x7c00},
          {"(-INFINITY)", 0xfc00},
          {"NAN", 0x7fff},
          {"(-f16(NAN))", 0xffff},
          // Beside ties, on which an f32 or even a long double would land.
          {"1.00048828125", 0x3c00},
          {"1.000488281251", 0x3c01},
          {"1.000488281251f", 0x3c00},
          {"-0.01000488281250000000000000000001e2", 0xbc01},
          {"1.00146484374999999999999999999", 0x3c01},
          {"(f64(1.000488281251))", 0x3c01}}},
        {"bf16",
         16,
         {{"0.0", 0},
          {"-0.0", 0x8000},
          {"0.1", 0x3dcd},
          {"9.2e-41", 1},
          {"max_of<bf16>", 0x7f7f},
          {"INFINITY", 0x7f80},
          {"(-INFINITY)", 0xff80},
          {"NAN", 0x7fff},
          {"1.003906250001", 0x3f81},
          {"(f64(1.003906250001))", 0x3f81}}},
    };
}

std::vector<Options> three_builds() {
    return {{.checked = false}, {.optimize = false, .checked = false}, {.checked = true}};
}

std::string bits_function(const std::string& type, int width) {
    const std::string bits = type == "bool" ? "x" : "bit_cast<u" + std::to_string(width) + ">(x)";
    return "using T = " + type + "; u64 bits(T x) { return " + bits + "; }\n";
}

class Forms : public OnEachDevice {
protected:
    std::vector<std::uint64_t> run(const Module& module, const std::string& kernel,
                                   std::int64_t count) const {
        auto y = device().zeros<std::uint64_t>(count);
        module.kernel(kernel)(y);
        return y.download();
    }
};
DSLC_ON_EACH_DEVICE(Forms);

TEST_P(Forms, GiveEveryEdgeValueTheSameBits) {
    const std::string generics = R"(
        T given<T X>() { return X; }
        U inferred<U, U X>() { return X; }
        struct Holder<T X> { T unused; };
        T held<T X>(Holder<X> holder) { return X; }
        kernel named<T X>(u64 y[1]) { y[0] = bits(X); }
        const T DEFINED = 0;
    )";
    for (const auto& [type, width, edges] : edge_values()) {
        for (const auto& [text, bits, literal] : edges) {
            SCOPED_TRACE(testing::Message() << type << " " << text);
            std::ostringstream source;
            source << bits_function(type, width) << generics << "const T GLOBAL = " << literal
                   << ", TABLE[2] = {0, " << literal << "};\n"
                   << "T by_default<T X = " << text << ">() { return X; }\n"
                   << "kernel forms(u64 y[11]) {\n"
                   << "    const T LOCAL = " << literal << ";\n"
                   << "    T variable = " << literal << ";\n"
                   << "    shared T stored[2];\n"
                   << "    stored[blockIdx.x] = " << literal << ";\n"
                   << "    Holder<" << text << "> holder;\n"
                   << "    const T all[] = {" << literal
                   << ", GLOBAL, DEFINED, TABLE[blockIdx.x + 1], LOCAL, variable, stored[0],\n"
                   << "        given<" << text << ">(), inferred<T, " << text
                   << ">(), by_default(), held(holder)};\n"
                   << "    for (i32 i = 0; i < len(all); i++) y[i] = bits(all[i]);\n"
                   << "}\n";
            for (Options options : three_builds()) {
                options.defines = {{"DEFINED", literal}};
                const Program listed = compile(source.str() + "instantiate named<" + text + ">;", options);
                const bool is_fraction_for_bool = type == "bool" && text == "0.5";
                EXPECT_EQ(listed.warnings().empty(), !is_fraction_for_bool);
                const Module module = device().load(listed);
                EXPECT_THAT(run(module, "forms", 11), testing::Each(bits));
                // The name that the compiler gives, and the one that the source has.
                const std::string& name = listed.kernels().back();
                EXPECT_EQ(run(module, name, 1)[0], bits) << name;
                EXPECT_EQ(listed.signature("named<" + text + ">").name, name);
                EXPECT_EQ(listed.signature("named", {{"X", text}}).name, name);
            }
        }
    }
}

TEST_P(Forms, NameAnInstanceThoughTheProgramHidesTheBuiltInNames) {
    const Program program = compile(bits_function("f32", 32) + R"(
        const f32 INFINITY = 1e30, NAN = 0;
        kernel named<T X>(u64 y[1]) { y[0] = bits(X); }
        instantiate named<(-1.0 / 0)>, named<(bit_cast<f32>(0x7fc00000))>;)");
    const Module module = device().load(program);
    EXPECT_EQ(run(module, program.kernels()[0], 1)[0], 0xff800000);
    EXPECT_EQ(run(module, program.kernels()[1], 1)[0], 0x7fc00000);
}

/// `shape` with each of the letters a, b and c spelled as given.
std::string spelled(const std::string& shape, const std::array<std::string, 3>& operands) {
    std::string text;
    for (const char letter : shape)
        text += letter >= 'a' && letter <= 'c' ? operands.at(static_cast<std::size_t>(letter - 'a'))
                                               : std::string(1, letter);
    return text;
}

TEST_P(Forms, FuseTheSame) {
    const std::vector<std::string> shapes{"a * b + c",      "c + a * b",       "a * b - -c",
                                          "-c - a * b",     "a * b + c * ONE", "c * ONE + a * b",
                                          "T(a * b) + c",   "-(a * b) - c",    "(YES ? a * b : c) + c",
                                          "a * b * ONE + c"};
    // The product of two numbers just over 1 has a last term that rounding drops.
    for (const auto& [type, width, fraction_bits] :
         {std::tuple{"f32", 32, 23}, {"f64", 64, 52}, {"f16", 16, 10}, {"bf16", 16, 7}}) {
        const std::string step = "0x1p-" + std::to_string(fraction_bits);
        const std::array<std::string, 3> literals{"T(1 + " + step + ")", "T(1 + " + step + ")",
                                                  "T(-1 - 2 * " + step + ")"};
        // Each row has the operands in another form. In the first, nothing is known before the launch.
        const std::vector<std::array<std::string, 3>> forms{
            {"v[0]", "v[1]", "v[2]"}, literals,           {"A", "B", "C"},   {"X", "Y", "Z"},
            {"p", "q", "r"},          {"A", "B", "v[2]"}, {"v[0]", "Y", "C"}};
        std::ostringstream source;
        source << bits_function(type, width) << "const T "
               << spelled("A = a, B = b, C = c, ONE = 1;\n", literals) << "const bool YES = true;\n"
               << "kernel fused<T X = A, T Y = B, T Z = C>(u64 y[" << shapes.size() * forms.size() << "]) {\n"
               << "    shared T v[3];\n"
               << "    v[blockIdx.x] = A, v[blockIdx.x + 1] = B, v[blockIdx.x + 2] = C;\n"
               << "    T p = A, q = B, r = C;\n";
        for (std::size_t at = 0; at < shapes.size() * forms.size(); ++at) {
            std::string sum = spelled(shapes[at / forms.size()], forms[at % forms.size()]);
            if (at % forms.size() == 0 && sum.starts_with("(YES")) sum.replace(1, 3, "v[0] > 0");
            source << "    y[" << at << "] = bits(" << sum << ");\n";
        }
        source << "}\n";
        for (const bool fma : {true, false}) {
            for (Options options : three_builds()) {
                options.fma = fma;
                const std::vector<std::uint64_t> y =
                    run(load(source.str(), options), "fused", std::ssize(shapes) * std::ssize(forms));
                EXPECT_EQ(y[0] != 0, fma) << type;
                for (std::size_t at = 0; at < y.size(); ++at)
                    EXPECT_EQ(y[at], y[at - at % forms.size()])
                        << type << ": " << spelled(shapes[at / forms.size()], forms[at % forms.size()])
                        << (fma ? "" : " without fma");
            }
        }
    }
}

TEST_P(Forms, FuseLiteralsAndRoundAFusedHalfOnce) {
    const Module module = load(R"(
        const f32 SINGLE = 0.1 * 10.0 - 1;
        const f64 WIDE = 0.1 * 10.0 - 1;
        // The product lies on a tie, and the addend is far too small for an f64 to keep beside it.
        const bf16 HALF = bf16(1.5) * bf16(1.0078125) - bf16(1e-30);
        kernel k(u64 y[3]) { y[0] = bit_cast<u32>(SINGLE), y[1] = bit_cast<u64>(WIDE), y[2] = bit_cast<u16>(HALF); })");
    EXPECT_THAT(run(module, "k", 3),
                testing::ElementsAre(std::bit_cast<std::uint32_t>(std::fma(0.1F, 10.0F, -1.0F)),
                                     std::bit_cast<std::uint64_t>(std::fma(0.1, 10.0, -1.0)), 0x3fc1));
}

} // namespace
} // namespace dslc::test
