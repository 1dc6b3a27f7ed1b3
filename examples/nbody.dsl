// The acceleration of each body under the gravity of all. A body is its position and, in w, its mass times G.
// `softening`, which must not be zero, keeps the pull of a near body finite and makes a body's own zero.
//
//$ run n=300 bodies=random softening=0.1 --print accelerations

const i32 THREADS = 256;

kernel nbody(restrict const f32x4 bodies[n], restrict f32x4 accelerations[n], f32 softening, i32 n)
    block(THREADS) grid(ceil_div(n, THREADS)) requires(n <= max_of<i32> - THREADS) {
    shared f32x4 others[THREADS];
    i32 t = threadIdx.x, i = blockIdx.x * THREADS + t;
    f32x4 body = bodies[min(i, n - 1)];
    f32 least_square = softening * softening;

    f32x4 sum;
    for (i32 base = 0; base < n; base += THREADS) {
        others[t] = base + t < n ? bodies[base + t] : f32x4(0); // What has no mass does not pull.
        sync();
        unroll(16) for (i32 j = 0; j < THREADS; j++) {
            f32x4 other = others[j], to = other - body;
            f32 inverse = fast_rsqrt(least_square + to.x * to.x + to.y * to.y + to.z * to.z);
            sum += to * (other.w * inverse * (inverse * inverse));
        }
        sync(); // The next round overwrites the others.
    }
    if (i < n) accelerations[i] = f32x4(sum.x, sum.y, sum.z, 0);
}
