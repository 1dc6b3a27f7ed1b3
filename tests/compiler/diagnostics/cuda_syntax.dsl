#define TILE 32 // syntax
#include <cuda.h> // syntax
__global__ void a(float* x) { x[0] = 1; } // syntax
__device__ float twice(float x) { return 2 * x; } // syntax
template <typename T> T same_again(T x) { return x; } // syntax
kernel b(const f32* __restrict__ x) {} // syntax
kernel k(f32 y[4], f32 x) {
    __shared__ float tile[32]; // syntax
    extern __shared__ float rest[]; // syntax
    unsigned int count = 0; // syntax
    y[0] = (int)x; // syntax
    y[1] = *(float*)y; // syntax
    #pragma unroll // syntax
    for (i32 i = 0; i < 4; i++) y[i] = 0;
}
