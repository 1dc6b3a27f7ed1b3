// A proof's verdicts. The words are those of `dslc prove`, line for line, so that no view claims more than it
// does.
#include "tools/html/markup.hpp"
#include "tools/html/views.hpp"

#include "dsl/support/format.hpp"

#include <algorithm>
#include <sstream>

namespace dslc::html {
namespace {

std::string_view tone_of(Verdict verdict) {
    return verdict == Verdict::proved ? "good" : verdict == Verdict::refuted ? "bad" : "doubt";
}

/// For a line such as "  ruled out: race, deadlock".
std::string verdict_row(std::string_view line) {
    const auto trimmed = [](std::string_view text) {
        return text.substr(std::min(text.find_first_not_of(' '), text.size()));
    };
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos)
        return formatted("<tr><td></td><td>{}</td></tr>\n", escaped(trimmed(line)));
    const std::string_view label = trimmed(line.substr(0, colon));
    const std::string_view tone = label == "ruled out" ? "good toned"
                                  : label == "found"   ? "bad toned"
                                  : label == "assumed" ? "faint"
                                                       : "doubt toned";
    return formatted("<tr><td class=\"figure {}\" style=\"width:6em\">{}</td><td>{}</td></tr>\n", tone,
                     escaped(label), escaped(trimmed(line.substr(colon + 1))));
}

/// What qualifies the verdict stays right beside it.
std::string proof_heading(const Proof& proof, std::string_view headline) {
    const std::string verdict = formatted(": {}", to_string(proof.verdict));
    const std::size_t at = headline.rfind(verdict);
    if (at == std::string_view::npos) return formatted("<h1>{}</h1>\n", escaped(headline));
    return formatted(
        "<h1><code>{}</code>: <span class=\"{} toned\">{}</span><span class=\"aside\">{}</span></h1>\n",
        escaped(headline.substr(0, at)), tone_of(proof.verdict), to_string(proof.verdict),
        escaped(headline.substr(at + verdict.size())));
}

std::string diagnostic_box(const Diagnostic& diagnostic) {
    std::istringstream lines(to_string(diagnostic));
    std::string text;
    for (std::string line; std::getline(lines, line);) text += escaped(line) + '\n';
    return formatted("<pre class=\"{}\">{}</pre>\n", diagnostic.severity == Severity::error ? "bad" : "doubt",
                     text);
}

} // namespace

std::string proof_view(const Proof& proof) {
    Proof summary = proof;
    summary.diagnostics.clear();
    std::istringstream lines(to_string(summary));
    std::string headline, rows;
    std::getline(lines, headline);
    for (std::string line; std::getline(lines, line);) rows += verdict_row(line);
    return framed(formatted("{}<table>{}</table>\n{}", proof_heading(proof, headline), rows,
                            joined(proof.diagnostics, "", diagnostic_box)));
}

} // namespace dslc::html
