// The shares of the faulty and the mended kernels in tests/prove/pairs that are proved, refuted and
// undecided.
#include "common.hpp"
#include "prove/pairs.hpp"

namespace dslc::bench {
namespace {

/// Prints a row of the table, and notes each kernel that missed its verdict. Says whether none got the
/// opposite.
bool judge(std::string_view label, const std::vector<std::string>& paths, const std::string& kernel,
           std::vector<std::string>& notes) {
    const Verdict right = kernel == "fixed" ? Verdict::proved : Verdict::refuted;
    std::map<Verdict, std::size_t> counts;
    std::vector<double> seconds;
    for (const std::string& path : paths) {
        const ProveOptions options = test::options_of_pair(read_text(path));
        Proof proof;
        seconds.push_back(milliseconds_of([&] { proof = prove(compile_file(path), kernel, options); }) /
                          1000);
        ++counts[proof.verdict];
        if (proof.verdict != right)
            notes.push_back(formatted("{}: {} is {}", path, kernel, to_string(proof.verdict)));
    }
    const auto share = [&](Verdict one) {
        return formatted("{} ({:.0f}%)", counts[one],
                         100.0 * static_cast<double>(counts[one]) / static_cast<double>(paths.size()));
    };
    print_line("| {} {}, {} | {} | {} | {} | {:.2f} |", paths.size(), label, kernel, share(Verdict::proved),
               share(Verdict::refuted), share(Verdict::undecided), median(seconds));
    return counts[right] + counts[Verdict::undecided] == paths.size();
}

bool judge_pairs(const std::vector<std::string>& /*arguments*/) {
    print_line("| Kernels | Proved | Refuted | Undecided | Median seconds |\n|---|---|---|---|---|");
    std::vector<std::string> notes;
    bool is_right = true;
    for (const auto& [label, folder] :
         {std::pair("own", test::own_pairs), std::pair("adapted", test::adapted_pairs)})
        for (const char* kernel : {"faulty", "fixed"})
            is_right = judge(label, test::sources_in(folder), kernel, notes) && is_right;
    print_line("\n{}\nNo wrong verdict: {}", joined(notes, "\n"), verdict(is_right));
    return is_right;
}

} // namespace
} // namespace dslc::bench

int main(int argc, char** argv) { return dslc::bench::run_benchmark(argc, argv, dslc::bench::judge_pairs); }
