// A pointer keeps its address space through calls and loops; one that may lead anywhere is generic.
const i32 steps[2] = {3, 5};

i32 sum(const i32* first, const i32* last) {
    i32 total = 0;
    for (const i32* p = first; p != last; p++) total += *p;
    return total;
}

kernel spaces(i32* y, bool flag, i32 n) block(1) {
    shared i32 s[8];
    i32 mine[4];
    mine[n] = steps[n];
    y[0] = sum(s, s + n);
    y[1] = *(flag ? &s[1] : &mine[1]);
}
