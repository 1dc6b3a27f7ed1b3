// c = a * transposed(b), as in a linear layer, on Hopper's tensor cores. Sums are kept in f32.
// docs/tensor-cores.md walks through it.
//
//$ run m=130 n=264 k=72 a=fill:1 b=fill:2 --print c

const i32 TILE_M = 128; // A block computes TILE_M x TILE_N elements of c at a time,
const i32 TILE_N = 256;
const i32 DEPTH = 64;  // in steps that each cover DEPTH columns of a and b.
const i32 STAGES = 4;  // So many steps fit in shared memory.
const i32 CLUSTER = 2; // So many blocks work one below another, and share their tiles of b.
const i32 BAND = 8;    // Clusters go down so many patches, then across.
const i32 STRIP = 64;  // Results leave in strips of so many columns.

const i32 WARPGROUP = 128;
const i32 ROWS = 64; // Of a tile, for each warpgroup that multiplies.
const i32 CONSUMERS = TILE_M / ROWS;
const i32 PATCH_M = CLUSTER * TILE_M; // A patch is the tiles of one cluster.

using MapA = tensor_map<bf16, TILE_M, DEPTH>;
using MapB = tensor_map<bf16, (TILE_N / CLUSTER), DEPTH>;
using MapC = tensor_map<bf16, ROWS, STRIP>;
using Sums = accumulator<f32, ROWS, TILE_N>;

shared tile<bf16, TILE_M, DEPTH> a_tiles[STAGES];
shared tile<bf16, TILE_N, DEPTH> b_tiles[STAGES];
shared tile<bf16, ROWS, STRIP> strips[CONSUMERS][2];
shared mbarrier full[STAGES];  // Both tiles of a stage have landed.
shared mbarrier empty[STAGES]; // Every warp of the cluster has done with them.

struct Corner {
    i32 top;
    i32 left;
};

// Where this block's tile of a patch starts. Patches that run at the same time lie close together, so most
// of what they read comes from the L2 cache.
Corner corner_of(i32 patch, i32 m, i32 n) {
    i32 in_band = BAND * ceil_div(n, TILE_N);
    i32 first_row = patch / in_band * BAND;
    i32 rows = min(BAND, ceil_div(m, PATCH_M) - first_row);
    i32 place = patch % in_band;
    return {(first_row + place % rows) * PATCH_M + cluster_rank() * TILE_M, place / rows * TILE_N};
}

// One thread starts all the copies for a tile of c. `step` counts on from tile to tile, and gives each step's
// stage, and the phase that its mbarriers are in. What lies outside a or b arrives as zeros.
void produce(const MapA a[][], const MapB b[][], Corner corner, u32& step) {
    for (i32 depth = 0; depth < len(a, 1); depth += DEPTH, step++) {
        i32 stage = step % STAGES;
        wait(empty[stage], step / STAGES - 1);
        tma_load(a_tiles[stage], a, corner.top, depth, full[stage]);
        tma_multicast(b_tiles[stage], b, corner.left, depth, full[stage]);
    }
}

// Every block's producer writes to this block's stage, so each is told.
void release(u32 step) {
    if (lane_id() < CLUSTER) arrive(empty[step % STAGES], lane_id());
}

// A step's product is started before the last one's is waited for, so the tensor cores never stand idle.
void multiply(Sums& sums, i32 consumer, i32 k, u32& step) {
    for (i32 depth = 0; depth < k; depth += DEPTH, step++) {
        i32 stage = step % STAGES;
        auto rows = slice<ROWS, DEPTH>(a_tiles[stage], consumer * ROWS, 0);
        wait(full[stage], step / STAGES);
        wgmma(sums, rows, transposed(b_tiles[stage]), depth > 0);
        wgmma_commit();
        wgmma_wait<1>();
        if (depth > 0) release(step - 1);
    }
    wgmma_wait<0>();
    release(step - 1);
}

// Two strips take turns: one is filled while the other leaves. What lies outside c is dropped.
void write_out(MapC c[][], const Sums& sums, i32 consumer, Corner corner) {
    bool is_leader = threadIdx.x % WARPGROUP == 0;
    for (i32 part = 0; part < TILE_N / STRIP; part++) {
        auto strip = strips[consumer][part % 2];
        if (is_leader) tma_wait_read<1>();
        sync_group(1 + consumer, WARPGROUP);
        store_matrix(strip, slice<ROWS, STRIP>(sums, 0, part * STRIP));
        proxy_fence();
        sync_group(1 + consumer, WARPGROUP);
        if (is_leader) {
            tma_store(c, corner.top + consumer * ROWS, corner.left + part * STRIP, strip);
            tma_commit();
        }
    }
}

// There is a block for each SM, and each cluster takes patch after patch. So the copies for one tile start
// while the last is still being written out.
kernel gemm_bf16(const MapA a[m][k], const MapB b[n][k], MapC c[m][n], i32 m, i32 n, i32 k)
    block((1 + CONSUMERS) * WARPGROUP) cluster(CLUSTER)
        grid(CLUSTER * min(ceil_div(m, PATCH_M) * ceil_div(n, TILE_N), ceil_div(sm_count - 1, CLUSTER)))
            requires(k > 0 && k % 8 == 0 && n % 8 == 0) {
    static_assert(TILE_N % (2 * STRIP) == 0, "each tile must start with the same strip");
    if (threadIdx.x == 0) {
        mbarrier_init(full, 2);
        mbarrier_init(empty, CLUSTER * CONSUMERS * WARPGROUP / warpSize);
    }
    sync_cluster();

    i32 patches = ceil_div(m, PATCH_M) * ceil_div(n, TILE_N);
    i32 first = blockIdx.x / CLUSTER, clusters = gridDim.x / CLUSTER;
    i32 consumer = warpgroup_id() - 1;
    u32 step = 0;
    if (consumer < 0) {
        shrink_registers<40>();
        if (threadIdx.x == 0) {
            for (i32 patch = first; patch < patches; patch += clusters)
                produce(a, b, corner_of(patch, m, n), step);
        }
    } else {
        grow_registers<232>();
        Sums sums;
        for (i32 patch = first; patch < patches; patch += clusters) {
            multiply(sums, consumer, k, step);
            write_out(c, sums, consumer, corner_of(patch, m, n));
        }
        tma_wait_read<0>();
    }
    // No block may leave while another can still arrive at its mbarriers.
    sync_cluster();
}
