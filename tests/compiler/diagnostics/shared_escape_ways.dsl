kernel k(f32* mailbox[2], u64 bits[1], f32 y[1], i32 n) {
    shared f32 mine[4];
    shared f32* neighbour;
    f32* p = mine;
    for (i32 i = 0; i < n; i++) p++;
    neighbour = p;
    mailbox[0] = y;
    mailbox[1] = p; // shared-escape
    bits[0] = u64(p); // shared-escape
}
