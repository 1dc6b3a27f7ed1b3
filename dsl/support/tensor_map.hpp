// A tensor map in plain fields. A launch fills it in, the CUDA back end encodes it as the driver's opaque
// CUtensorMap, and the simulator reads it as it is.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

namespace dslc {

/// What a `.param .align 64 .b8 name[128]` parameter holds when a bulk tensor copy uses it.
/// Dimension 0 is the innermost, as in `cuTensorMapEncodeTiled`.
struct TensorMapDescription {
    static constexpr std::uint64_t valid = 0x50414d524f534e54; // "TNSORMAP"
    static constexpr unsigned max_rank = 5;

    std::uint64_t magic = valid;
    std::uint64_t base = 0;                        ///< The global address of the first element.
    std::array<std::uint64_t, max_rank> extents{}; ///< In elements.
    std::array<std::uint64_t, max_rank> strides{}; ///< In bytes; `strides[0]` is not read.
    std::array<std::uint32_t, max_rank> box{};     ///< In elements.
    std::uint32_t rank = 0;
    std::uint32_t element_size = 0;  ///< In bytes.
    std::uint32_t swizzle_bytes = 0; ///< 0, 32, 64 or 128.
};

static_assert(sizeof(TensorMapDescription) == 128 && std::is_trivially_copyable_v<TensorMapDescription>);

} // namespace dslc
