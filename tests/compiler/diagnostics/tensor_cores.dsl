kernel shapes() {
    shared tile<bf16, 12, 64> odd_rows; // type
    shared tile<bf16, 8, 8> narrow; // type
    shared tile<bool, 8, 32> flags; // type
    fragment<f64, 16, 8> wide; // type
    accumulator<f32, 128, 64> tall; // type
}

struct Holder { mbarrier inside; }; // type

void by_value(tile<f16, 8, 16> t) {} // type

kernel homes(tensor_map<f16, 8, 16> flat[n], // type
             fragment<f32, 16, 8> passed, i32 n) { // type
    tile<f16, 8, 16> local; // type
    shared accumulator<f32, 64, 8> sums; // type
}

kernel opaque(tensor_map<f16, 8, 16> map[m][n], f16 y[1], i32 m, i32 n) {
    shared tile<f16, 8, 16> t;
    shared mbarrier b;
    f16* p = t; // type
    y[0] = map[0][0]; // type
    y[0] = t[0]; // type
    y[0] = t[8][0]; // out-of-bounds
    b = 0; // type
}

kernel copies(const tensor_map<bf16, 64, 64> map[m][n], const f32 x[n], i32 m, i32 n) {
    shared tile<bf16, 64, 32> half;
    shared tile<bf16, 64, 64> whole;
    shared mbarrier b;
    shared i32 word;
    tma_load(half, map, 0, 0, b); // type
    tma_load(whole, map, 0, 0, 0, b); // type
    tma_load(whole, map, 0, 3, b); // type
    tma_load(whole, x, 0, 0, b); // type
    tma_store(map, 0, 0, whole); // type
    copy_async(&word, &x[0]); // type
    copy_async(&whole[0][0], &half[0][0]); // type
    mbarrier_init(b, 0); // type
    wait(word, 0); // type
    copy_wait<8>(); // type
    auto part = slice<8, 16>(whole, 4, 0); // type
}

kernel products() block(128) {
    shared tile<bf16, 64, 32> a;
    shared tile<f16, 32, 64> b;
    shared tile<f32, 64, 8> floats;
    accumulator<f32, 64, 64> sums;
    fragment<f32, 16, 8> small;
    fragment<f16, 16, 16> left;
    wgmma(sums, a, b); // type
    wgmma(sums, a, a); // type
    wgmma(sums, floats, transposed(floats)); // type
    mma(small, left, left); // type
    load_matrix(left, b); // type
    grow_registers<100>(); // type
}

kernel crowd() block(32) cluster(4, 4) {} // limit

f16 corner(const tile<f16, 64, 32>& t) { return t[0][0]; }

kernel views(const tensor_map<f16, 64, 32> map[64][64]) {
    shared tile<f16, 64, 128> wide;
    shared mbarrier b;
    corner(slice<64, 32>(wide, 0, 0)); // type
    tma_load(slice<64, 32>(wide, 0, 0), map, 0, 0, b); // type
    f16* p = &wide[0][0]; // type
    fragment<i32, 16, 32> sums;
    auto bytes = fragment<i8, 16, 32>(sums); // type
    wgmma_fence(); // name
    cluster_sync(); // name
}
