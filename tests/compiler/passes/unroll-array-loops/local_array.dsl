// Only the loop that indexes `pair` is unrolled. Its stores are held back until the next loop needs them.
kernel k(i32* out, i32 a) {
    i32 pair[2];
    for (i32 i = 0; i < 2; i++) pair[i] = a + i;
    for (i32 i = 0; i < 2; i++) out[i] = pair[0] * pair[1];
}
