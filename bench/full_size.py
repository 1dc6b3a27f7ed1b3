#!/usr/bin/env python3
"""Runs the five benchmark kernels through `dslc run`, from and to .npy files, and checks them with NumPy.

Run it from the repository's root. At full size it needs a GPU, 3 GiB in the temporary folder and 12 GiB of
memory.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass
class Problem:
    arguments: dict[str, Floats | float]
    output: str
    output_shape: tuple[int, ...]
    error_of: Callable[[Floats], float]
    """The largest error of a result, relative to the size of the terms that make it."""
    tolerance: float


def random_floats(seed: int, *shape: int) -> Floats:
    """Uniform from -1 to 1. Both signs keep a sum small, so that a lost term shows in it."""
    values = np.random.default_rng(seed).random(shape, dtype=np.float32)
    values *= 2
    values -= 1
    return values


def saxpy(small: bool) -> Problem:
    n = 10_007 if small else 2**28
    a, x, y = 1.75, random_floats(1, n), random_floats(2, n)

    def error_of(result: Floats) -> float:
        return float(np.abs(a * x.astype(np.float64) + y - result).max()) / (a + 1)

    return Problem({"a": a, "x": x, "y": y}, "y", (n,), error_of, 2**-23)


def transpose(small: bool) -> Problem:
    rows, cols = (101, 75) if small else (16384, 16384)
    a = random_floats(1, rows, cols)

    def error_of(result: Floats) -> float:
        bands = (slice(top, top + 64) for top in range(0, rows, 64))  # Far quicker than one strided walk.
        return 0 if all(np.array_equal(result[:, band], a[band].T) for band in bands) else np.inf

    return Problem({"a": a}, "b", (cols, rows), error_of, 0)


def reduce(small: bool) -> Problem:
    x = random_floats(1, 10_007 if small else 2**28)

    def error_of(result: Floats) -> float:
        exact = x.astype(np.float64)
        return float(abs(float(result[0]) - exact.sum()) / np.linalg.norm(exact))

    return Problem({"x": x, "threads": 256}, "total", (1,), error_of, 2e-4)


def sgemm(small: bool) -> Problem:
    m, n, k = (131, 150, 21) if small else (4096, 4096, 4096)
    a, b = random_floats(1, m, k), random_floats(2, k, n)

    def error_of(result: Floats) -> float:
        exact = a.astype(np.float64) @ b.astype(np.float64)
        return float(np.abs(result - exact).max() / exact.std())

    return Problem({"a": a, "b": b}, "c", (m, n), error_of, 1e-4)


PROBLEMS = {
    "saxpy": saxpy,
    "transpose": transpose,
    "reduce": reduce,
    "sgemm_tiled": sgemm,
    "sgemm_register": sgemm,
}


def spell_argument(name: str, value: Floats | float, folder: Path) -> str:
    if not isinstance(value, np.ndarray):
        return f"{name}={value}"
    np.save(folder / f"{name}.npy", value)
    return f"{name}={folder / name}.npy"


def check_kernel(name: str, problem: Problem, dslc: str, device: str, folder: Path) -> bool:
    arguments = [spell_argument(key, value, folder) for key, value in problem.arguments.items()]
    output = folder / "result.npy"
    command = [
        dslc,
        "run",
        f"examples/{name}.dsl",
        *arguments,
        "--device",
        device,
        "--out",
        f"{problem.output}={output}",
    ]
    start = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.monotonic() - start
    if done.returncode != 0:
        print(f"{name:<16}FAILED with status {done.returncode}\n{done.stderr}", flush=True)
        return False

    result = np.load(output)
    has_form = result.dtype == np.float32 and result.shape == problem.output_shape
    error = problem.error_of(result) if has_form else np.inf
    is_right = error <= problem.tolerance  # Never for a NaN.
    verdict = "right" if is_right else "WRONG"
    place = done.stderr.strip().rpartition(" on ")[2]
    print(f"{name:<16}{result.shape!s:<18}{seconds:>8.2f}{error:>10.1e}  {verdict}, on {place}", flush=True)
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dslc", default="build/dslc")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--small", action="store_true", help="ragged sizes that suit the simulator")
    parser.add_argument("name", nargs="?", default="", help="only the kernels whose names hold this")
    options = parser.parse_args()
    names = [name for name in PROBLEMS if options.name in name]
    if not names:
        parser.error(f"no such kernel; there are {', '.join(PROBLEMS)}")

    print(f"{'kernel':<16}{'result':<18}{'seconds':>8}{'error':>10}")
    results = []
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            results.append(
                check_kernel(name, PROBLEMS[name](options.small), options.dslc, options.device, Path(folder))
            )
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
