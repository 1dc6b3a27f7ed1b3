struct Large { u8 bytes[5000]; };
kernel a(f32 y[]) {} // type
kernel b(f32 y[i32(x)], f32 x) {} // type
kernel c() block(64, 32) {} // limit
kernel d() block(1, 1, 65) {} // type
kernel e(i32 n) block(blockDim.x) {} // type
kernel f(i32 n) grid(threadIdx.x) {} // type
kernel g() block(1) block(2) {} // type
kernel h(Large large) {} // limit
kernel i(restrict i32 n) {} // type
kernel j() block(256) max_threads(128) {} // type
kernel k(u8 small[1], f32 y[1]) {
    i32 mine;
    atomic_add(&mine, 1); // type
    atomic_add(small, 1); // type
    atomic_or(y, 1); // type
    atomic_load(y, order.release); // type
    fence(order.acq_rel, scope.cluster); // target
    shfl(mine, 0, 0xffffffff, 3); // type
    sync_group(1, 48); // type
}
kernel float_bound(f32 y[1], f32 f) block(1) requires(f > 0) {} // type
