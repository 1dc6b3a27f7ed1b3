#include "nvrtc.hpp"

#include "dsl/support/format.hpp"

#include <nvrtc.h>

#include <memory>
#include <stdexcept>
#include <vector>

namespace dslc::bench {
namespace {

using NvrtcProgram = std::shared_ptr<std::remove_pointer_t<nvrtcProgram>>;

void check_nvrtc(nvrtcResult result) {
    if (result != NVRTC_SUCCESS)
        throw std::runtime_error(formatted("NVRTC: {}", nvrtcGetErrorString(result)));
}

std::string output_of(const NvrtcProgram& program, nvrtcResult (*get_size)(nvrtcProgram, std::size_t*),
                      nvrtcResult (*get)(nvrtcProgram, char*)) {
    std::size_t size = 0;
    check_nvrtc(get_size(program.get(), &size));
    std::string output(size, '\0');
    check_nvrtc(get(program.get(), output.data()));
    return output;
}

NvrtcProgram compiled(const std::string& source, const std::string& target, Cache cache) {
    nvrtcProgram created = nullptr;
    check_nvrtc(nvrtcCreateProgram(&created, source.c_str(), "peer.cu", 0, nullptr, nullptr));
    NvrtcProgram program(created, [](nvrtcProgram owned) { nvrtcDestroyProgram(&owned); });

    const std::string architecture = "--gpu-architecture=" + target;
    std::vector options{architecture.c_str(), "-Ibench/peers", "-I" DSLC_CUDA_HEADERS};
    if (cache == Cache::off) options.push_back("--no-cache");
    if (nvrtcCompileProgram(created, static_cast<int>(options.size()), options.data()) != NVRTC_SUCCESS)
        throw std::runtime_error("NVRTC: " + output_of(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog));
    return program;
}

} // namespace

std::string nvrtc_version() {
    int major = 0;
    int minor = 0;
    check_nvrtc(nvrtcVersion(&major, &minor));
    return formatted("{}.{}", major, minor);
}

std::string ptx_by_nvrtc(const std::string& source, const std::string& arch) {
    const std::string target = "compute" + arch.substr(arch.find('_'));
    return output_of(compiled(source, target, Cache::off), nvrtcGetPTXSize, nvrtcGetPTX);
}

std::string cubin_by_nvrtc(const std::string& source, const std::string& arch, Cache cache) {
    return output_of(compiled(source, arch, cache), nvrtcGetCUBINSize, nvrtcGetCUBIN);
}

} // namespace dslc::bench
