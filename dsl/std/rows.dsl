// For kernels that give each row of a matrix to a team of threads, with `parallel(blockDim.x) for`.

// How many threads a row of so many 16-bit or 32-bit elements should have.
i32 row_threads(i32 width) {
    i32 threads = width > 64 ? 8 : 4;
    // Short rows that are not aligned move element by element, which takes more lanes side by side.
    while (threads < warpSize && threads * 8 < width && width % 8 != 0) threads *= 2;
    while (threads < 1024 && threads * 48 < width) threads *= 2;
    return threads;
}

// How many such teams a block should have.
i32 rows_in_block(i32 width) { return row_threads(width) > warpSize ? 1 : 128 / row_threads(width); }

// The number `sum * exp(top)`. Sums of exponentials in this form can't overflow, and take one pass over the data.
struct Exponentials {
    f32 top;
    f32 sum;
};

Exponentials add_exponentials(Exponentials a, Exponentials b) {
    f32 ratio = a.top == b.top ? 1 : fast_exp2_ftz(abs(a.top - b.top) * -1.44269504);
    return {max(a.top, b.top), a.top < b.top ? fma(a.sum, ratio, b.sum) : fma(b.sum, ratio, a.sum)};
}
