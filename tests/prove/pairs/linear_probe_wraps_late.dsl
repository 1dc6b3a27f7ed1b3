// A probe steps past the last slot of a hash table.
// fault: out-of-bounds
// launch: slots=4 table=0,0,0,9 keys=3
kernel faulty(const u32 keys[n], u32 table[slots], i32 n, u32 slots)
    block(32) grid(ceil_div(n, 32)) requires(slots > 0)
{
    i64 i = global_id();
    if (i >= n) return;
    u32 at = keys[i] % slots;
    for (i32 tries = 0; tries < 8; tries++) {
        u32 held = atomic_cas(&table[at], 0, keys[i]);
        if (held == 0 || held == keys[i]) return;
        at = at + 1;
    }
}

kernel fixed(const u32 keys[n], u32 table[slots], i32 n, u32 slots)
    block(32) grid(ceil_div(n, 32)) requires(slots > 0)
{
    i64 i = global_id();
    if (i >= n) return;
    u32 at = keys[i] % slots;
    for (i32 tries = 0; tries < 8; tries++) {
        u32 held = atomic_cas(&table[at], 0, keys[i]);
        if (held == 0 || held == keys[i]) return;
        at = at + 1 == slots ? 0 : at + 1;
    }
}
