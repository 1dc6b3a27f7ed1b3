// A pointer to `a` goes to shared memory, so the store through it may touch anything.
struct Link { i32* to; };
kernel k() {
    shared i32 a[4], b[4];
    shared Link link;
    link.to = a;
    b[0] = 1;
    *link.to = 2;
}
