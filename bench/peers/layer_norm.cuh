// examples/layer_norm.dsl in CUDA C++.
#pragma once

#include "collectives.cuh"

constexpr int RUNS = 4;
constexpr int RUN_BYTES = 16;

template <class T>
struct alignas(RUN_BYTES) Run {
    static constexpr int WIDTH = RUN_BYTES / sizeof(T);
    T at[WIDTH];
};

// uint4 and __stwb keep nvcc from splitting the wide accesses.
template <class T>
__device__ __forceinline__ Run<T> load_run(const T* __restrict__ row, int at) {
    const uint4 bits = reinterpret_cast<const uint4*>(row)[at];
    return reinterpret_cast<const Run<T>&>(bits);
}

template <class T>
__device__ __forceinline__ void store_run(T* __restrict__ row, int at, const Run<T>& run) {
    __stwb(reinterpret_cast<uint4*>(row) + at, reinterpret_cast<const uint4&>(run));
}

__device__ __forceinline__ float mean_of(float partial_sum, int cols) {
    return block_reduce(partial_sum, Plus(), blockDim.x / WARP) / cols;
}

template <class T>
__device__ __forceinline__ void normalise_by_run(const T* __restrict__ x, const T* __restrict__ gain,
                                                 const T* __restrict__ bias, T* __restrict__ y, float epsilon,
                                                 int cols) {
    constexpr int WIDTH = Run<T>::WIDTH;
    const int first = warp_id() * RUNS * WARP + lane_id(), count = cols / WIDTH;

    uint4 words[RUNS] = {};
#pragma unroll
    for (int i = 0; i < RUNS; i++)
        if (first + i * WARP < count) words[i] = reinterpret_cast<const uint4*>(x)[first + i * WARP];
    const Run<T>* runs = reinterpret_cast<const Run<T>*>(words);

    float sum = 0;
#pragma unroll
    for (int i = 0; i < RUNS; i++) {
#pragma unroll
        for (int j = 0; j < WIDTH; j++) sum += float(runs[i].at[j]);
    }
    const float mean = mean_of(sum, cols);

    float squares = 0;
#pragma unroll
    for (int i = 0; i < RUNS; i++) {
        float of_run = 0;
#pragma unroll
        for (int j = 0; j < WIDTH; j++) {
            const float deviation = float(runs[i].at[j]) - mean;
            of_run += deviation * deviation;
        }
        if (first + i * WARP < count) squares += of_run;
    }
    const float scale = rsqrtf(mean_of(squares, cols) + epsilon);

#pragma unroll
    for (int i = 0; i < RUNS; i++) {
        const int at = first + i * WARP;
        if (at < count) {
            const Run<T> gains = load_run(gain, at), biases = load_run(bias, at);
            Run<T> result;
#pragma unroll
            for (int j = 0; j < WIDTH; j++)
                result.at[j] =
                    T((float(runs[i].at[j]) - mean) * scale * float(gains.at[j]) + float(biases.at[j]));
            store_run(y, at, result);
        }
    }
}

template <class T>
__device__ __forceinline__ void normalise_by_element(const T* __restrict__ x, const T* __restrict__ gain,
                                                     const T* __restrict__ bias, T* __restrict__ y,
                                                     float epsilon, int cols) {
    float sum = 0;
    for (int i = threadIdx.x; i < cols; i += blockDim.x) sum += float(x[i]);
    const float mean = mean_of(sum, cols);

    float squares = 0;
    for (int i = threadIdx.x; i < cols; i += blockDim.x)
        squares += (float(x[i]) - mean) * (float(x[i]) - mean);
    const float scale = rsqrtf(mean_of(squares, cols) + epsilon);

    for (int i = threadIdx.x; i < cols; i += blockDim.x)
        y[i] = T((float(x[i]) - mean) * scale * float(gain[i]) + float(bias[i]));
}

template <class T>
__device__ __forceinline__ void layer_norm(const T* __restrict__ x, const T* __restrict__ gain,
                                           const T* __restrict__ bias, T* __restrict__ y, float epsilon,
                                           int cols) {
    const size_t start = size_t(blockIdx.x) * cols;
    if (cols % Run<T>::WIDTH == 0 && cols <= blockDim.x * RUNS * Run<T>::WIDTH)
        normalise_by_run(x + start, gain, bias, y + start, epsilon, cols);
    else
        normalise_by_element(x + start, gain, bias, y + start, epsilon, cols);
}
