#!/usr/bin/env python3
"""The tensor-core examples beside cuBLAS and PyTorch's attention back ends, on random data.

Each result is checked against f64. The rivals take turns at bursts, so that all meet the same clocks and
heat, and the medians are compared. It also prints the compiler's time, and what ptxas says of each kernel.
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

import dslc

EXAMPLES = Path(__file__).parent.parent / "examples"
ROUNDS = 8
TIMED_SECONDS = 0.1
COMPILE_TARGET_MS = 10
GEMM_TARGETS = {"gemm_bf16": 0.95, "gemm_mma": 0.55}
ATTENTION_TARGET = 1.3
# A result may be this far off, relative to its own size plus that of a typical one. One rounding to bf16
# gives 2^-8. Attention also rounds its weights, and PyTorch's back ends are 2^-7 off.
TOLERANCE = 2**-6

Launch = Callable[[], object]


def seconds_each(launch: Launch, count: int) -> float:
    """The GPU runs at its power limit, so the first half of a burst lets the clock settle to this kernel."""
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    for event in (start, end):
        for _ in range(count):
            launch()
        event.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3 / count


def race(launches: dict[str, Launch], flops: float) -> dict[str, float]:
    """Each one's TFLOP/s. The order turns round each time, so that none always follows the same rival."""
    names = list(launches)
    counts = {name: max(int(TIMED_SECONDS / seconds_each(launches[name], 3)), 1) for name in names}
    times: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(ROUNDS):
        for name in names[::-1] if turn % 2 else names:
            times[name].append(seconds_each(launches[name], counts[name]))
    return {name: flops / statistics.median(times[name]) / 1e12 for name in names}


def error_of(result: torch.Tensor, expected: torch.Tensor) -> float:
    typical = expected.square().mean(-1, keepdim=True).sqrt()
    return float(((result - expected).abs() / (expected.abs() + typical)).nan_to_num(torch.inf).max())


def random(*shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def judge(what: str, rate: float, error: float, ratio: float, peer: str, target: float) -> bool:
    verdict = "WRONG" if error > TOLERANCE else "missed" if ratio < target else "met"
    print(
        f"  {what:10} {rate:5.0f} TFLOP/s  error {error:.4f}  "
        f"{ratio:.3f} of {peer}; target {target} {verdict}"
    )
    return verdict == "met"


def compare_gemms(modules: dict[str, dslc.Module], size: int) -> bool:
    a, b, c = random(size, size), random(size, size), random(size, size)
    expected = a.double() @ b.double().T
    launches: dict[str, Launch] = {name: partial(modules[name][name], a, b, c) for name in GEMM_TARGETS}
    launches["cuBLAS"] = partial(torch.mm, a, b.T, out=c)
    errors = {}
    for name, launch in launches.items():
        c.fill_(torch.nan)
        launch()
        errors[name] = error_of(c, expected)
    rates = race(launches, 2.0 * size**3)
    print(f"GEMM {size}^3\n  {'cuBLAS':10} {rates['cuBLAS']:5.0f} TFLOP/s  error {errors['cuBLAS']:.4f}")
    verdicts = [
        judge(name, rates[name], errors[name], rates[name] / rates["cuBLAS"], "cuBLAS", target)
        for name, target in GEMM_TARGETS.items()
    ]
    return all(verdicts)


def compare_attention(module: dslc.Module, causal: bool) -> bool:
    batch, heads, length, head = 4, 16, 4096, 128
    q, k, v, out = (random(batch, heads, length, head) for _ in range(4))

    def by_dslc() -> torch.Tensor:
        module.attention(q, k, v, out, causal)
        return out

    def by_torch(backend: SDPBackend) -> torch.Tensor:
        with sdpa_kernel(backend):
            return scaled_dot_product_attention(q, k, v, is_causal=causal)

    launches: dict[str, Callable[[], torch.Tensor]] = {
        "attention": by_dslc,
        "Flash-2": partial(by_torch, SDPBackend.FLASH_ATTENTION),
        "cuDNN": partial(by_torch, SDPBackend.CUDNN_ATTENTION),
    }
    expected = torch.stack(
        [
            scaled_dot_product_attention(q[i].double(), k[i].double(), v[i].double(), is_causal=causal)
            for i in range(batch)
        ]
    )
    errors = {name: error_of(launch(), expected) for name, launch in launches.items()}
    rates = race(dict(launches), (2.0 if causal else 4.0) * batch * heads * length**2 * head)
    ours = rates["attention"]
    print(f"Attention, batch {batch}, {heads} heads, length {length}{', causal' if causal else ''}")
    for name in ("Flash-2", "cuDNN"):
        print(
            f"  {name:10} {rates[name]:5.0f} TFLOP/s  error {errors[name]:.4f}  "
            f"ours is {ours / rates[name]:.3f}"
        )
    return judge("attention", ours, errors["attention"], ours / rates["Flash-2"], "Flash-2", ATTENTION_TARGET)


def inspect(name: str) -> bool:
    source = (EXAMPLES / f"{name}.dsl").read_text()
    times = []
    for _ in range(21):
        start = time.perf_counter()
        ptx = dslc.compile(source, arch="sm_90a").ptx()
        times.append((time.perf_counter() - start) * 1e3)
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "kernel.ptx").write_text(ptx)
        command = ["ptxas", "-v", "-arch=sm_90a", "kernel.ptx"]
        log = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stderr
    spilled = sum(map(int, re.findall(r"(\d+) bytes spill", log)))
    is_serialised = "serialized" in log
    milliseconds = statistics.median(times)
    print(f"  {name:10} {milliseconds:5.2f} ms to PTX, {spilled} bytes spilled, serialised: {is_serialised}")
    return milliseconds < COMPILE_TARGET_MS and spilled == 0 and not is_serialised


def main() -> int:
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    modules = {name: dslc.compile_file(EXAMPLES / f"{name}.dsl") for name in [*GEMM_TARGETS, "attention"]}
    verdicts = [inspect(name) for name in modules]
    verdicts += [compare_gemms(modules, size) for size in (4096, 8192)]
    verdicts += [compare_attention(modules["attention"], causal) for causal in (False, True)]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
