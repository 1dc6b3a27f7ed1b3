// A proof's verdicts as text, and a counterexample as a line for a shell.
#include "dsl/prove/assumptions.hpp"
#include "dsl/support/format.hpp"
#include "dsl/support/printable.hpp"
#include "runtime/prove/report.hpp"

#include <algorithm>

namespace dslc {
namespace {

std::string shell_word(const std::string& text) {
    constexpr std::string_view plain =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/";
    if (!text.empty() && text.find_first_not_of(plain) == std::string::npos) return text;
    if (printable(text) != text) { // A message would alter it, so the shell gets it byte by byte.
        const auto spelled = [&](char c) {
            return plain.find(c) != std::string_view::npos
                       ? std::string(1, c)
                       : formatted("\\x{:02x}", static_cast<unsigned char>(c));
        };
        return formatted("$'{}'", joined(text, "", spelled));
    }
    std::string quoted = "'";
    for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return quoted + "'";
}

/// A source that was given as text has to come on standard input.
std::string file_argument(const std::string& name) {
    if (name.starts_with('<') && name.ends_with('>')) return "-";
    return name.starts_with('-') ? "./" + name : name;
}

/// Without the trailing axes that have the value which they get if left out.
std::string axes_text(const Dim3& axes, std::int64_t usual) {
    if (axes.z != usual) return formatted("{},{},{}", axes.x, axes.y, axes.z);
    return axes.y != usual ? formatted("{},{}", axes.x, axes.y) : formatted("{}", axes.x);
}

/// The names of the plain pointers, as "x, y", or nothing.
std::string_view unbounded_pointers(const Proof& proof) {
    for (const std::string& assumption : proof.assumptions)
        if (const std::string_view names = prover::unbounded_pointers_in(assumption); !names.empty())
            return names;
    return {};
}

std::string extent_of_proof(const Proof& proof) {
    if (const std::string_view pointers = unbounded_pointers(proof); !pointers.empty())
        return formatted(" under the assumptions below, but bounds were NOT checked through {}", pointers);
    const bool skips =
        std::ranges::any_of(proof.faults, [](const auto& one) { return one.second == Verdict::skipped; });
    return skips || std::ranges::any_of(proof.assumptions, prover::narrows_claim)
               ? " under the assumptions below"
               : ", for every launch and all data";
}

std::string headline(const Proof& proof) {
    if (proof.verdict == Verdict::proved)
        return formatted("proved{} ({})", extent_of_proof(proof), proof.solver);
    if (proof.verdict == Verdict::refuted) return "refuted";
    return formatted("undecided, after a search of {} launch{}", with_commas(proof.launches_searched),
                     proof.launches_searched == 1 ? "" : "es");
}

std::vector<std::string> codes_with(const Proof& proof, Verdict verdict) {
    std::vector<std::string> codes = provable_faults();
    for (const auto& entry : proof.faults)
        if (std::ranges::count(codes, entry.first) == 0) codes.push_back(entry.first);
    std::erase_if(codes, [&](const std::string& code) {
        return !proof.faults.contains(code) || proof.faults.at(code) != verdict;
    });
    return codes;
}

} // namespace

std::string_view to_string(Verdict verdict) {
    constexpr std::array<std::string_view, 4> names{"proved", "refuted", "undecided", "skipped"};
    return names.at(static_cast<std::size_t>(verdict));
}

std::vector<std::string> provable_faults() {
    std::vector<std::string> codes;
    codes.reserve(prover::proved_faults.size());
    for (const Code code : prover::proved_faults) codes.push_back(to_string(code));
    return codes;
}

std::string to_string(const Proof& proof) {
    std::string text = joined(proof.diagnostics, "", [](const Diagnostic& one) { return to_string(one); });
    text += formatted("{}: {}\n", printable(proof.kernel), printable(headline(proof)));
    constexpr std::array<std::pair<Verdict, std::string_view>, 4> rows{{{Verdict::refuted, "found"},
                                                                        {Verdict::undecided, "undecided"},
                                                                        {Verdict::proved, "ruled out"},
                                                                        {Verdict::skipped, "skipped"}}};
    const std::string_view pointers = unbounded_pointers(proof);
    if (!pointers.empty())
        text += formatted("  unchecked: bounds through {}: a plain pointer has none; declare each as an "
                          "array, as in {}[n]\n",
                          pointers, pointers.substr(0, pointers.find(',')));
    for (const auto& [verdict, label] : rows) {
        std::vector<std::string> codes = codes_with(proof, verdict);
        if (verdict == Verdict::proved && !pointers.empty())
            std::ranges::replace(codes, to_string(Code::out_of_bounds),
                                 formatted("{} (NOT through {})", to_string(Code::out_of_bounds), pointers));
        if (!codes.empty()) text += formatted("  {:<10} {}\n", std::string(label) + ':', joined(codes, ", "));
    }
    if (codes_with(proof, Verdict::proved).empty()) return text;
    for (const std::string& assumption : proof.assumptions)
        text += formatted("  assumed:   {}\n", printable(assumption));
    if (!codes_with(proof, Verdict::skipped).empty()) text += "  assumed:   no skipped fault happens\n";
    return text;
}

std::string run_command(const Program& program, std::string_view kernel, const Counterexample& launch) {
    const Options& options = program.options();
    const contract::Contract contract =
        pipeline::ProgramInternals::contract_of(program, kernel, prover::target_to_prove_for(program).arch);
    std::vector<std::string> words{"dslc", "run", file_argument(options.file_name), "--device", "sim"};
    const auto add = [&](std::string flag, std::string value) {
        words.push_back(std::move(flag));
        words.push_back(std::move(value));
    };

    if (program.kernels() != std::vector{contract.name}) add("--kernel", contract.name);
    for (const auto& [name, value] : options.defines) add("-D", formatted("{}={}", name, value));
    if (!options.arch.empty()) add("--arch", options.arch);
    if (!options.optimize) words.emplace_back("-O0");
    if (!options.fma) words.emplace_back("--no-fma");

    for (const Parameter& parameter : contract.parameters) {
        if (const auto value = launch.values.find(parameter.name); value != launch.values.end())
            words.push_back(formatted("{}={}", parameter.name, search::text_of(value->second)));
        const auto data = launch.data.find(parameter.name);
        if (data == launch.data.end()) continue;
        const std::string& text = data->second.text;
        if (text != "zeros" || parameter.is_const || parameter.kind != Parameter::Kind::array)
            words.push_back(
                formatted("{}={}", parameter.name, text.empty() ? parameter.name + ".npy" : text));
    }

    for (const auto& [name, data] : launch.data)
        if (!data.strides.empty()) add("--strides", formatted("{}={}", name, joined(data.strides, ",")));
    if (contract.block.empty()) add("--block", axes_text(launch.block, 1));
    if (contract.grid.empty() && launch.grid != Dim3{}) add("--grid", axes_text(launch.grid, 1));
    if (launch.shared) add("--shared", std::to_string(*launch.shared));
    if (launch.schedule != 0) add("--schedule", std::to_string(launch.schedule));
    for (const Dim3& block : launch.only_blocks) add("--only-block", axes_text(block, 0));
    return joined(words, " ", shell_word);
}

} // namespace dslc
