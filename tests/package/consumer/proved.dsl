// It is proved only with fewer threads, and only but for overflow.
import "slots.dsl";

const i32 THREADS = 64;
static_assert(arch == 80, "the proof must be for the target that is compiled");

kernel twice(i32 y[SLOTS]) block(THREADS) grid(1) { y[threadIdx.x] *= 2; }
