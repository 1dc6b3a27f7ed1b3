// One step of free fall.
import "particle.dsl";

const i32 THREADS = 128;

kernel fall(Particle particles[n], f32 seconds, i32 n) block(THREADS) grid(ceil_div(n, THREADS)) {
    i64 i = global_id();
    if (i >= n) return;
    Particle p = particles[i];
    p.velocity.y += GRAVITY * seconds;
    p.position += p.velocity * seconds;
    particles[i] = p;
}
