// The simulator decodes any text, or refuses it with a PtxError. An `asm` statement can hand it any.
#include "runtime/sim/machine/simulator.hpp"

#include <cstdint>

namespace dslc::fuzz {
namespace {

std::string_view first_entry(std::string_view ptx) {
    constexpr std::string_view directive = ".entry ";
    const std::size_t at = ptx.find(directive);
    if (at == std::string_view::npos) return "k";
    ptx.remove_prefix(at + directive.size());
    return ptx.substr(0, ptx.find_first_of("( \n"));
}

void load_or_refuse(std::string_view ptx) {
    try {
        sim::load_kernel(ptx, first_entry(ptx), "dslc_fault");
    } catch (const sim::PtxError&) {
        return;
    }
}

} // namespace
} // namespace dslc::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    dslc::fuzz::load_or_refuse({reinterpret_cast<const char*>(data), size});
    return 0;
}
