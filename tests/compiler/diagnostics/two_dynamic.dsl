extern shared u32 words[];
void put_byte<T>(T value) {
    extern shared align(16) T bytes[2 * blockDim.x];
    bytes[5] = value;
}
void outer() { put_byte(u8(1)); }
kernel through_calls() { // two-dynamic-shared
    words[0] = 1;
    outer();
}
kernel by_instantiation() { // two-dynamic-shared
    put_byte(1);
    put_byte(1.0);
}
kernel side_by_side(i32 n) { // two-dynamic-shared
    extern shared i32 keys[n];
    if (false) { extern shared f32 values[n][4]; }
}
kernel one_twice() {
    outer();
    outer();
    static if (false) words[0] = 1;
}
