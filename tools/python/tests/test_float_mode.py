"""Numbers reach a kernel whole while the thread flushes subnormals, as after torch.set_flush_denormal."""

import contextlib
import ctypes
import platform
from collections.abc import Iterator
from typing import Any

import numpy as np
import pytest

import dslc

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="it sets x86's control register")

SOURCE = """
    const f32 SINGLE = 0;
    const f64 DOUBLE = 0;
    kernel store(f32 y[5], f64 z[1], f32 a, f32 b, f32x2 pair) block(1) {
        y[0] = a; y[1] = b; y[2] = pair.x; y[3] = pair.y; y[4] = SINGLE;
        z[0] = DOUBLE;
    }
"""


@contextlib.contextmanager
def flushing_subnormals() -> Iterator[None]:
    libm = ctypes.CDLL("libm.so.6")
    before = (ctypes.c_uint32 * 8)()  # An fenv_t, whose last word is MXCSR.
    libm.fegetenv(before)
    libm.fesetenv((ctypes.c_uint32 * 8)(*before[:7], before[7] | 0x8040))
    try:
        yield
    finally:
        libm.fesetenv(before)


def test_arguments_and_constants_keep_their_subnormals() -> None:
    single, double = np.float32(1e-40), 5e-324
    defines: dict[str, Any] = {"SINGLE": single, "DOUBLE": double}
    y, z = np.zeros(5, "f4"), np.zeros(1, "f8")
    with flushing_subnormals():
        module = dslc.compile(SOURCE, device="sim", defines=defines)
        module.store(y, z, 1e-40, single, (1e-40, single))
        assert double * 2 == 0  # The mode is still the caller's.
    assert y.tolist() == [single.item()] * 5
    assert z.tolist() == [double]
