// y = a * x + y, one element a thread.
//
//$ run a=2 x=1,2,3 y=10,20,30 --print y

const i32 THREADS = 256;

// The arrays carry their length, so a launch infers n and the grid follows from it.
kernel saxpy(f32 a, restrict const f32 x[n], restrict f32 y[n], i32 n)
    block(THREADS) grid(ceil_div(n, THREADS)) {
    i32 i = blockIdx.x * THREADS + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}
