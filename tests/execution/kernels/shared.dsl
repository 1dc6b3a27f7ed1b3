// Shared memory in generics, functions and groups.

// Each instantiation has its own type and alignment under one name.
//$ 'total<u8>'
//> 36 0
//$ 'total<i16>'
//> 36 0
//$ 'total<f32>'
//> 36 0
//$ 'total<f64>'
//> 36 0
kernel total<T>(f64 y[2]) block(8) {
    shared u8 odd[3];
    extern shared T partial[blockDim.x];
    i32 t = threadIdx.x;
    odd[0] = 0;
    partial[t] = t + 1;
    for (i32 step = blockDim.x / 2; step > 0; step /= 2) {
        sync();
        if (t < step) partial[t] += partial[t + step];
    }
    if (t != 0) return;
    y[0] = partial[0] + odd[0];
    y[1] = shared_offset(partial) % alignof(T);
}

// One instance for each instantiation, however often it is called.
//$ one_instance
//> 1 0 5 7
T* slot<T>() {
    shared T value;
    return &value;
}
kernel one_instance(i64 y[4]) block(1) {
    y[0] = slot<i32>() == slot<i32>();
    y[1] = shared_offset(slot<i32>()) == shared_offset(slot<u32>());
    *slot<i32>() = 5;
    *slot<u32>() = 7;
    y[2] = *slot<i32>();
    y[3] = *slot<u32>();
}

// Members lie in order, each at its alignment.
//$ group 3
//> 8 64 88 4 37
//$ group 9
//> 16 128 192 10 37
kernel group(i64 y[5], i32 n) block(1) {
    const i32 padded = n + 1;
    extern shared {
        u8 flags[n];
        f64 weights[n];
        align(64) u16 ids[3][padded];
        f64 last;
    }
    y[0] = shared_offset(weights) - shared_offset(flags);
    y[1] = shared_offset(ids) - shared_offset(flags);
    y[2] = shared_offset(&last) - shared_offset(flags);
    y[3] = len(ids, 1);
    flags[n - 1] = 1;
    weights[n - 1] = 2;
    ids[2][n] = 4;
    last = 30;
    y[4] = i64(flags[n - 1] + weights[n - 1] + ids[2][n] + last);
}

// Two kernels of one file, each with a top-level dynamic declaration of its own.
//$ words
//> 42 4
//$ bytes
//> 7
extern shared u32 word_pool[2 * blockDim.x];
extern shared u8 byte_pool[6];
void put_word(i32 at, u32 value) { word_pool[at] = value; }
kernel words(i64 y[2]) block(2) {
    put_word(threadIdx.x + 2, 41 + threadIdx.x);
    sync();
    y[0] = word_pool[3];
    y[1] = len(word_pool);
}
kernel bytes(i64 y[1]) block(1) {
    byte_pool[5] = 7;
    y[0] = byte_pool[5];
}
