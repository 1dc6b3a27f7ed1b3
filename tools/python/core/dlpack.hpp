// The parts of the DLPack 1 binary interface that nanobind does not declare.
#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>

namespace dslc::python::dlpack {

using Tensor = nanobind::dlpack::dltensor;
using TypeCode = nanobind::dlpack::dtype_code;

constexpr std::uint32_t major_version = 1;

struct Version {
    std::uint32_t major;
    std::uint32_t minor;
};

/// What a capsule named "dltensor_versioned" holds. One named "dltensor" starts with a bare Tensor.
struct ManagedTensor {
    static constexpr std::uint64_t read_only = 1;
    static constexpr std::uint64_t copied = 2;

    Version version;
    void* context;
    void (*deleter)(ManagedTensor*);
    std::uint64_t flags;
    Tensor tensor;
};

/// A type's `__dlpack_c_exchange_api__`, which gives tensors and streams without running any Python.
/// Each function returns 0, or else sets a Python error.
struct ExchangeApi {
    Version version;
    const ExchangeApi* previous;
    void* allocate;
    int (*export_managed)(void* object, ManagedTensor** out);
    void* import_managed;
    void* export_borrowed;
    int (*current_stream)(std::int32_t device_type, std::int32_t device, void** out);
};

} // namespace dslc::python::dlpack
