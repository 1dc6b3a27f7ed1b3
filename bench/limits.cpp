// The time and memory until the `limit` error, for a source past each limit.     usage: limits [NAME...]
#include "common/oversized.hpp"
#include "compile_cost.hpp"

namespace dslc::bench {
namespace {

constexpr double most_seconds = 2;
constexpr double most_megabytes = 1000;

bool measure_limits(const std::vector<std::string>& names) {
    print_line("From source to the `limit` error, on {}", processor_name());
    print_line("Targets: under {} s and {} MB.\n", most_seconds, most_megabytes);
    print_line("{:<22}{:>10}{:>10}", "source", "seconds", "peak MB");
    bool is_all_met = true;
    for (const test::Oversized& oversized : test::oversized_sources()) {
        if (!names.empty() && std::ranges::count(names, oversized.name) == 0) continue;
        const CompileCost cost = cost_of_compiling(oversized.source);
        const bool is_met =
            cost.passed_a_limit && cost.seconds < most_seconds && cost.megabytes < most_megabytes;
        print_line("{:<22}{:>10.2f}{:>10.0f}  {}", oversized.name, cost.seconds, cost.megabytes,
                   verdict(is_met));
        is_all_met = is_all_met && is_met;
    }
    return is_all_met;
}

} // namespace
} // namespace dslc::bench

int main(int argc, char** argv) {
    return dslc::bench::run_benchmark(argc, argv, dslc::bench::measure_limits);
}
