// Runs the kernels in tests/execution/kernels on each device: optimised, unoptimised and checked.
// A kernel's first parameter is an i64 or f64 array of constant shape, and its comments say what must happen:
//
//     //$ name 1 2.5      the kernel, and its other arguments
//     //> 3 0*4 7..5      the array afterwards, here 3 0 0 0 0 7 6 5
//     //! some text       or: the checked build faults, with this in the message
#include "common/devices.hpp"
#include "common/files.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <iomanip>

namespace dslc::test {
namespace {

struct KernelCase {
    int line = 0;
    std::string kernel;
    std::vector<std::string> arguments;
    std::vector<long double> values;
    std::vector<std::string> fault_texts;
};

void add_values(const std::string& word, std::vector<long double>& values) {
    const long double first = std::stold(word);
    if (const std::size_t dots = word.find(".."); dots != std::string::npos) {
        const long last = std::stol(word.substr(dots + 2));
        for (auto value = static_cast<long>(first); value != last; value += last > first ? 1 : -1)
            values.push_back(value);
        values.push_back(last);
        return;
    }
    const std::size_t star = word.find('*');
    values.insert(values.end(), star == std::string::npos ? 1 : std::stoul(word.substr(star + 1)), first);
}

std::vector<KernelCase> read_cases(const std::string& path) {
    std::vector<KernelCase> cases;
    std::istringstream lines(read_file(path));
    std::string line;
    for (int number = 1; std::getline(lines, line); ++number) {
        std::istringstream words(line.substr(std::min<std::size_t>(4, line.size())));
        if (line.starts_with("//$ "))
            words >> std::quoted(cases.emplace_back(KernelCase{number}).kernel, '\'');
        if (line.starts_with("//! ")) cases.back().fault_texts.push_back(words.str());
        for (std::string word; words >> word;) {
            if (line.starts_with("//$ ")) cases.back().arguments.push_back(word);
            if (line.starts_with("//> ")) add_values(word, cases.back().values);
        }
    }
    return cases;
}

class Kernels : public OnEachDevice {
protected:
    void run_file(const std::string& name, const std::string& arch = "") {
        const std::string path = "tests/execution/kernels/" + name + ".dsl";
        const std::vector<KernelCase> cases = read_cases(path);
        ASSERT_FALSE(cases.empty());
        for (Options options : {Options{.checked = false}, Options{.optimize = false, .checked = false},
                                Options{.checked = true}}) {
            options.arch = arch;
            const Program program = compile_file(path, options);
            // Other files have variables in local memory on purpose.
            for (const Diagnostic& warning : program.warnings())
                EXPECT_TRUE(warning.code == "local-memory" && name != "locals") << to_string(warning);
            const Module module = device().load(program);
            for (const KernelCase& one : cases) {
                const testing::ScopedTrace trace(path.c_str(), one.line,
                                                 *options.checked   ? "checked"
                                                 : options.optimize ? "optimised"
                                                                    : "unoptimised");
                if (one.fault_texts.empty() || *options.checked) run_case(module.kernel(one.kernel), one);
            }
        }
    }

private:
    void run_case(const Kernel& kernel, const KernelCase& one) {
        std::string fault;
        try {
            if (kernel.image().parameters()[0].type.scalar == ScalarType::f64)
                launch_and_compare<double>(kernel, one);
            else
                launch_and_compare<std::int64_t>(kernel, one);
        } catch (const Error& error) {
            fault = error.what();
        }
        EXPECT_EQ(fault.empty(), one.fault_texts.empty()) << fault;
        for (const std::string& text : one.fault_texts) EXPECT_THAT(fault, testing::HasSubstr(text));
    }

    template <class T>
    void launch_and_compare(const Kernel& kernel, const KernelCase& one) {
        const std::vector<Parameter>& parameters = kernel.image().parameters();
        const std::vector<std::string>& extents = parameters[0].extents;
        auto output = extents.size() == 1 ? device().zeros<T>(std::stol(extents[0]))
                                          : device().zeros<T>({std::stol(extents[0]), std::stol(extents[1])});
        std::vector<Argument> arguments{Argument(output)};
        for (const std::string& word : one.arguments) {
            const ScalarType type = parameters.at(arguments.size()).type.scalar;
            if (type == ScalarType::f32 || type == ScalarType::f64)
                arguments.emplace_back(std::stod(word));
            else
                arguments.emplace_back(std::stol(word));
        }
        kernel.launch_with({}, arguments);

        const std::vector<T> got = output.download();
        ASSERT_EQ(got.size(), one.fault_texts.empty() ? one.values.size() : got.size());
        for (std::size_t at = 0; at < one.values.size(); ++at) {
            const auto wanted = static_cast<T>(one.values[at]);
            EXPECT_TRUE(got[at] == wanted || (std::isnan(got[at]) && std::isnan(wanted)))
                << "[" << at << "] is " << got[at] << ", not " << wanted;
        }
    }
};
DSLC_ON_EACH_DEVICE(Kernels);

TEST_P(Kernels, Arithmetic) { run_file("arithmetic"); }
TEST_P(Kernels, Control) { run_file("control"); }
TEST_P(Kernels, Memory) { run_file("memory"); }
TEST_P(Kernels, Generics) { run_file("generics"); }
TEST_P(Kernels, Lambdas) { run_file("lambdas"); }
TEST_P(Kernels, Members) { run_file("members"); }
TEST_P(Kernels, Overloads) { run_file("overloads"); }
TEST_P(Kernels, Enums) { run_file("enums"); }
TEST_P(Kernels, CppHabits) { run_file("cpp_habits"); }
TEST_P(Kernels, ConstantCalls) { run_file("constant_calls"); }
TEST_P(Kernels, Elementwise) { run_file("elementwise"); }
TEST_P(Kernels, Threads) { run_file("threads"); }
TEST_P(Kernels, Shared) { run_file("shared"); }
TEST_P(Kernels, Faults) { run_file("faults"); }
TEST_P(Kernels, Aliases) { run_file("aliases"); }
TEST_P(Kernels, Cursors) { run_file("cursors"); }
TEST_P(Kernels, PointerBounds) { run_file("pointer_bounds"); }
TEST_P(Kernels, Merges) { run_file("merges"); }
TEST_P(Kernels, Launches) { run_file("launches"); }
TEST_P(Kernels, Locals) { run_file("locals"); }
TEST_P(Kernels, Registers) { run_file("registers"); }
TEST_P(Kernels, UnrolledMeetings) { run_file("unrolled_meetings"); }

TEST_P(Kernels, Atomics) { run_file("atomics"); }
TEST_P(Kernels, Warps) { run_file("warps"); }
TEST_P(Kernels, Halves) { run_file("halves"); }
TEST_P(Kernels, Extras) { run_file("extras"); }

/// A GPU runs the code of older targets too, with their stand-ins for the instructions that they lack.
TEST_P(Kernels, HalvesOnOlderTargets) {
    run_file("halves", "sm_75");
    run_file("halves", "sm_80");
    run_file("merges", "sm_75");
}

TEST_P(Kernels, AtomicsAndWarpsOnOlderTargets) {
    run_file("atomics", "sm_80");
    run_file("warps", "sm_75");
}

TEST_P(Kernels, Printing) {
    const Kernel kernel = load(R"(
        kernel k(i32 n) {
            for (i32 i = 0; i < n; i++) printf("%d|%5.2f|%llu|%s|%c|" "%x%%\n", i8(-i), f16(1.5), u64(-1), "\147r\xc3\xb6ße", 'A', 255);
        })")
                              .kernel("k");
    testing::internal::CaptureStdout();
    kernel(2);
    device().synchronize();
    EXPECT_EQ(testing::internal::GetCapturedStdout(),
              "0| 1.50|18446744073709551615|größe|A|ff%\n-1| 1.50|18446744073709551615|größe|A|ff%\n");
}

TEST_P(Kernels, FusingCanBeForbidden) {
    auto y = device().zeros<double>(5);
    device()
        .load(compile_file("tests/execution/kernels/arithmetic.dsl", {.fma = false}))
        .kernel("fusing")(y, 1.000244140625, 1.00048828125);
    EXPECT_THAT(y.download(), testing::ElementsAre(0, 0, 0, 0, 0x1p-24));
}

TEST_P(Kernels, StructsAndVectorsPassByValue) {
    struct Settings {
        std::uint8_t tag;
        double scale;
        std::array<std::int16_t, 3> steps;
        bool flag;
    };
    auto y = device().zeros<double>(5);
    load(R"(
        struct Settings { u8 tag; f64 scale; i16 steps[3]; bool flag; };
        kernel k(f64 y[5], u8 at, Settings s, f32x4 v) {
            y[0] = s.tag; y[1] = s.scale; y[2] = s.steps[at]; y[3] = s.flag; y[4] = v.w;
        })")
        .kernel("k")(y, 2, Settings{200, 0.1, {1, 2, -3}, true}, std::array<float, 4>{1, 2, 3, 4});
    EXPECT_THAT(y.download(), testing::ElementsAre(200, 0.1, -3, 1, 4));
}

} // namespace
} // namespace dslc::test
