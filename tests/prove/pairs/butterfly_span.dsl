// The groups of a Walsh-Hadamard butterfly lie one span apart, where they need two.
// fault: race
// launch: x=iota
kernel faulty(f32 x[128]) block(64) grid(1) {
    i32 t = threadIdx.x;
    for (i32 span = 1; span < 128; span *= 2) {
        i32 low = t / span * span + t % span;
        f32 a = x[low], b = x[low + span];
        x[low] = a + b;
        x[low + span] = a - b;
        sync();
    }
}

kernel fixed(f32 x[128]) block(64) grid(1) {
    i32 t = threadIdx.x;
    for (i32 span = 1; span < 128; span *= 2) {
        i32 low = t / span * 2 * span + t % span;
        f32 a = x[low], b = x[low + span];
        x[low] = a + b;
        x[low + span] = a - b;
        sync();
    }
}
