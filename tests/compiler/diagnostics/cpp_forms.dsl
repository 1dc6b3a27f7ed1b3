enum class Mode : int { fast, exact = 2 }; // syntax
struct Circle { f32 r; f32 area() const { return 3 * r * r; } }; // syntax
struct Square { f32 side; Square(f32 a) { side = a; } }; // syntax
struct Open { public: f32 x; }; // syntax
class Hidden { f32 x; }; // syntax
union Bits { f32 real; u32 whole; }; // syntax
void rows(f32 (*a)[4]) {} // syntax
Circle operator+(Circle a, Circle b) { return a; } // syntax
f32 later(f32 x); // syntax
kernel k(f32 y[4]) {
    for (auto v : y) {} // syntax
    auto twice = [&](i32 a) { return 2 * a; }; // syntax
    y[0] = std::max(1, 2); // syntax
    k<<<1, 2>>>(y); // syntax
    y[0] = y[1] and y[2]; // syntax
}

kernel computed() {
    shared tile<f16, 2 * 8, 16> t; // syntax
    copy_wait<STAGES - 2>(); // syntax
}
