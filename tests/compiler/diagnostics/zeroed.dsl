struct Holder { zeroed i32 field[2]; }; // type
zeroed const i32 table[2] = {1, 2}; // type
void f(zeroed i32 counts[]) {} // type
kernel a(zeroed const i32 counts[1]) {} // type
kernel b(zeroed i32* counts) {} // type
kernel c(zeroed i32 count) {} // type
kernel d() {
    shared zeroed i32 counts[4]; // type
    zeroed i32 own[4]; // type
}
