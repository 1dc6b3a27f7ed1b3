#!/usr/bin/env python3
"""The host's time for a launch from Python with three tensors, beside Triton's and PyTorch's own.

Each adds two random vectors, and its result is checked. They take turns at short bursts, which leave the
driver's queue far from full, and the medians are compared. The target is half of Triton's time.
"""

import statistics
import sys
import time
from collections.abc import Callable

import torch
import triton
import triton.language as tl

import dslc

SIZE = 1000
THREADS = 256
BURST = 200
ROUNDS = 301
TARGET = 0.5

SOURCE = """
const i32 THREADS = 256;

kernel add<T>(const T x[n], const T y[n], T sum[n], i32 n) block(THREADS) grid(ceil_div(n, THREADS)) {
    i64 i = global_id();
    if (i < n) sum[i] = x[i] + y[i];
}
"""


def add(x: tl.tensor, y: tl.tensor, total: tl.tensor, n: tl.int32, BLOCK: tl.constexpr) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(total + i, tl.load(x + i, mask=i < n) + tl.load(y + i, mask=i < n), mask=i < n)


def microseconds_each(launch: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(BURST):
        launch()
    return (time.perf_counter() - start) / BURST * 1e6


def main() -> int:
    x, y, total = (torch.randn(SIZE, device="cuda") for _ in range(3))
    module = dslc.compile(SOURCE, defines={"THREADS": THREADS})
    # Triton is spared working out its grid and extent, which dslc does at each launch.
    triton_add = triton.jit(add)[(triton.cdiv(SIZE, THREADS),)]
    operator = dslc.torch_op(module.add)

    def launch_add(x: torch.Tensor, y: torch.Tensor, total: torch.Tensor) -> None:
        module.add(x, y, total)

    by_hand = torch.library.custom_op("bench::add", launch_add, mutates_args=["total"])
    launches: dict[str, Callable[[], object]] = {
        "dslc": lambda: module.add(x, y, total),
        f"Triton {triton.__version__}": lambda: triton_add(x, y, total, SIZE, THREADS),
        f"torch.add {torch.__version__}": lambda: torch.add(x, y, out=total),
        "dslc.torch_op": lambda: operator(x, y, total),
        "a custom_op around a launch": lambda: by_hand(x, y, total),
    }
    for name, launch in launches.items():
        total.zero_()
        launch()
        if not torch.equal(total, x + y):
            print(f"{name} gave a wrong result")
            return 1

    rounds = [[microseconds_each(launch) for launch in launches.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print(torch.cuda.get_device_name())
    for name, median in zip(launches, medians, strict=True):
        print(f"{name:28} {median:6.2f} us")
    ratio = medians[0] / medians[1]
    print(f"dslc takes {ratio:.2f} of Triton's time; the target is at most {TARGET}")
    return 0 if ratio <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
