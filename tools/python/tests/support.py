"""What the tests share."""

import contextlib
import importlib
import os
import shutil
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

import dslc

ROOT = Path(__file__).resolve().parents[3]
COMMAND = shutil.which("dslc", path=sysconfig.get_path("scripts")) or str(ROOT / "build/dslc")
GPU_IS_REQUIRED = os.environ.get("DSLC_REQUIRE_GPU") == "1"

needs_gpu = pytest.mark.skipif(not GPU_IS_REQUIRED and not dslc.gpus(), reason="there is no GPU")

HAS_SOLVER = (
    dslc.compile("kernel k(f32 x[n], i32 n) block(1) grid(n) { x[blockIdx.x] = 0; }").prove("k").solver
)
needs_solver = pytest.mark.skipif(not HAS_SOLVER, reason="there is no Z3")

KERNELS = """
kernel add<T>(const T x[n], const T y[n], T sum[n], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i < n) sum[i] = x[i] + y[i];
}

kernel copy<T>(const T x[rows][cols], T y[rows][cols], i32 rows, i32 cols) block(32) grid(rows) {
    for (i32 col = threadIdx.x; col < cols; col += 32) y[blockIdx.x][col] = x[blockIdx.x][col];
}

kernel wide(align(16) f32 x[n], i32 n) block(1) { x[0] = 1; }

kernel poke(f32 x[n], i32 at, i32 n) block(1) { x[at] = 1; }

kernel count(const i32 x[n], zeroed i32 counts[2], i32 n) block(1) grid(n) {
    atomic_add(&counts[x[blockIdx.x] & 1], 1);
}
"""


def framework(name: str) -> Any:
    """Imports a library that dslc does not depend on, or skips the test."""
    return importlib.import_module(name) if GPU_IS_REQUIRED else pytest.importorskip(name)


@contextlib.contextmanager
def refused(*pieces: str, code: str = "launch") -> Iterator[None]:
    """Expects a LaunchError with these pieces in its message, and not merely in the source that it echoes."""
    with pytest.raises(dslc.LaunchError) as raised:
        yield
    assert raised.value.code == code
    for piece in pieces:
        assert piece in raised.value.diagnostics[0].message
