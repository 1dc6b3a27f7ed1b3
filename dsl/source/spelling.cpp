#include "dsl/source/spelling.hpp"

#include "dsl/source/cuda_families.hpp"
#include "dsl/support/format.hpp"

#include <algorithm>
#include <span>

namespace dslc {
namespace {

constexpr Respelling c_types[] = {
    {"float", "f32"},
    {"double", "f64"},
    {"char", "i8"},
    {"short", "i16"},
    {"int", "i32"},
    {"long", "i64"},
    {"unsigned", "u32"},
    {"signed", "i32"},
    {"uint", "u32"},
    {"size_t", "u64"},
    {"ptrdiff_t", "i64"},
    {"int8_t", "i8"},
    {"int16_t", "i16"},
    {"int32_t", "i32"},
    {"int64_t", "i64"},
    {"uint8_t", "u8"},
    {"uint16_t", "u16"},
    {"uint32_t", "u32"},
    {"uint64_t", "u64"},
    {"float2", "f32x2"},
    {"float4", "f32x4"},
    {"double2", "f64x2"},
    {"int2", "i32x2"},
    {"int4", "i32x4"},
    {"uint2", "u32x2"},
    {"uint4", "u32x4"},
    {"uchar4", "u8x4"},
    {"half", "f16"},
    {"__half", "f16"},
    {"half2", "f16x2"},
    {"__half2", "f16x2"},
    {"__nv_bfloat16", "bf16"},
    {"__nv_bfloat162", "bf16x2"},
    {"__nv_fp8_e4m3", "f8e4m3"},
    {"__nv_fp8x2_e4m3", "f8e4m3x2"},
    {"__nv_fp8x4_e4m3", "f8e4m3x4"},
    {"__nv_fp8_e5m2", "f8e5m2"},
    {"__nv_fp8x2_e5m2", "f8e5m2x2"},
    {"__nv_fp8x4_e5m2", "f8e5m2x4"},
    {"char4", "i8x4"},
    {"short2", "i16x2"},
};

constexpr Respelling cuda_words[] = {
    {"__shared__", "shared"},
    {"__global__", "kernel name(...)"},
    {"constexpr", "const"},
    {"__restrict__", "restrict"},
    {"__restrict", "restrict"},
    {"nullptr", "null"},
    {"NULL", "null"},
    {"and", "&&"},
    {"or", "||"},
    {"not", "!"},
    {"typedef", "using Name = Type;"},
    {"static_cast", "T(x)"},
    {"__syncthreads", "sync()"},
    {"__syncthreads_count", "sync_count(p)"},
    {"__syncthreads_and", "sync_all(p)"},
    {"__syncthreads_or", "sync_any(p)"},
    {"__threadfence", "fence(order.seq_cst)"},
    {"__threadfence_block", "fence(order.seq_cst, scope.block)"},
    {"__threadfence_system", "fence(order.seq_cst, scope.system)"},
    {"__nanosleep", "nanosleep"},
    {"cluster_sync", "sync_cluster()"},
    {"map_shared_rank", "peer(x, rank)"},
    {"mbarrier_arrive", "arrive(b)"},
    {"mbarrier_wait", "wait(b, phase)"},
    {"ldmatrix", "load_matrix(f, t)"},
    {"stmatrix", "store_matrix(t, f)"},
    {"load_matrix_sync", "load_matrix(f, t)"},
    {"store_matrix_sync", "store_matrix(t, f)"},
    {"mma_sync", "mma(sums, a, b)"},
    {"cp_async", "copy_async(to, from)"},
    {"fence_proxy_async", "proxy_fence()"},
    {"atomicAdd", "atomic_add"},
    {"atomicSub", "atomic_sub"},
    {"atomicMin", "atomic_min"},
    {"atomicMax", "atomic_max"},
    {"atomicAnd", "atomic_and"},
    {"atomicOr", "atomic_or"},
    {"atomicXor", "atomic_xor"},
    {"atomicExch", "atomic_exch"},
    {"atomicCAS", "atomic_cas"},
    {"atomicInc", "atomic_inc"},
    {"sqrtf", "sqrt"},
    {"fabsf", "abs"},
    {"fabs", "abs"},
    {"fminf", "min"},
    {"fmin", "min"},
    {"fmaxf", "max"},
    {"fmax", "max"},
    {"fmaf", "fma"},
    {"floorf", "floor"},
    {"ceilf", "ceil"},
    {"truncf", "trunc"},
    {"roundf", "round"},
    {"rintf", "rint"},
    {"copysignf", "copysign"},
    {"expf", "exp"},
    {"logf", "log"},
    {"sinf", "sin"},
    {"cosf", "cos"},
    {"tanhf", "tanh"},
    {"powf", "pow"},
    {"rsqrtf", "rsqrt"},
    {"erff", "erf"},
    {"exp2f", "exp2"},
    {"expm1f", "expm1"},
    {"log2f", "log2"},
    {"log1pf", "log1p"},
    {"tanf", "tan"},
    {"atan2f", "atan2"},
    {"fmodf", "fmod"},
    {"asinf", "asin"},
    {"acosf", "acos"},
    {"atanf", "atan"},
    {"sinhf", "sinh"},
    {"coshf", "cosh"},
    {"log10f", "log10"},
    {"cbrtf", "cbrt"},
    {"hypotf", "hypot"},
    {"erfcf", "erfc"},
    {"lgammaf", "lgamma"},
    {"sincosf", "sincos"},
    {"ldexpf", "ldexp"},
    {"frexpf", "frexp"},
    {"scalbnf", "ldexp"},
    {"scalbn", "ldexp"},
    {"__expf", "fast_exp"},
    {"__logf", "fast_log"},
    {"__sinf", "fast_sin"},
    {"__cosf", "fast_cos"},
    {"__fdividef", "fast_div"},
    {"__byte_perm", "byte_perm"},
    {"__dp4a", "dp4a"},
    {"__dp2a_lo", "dp2a"},
    {"__dp2a_hi", "dp2a_hi"},
    {"__activemask", "active_mask()"},
    {"__builtin_prefetch", "prefetch(p)"},
    {"clock64", "clock"},
    {"__saturatef", "clamp(x, 0, 1)"},
    {"__ldcs", "load(p, cache.streaming)"},
    {"__ldcg", "load(p, cache.l2)"},
    {"__stcs", "store(p, v, cache.streaming)"},
    {"__popc", "popc"},
    {"__popcll", "popc"},
    {"__clz", "clz"},
    {"__ffs", "ffs"},
    {"__brev", "brev"},
    {"__float_as_int", "bit_cast<i32>(x)"},
    {"__float_as_uint", "bit_cast<u32>(x)"},
    {"__int_as_float", "bit_cast<f32>(x)"},
    {"__uint_as_float", "bit_cast<f32>(x)"},
    {"make_float2", "f32x2(x, y)"},
    {"make_float4", "f32x4(x, y, z, w)"},
    {"FLT_MAX", "max_of<f32>"},
    {"DBL_MAX", "max_of<f64>"},
    {"INT_MAX", "max_of<i32>"},
    {"INT_MIN", "min_of<i32>"},
    {"is_same", "same<T, U>"},
    {"is_same_v", "same<T, U>"},
    {"conditional_t", "using Name = condition ? T : U;"},
    {"cudaGridDependencySynchronize", "wait_for_previous()"},
    {"cudaTriggerProgrammaticLaunchCompletion", "start_next()"},
    {"atomicAdd_block", "atomic_add(p, v, order.relaxed, scope.block)"},
    {"atomicAdd_system", "atomic_add(p, v, order.relaxed, scope.system)"},
    {"nearbyintf", "rint"},
    {"nearbyint", "rint"},
    {"__mulhi", "mul_hi(i32(a), i32(b))"},
    {"__umulhi", "mul_hi(u32(a), u32(b))"},
    {"__mul64hi", "mul_hi(i64(a), i64(b))"},
    {"__umul64hi", "mul_hi(u64(a), u64(b))"},
    {"__clzll", "clz(u64(x))"},
    {"__ffsll", "ffs(u64(x))"},
    {"__brevll", "brev(u64(x))"},
    {"__sad", "u32(max(i32(a), i32(b))) - u32(min(i32(a), i32(b))) + c"},
    {"__usad", "max(u32(a), u32(b)) - min(u32(a), u32(b)) + c"},
    {"__mul24", "i32(u32(i32(a) << 8 >> 8) * u32(i32(b) << 8 >> 8))"},
    {"__umul24", "(a & 0xffffffu) * (b & 0xffffffu)"},
    {"__funnelshift_l", "u32((u64(b) << 32 | u32(a)) << (c & 31) >> 32)"},
    {"__funnelshift_r", "u32((u64(b) << 32 | u32(a)) >> (c & 31))"},
    {"__funnelshift_lc", "u32((u64(b) << 32 | u32(a)) << min(u32(c), 32) >> 32)"},
    {"__funnelshift_rc", "u32((u64(b) << 32 | u32(a)) >> min(u32(c), 32))"},
    {"__double_as_longlong", "bit_cast<i64>(x)"},
    {"__longlong_as_double", "bit_cast<f64>(x)"},
    {"__half_as_ushort", "bit_cast<u16>(x)"},
    {"__ushort_as_half", "bit_cast<f16>(u16(x))"},
    {"__sincosf", "s = fast_sin(x), c = fast_cos(x)"},
    {"__tanf", "fast_div(fast_sin(x), fast_cos(x))"},
    {"__log2f", "log2"},
    {"__powf", "pow"},
    {"__frsqrt_rn", "f32(1 / sqrt(f64(x)))"},
    {"make_half2", "f16x2(x, y)"},
    {"make_int2", "i32x2(x, y)"},
    {"make_int4", "i32x4(x, y, z, w)"},
};

/// Words for which there is advice rather than another word.
constexpr Respelling cuda_advice[] = {
    {"wgmma_fence", "each 'wgmma' brings its own fence"},
    {"expect_tx", "each 'tma_load' announces its own bytes"},
    {"__device__", "every function runs on the device"},
    {"__host__", "every function runs on the device"},
    {"__forceinline__", "every call is inlined"},
    {"inline", "every call is inlined"},
    {"volatile", "threads share changing data through atomic_load and atomic_store"},
};

/// Words whose counterparts stand in another place, or take other arguments.
constexpr Respelling cuda_sentences[] = {
    {"alignas", "write 'align(16)' or 'align(alignof(T))' at the start of the declaration, before 'struct' "
                "or 'shared' too"},
    {"__align__", "write 'align(16)' at the start of the declaration, before 'struct' or 'shared' too"},
    {"__constant__", "write 'const' for a table with an initializer; an array that the host fills is a "
                     "kernel's 'constant' parameter"},
    {"__launch_bounds__", "write 'max_threads(n) min_blocks(n)' after the kernel's parameters"},
    {"__ldg", "write '*p' for '__ldg(p)': reads of a 'restrict const' array use the read-only cache"},
    {"template", "write the generic parameters after the name, as in 'T sum<T, i32 N>(T a[N])'"},
    {"typename", "leave out 'typename': a bare generic parameter takes a type"},
    {"reinterpret_cast", "write 'ptr_cast<T>(p)' for 'reinterpret_cast<T*>(p)', without the '*'"},
    {"static", "leave out 'static', which only a struct's member takes; a variable that outlasts its block "
               "is a kernel's array parameter"},
    {"namespace", "dslc has no namespaces: move what one declares to the top level, and leave out a line "
                  "that only names one"},
    {"public", "leave out 'public:', since every member is public"},
    {"private", "leave out 'private:', since every member is public"},
    {"protected", "leave out 'protected:', since every member is public"},
    {"friend", "move the function to the top level, without 'friend'"},
    {"goto", "dslc has no 'goto'; 'break' leaves a loop, and 'return' a function or a lambda"},
    {"memcpy", "write 'to = bit_cast<T>(from)' to see a value's bytes as another type, or 'to = from' or a "
               "loop to copy"},
    {"memset", "assign '{}' to clear a value, and write a loop for an array"},
    {"memcpy_async",
     "write 'copy_async(to, from)' for each 4, 8 or 16 bytes, then 'copy_commit()' and 'copy_wait<0>()'"},
    {"__nv_cvt_float_to_fp8",
     "write 'bit_cast<u8>(f8e4m3(x))', or the same with 'f8e5m2'; it always saturates"},
    {"__nv_cvt_float2_to_fp8x2",
     "write 'bit_cast<u16>(f8e4m3x2(v))', or the same with 'f8e5m2x2'; it always saturates"},
    {"curandState", "'import \"std/random.dsl\";' brings 'Random', built as 'Random{seed, stream, offset}'"},
    {"curand_init", "'import \"std/random.dsl\";' brings 'Random', built as 'Random{seed, stream, offset}'"},
};

/// What dslc lacks, and what serves instead. A function with a similar name would not.
constexpr Respelling stand_ins[] = {
    {"atanh", "(log1p(x) - log1p(-x)) / 2"},
    {"exp10", "pow(10, x)"},
    {"asinh", "copysign(log1p(abs(x) + x * x / (1 + hypot(x, 1))), x)"},
    {"acosh", "log(x + sqrt(x - 1) * sqrt(x + 1))"},
    {"sinpi", "sin(3.141592653589793 * x)"},
    {"cospi", "cos(3.141592653589793 * x)"},
    {"sincospi", "sincos(3.141592653589793 * x, &s, &c)"},
    {"normcdf", "erfc(x * -0.7071067811865476) / 2"},
    {"erfcx", "exp(x * x) * erfc(x)"},
    {"rcbrt", "1 / cbrt(x)"},
    {"rhypot", "1 / hypot(x, y)"},
    {"fdim", "max(x - y, 0)"},
    {"signbit", "copysign(1, x) < 0"},
    {"modf", "whole = trunc(x), part = x - whole"},
    {"remainder", "x - rint(x / y) * y"},
    {"logb", "floor(log2(abs(x)))"},
    {"lrint", "i64(rint(x))"},
    {"llrint", "i64(rint(x))"},
    {"lround", "i64(round(x))"},
    {"llround", "i64(round(x))"},
    {"FLT_MIN", "0x1p-126f"},
    {"FLT_EPSILON", "0x1p-23f"},
    {"M_PI", "3.141592653589793"},
    {"class", "struct"},
};

/// What dslc lacks, with no formula in its place.
constexpr std::string_view missing_words[] = {"erfinv",    "erfcinv", "normcdfinv", "tgamma",
                                              "nextafter", "ilogb",   "remquo",     "atomicDec"};

/// The standard library's names, with the file to import.
constexpr Respelling library_words[] = {
    {"copy", "copy"},
    {"start_copy", "copy"},
    {"map", "matrix"},
    {"map_indexed", "matrix"},
    {"row_reduce", "matrix"},
    {"column_reduce", "matrix"},
    {"multiply", "matrix"},
    {"multiply_transposed", "matrix"},
    {"warp_reduce", "reduce"},
    {"block_reduce", "reduce"},
    {"plus", "operators"},
    {"minimum", "operators"},
    {"maximum", "operators"},
    {"warp_inclusive_scan", "scan"},
    {"warp_exclusive_scan", "scan"},
    {"block_inclusive_scan", "scan"},
    {"block_exclusive_scan", "scan"},
    {"sigmoid", "activations"},
    {"gelu", "activations"},
    {"gelu_tanh", "activations"},
    {"philox", "random"},
    {"Random", "random"},
    {"random_bits", "random"},
    {"random_uniform", "random"},
    {"random_normal", "random"},
    {"warp_arg_max", "reduce"},
    {"warp_arg_min", "reduce"},
    {"block_arg_max", "reduce"},
    {"block_arg_min", "reduce"},
    {"block_sort", "sort"},
    {"block_sort_pairs", "sort"},
    {"block_top_k", "sort"},
};

} // namespace

std::optional<std::string> cuda_hint(std::string_view word) {
    if (word == "union")
        return "'bit_cast<T>(x)' reads a value as another type, and 'shared union { ... }' lets arrays reuse "
               "bytes";
    if (const Respelling* row = find_word(cuda_advice, word))
        return formatted("leave out '{}': {}", word, row->dslc);
    for (const std::string_view name : {word, word.substr(0, word.size() - (word.ends_with('f') ? 1 : 0))}) {
        if (const Respelling* row = find_word(stand_ins, name))
            return formatted("dslc has no '{}'; '{}' may serve", word, row->dslc);
        if (std::ranges::count(missing_words, name) > 0)
            return formatted("dslc has no '{}', and no built-in of a like name does the same", word);
    }
    if (const Respelling* row = find_word(cuda_sentences, word)) return std::string(row->dslc);
    const Respelling* row = find_word(c_types, word);
    if (row == nullptr) row = find_word(cuda_words, word);
    if (row == nullptr) return family_hint(word);
    return formatted("write '{}' instead of '{}'", row->dslc, word);
}

std::optional<std::string> library_hint(std::string_view word) {
    std::vector<std::string_view> names;
    for (const Respelling& row : library_words) names.push_back(row.cuda);
    const std::optional<std::string_view> closest = closest_name(word, names);
    if (!closest) return std::nullopt;
    return formatted("'import \"std/{}.dsl\";' brings '{}'", find_word(library_words, *closest)->dslc,
                     *closest);
}

std::string_view dslc_type_name(std::string_view word) {
    const Respelling* row = find_word(c_types, word);
    return row != nullptr ? row->dslc : word;
}

} // namespace dslc
