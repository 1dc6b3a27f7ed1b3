// Any text is compiled, or refused with a CompileError. Any other exception is a finding.
#include "dsl/source/encoding.hpp"

#include <dslc/program.hpp>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <random>

namespace dslc::fuzz {
namespace {

/// Any import but the library's would read whichever file the fuzzer happened to name.
bool may_read_files(std::string_view text) {
    for (std::size_t at = text.find("import"); at != std::string_view::npos; at = text.find("import", at + 1))
        if (!text.substr(at).starts_with("import \"std/")) return true;
    return false;
}

void compile_or_refuse(std::string_view bytes) {
    if (may_read_files(decode_source(bytes))) return;
    const std::size_t choice = bytes.size();
    try {
        compile(bytes, {.arch = choice % 5 == 0 ? "sm_75" : "sm_90",
                        .optimize = choice % 7 != 0,
                        .checked = choice % 2 == 0,
                        .line_info = choice % 3 == 0})
            .ptx();
    } catch (const CompileError&) {
        return;
    }
}

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.'; }
bool is_in_statement(char c) { return c != ';' && c != '{' && c != '}'; }

/// The run of such characters around a random place.
std::string_view random_run(std::string_view text, bool (*belongs)(char), std::minstd_rand& random) {
    const std::size_t at = random() % text.size();
    const auto first = std::find_if_not(std::make_reverse_iterator(text.begin() + at), text.rend(), belongs);
    return {first.base(), std::find_if_not(text.begin() + at, text.end(), belongs)};
}

/// Puts one of the text's words or statements in the place of another. Unlike most changes of bytes, that
/// leaves a program that parses, and so reaches the later phases.
std::string transplanted(std::string_view text, std::minstd_rand& random) {
    const auto belongs = random() % 3 == 0 ? is_in_statement : is_in_word;
    const std::string_view donor = random_run(text, belongs, random);
    const std::string_view site = random_run(text, belongs, random);
    return std::string(text).replace(static_cast<std::size_t>(site.data() - text.data()), site.size(), donor);
}

} // namespace
} // namespace dslc::fuzz

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                               unsigned seed) {
    std::minstd_rand random(seed);
    if (size == 0 || random() % 3 == 0) return LLVMFuzzerMutate(data, size, room);
    char* const text = reinterpret_cast<char*>(data);
    return dslc::fuzz::transplanted({text, size}, random).copy(text, room);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    dslc::fuzz::compile_or_refuse({reinterpret_cast<const char*>(data), size});
    return 0;
}
// NOLINTEND(readability-identifier-naming)
