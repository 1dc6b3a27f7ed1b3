// Blurs an image with a separable filter: along the rows, then along the columns, both in shared memory. Past
// an edge, the nearest pixel stands in.
//
//$ run rows=37 cols=70 image=iota --print blurred

const f32 TAPS[] = {1.0 / 256, 8.0 / 256, 28.0 / 256, 56.0 / 256, 70.0 / 256,
                    56.0 / 256, 28.0 / 256, 8.0 / 256, 1.0 / 256};
const i32 RADIUS = len(TAPS) / 2;

const i32 TILE = 32;                // A block writes TILE x TILE pixels,
const i32 SPAN = TILE + 2 * RADIUS; // for which it reads SPAN x SPAN.
const i32 STEP = 8;                 // Its rows of threads.
const i32 ITEMS = TILE / STEP;

static_assert(SPAN % STEP == 0, "the rows of threads must share the span evenly");

kernel convolution(restrict const f32 image[rows][cols], restrict f32 blurred[rows][cols], i32 rows, i32 cols)
    block(TILE, STEP) grid(ceil_div(cols, TILE), ceil_div(rows, TILE))
        requires(cols <= max_of<i32> - 2 * TILE) {
    shared f32 source[SPAN][SPAN];
    shared f32 across[SPAN][TILE];
    i32 left = blockIdx.x * TILE, top = blockIdx.y * TILE, x = threadIdx.x;

    unroll for (i32 i = 0; i < SPAN; i += STEP) {
        i32 y = threadIdx.y + i;
        auto line = image[clamp(top + y - RADIUS, 0, rows - 1)];
        unroll for (i32 j = 0; j < SPAN; j += TILE) {
            f32 pixel = line[clamp(left + x + j - RADIUS, 0, cols - 1)];
            if (x + j < SPAN) source[y][x + j] = pixel;
        }
    }
    sync();

    unroll for (i32 i = 0; i < SPAN; i += STEP) {
        i32 y = threadIdx.y + i;
        f32 sum = 0;
        unroll for (i32 tap = 0; tap < len(TAPS); tap++) sum += TAPS[tap] * source[y][x + tap];
        across[y][x] = sum;
    }
    sync();

    // A thread takes pixels that lie one above the other, since they share most of what they read.
    unroll for (i32 i = 0; i < ITEMS; i++) {
        i32 y = threadIdx.y * ITEMS + i;
        f32 sum = 0;
        unroll for (i32 tap = 0; tap < len(TAPS); tap++) sum += TAPS[tap] * across[y + tap][x];
        if (top + y < rows && left + x < cols) blurred[top + y][left + x] = sum;
    }
}
