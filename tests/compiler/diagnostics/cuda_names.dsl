kernel k(f32 y[4], f32 x) __launch_bounds__(32) { // name
    float a = 1; // name
    __syncthreads(); // name
    y[0] = sqrtf(x); // name
    atomicAdd(&y[0], x); // name
    f32* p = nullptr; // name
    y[1] = (i32)(x); // syntax
    y[2] = 1ull; // syntax
    y[3] = 010; // syntax
    y[3] = 2f; // syntax
}

kernel from_libraries(f32 y[1]) {
    y[0] = block_reduce(y[0]); // name
    y[0] = cbrtf(y[0]); // name
}
