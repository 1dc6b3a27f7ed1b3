// The usual operators for a reduction or a scan.

T plus<T>(T a, T b) { return a + b; }
T minimum<T>(T a, T b) { return min(a, b); }
T maximum<T>(T a, T b) { return max(a, b); }
