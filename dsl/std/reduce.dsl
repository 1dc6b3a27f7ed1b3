// The values of all threads of a warp or a block, combined in the order of their linear index. Each thread
// gets the result.
//
// `op` must be associative, and need not be commutative. Every thread of the warp or the block must make the
// call.

import "operators.dsl";
import "scan.dsl";

T warp_reduce<op, T>(T value) { return _warp_total<op, true>(value); }

T block_reduce<op, T>(T value) { return _first_warps<op>(_warp_total<op, false>(value), _block_warps()); }

// Two of these are one type only for one operator.
struct _Named<op> {
    bool unused;
};

// The last lane gets the total, and if `for_all`, so do the others.
T _warp_total<op, bool for_all, T>(T value) {
    static if (!(same<T, i32> || same<T, u32> || same<T, i64> || same<T, u64>) || arch < 80) {
        return _by_scan<op, for_all>(value);
    }
    else static if (same<_Named<op>, _Named<plus>>) {
        // The instruction wraps. The scan is there to find an overflow.
        static if (same<T, i32> || same<T, i64>) {
            if (_is_checked()) warp_inclusive_scan<plus>(value);
        }
        return warp_add(value);
    }
    else static if (same<_Named<op>, _Named<minimum>>) {
        return warp_min(value);
    }
    else static if (same<_Named<op>, _Named<maximum>>) {
        return warp_max(value);
    }
    else {
        return _by_scan<op, for_all>(value);
    }
}

T _by_scan<op, bool for_all, T>(T value) {
    static if (for_all) return shfl(warp_inclusive_scan<op>(value), _last_lane());
    else return warp_inclusive_scan<op>(value);
}

struct Indexed<T, Index = i32> {
    T value;
    Index index;
};

// The one with the greater or the lesser value, or in a tie the lower index. NaN wins both.
Indexed<T, Index> arg_maximum<T, Index>(Indexed<T, Index> a, Indexed<T, Index> b) {
    return (b.index < a.index ? !ascending(b.value, a.value) : ascending(a.value, b.value)) ? b : a;
}

Indexed<T, Index> arg_minimum<T, Index>(Indexed<T, Index> a, Indexed<T, Index> b) {
    return (b.index < a.index ? !_nan_or_less(a.value, b.value) : _nan_or_less(b.value, a.value)) ? b : a;
}

bool _nan_or_less<T>(T a, T b) { return b == b && !(a >= b); }

Indexed<T, Index> warp_arg_max<T, Index = i32>(T value, Index index = lane_id()) {
    return warp_reduce<arg_maximum>(Indexed<T, Index>{value, index});
}

Indexed<T, Index> warp_arg_min<T, Index = i32>(T value, Index index = lane_id()) {
    return warp_reduce<arg_minimum>(Indexed<T, Index>{value, index});
}

Indexed<T, Index> block_arg_max<T, Index = i32>(T value, Index index = _thread_rank()) {
    return block_reduce<arg_maximum>(Indexed<T, Index>{value, index});
}

Indexed<T, Index> block_arg_min<T, Index = i32>(T value, Index index = _thread_rank()) {
    return block_reduce<arg_minimum>(Indexed<T, Index>{value, index});
}
