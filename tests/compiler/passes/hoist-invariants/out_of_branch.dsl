// The product leaves the branch, and the costly division stays in it.
kernel k(i32* out, i32 a, i32 b) {
    if (b != 0) *out = a * a / b;
}
