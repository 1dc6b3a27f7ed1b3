// The values of all threads of a warp or a block, combined in the order of their linear index. Each thread
// gets the result.
//
// `op` must be associative, and need not be commutative. Every thread of the warp or the block must make the
// call.

import "operators.dsl";
import "scan.dsl";

T warp_reduce<op, T>(T value) {
    return shfl(warp_inclusive_scan<op>(value), _last_lane());
}

T block_reduce<op, T>(T value) {
    return _first_warps<op>(warp_inclusive_scan<op>(value), _block_warps());
}
