// Times `dslc::prove` on every example, from its source and on one core.
#include "common.hpp"
#include "common/files.hpp"

#include <dslc/prove.hpp>

#include <sched.h>

#include <system_error>

namespace dslc::bench {
namespace {

constexpr std::size_t least_proved = 16;
constexpr double most_for_half = 1;
constexpr double most_for_any = 10;

void keep_to_one_core() {
    cpu_set_t cores{};
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &cores);
    if (sched_setaffinity(0, sizeof(cores), &cores) != 0)
        throw std::system_error(errno, std::generic_category(), "sched_setaffinity");
}

/// The proof of a file's kernels that went worst.
Proof worst_proof(const std::string& path) {
    const Program program = compile_file(path);
    Proof worst;
    for (const std::string& kernel : program.kernels()) {
        Proof proof = prove(program, kernel);
        if (worst.kernel.empty() || worst.proved() || proof.verdict == Verdict::refuted)
            worst = std::move(proof);
    }
    return worst;
}

bool time_proofs(const std::vector<std::string>& names) {
    keep_to_one_core();
    std::vector<std::string> paths =
        names.empty() ? test::sources_in("examples") : std::vector<std::string>();
    for (const std::string& name : names) paths.push_back(example_path(name));

    std::vector<double> proved;
    std::size_t refuted = 0;
    std::string solver;
    print_line("| Example | Verdict | Seconds |\n|---|---|---|");
    for (const std::string& path : paths) {
        Proof proof;
        const double seconds = milliseconds_of([&] { proof = worst_proof(path); }) / 1000;
        print_line("| {} | {} | {:.2f} |", std::filesystem::path(path).stem().string(),
                   to_string(proof.verdict), seconds);
        if (proof.proved()) proved.push_back(seconds);
        if (proof.verdict == Verdict::refuted) ++refuted;
        if (!proof.solver.empty()) solver = proof.solver;
    }
    print_line("\nWith {}, on one core of {}", solver.empty() ? "no solver" : solver, processor_name());
    if (!names.empty()) return refuted == 0;

    const auto under = [&](double limit) {
        return static_cast<std::size_t>(
            std::ranges::count_if(proved, [&](double one) { return one < limit; }));
    };
    const bool enough = proved.size() >= least_proved && refuted == 0;
    const bool quick = 2 * under(most_for_half) >= proved.size() && under(most_for_any) == proved.size();
    print_line("{} of {} proved and {} refuted; the target is at least {} and none: {}", proved.size(),
               paths.size(), refuted, least_proved, verdict(enough));
    print_line("{} of those under {} s and {} under {} s; the target is half and all: {}",
               under(most_for_half), most_for_half, under(most_for_any), most_for_any, verdict(quick));
    return enough && quick;
}

} // namespace
} // namespace dslc::bench

int main(int argc, char** argv) { return dslc::bench::run_benchmark(argc, argv, dslc::bench::time_proofs); }
