// Compile time and memory from 1,000 to 100,000 lines.     usage: compile_scaling [NAME...]
#include "common/oversized.hpp"
#include "compile_cost.hpp"

namespace dslc::bench {
namespace {

using test::repeated;

/// How much more a line may cost in the longest source than in the shortest, which fits the processor's
/// caches. Quadratic growth would give 100.
constexpr double most_growth = 3;

/// Ten lines that leave a variable, a loop, branches, a barrier and accesses of each kind behind.
constexpr const char* mixed_lines = R"(    f32 v# = x[t + #] * scale + sum;
    if (v# > @) sum += v#;
    tile[t] = v#;
    sync();
    for (i32 j = 0; j < n; j++) {
        sum += tile[(t + j) % 64] * x[j];
    }
    if (sum < -#) return;
    sync();
    y[t + #] = max(sum, v#);
)";

constexpr const char* small_kernel = R"(kernel k#(const f32 x[n], f32 y[n], i32 n)
    block(64) grid(ceil_div(n, 64))
{
    shared f32 tile[64];
    i64 i = global_id();
    tile[threadIdx.x] = i < n ? x[i] * # : 0;
    sync();
    if (i < n)
        y[i] = tile[63 - threadIdx.x] + @;
}
)";

std::string one_kernel(const std::string& body) {
    return "kernel k(const f32 x[n], f32 y[n], i32 n, f32 scale) block(64) {\n"
           "    shared f32 tile[64];\n    i32 t = threadIdx.x;\n    f32 sum = 0;\n" +
           body + "    y[t] = sum;\n}\n";
}

struct Form {
    const char* name;
    std::string (*source)(int lines);
};

constexpr Form forms[] = {
    {"long_kernel", [](int lines) { return one_kernel(repeated(mixed_lines, lines / 10)); }},
    {"long_straight",
     [](int lines) { return one_kernel(repeated("sum = sum * scale + x[t + #];\n", lines)); }},
    {"long_stores", [](int lines) { return one_kernel(repeated("y[t + #] += x[t] * @;\n", lines)); }},
    {"long_switch",
     [](int lines) {
         return one_kernel("switch (n) {\n" + repeated("case #: sum = x[#]; break;\n", lines) + "}\n");
     }},
    {"long_conditions",
     [](int lines) {
         return one_kernel("bool all = true;\n" + repeated("all = all && n != #;\n", lines) + "sum = all;\n");
     }},
    {"aligned_gathers",
     [](int lines) {
         return "kernel k(align(16) const f32 x[n][4], const i32 at[n], f32 y[1], i32 n) {\nf32 sum = 0;\n" +
                repeated("sum += x[at[#]][1];\n", lines) + "y[0] = sum;\n}\n";
     }},
    {"aligned_stores",
     [](int lines) {
         return "kernel k(align(16) restrict const f32 x[n][4], align(16) f32 y[n], i32 n) {\n" +
                repeated("y[#] = x[n / @][1];\n", lines) + "}\n";
     }},
    {"many_carried",
     [](int lines) {
         return one_kernel(repeated("f32 v# = 0;\n", lines / 3) +
                           "for (i32 i = 0; i < n; i++) for (i32 j = 0; j < i; j++) {\n" +
                           repeated("v# += x[j];\n", lines / 3) + "}\n" +
                           repeated("sum += v#;\n", lines / 3));
     }},
    {"many_counters",
     [](int lines) {
         return one_kernel(repeated("i32 v# = 0;\n", lines / 4) + "for (i32 i = 0; i < n; i++) {\n" +
                           repeated("sum += x[v#];\n", lines / 4) + repeated("t += i32(x[#]);\n", lines / 4) +
                           repeated("v# = t;\n", lines / 4) + "}\n");
     }},
    {"many_fields",
     [](int lines) {
         return "struct S {\n" + repeated("f32 f#;\n", lines / 2) +
                "};\nkernel k(const S s[1], f32 y[1]) {\nf32 sum = 0;\n" +
                repeated("sum += s[0].f#;\n", lines / 2) + "y[0] = sum;\n}\n";
     }},
    {"many_local_arrays",
     [](int lines) {
         return one_kernel(
             repeated("f32 a#[2];\nfor (i32 i = 0; i < 2; i++)\na#[i] = x[i + #];\nsum += a#[0] * a#[1];\n",
                      lines / 4));
     }},
    {"many_shared",
     [](int lines) {
         return one_kernel(repeated("shared u8 s#;\ns# = u8(t);\nsum += f32(s#);\n", lines / 3));
     }},
    {"chosen_pointers",
     [](int lines) {
         return one_kernel("const f32* p = x;\n" +
                           repeated("p = sum > # ? p + 1 : y;\nsum += *p;\n", lines / 2));
     }},
    {"many_breaks",
     [](int lines) {
         return one_kernel("for (i32 i = 0; i < n; i++) {\n" +
                           repeated("sum += x[i + #];\nif (sum > #) break;\n", lines / 2) + "}\n");
     }},
    {"many_constants",
     [](int lines) {
         return repeated("const i32 C# = #;\n", lines / 2) + one_kernel(repeated("sum += C#;\n", lines / 2));
     }},
    {"many_functions",
     [](int lines) {
         return repeated("f32 g#(f32 a) { return a * a + #; }\n", lines / 2) +
                one_kernel(repeated("sum += g#(scale);\n", lines / 2));
     }},
    {"many_kernels", [](int lines) { return repeated(small_kernel, lines / 10); }},
    {"kernels_on_a_line",
     [](int lines) {
         std::string source = repeated(small_kernel, lines / 10);
         std::ranges::replace(source, '\n', ' ');
         return source;
     }},
};

bool measure_form(const Form& form, double base_megabytes) {
    std::vector<CompileCost> costs;
    std::string row = formatted("{:<18}", form.name);
    for (const int lines : {1000, 10'000, 100'000}) {
        const CompileCost& cost = costs.emplace_back(cost_of_compiling([&] { return form.source(lines); }));
        if (!cost.compiled) throw std::runtime_error(formatted("{} does not compile", form.name));
        row += formatted("{:>9.0f}{:>7.0f}", cost.seconds * 1000, cost.megabytes);
    }
    const double time = costs.back().seconds / costs.front().seconds / 100;
    const double memory =
        (costs.back().megabytes - base_megabytes) / (costs.front().megabytes - base_megabytes) / 100;
    const bool is_met = time < most_growth && memory < most_growth;
    print_line("{}{:>8.2f}{:>8.2f}  {}", row, time, memory, verdict(is_met));
    return is_met;
}

bool measure_scaling(const std::vector<std::string>& names) {
    const double base_megabytes = cost_of_compiling([] { return one_kernel(""); }).megabytes;
    print_line("Source to PTX in a new process, which takes {:.0f} MB for an empty kernel, on {}",
               base_megabytes, processor_name());
    print_line("Target: a line of 100,000 costs less than {} times a line of 1,000.\n", most_growth);
    print_line("{:<18}{:>16}{:>16}{:>16}{:>16}", "", "1,000 lines", "10,000 lines", "100,000 lines",
               "growth a line");
    print_line("{:<18}{}{:>8}{:>8}", "source", repeated("       ms     MB", 3), "time", "memory");
    bool is_all_met = true;
    for (const Form& form : forms)
        if (names.empty() || std::ranges::count(names, form.name) > 0)
            is_all_met = measure_form(form, base_megabytes) && is_all_met;
    return is_all_met;
}

} // namespace
} // namespace dslc::bench

int main(int argc, char** argv) {
    return dslc::bench::run_benchmark(argc, argv, dslc::bench::measure_scaling);
}
