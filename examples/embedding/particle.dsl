// What the host and the kernels share. The generated header has both, so the host keeps no copy of either.

const f32 GRAVITY = -10;

struct Particle {
    f32x2 position;
    f32x2 velocity;
};
