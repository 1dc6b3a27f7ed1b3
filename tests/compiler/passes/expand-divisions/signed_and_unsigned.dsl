kernel k(i32* quotient, u32* rest, i32 a, u32 b) {
    *quotient = a / 7;
    *rest = b % 10;
}
