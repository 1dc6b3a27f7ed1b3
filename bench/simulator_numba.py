#!/usr/bin/env python3
"""Times examples/sgemm_tiled.dsl on dslc's simulator beside the same algorithm on Numba's CUDA simulator.

dslc's time is that of the whole `dslc run` process, compiling and files included; Numba's is the launch
alone. Run it from the repository's root. It needs NumPy and Numba.
"""

import argparse
import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

os.environ["NUMBA_ENABLE_CUDASIM"] = "1"  # Numba reads it on import, and builds its `cuda` module to match.
numba = importlib.import_module("numba")
cuda = importlib.import_module("numba.cuda")

TILE = 16
LEAST_SPEEDUP = 100
Matrix = NDArray[np.float32]


def sgemm_tiled(a: Matrix, b: Matrix, c: Matrix) -> None:
    a_tile = cuda.shared.array((TILE, TILE), numba.float32)
    b_tile = cuda.shared.array((TILE, TILE), numba.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    row, col = cuda.blockIdx.y * TILE + y, cuda.blockIdx.x * TILE + x
    (m, k), n = a.shape, b.shape[1]

    total = np.float32(0)
    for base in range(0, k, TILE):
        a_tile[y, x] = a[row, base + x] if row < m and base + x < k else 0
        b_tile[y, x] = b[base + y, col] if base + y < k and col < n else 0
        cuda.syncthreads()
        for p in range(TILE):
            total += a_tile[y, p] * b_tile[p, x]
        cuda.syncthreads()
    if row < m and col < n:
        c[row, col] = total


def on_numba(a: Matrix, b: Matrix) -> tuple[float, Matrix]:
    c = np.zeros_like(a)
    blocks = -(-len(a) // TILE)
    launch = cuda.jit(sgemm_tiled)[(blocks, blocks), (TILE, TILE)]
    start = time.perf_counter()
    launch(a, b, c)
    return time.perf_counter() - start, c


def on_dslc(dslc: str, a: Matrix, b: Matrix) -> tuple[float, Matrix]:
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, f"{name}.npy") for name in "abc"}
        np.save(files["a"], a)
        np.save(files["b"], b)
        command = [dslc, "run", "examples/sgemm_tiled.dsl", "--device", "sim"]
        command += [f"a={files['a']}", f"b={files['b']}", "--out", f"c={files['c']}"]
        times = []
        for _ in range(5):
            start = time.perf_counter()
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            times.append(time.perf_counter() - start)
            if done.returncode != 0:
                sys.exit(done.stderr)
        return statistics.median(times), np.load(files["c"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dslc", default="build/dslc")
    parser.add_argument("--size", type=int, default=64, help="the side of the matrices")
    options = parser.parse_args()

    a, b = np.random.default_rng(1).uniform(-1, 1, (2, options.size, options.size)).astype(np.float32)
    ours, theirs = on_dslc(options.dslc, a, b), on_numba(a, b)
    for name, (_, product) in (("dslc", ours), ("Numba", theirs)):
        if not np.allclose(product, a @ b, atol=1e-3):
            sys.exit(f"{name}'s product is wrong")

    speedup = theirs[0] / ours[0]
    print(
        f"sgemm_tiled {options.size}^3: dslc {ours[0]:.3f} s, Numba {numba.__version__} {theirs[0]:.1f} s:",
        end=" ",
    )
    print(f"{speedup:.0f}x (at least {LEAST_SPEEDUP}x) ", "met" if speedup >= LEAST_SPEEDUP else "MISSED")
    return 0 if speedup >= LEAST_SPEEDUP else 1


if __name__ == "__main__":
    sys.exit(main())
