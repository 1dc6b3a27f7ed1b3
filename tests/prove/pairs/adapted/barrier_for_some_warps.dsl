// https://github.com/ggml-org/llama.cpp/pull/13469
// A barrier stands in a branch that, for some settings, only some warps take, so later barriers pair up wrongly.
// fault: divergent-barrier
// launch: steps=2 team=2 x=fill:1
kernel faulty(const f32 x[steps][128], f32 y[128], i32 steps, i32 team)
    block(128) grid(1) requires(team == 1 || team == 2 || team == 4)
{
    shared f32 part[128];
    i32 t = threadIdx.x;
    for (i32 s = 0; s < steps; s++) {
        part[t] = x[s][t];
        sync();
        if (warp_id() % team == 0) {
            for (i32 w = 0; w < team; w++) y[t] += part[t + 32 * w];
            sync();
        }
    }
}

kernel fixed(const f32 x[steps][128], f32 y[128], i32 steps, i32 team)
    block(128) grid(1) requires(team == 1 || team == 2 || team == 4)
{
    shared f32 part[128];
    i32 t = threadIdx.x;
    for (i32 s = 0; s < steps; s++) {
        part[t] = x[s][t];
        sync();
        if (warp_id() % team == 0) {
            for (i32 w = 0; w < team; w++) y[t] += part[t + 32 * w];
        }
        sync();
    }
}
