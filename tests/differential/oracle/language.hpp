// dslc's types and built-ins in CUDA C++, written from the manual. Nothing in this folder uses dslc's code.
// gpu.cuh builds on CUDA's own intrinsics, and host.hpp stands in for those.
#pragma once

#ifdef __CUDACC__
#include "gpu.cuh"
#else
#include "host.hpp"
#endif

namespace oracle {

// ---- Vectors and conversions

template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) vec {
    T lanes[N];
    __device__ T& operator[](i64 at) { return lanes[at]; }
    __device__ const T& operator[](i64 at) const { return lanes[at]; }
};

#define VECTORS_OF(T)                                                                                        \
    using T##x2 = vec<T, 2>;                                                                                 \
    using T##x4 = vec<T, 4>;                                                                                 \
    using T##x8 = vec<T, 8>;                                                                                 \
    using T##x16 = vec<T, 16>;
// clang-format off
VECTORS_OF(i8) VECTORS_OF(i16) VECTORS_OF(i32) VECTORS_OF(i64) VECTORS_OF(u8) VECTORS_OF(u16) VECTORS_OF(u32)
VECTORS_OF(u64) VECTORS_OF(f16) VECTORS_OF(bf16) VECTORS_OF(f32) VECTORS_OF(f64)

template <class T> constexpr int lanes_of = 1;
template <class T, int N> constexpr int lanes_of<vec<T, N>> = N;
// clang-format on

template <class To, class From>
__device__ To to(From x) {
    if constexpr (std::is_same_v<To, From>) {
        return x;
    } else if constexpr (lanes_of<To> != 1) {
        To result;
        for (int i = 0; i < lanes_of<To>; i++) {
            using Lane = std::remove_reference_t<decltype(result[0])>;
            if constexpr (lanes_of<From> != 1)
                result[i] = to<Lane>(x[i]);
            else
                result[i] = to<Lane>(x);
        }
        return result;
    } else if constexpr (is_half<From>) {
        return to<To>(widened(x));
    } else if constexpr (is_half<To>) {
        using Wide = std::conditional_t<std::is_integral_v<From> && sizeof(From) == 8, From, f64>;
        return rounded(To{}, Wide(x));
    } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                         !std::is_same_v<To, bool>) {
        constexpr To highest = To(~0ull >> (64 - 8 * sizeof(To) + std::is_signed_v<To>));
        constexpr To lowest = To(~highest);
        return x != x ? 0 : f64(x) >= f64(highest) ? highest : f64(x) <= f64(lowest) ? lowest : To(x);
    } else {
        return To(x);
    }
}

// ---- Numbers

// An f64 has so many more bits than a half that rounding twice changes nothing, but in fma.
#define HALF_OPERATOR(op)                                                                                    \
    template <int E>                                                                                         \
    __device__ Half<E> operator op(Half<E> a, Half<E> b) {                                                   \
        return rounded(a, f64(widened(a)) op f64(widened(b)));                                               \
    }
#define HALF_COMPARISON(op)                                                                                  \
    template <int E>                                                                                         \
    __device__ bool operator op(Half<E> a, Half<E> b) {                                                      \
        return widened(a) op widened(b);                                                                     \
    }
#define FLOAT_FUNCTION(name)                                                                                 \
    __device__ inline f32 name(f32 x) { return ::name##f(x); }                                               \
    __device__ inline f64 name(f64 x) { return ::name(x); }                                                  \
    template <int E>                                                                                         \
    __device__ Half<E> name(Half<E> x) {                                                                     \
        return rounded(x, name(f64(widened(x))));                                                            \
    }
#define BY_LANE(name, parameters, lane)                                                                      \
    template <class T, int N, class V = vec<T, N>>                                                           \
    __device__ vec<T, N> name parameters {                                                                   \
        for (int i = 0; i < N; i++) a[i] = lane;                                                             \
        return a;                                                                                            \
    }
#define VECTOR_OPERATOR(op) BY_LANE(operator op, (vec<T, N> a, V b), T(a[i] op b[i]))
#define VECTOR_FUNCTION(name) BY_LANE(name, (vec<T, N> a), name(a[i]))
#define ROUNDING_FUNCTION(name) FLOAT_FUNCTION(name) VECTOR_FUNCTION(name)

// clang-format off
HALF_OPERATOR(+) HALF_OPERATOR(-) HALF_OPERATOR(*) HALF_OPERATOR(/)
HALF_COMPARISON(<) HALF_COMPARISON(<=) HALF_COMPARISON(>) HALF_COMPARISON(>=) HALF_COMPARISON(==) HALF_COMPARISON(!=)
ROUNDING_FUNCTION(sqrt) ROUNDING_FUNCTION(floor) ROUNDING_FUNCTION(ceil) ROUNDING_FUNCTION(trunc)
ROUNDING_FUNCTION(round) ROUNDING_FUNCTION(rint)

template <int E> __device__ Half<E> operator-(Half<E> x) { return {u16(x.bits ^ 0x8000)}; }
// clang-format on

__device__ inline f32 fma(f32 a, f32 b, f32 c) { return ::fmaf(a, b, c); }
__device__ inline f64 fma(f64 a, f64 b, f64 c) { return ::fma(a, b, c); }
__device__ inline f64 rsqrt(f64 x) { return 1 / sqrt(x); }
__device__ inline f32 rsqrt(f32 x) { return 1 / sqrt(x); }

template <class T>
__device__ bool is_negative(T x) {
    return bit_cast<i64>(to<f64>(x)) < 0;
}
template <class T>
__device__ bool isnan(T x) {
    return x != x;
}
template <class T>
__device__ bool isinf(T x) {
    return ::fabs(to<f64>(x)) > 1.7976931348623157e308;
}
template <class T>
__device__ T abs(T x) {
    return is_negative(x) ? T(-x) : x;
}
template <class T>
__device__ T copysign(T x, T sign) {
    return is_negative(x) != is_negative(sign) ? -x : x;
}
template <class T>
__device__ T min(T a, T b) {
    return a != a || b < a || (a == b && is_negative(b)) ? b : a;
}
template <class T>
__device__ T max(T a, T b) {
    return a != a || b > a || (a == b && is_negative(a)) ? b : a;
}

// clang-format off
VECTOR_OPERATOR(+) VECTOR_OPERATOR(-) VECTOR_OPERATOR(*) VECTOR_OPERATOR(/) VECTOR_OPERATOR(%)
VECTOR_OPERATOR(&) VECTOR_OPERATOR(|) VECTOR_OPERATOR(^) VECTOR_OPERATOR(<<) VECTOR_OPERATOR(>>)
VECTOR_FUNCTION(abs)
BY_LANE(operator-, (vec<T, N> a), T(-a[i]))
BY_LANE(operator~, (vec<T, N> a), T(~a[i]))
BY_LANE(min, (vec<T, N> a, vec<T, N> b), min(a[i], b[i]))
BY_LANE(max, (vec<T, N> a, vec<T, N> b), max(a[i], b[i]))
BY_LANE(copysign, (vec<T, N> a, vec<T, N> b), copysign(a[i], b[i]))
BY_LANE(fma, (vec<T, N> a, V b, V c), fma(a[i], b[i], c[i]))

template <class T> __device__ T clamp(T x, T low, T high) { return min(max(x, low), high); }
// clang-format on

template <class T>
__device__ T ceil_div(T a, T b) {
    return a / b + (a % b != 0 && is_negative(a) == is_negative(b));
}
template <class T>
__device__ T mul_hi(T a, T b) {
    return T(static_cast<unsigned __int128>(a) * static_cast<unsigned __int128>(b) >> 8 * sizeof(T));
}
template <class T>
__device__ T brev(T x) {
    u64 reversed = 0;
    for (u32 bit = 0; bit < 8 * sizeof(T); bit++) reversed = reversed << 1 | (x >> bit & 1);
    return T(reversed);
}
template <class T>
__device__ i32 popc(T x) {
    return __popcll(std::make_unsigned_t<T>(x));
}
template <class T>
__device__ i32 clz(T x) {
    return __clzll(std::make_unsigned_t<T>(x)) - i32(64 - 8 * sizeof(T));
}
template <class T>
__device__ i32 ffs(T x) {
    return __ffsll(x);
}
__device__ inline u32 byte_perm(u32 a, u32 b, u32 selector) {
    u32 picked = 0;
    for (int at = 0; at < 4; at++)
        picked |= u32(u8((u64(b) << 32 | a) >> 8 * (selector >> 4 * at & 7))) << 8 * at;
    return picked;
}
template <class Bytes, class Word>
__device__ Word dp4a(Bytes a, Bytes b, Word sum) {
    using Lanes = std::conditional_t<std::is_signed_v<Word>, i8x4, u8x4>;
    for (int at = 0; at < 4; at++) sum += bit_cast<Lanes>(a)[at] * bit_cast<Lanes>(b)[at];
    return sum;
}

// ---- Threads

constexpr u32 all_lanes = ~0u;

__device__ inline i32 thread_in_block() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
__device__ inline i32 lane_id() { return thread_in_block() % 32; }
__device__ inline i32 warp_id() { return thread_in_block() / 32; }
__device__ inline i64 global_id() { return i64(blockIdx.x) * blockDim.x + threadIdx.x; }

__device__ inline i32 sync_count(bool p) { return __syncthreads_count(p); }
__device__ inline bool sync_all(bool p) { return __syncthreads_count(!p) == 0; }
__device__ inline bool sync_any(bool p) { return __syncthreads_count(p) != 0; }
__device__ inline u32 ballot(bool p, u32 mask = all_lanes) { return __ballot_sync(mask, p); }
__device__ inline bool warp_any(bool p, u32 mask = all_lanes) { return ballot(p, mask) != 0; }
__device__ inline bool warp_all(bool p, u32 mask = all_lanes) { return ballot(!p, mask) == 0; }

#define SHUFFLE(name)                                                                                        \
    template <class T>                                                                                       \
    __device__ T name(T value, i32 lane, u32 mask = all_lanes, i32 width = 32) {                             \
        u32 words[(sizeof(T) + 3) / 4] = {};                                                                 \
        memcpy(words, &value, sizeof(T));                                                                    \
        for (u32 & word : words) word = __##name##_sync(mask, word, lane, width);                            \
        memcpy(&value, words, sizeof(T));                                                                    \
        return value;                                                                                        \
    }

// ---- Atomics

template <class T, class Change>
__device__ T changed(T* place, Change change) {
    using Bits =
        std::conditional_t<sizeof(T) == 2, u16, std::conditional_t<sizeof(T) == 4, u32, unsigned long long>>;
    for (Bits old = 0;;) {
        const Bits found =
            atomicCAS(reinterpret_cast<Bits*>(place), old, bit_cast<Bits>(T(change(bit_cast<T>(old)))));
        if (found == old) return bit_cast<T>(old);
        old = found;
    }
}

template <class T>
__device__ auto wrapping(T x) {
    if constexpr (std::is_integral_v<T>)
        return u64(x);
    else
        return x;
}
__device__ inline f32 flushed(f32 x) { return abs(x) < 0x1p-126f ? copysign(0.0f, x) : x; }

#define ATOMIC(name, result)                                                                                 \
    template <class T>                                                                                       \
    __device__ T name(T* place, T x = {}, [[maybe_unused]] T y = {}) {                                       \
        return changed(place, [&](T old) { return result; });                                                \
    }

// clang-format off
SHUFFLE(shfl) SHUFFLE(shfl_up) SHUFFLE(shfl_down) SHUFFLE(shfl_xor)

ATOMIC(atomic_add, wrapping(old) + wrapping(x)) ATOMIC(atomic_sub, wrapping(old) - wrapping(x))
ATOMIC(atomic_min, min(old, x)) ATOMIC(atomic_max, max(old, x))
ATOMIC(atomic_and, old & x) ATOMIC(atomic_or, old | x) ATOMIC(atomic_xor, old ^ x)
ATOMIC(atomic_exch, x) ATOMIC(atomic_store, x) ATOMIC(atomic_load, old)
ATOMIC(atomic_cas, old == x ? y : old) ATOMIC(atomic_inc, old >= x ? 0 : old + 1)
// On global f32.
ATOMIC(flushing_add, flushed(flushed(old) + flushed(x))) ATOMIC(flushing_sub, flushed(flushed(old) - flushed(x)))

// ---- What every generated program starts with

template <class T> __device__ T tidy(T x) { return isnan(x) ? T{} : x; }
BY_LANE(tidy_lanes, (vec<T, N> a), tidy(a[i]))
template <class P> __device__ P pick(bool first, P a, P b) { return first ? a : b; }
// clang-format on

template <class T>
__device__ void see(u64& h, T x) {
    if constexpr (std::is_same_v<T, f64>)
        see(h, bit_cast<u64>(tidy(x)));
    else if constexpr (!std::is_integral_v<T>)
        see(h, bit_cast<u32>(tidy(to<f32>(x))));
    else
        h = (h ^ h >> 29) * 1000003 + u64(x);
}
template <class V>
__device__ void see_lanes(u64& h, V v) {
    for (int i = 0; i < lanes_of<V>; i++) see(h, v[i]);
}

/// Reads a kernel's memory from standard input, runs it, and writes the memory to standard output.
inline void run(void (*kernel)(u8*), int blocks, dim3 block, size_t dynamic_bytes, size_t bytes) {
    alignas(32) static u8 memory[1 << 20];
    if (bytes > sizeof memory || fread(memory, 1, bytes, stdin) != bytes) exit(1);
    launch(kernel, blocks, block, dynamic_bytes, memory, bytes);
    if (fwrite(memory, 1, bytes, stdout) != bytes || fflush(stdout) != 0) exit(1);
}

} // namespace oracle
