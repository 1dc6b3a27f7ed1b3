#!/usr/bin/env python3
"""examples/gemm beside cuBLAS, torch._scaled_mm and a copy, on the shapes of real models and random data.

Every rival runs as a CUDA graph of launches that go round enough copies of the weights to push them out of
the L2 cache. Each result is checked against f64. Where PyTorch has several ways, the fastest counts.
Name some of bf16, drawn, tuned, gelu, fp8 and q4 to run only those. "drawn" takes shapes at random from
models that had no part in fitting the estimate, by the seed in $SEED; "tuned" also times them after tuning.
"""

import os
import runpy
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from time import perf_counter

import torch
from tensor_cores import EXAMPLES, TOLERANCE, error_of, random, seconds_each

LAYERS = runpy.run_path(str(EXAMPLES / "gemm/layers.py"))
FOUR_BITS = runpy.run_path(str(EXAMPLES / "gemm/q4.py"))
tune = LAYERS["tune"]
kernel_for = partial(LAYERS["kernel_for"], tuning_file=None)  # A user's results don't count.

ROUNDS = 4
TIMED_SECONDS = 0.02
COLD_BYTES = 200 << 20  # Four times the L2 cache.
LEAST_LAUNCHES = 8
OURS = ("dslc", "tuned")

# m, n and k.
BF16 = {
    "Llama-3-8B qkv": [(1, 6144, 4096), (64, 6144, 4096), (2048, 6144, 4096)],
    "Llama-3-8B out": [(16, 4096, 4096), (256, 4096, 4096), (4096, 4096, 4096), (16384, 4096, 4096)],
    "Llama-3-8B up": [(8, 28672, 4096), (128, 28672, 4096), (1024, 28672, 4096)],
    "Llama-3-8B down": [(32, 4096, 14336), (512, 4096, 14336)],
    "Llama-3-8B head": [(1, 128256, 4096)],
    "Llama-3-70B qkv": [(384, 10240, 8192)],
    "Llama-3-70B out": [(8192, 8192, 8192)],
    "Llama-3.2-1B out": [(4, 2048, 2048)],
    "Qwen2-7B down": [(3000, 3584, 18944)],
    "GPT-2 up": [(16384, 3072, 768)],
    "GPT-2 down": [(8192, 768, 3072)],
    "BERT-large out": [(1024, 1024, 1024)],
    "Gemma-2-9B up": [(48, 28672, 3584)],
    "Phi-3-mini qkv": [(700, 9216, 3072)],
    "Llama-2-7B down": [(100, 4096, 11008)],
    "ViT-H up": [(1576, 5120, 1280)],
    # Tiles of 64 columns can't spread these evenly, or they have few tiles and a long k.
    "awkward": [(450, 1792, 7168), (150, 3072, 8192), (72, 11008, 4096), (1300, 512, 7168)],
}
# The width of the stream, of q, of q with k and v, and of the MLP.
HELD_OUT = {
    "Mistral-Nemo": (5120, 4096, 6144, 14336),
    "Qwen2.5-3B": (2048, 2048, 2560, 11008),
    "Qwen2.5-32B": (5120, 5120, 7168, 27648),
    "Qwen3-4B": (2560, 4096, 6144, 9728),
    "Gemma-2-27B": (4608, 4096, 8192, 36864),
    "Gemma-3-12B": (3840, 4096, 8192, 15360),
    "Phi-3-medium": (5120, 5120, 7680, 17920),
    "Yi-34B": (7168, 7168, 9216, 20480),
    "TinyLlama": (2048, 2048, 2560, 5632),
    "SmolLM2-360M": (960, 960, 1600, 2560),
    "GLM-4-9B": (4096, 4096, 4608, 13696),
    "Llama-30B": (6656, 6656, 19968, 17920),
}
DRAWS = 42
MOST_ROWS = 16384
GELU = [(16, 16384, 4096), (1024, 4096, 1024), (16384, 3072, 768), (4096, 16384, 4096)]
FP8 = [(16, 4096, 4096), (128, 28672, 4096), (512, 4096, 14336), (4096, 4096, 4096), (8192, 8192, 8192)]
Q4 = [(4096, 4096), (4096, 14336), (28672, 4096), (8192, 28672), (57344, 8192)]  # n and k

Rival = Callable[..., object]  # Takes one copy of the weights.


def race(rivals: dict[str, Rival], *weights: torch.Tensor) -> dict[str, float]:
    """Each one's microseconds. The order turns round each time, so none always follows the same rival."""
    count = -(-COLD_BYTES // sum(part.nbytes for part in weights))
    copies = [[part.clone() for part in weights] for _ in range(count)]
    copies *= -(-LEAST_LAUNCHES // count)
    graphs = {name: torch.cuda.CUDAGraph() for name in rivals}
    for name, rival in rivals.items():
        graphs[name].capture_begin()
        for copy in copies:
            rival(*copy)
        graphs[name].capture_end()
    names = list(rivals)
    replays = max(int(TIMED_SECONDS / seconds_each(graphs[names[0]].replay, 1)), 1)
    times: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(ROUNDS):
        for name in names[::-1] if turn % 2 else names:
            times[name].append(seconds_each(graphs[name].replay, replays))
    return {name: statistics.median(times[name]) / len(copies) * 1e6 for name in names}


def check(rivals: dict[str, Rival], y: torch.Tensor, expected: torch.Tensor, *weights: torch.Tensor) -> str:
    """Ours must be within the tolerance, or as near as a peer is: sums of 8-bit floats drift."""
    errors = {}
    for name, rival in rivals.items():
        y.fill_(torch.nan)
        rival(*weights)
        errors[name] = error_of(y, expected)
    ours = max(errors.pop(name, 0) for name in OURS)
    peers = max(errors.values(), default=0)
    if peers > 0.25 or ours > max(TOLERANCE, 1.25 * peers):
        sys.exit(f"WRONG: the error is {ours}, and the peers' are {errors}")
    return f"error {ours:.4f}" + (f", theirs {peers:.4f}" if peers else "")


def compare(
    what: str, rivals: dict[str, Rival], y: torch.Tensor, expected: torch.Tensor, w: torch.Tensor
) -> dict[str, float]:
    """The fastest peer's time over that of each of ours."""
    errors = check(rivals, y, expected, w)
    times = race(rivals, w)
    theirs = min(time for name, time in times.items() if name not in OURS)
    ratios = {name: theirs / time for name, time in times.items() if name in OURS}
    listed = "  ".join(f"{name} {time:7.1f}" for name, time in times.items())
    shape = f"{len(y)} x {len(w)} x {w.shape[1]}"
    rate = 2e-6 * len(y) * w.numel() / times["dslc"]
    shares = " ".join(f"{ratio:.3f}" for ratio in ratios.values())
    print(f"  {what:18}{shape:22} {listed} us  {rate:4.0f} TFLOP/s  {shares}  {errors}", flush=True)
    return ratios


def judge(what: str, ratio: float, target: float) -> bool:
    print(f"{what}: {ratio:.3f}; target {target} {'met' if ratio >= target else 'missed'}", flush=True)
    return ratio >= target


def judge_bf16(what: str, ratios: list[float]) -> bool:
    mean = statistics.geometric_mean(ratios)
    return judge(f"{what}, mean", mean, 0.97) & judge(f"{what}, worst", min(ratios), 0.85)


def drawn_shapes(seed: int) -> list[tuple[str, int, int, int]]:
    """Each has its own stretch of the logarithm of m."""
    draw = Random(seed)
    layers = [
        (f"{model} {layer}", n, k)
        for model, (stream, q, qkv, mlp) in HELD_OUT.items()
        for layer, n, k in (
            ("qkv", qkv, stream),
            ("out", stream, q),
            ("up", 2 * mlp, stream),
            ("down", stream, mlp),
        )
    ]
    return [
        (what, round(MOST_ROWS ** ((place + draw.random()) / DRAWS)), n, k)
        for place, (what, n, k) in enumerate(draw.sample(layers, DRAWS))
    ]


def time_bf16(what: str, m: int, n: int, k: int, tuning_file: Path | None = None) -> dict[str, float]:
    x, w, y = random(m, k), random(n, k), random(m, n)

    def by_torch(library: str, w: torch.Tensor) -> None:
        torch.backends.cuda.preferred_blas_library(library)
        torch.mm(x, w.T, out=y)

    kernel = kernel_for("linear", m, n, k)
    rivals: dict[str, Rival] = {"dslc": lambda w: kernel(x, w, y)}
    if tuning_file:
        start = perf_counter()
        tune("linear", x, w, y, tuning_file=tuning_file)
        print(f"{perf_counter() - start:5.1f} s to tune", end="")
        tuned = kernel_for("linear", m, n, k, tuning_file=tuning_file)
        rivals["tuned"] = lambda w: tuned(x, w, y)
    rivals |= {library: partial(by_torch, library) for library in ("cublas", "cublaslt")}
    return compare(what, rivals, y, x.double() @ w.double().T, w)


def time_gelu(m: int, n: int, k: int) -> float:
    x, w, bias, y = random(m, k), random(n, k) / k**0.5, random(n), random(m, n)
    kernel = kernel_for("linear_gelu", m, n, k)
    rivals: dict[str, Rival] = {
        "dslc": lambda w: kernel(x, w, bias, y),
        "cublaslt": lambda w: torch._addmm_activation(bias, x, w.T, use_gelu=True, out=y),
    }
    expected = torch.nn.functional.gelu(x.double() @ w.double().T + bias, approximate="tanh")
    return compare("bias and GELU", rivals, y, expected, w)["dslc"]


def time_fp8(fast: bool, by_row: bool, m: int, n: int, k: int) -> float:
    x, w, y = random(m, k).to(torch.float8_e4m3fn), random(n, k).to(torch.float8_e4m3fn), random(m, n)
    x_scales, w_scales = (torch.rand(rows if by_row else 1, device="cuda") + 0.5 for rows in (m, n))
    kernel = kernel_for(f"linear_fp8<{not fast}, {by_row}>".lower(), m, n, k)
    theirs = x_scales[:, None], w_scales[None]
    rivals: dict[str, Rival] = {
        "dslc": lambda w: kernel(x, w, x_scales, w_scales, y),
        "torch": lambda w: torch._scaled_mm(x, w.T, *theirs, out_dtype=y.dtype, use_fast_accum=fast, out=y),
    }
    expected = x.double() @ w.double().T * theirs[0] * theirs[1]
    return compare("scales by row" if by_row else "one scale each", rivals, y, expected, w)["dslc"]


def time_q4(m: int, n: int, k: int, copy_rate: float) -> float:
    x, scales, y = random(m, k), random(k // 128, n), random(m, n)
    levels = torch.randint(16, (n, k), device="cuda")
    expected = x.double() @ ((levels - 8) * scales.double().T.repeat_interleave(128, 1)).T
    words, scales = FOUR_BITS["pack"](levels, scales)
    rivals: dict[str, Rival] = {"dslc": partial(FOUR_BITS["kernel_for"](m, n, k), x, y=y)}
    errors = check(rivals, y, expected, words, scales)
    moved = sum(array.nbytes for array in (x, words, scales, y))
    time = race(rivals, words, scales)["dslc"]
    share = moved / time / copy_rate
    shape = f"{m} x {n} x {k}"
    print(f"  {shape:21}{moved / 1e6:4.0f} MB  {time:5.1f} us  {share:.3f} of a copy  {errors}", flush=True)
    return share


def main() -> int:
    os.environ.setdefault("CUBLASLT_WORKSPACE_SIZE", "32768")  # KiB, as NVIDIA advises for Hopper.
    torch.manual_seed(0)
    torch.cuda.set_stream(torch.cuda.Stream())  # The default stream can't be captured.
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    parts = sys.argv[1:] or ["bf16", "tuned", "gelu", "fp8", "q4"]
    mean = statistics.geometric_mean
    verdicts = []
    if "bf16" in parts:
        ratios = [time_bf16(what, *shape)["dslc"] for what, shapes in BF16.items() for shape in shapes]
        verdicts.append(judge_bf16("bf16", ratios))
    if "drawn" in parts or "tuned" in parts:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "linear.tune.json") if "tuned" in parts else None
            rows = [time_bf16(*shape, file) for shape in drawn_shapes(int(os.environ.get("SEED", "1")))]
        verdicts += [judge_bf16(f"drawn, {name}", [row[name] for row in rows]) for name in rows[0]]
    if "gelu" in parts:
        verdicts.append(judge("GELU, mean", mean(time_gelu(*shape) for shape in GELU), 0.97))
    for fast in (False, True) if "fp8" in parts else ():
        for by_row in (True, False):
            ratios = [time_fp8(fast, by_row, *shape) for shape in FP8]
            verdicts.append(judge(f"fp8, {'fast' if fast else 'f32'} sums, mean", mean(ratios), 0.95))
    if "q4" in parts:
        source, target = random(2, 1 << 29)
        copy_rate = 2 * source.nbytes / seconds_each(partial(target.copy_, source), 20) / 1e6
        print(f"A copy reads and writes {copy_rate / 1e6:.2f} TB/s")
        for m in (1, 8, 16):
            shares = [time_q4(m, n, k, copy_rate) for n, k in Q4]
            verdicts.append(judge(f"4 bits, m = {m}, mean", mean(shares), 0.8))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
