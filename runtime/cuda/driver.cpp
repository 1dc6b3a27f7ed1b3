#include "runtime/cuda/driver.hpp"

#include "support/format.hpp"

#include <dslc/error.hpp>

#include <dlfcn.h>

namespace dslc::runtime::cuda {
namespace {

template <class Pointer>
void find_symbol(Pointer& function, void* library, const char* symbol) {
    function = reinterpret_cast<Pointer>(dlsym(library, symbol));
}

template <class Pointer>
void bind_symbol(Pointer& function, void* library, const char* symbol) {
    find_symbol(function, library, symbol);
    if (function == nullptr)
        throw DeviceError("device", formatted("the NVIDIA driver is too old: it has no {}", symbol));
}

std::vector<Note> advice_on(int result) {
    switch (result) {
    case error_illegal_address:
    case error_illegal_instruction:
    case error_misaligned_address:
    case error_invalid_address_space:
    case error_launch_failed:
        return {{.message = "an earlier kernel crashed, and this process can't use the GPU again"},
                {.message = "a checked build, or the simulator, names the faulty line"}};
    case error_unsupported_ptx_version:
        return {{.message = "update the driver, or compile for an older architecture"}};
    default: return {};
    }
}

} // namespace

Driver::Driver(const std::string& library) {
    // Never closed: the driver starts threads of its own, and others in the process may be using it.
    void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr)
        throw DeviceError("device", formatted("the NVIDIA driver can't be loaded: {}", dlerror()));

#define DSLC_BIND(name, suffix, ...) bind_symbol(name, handle, #name suffix);
    DSLC_CUDA_FUNCTIONS(DSLC_BIND)
#undef DSLC_BIND
#define DSLC_BIND(name, suffix, ...) find_symbol(name, handle, #name suffix);
    DSLC_CUDA_12_FUNCTIONS(DSLC_BIND)
#undef DSLC_BIND

    const int result = cuInit(0);
    if (result == error_no_device) throw DeviceError("device", "the NVIDIA driver finds no GPU");
    check(result, "start the NVIDIA driver");
}

void Driver::fail(int result, std::string_view action, std::string detail) const {
    const char* name = nullptr;
    const char* meaning = nullptr;
    const bool is_known =
        cuGetErrorName(result, &name) == success && cuGetErrorString(result, &meaning) == success;
    throw DeviceError(
        Diagnostic{.code = result == error_out_of_memory ? "out-of-memory" : "driver",
                   .message = is_known ? formatted("can't {}: {} ({})", action, meaning, name)
                                       : formatted("can't {}: the driver gave error {}", action, result),
                   .notes = advice_on(result),
                   .detail = std::move(detail)});
}

} // namespace dslc::runtime::cuda
