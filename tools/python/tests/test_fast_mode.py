"""The simulator's fast mode."""

import signal
from typing import Any

import ml_dtypes
import numpy as np
import pytest

import dslc

SOURCE = """
kernel racy(i32 y[1]) block(2) grid(4) { y[0] = threadIdx.x; }
kernel count(i32 y[n], i32 n) block(32) grid(50) { atomic_add(&y[blockIdx.x % 5], 1); }
kernel endless(u32 y[1]) block(1) grid(4) { u32 x = 1; while (x != y[0]) x += 2; }
kernel convert<To, From>(const From x[n], To y[n], i32 n) block(256) grid(n / 256) {
    y[global_id()] = To(x[global_id()]);
}
"""
kernels = dslc.compile(SOURCE, device="sim:fast")


def test_it_is_chosen_when_compiling_or_at_a_launch() -> None:
    y = np.zeros(1, np.int32)
    kernels.racy(y)
    dslc.compile(SOURCE, device="sim").racy(y, device="sim:fast")
    with pytest.raises(dslc.Fault, match="race"):
        kernels.racy(y, device="sim")


def test_it_counts_and_still_checks_bounds() -> None:
    y = np.zeros(5, np.int32)
    kernels.count(y)
    assert y.tolist() == [320] * 5
    with pytest.raises(dslc.Fault, match=r"y\[3\] is out of bounds"):
        kernels.count(y[:3])


def test_what_needs_a_history_is_refused() -> None:
    y = np.zeros(1, np.int32)
    with pytest.raises(ValueError, match="fast mode"):
        kernels.racy(y, schedule=1)
    with pytest.raises(dslc.Error, match="fast mode"):
        kernels.racy.profile(y)
    with pytest.raises(dslc.Error, match="fast mode"):
        dslc.compile("const i32 N = tune(1, 2); kernel k(i32 y[1]) block(1) { y[0] = N / N; }").k.tune(
            y, device="sim:fast"
        )
    assert kernels.prove("racy").faults["race"] == "refuted"


def test_a_signal_stops_it() -> None:
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            kernels.endless(np.zeros(1, np.uint32))
    finally:
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize("half", [np.float16, ml_dtypes.bfloat16])
def test_every_half_widens_and_every_tie_rounds(half: Any) -> None:
    halves = np.arange(1 << 16, dtype=np.uint16).view(half)
    wide = np.empty(len(halves), np.float32)
    kernels.convert(halves, wide)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(wide, halves.astype(np.float32))
        tie = 1 << (22 - ml_dtypes.finfo(half).nmant)
        for step in (0, tie - 1, tie, tie + 1):
            singles, narrow = (wide.view(np.uint32) + step).view(np.float32), np.empty_like(halves)
            kernels.convert(singles, narrow)
            np.testing.assert_array_equal(narrow.astype(np.float32), singles.astype(half).astype(np.float32))
