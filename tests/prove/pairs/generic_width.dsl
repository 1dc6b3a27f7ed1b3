// A generic kernel steps by four elements, whatever the width of its vectors.
// fault: race
// launch: x=iota
void scale_runs<T, i32 WIDTH, i32 STEP>(T x[]) {
    for (i32 j = 0; j < WIDTH; j++) x[threadIdx.x * STEP + j] *= T(2);
}

kernel faulty(f16 x[256]) block(32) grid(1) { scale_runs<f16, 8, 4>(x); }

kernel fixed(f16 x[256]) block(32) grid(1) { scale_runs<f16, 8, 8>(x); }
