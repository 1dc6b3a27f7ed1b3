// Sorting and selecting by a whole block. Every thread must make the call.
//
// `before(a, b)` says whether a comes strictly before b. Every index is clamped, so one that is no order gives
// a wrong result but never a fault, and a proof need not follow the keys and values at all.

import "reduce.dsl";

// Lowering knows this one: see dsl/lower/unfollowed.hpp.
T _unfollowed<T>(T x) { return x; }

bool _is_before<before, K>(K a, K b) { return before(_unfollowed(a), _unfollowed(b)); }

struct _Key<K> {
    K key;
};
struct _Pair<K, V> {
    K key;
    V value;
};

// Odd-even transposition of the first `count`. It swaps only neighbours, so it is stable.
void _sort_own<before, Item, i32 N>(Item items[N], i32 count) {
    unroll for (i32 pass = 0; pass < N; pass++) {
        unroll for (i32 i = 1; i < N; i++) {
            Item earlier = items[i - 1];
            Item later = items[i];
            bool swaps = (i + pass) % 2 == 1 && i < count && _is_before<before>(later.key, earlier.key);
            items[i - 1] = swaps ? later : earlier;
            items[i] = swaps ? earlier : later;
        }
    }
}

// A merge sort. In each round two sorted runs become one, of which each thread makes its own N items.
void _merge_sort<i32 THREADS, before, Item, i32 N>(Item items[N], i32 count) {
    shared Item runs[THREADS * N];
    assert(_block_threads() <= THREADS);
    i32 last = _block_threads() * N - 1;
    i32 rank = _thread_rank();
    i32 mine = rank * N;
    count = clamp(count, 0, last + 1);
    _sort_own<before>(items, count - mine);
    unroll(1) for (i32 width = 1; width < _block_threads(); width *= 2) {
        unroll for (i32 i = 0; i < N; i++) runs[mine + i] = items[i];
        sync();
        i32 start = (rank & -2 * width) * N;
        i32 middle = min(start + width * N, count);
        i32 end = min(middle + width * N, count);

        // The merge path: of the items before this thread's, those up to `left` come from the first run.
        i32 left = max(start, mine - (end - middle));
        i32 high = min(mine, middle);
        while (left < high) {
            i32 probe = clamp(i32((u32(left) + u32(high)) / 2), 0, last);
            i32 facing = clamp(middle + (mine - probe) - 1, 0, last);
            if (_is_before<before>(runs[facing].key, runs[probe].key)) high = probe;
            else
                left = probe + 1;
        }
        left = clamp(left, 0, last + 1);
        i32 right = middle + (mine - left);

        Item a = runs[min(left, last)];
        Item b = runs[clamp(right, 0, last)];
        unroll for (i32 i = 0; i < N; i++) {
            bool takes_right = right < end && (left >= middle || _is_before<before>(b.key, a.key));
            if (mine + i < count) items[i] = takes_right ? b : a;
            left += i32(!takes_right);
            right += i32(takes_right);
            Item next = runs[clamp(takes_right ? right : left, 0, last)];
            a = takes_right ? a : next;
            b = takes_right ? next : b;
        }
        sync();
    }
}

// Thread t holds the items from t N on, before and after. Those from `count` on stay as they are.
void block_sort<i32 THREADS, before = ascending, K, i32 N>(K keys[N], i32 count = THREADS * N) {
    _Key<K> items[N];
    unroll for (i32 i = 0; i < N; i++) items[i].key = keys[i];
    _merge_sort<THREADS, before>(items, count);
    unroll for (i32 i = 0; i < N; i++) keys[i] = _unfollowed(items[i].key);
}

void block_sort_pairs<i32 THREADS, before = ascending, K, V, i32 N>(K keys[N], V values[N], i32 count = THREADS * N) {
    _Pair<K, V> items[N];
    unroll for (i32 i = 0; i < N; i++) items[i] = {keys[i], values[i]};
    _merge_sort<THREADS, before>(items, count);
    unroll for (i32 i = 0; i < N; i++) {
        keys[i] = _unfollowed(items[i].key);
        values[i] = _unfollowed(items[i].value);
    }
}

// An element and its place, counted from 1, or 0 for none.
struct _Ranked<T> {
    T value;
    i32 place;
};

i32 _place<T>(_Ranked<T> item) { return _unfollowed(item.place); }

bool _outranks<before, T>(_Ranked<T> a, _Ranked<T> b) {
    bool wins = _is_before<before>(a.value, b.value), loses = _is_before<before>(b.value, a.value);
    return (_place(a) != 0) & ((_place(b) == 0) | wins | ((_place(a) < _place(b)) & !loses));
}

// Thread r gets the element that a stable sort of x would put in place r, if r is below K and x has so many.
// The others get the index -1.
Indexed<T> block_top_k<i32 K, before = descending, T>(const T x[]) {
    assert(K <= _block_threads() && len(x) <= max_of<i32>);
    // Each thread keeps the best of its share in order. Then the block takes the best of those, K times.
    _Ranked<T> best[K];
    for (i64 at = _thread_rank(); at < len(x); at += _block_threads()) {
        _Ranked<T> item = {x[at], i32(at + 1)};
        if (!_outranks<before>(item, best[K - 1])) continue;
        bool goes_up = true;
        unroll for (i32 i = K - 1; i > 0; i--) {
            _Ranked<T> above = best[i - 1], own = best[i];
            bool passes = _outranks<before>(item, above);
            best[i] = passes ? above : (goes_up ? item : own);
            goes_up = passes;
        }
        if (goes_up) best[0] = item;
    }
    auto first = [](_Ranked<T> a, _Ranked<T> b) { return _outranks<before>(b, a) ? b : a; };
    _Ranked<T> mine;
    unroll(1) for (i32 r = 0; r < min(len(x), K); r++) {
        _Ranked<T> winner = block_reduce<first>(best[0]);
        if (r == _thread_rank()) mine = winner;
        if (_place(winner) != _place(best[0])) continue;
        unroll for (i32 i = 1; i < K; i++) best[i - 1] = best[i];
        best[K - 1] = {};
    }
    return {_unfollowed(mine.value), i32(clamp(i64(_place(mine)), 0, i64(len(x)))) - 1};
}
