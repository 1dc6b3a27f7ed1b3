// The call is inlined, and the variable that changes gets a slot.
f32 twice(f32 a) { return a + a; }

kernel k(f32* out, f32 a) {
    f32 sum = twice(a);
    sum += 1;
    *out = sum;
}
