// A thread for each element rotates that element and its partner.
// fault: race
// launch: tokens=1 dim=8 q=iota
kernel faulty(f32 q[tokens][dim], i32 tokens, i32 dim) block(64) grid(tokens) requires(dim % 2 == 0 && dim <= 4096) {
    i32 half = dim / 2;
    for (i32 i = threadIdx.x; i < dim; i += blockDim.x) {
        i32 partner = (i + half) % dim;
        f32 a = q[blockIdx.x][i], b = q[blockIdx.x][partner];
        q[blockIdx.x][i] = a * 0.8 - b * 0.6;
        q[blockIdx.x][partner] = b * 0.8 + a * 0.6;
    }
}

kernel fixed(f32 q[tokens][dim], i32 tokens, i32 dim) block(64) grid(tokens) requires(dim % 2 == 0 && dim <= 4096) {
    i32 half = dim / 2;
    for (i32 i = threadIdx.x; i < half; i += blockDim.x) {
        i32 partner = (i + half) % dim;
        f32 a = q[blockIdx.x][i], b = q[blockIdx.x][partner];
        q[blockIdx.x][i] = a * 0.8 - b * 0.6;
        q[blockIdx.x][partner] = b * 0.8 + a * 0.6;
    }
}
