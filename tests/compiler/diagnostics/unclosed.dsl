kernel first(i32 n) {
    if (n > 0) {
        n = 0;
} // syntax

kernel second() {
    i32 a = 1;
}
/* never closed // syntax
