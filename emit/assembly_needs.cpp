#include "emit/assembly_needs.hpp"

#include <algorithm>
#include <cctype>
#include <string>

namespace dslc::emit {
namespace {

/// A word of PTX needs `version` if it starts with `start` and holds both `parts`, but not `unless`.
struct Feature {
    std::string_view version;
    std::string_view start;
    std::array<std::string_view, 2> parts{};
    std::string_view unless{};
};

/// The instructions that came after PTX 8.0. Those whose target already implies their version are left out.
constexpr Feature features[] = {
    {"8.1", "st.async."},
    {"8.1", "red.async."},
    {"8.1", "fma.", {".oob."}},
    {"8.1", "cvt.", {".satfinite."}},
    {"8.1", "cvt.", {".e4m3"}},
    {"8.1", "cvt.", {".e5m2"}},
    {"8.1", "atom.", {".v"}},
    {"8.1", "red.", {".v"}},
    {"8.1", "sured.", {"64."}},
    {"8.1", "multimem."},
    {"8.1", "%aggr_smem_size"},
    {"8.2", "", {".mmio."}},
    {"8.2", "lop3.", {".or."}},
    {"8.2", "lop3.", {".and."}},
    {"8.2", "wgmma.", {".sp."}},
    {"8.2", "multimem.", {".acc::f32."}},
    {"8.3", "", {".b128."}},
    {"8.3", "", {".param::"}},
    {"8.3", "", {"tensormap"}, "prefetch."},
    {"8.3", "used_bytes_mask"},
    {"8.4", "", {".b128.", ".sys."}},
    {"8.4", "wgmma.", {".u8.", ".s8."}},
    {"8.4", "mma.", {".e4m3."}},
    {"8.4", "mma.", {".e5m2."}},
    {"8.5", "mma.sp::ordered_metadata."},
    {"8.6", "cp.async.bulk.", {".shared::cta.global."}},
    {"8.6", "fence.", {".acquire."}, "tensormap"},
    {"8.6", "fence.release.", {}, "mbarrier_init"},
    {"8.6", "fence.", {"sync_restrict"}},
    {"8.6", "mbarrier.arrive", {".relaxed."}},
    {"8.6", "mbarrier.", {"_wait.", ".relaxed."}},
    {"8.7", "mma.", {".m16n8k16.", ".e4m3."}},
    {"8.7", "mma.", {".m16n8k16.", ".e5m2."}},
    {"8.7", "mma.", {".f16.", ".e4m3."}},
    {"8.7", "mma.", {".f16.", ".e5m2."}},
    {"8.7", "cvt.", {".rs."}},
    {"8.7", "st.async.", {".release."}},
    {"8.7", "red.async.", {".release."}},
    {"8.7", "tcgen05.", {".kind::mxf4nvf4."}},
    {"8.7", "tcgen05.", {".scale_vec::4X."}},
    {"8.8", "tcgen05.", {".block16."}},
    {"8.8", "tcgen05.", {".block32."}},
    {"8.8", "tcgen05.ld.red."},
    {"8.8", "ld.", {".v8.", "32."}},
    {"8.8", "st.", {".v8.", "32."}},
    {"8.8", "ld.", {".v4.", "64."}},
    {"8.8", "st.", {".v4.", "64."}},
    {"9.0", "enable_smem_spilling"},
    {"9.0", "frequency"},
    {"9.1", "", {".volatile.", ".local."}},
    {"9.1", "cvt.", {".s2f6x2."}},
    {"9.1", "multimem.cp."},
};

constexpr std::string_view specific_instructions[] = {"wgmma.", "setmaxnreg.", "tcgen05.",
                                                      "tensormap.replace."};

bool is_part_of_word(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.' || c == ':' || c == '%';
}

/// The text without its comments, and with `%` for each operand.
std::string code_of(const ir::Assembly& assembly) {
    std::string text;
    for (const ir::Assembly::Piece& piece : assembly.pieces) text += piece.text + (piece.operand ? "%" : "");
    std::string code;
    for (std::size_t at = 0; at < text.size();) {
        const bool is_line = text.compare(at, 2, "//") == 0;
        if (!is_line && text.compare(at, 2, "/*") != 0) {
            code += text[at++];
            continue;
        }
        const std::string_view end = is_line ? "\n" : "*/";
        at = std::min(text.find(end, at + 2), text.size()) + end.size();
        code += ' ';
    }
    return code;
}

/// `word` ends in a dot, as each of its parts then does. `rest` is the text that follows it.
void note_word(std::string_view word, std::string_view rest, AssemblyNeeds& needs) {
    const auto holds = [&](std::string_view part) { return word.find(part) != std::string_view::npos; };
    const auto starts = [&](std::string_view start) { return word.starts_with(start); };
    for (const Feature& feature : features)
        if (starts(feature.start) && std::ranges::all_of(feature.parts, holds) &&
            (feature.unless.empty() || !holds(feature.unless)))
            needs.ptx_version = std::max(needs.ptx_version, feature.version);
    needs.specific_target = needs.specific_target || std::ranges::any_of(specific_instructions, starts);

    constexpr std::size_t longest_operands = 200;
    const std::string_view operands = rest.substr(0, longest_operands);
    if ((starts("min.") || starts("max.")) &&
        std::ranges::count(operands.substr(0, operands.find(';')), ',') == 3)
        needs.ptx_version = std::max<std::string_view>(needs.ptx_version, "8.8");
}

} // namespace

AssemblyNeeds needs_of(const ir::Assembly& assembly) {
    const std::string code = code_of(assembly);
    AssemblyNeeds needs;
    for (auto first = code.begin();
         (first = std::find_if(first, code.end(), is_part_of_word)) != code.end();) {
        const auto last = std::find_if_not(first, code.end(), is_part_of_word);
        note_word(std::string(first, last) + '.', std::string_view(last, code.end()), needs);
        first = last;
    }
    return needs;
}

} // namespace dslc::emit
