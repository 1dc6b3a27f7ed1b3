kernel k(f32 y[4]) {
    y[0] = 1 − 2; // syntax
    y[1] = 1; // syntax
    y[2] = 3 @ 4; // syntax
    printf("\q"); // syntax
    y[0] = 'ab'; // syntax
    static_assert(true, "open); // syntax
}
