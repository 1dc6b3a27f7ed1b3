// run.sh saves these parameters as the .npy fuzzer's first inputs.
struct Record { u8 a; f32x2 b[2]; };

kernel seeds(f32 single[2][3], f64 wide[2][2][2], f16 narrow[3], i64 whole[4][2], bool flags[2], u8 none[0],
             Record records[2][2], i16 one) block(1) {}
