kernel saxpy(f32 a, restrict const f32 x[n], f32 y[n], i32 n) block(256) grid(ceil_div(n, 256)) {
    i32 i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}
