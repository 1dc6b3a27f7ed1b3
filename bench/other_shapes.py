#!/usr/bin/env python3
"""The examples at shapes that they were not written for: small, ragged and lopsided.

The peer is what a PyTorch user would call. Both sides are replayed from CUDA graphs on the same random data,
so small arrays stay in the L2 cache for both. There is no target: only a wrong result fails.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import paged_decode
import torch
from plain_rows import graph_of, microseconds
from tensor_cores import EXAMPLES, TOLERANCE, Launch, error_of, random
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

import dslc


@dataclass
class Contest:
    launch: Launch
    result: Tensor
    expected: Tensor
    # The fastest of these counts.
    peers: dict[str, Launch]


def example(path: str, **defines: int) -> dslc.Module:
    return dslc.compile_file(EXAMPLES / f"{path}.dsl", defines=defines)


def transpose_fast(rows: int, columns: int) -> Contest:
    a, b = random(rows, columns).float(), random(columns, rows).float()
    launch = partial(example("transpose_fast").transpose_fast, a, b)
    return Contest(launch, b, a.T, {"copy_": lambda: b.copy_(a.T)})


def reduce_fast(count: int) -> Contest:
    x, total = random(count).abs().float(), torch.zeros(1, device="cuda")
    kernel = example("reduce_fast").reduce_fast
    return Contest(lambda: kernel(x, total.zero_()), total, x.double().sum()[None], {"sum": x.sum})


def scan(count: int) -> Contest:
    x, y = torch.randint(10, (2, count + -count % 4), device="cuda", dtype=torch.int32)[:, :count]
    module = example("scan")
    states = torch.empty(-(-count // int(module.constants["TILE"])), device="cuda", dtype=torch.uint64)
    launch = partial(module.scan, x, y, states, torch.empty_like(x[:1]))
    return Contest(launch, y, x.double().cumsum(0), {"cumsum": lambda: x.cumsum(0, dtype=torch.int32)})


def sgemm_warp(m: int, n: int, k: int) -> Contest:
    a, b, c = random(m, k).float(), random(k, n).float(), random(m, n).float()
    launch = partial(example("sgemm_warp").sgemm_warp, a, b, c)
    return Contest(launch, c, a.double() @ b.double(), {"cuBLAS": lambda: torch.mm(a, b, out=c)})


def gemm_bf16(m: int, n: int, k: int) -> Contest:
    a, b, c = random(m, k), random(n, k), random(m, n)
    launch = partial(example("gemm_bf16").gemm_bf16, a, b, c)
    return Contest(launch, c, a.double() @ b.double().T, {"cuBLAS": lambda: torch.mm(a, b.T, out=c)})


def eager_and_compiled(formula: Callable[..., Tensor], *inputs: Tensor) -> dict[str, Launch]:
    torch.compiler.reset()
    compiled = torch.compile(formula, dynamic=False, fullgraph=True)
    return {"eager": partial(formula, *inputs), "torch.compile": partial(compiled, *inputs)}


def plain_softmax(rows: int, width: int) -> Contest:
    x, y = random(rows, width), random(rows, width)
    launch = partial(example("plain/softmax").softmax, x, y)
    return Contest(launch, y, x.double().softmax(-1), eager_and_compiled(lambda x: x.softmax(-1), x))


def plain_layer_norm(rows: int, width: int) -> Contest:
    def formula(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return functional.layer_norm(x, (width,), weight, bias, 1e-5)

    inputs, y = (random(rows, width), random(width), random(width)), random(rows, width)
    launch = partial(example("plain/layer_norm").layer_norm, *inputs, y, 1e-5)
    return Contest(launch, y, formula(*(x.double() for x in inputs)), eager_and_compiled(formula, *inputs))


def attentions(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> dict[str, Launch]:
    def by(backend: SDPBackend) -> Tensor:
        with sdpa_kernel(backend):
            return functional.scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=True)

    backends = {"cuDNN": SDPBackend.CUDNN_ATTENTION, "FlashAttention-2": SDPBackend.FLASH_ATTENTION}
    return {name: partial(by, backend) for name, backend in backends.items()}


def attention_fast(batch: int, heads: int, length: int, head: int, causal: bool) -> Contest:
    q, k, v, out = random(4, batch, heads, length, head)
    kernel = example("serving/attention_fast", HEAD=head).attention_fast
    expected = functional.scaled_dot_product_attention(q.double(), k.double(), v.double(), is_causal=causal)
    return Contest(partial(kernel, q, k, v, out, causal), out, expected, attentions(q, k, v, causal))


def paged(sequences: int, length: int) -> Contest:
    """The peers read the same keys from one dense array."""
    problem = paged_decode.Problem("", [length] * sequences, heads=32, kv_heads=8)
    k, v = (x[problem.table].transpose(1, 2).flatten(2, 3).contiguous() for x in (problem.k, problem.v))
    peers = attentions(problem.q[:, :, None], k, v, causal=False)
    return Contest(problem.by_dslc(), problem.out, problem.expected(), peers)


CASES: dict[Callable[..., Contest], list[tuple[int, ...]]] = {
    transpose_fast: [(1000, 1000), (16383, 4097), (2**20, 8)],
    reduce_fast: [(1000,), (10**6 + 3,)],
    scan: [(10**4,), (10**7 + 1,)],
    sgemm_warp: [(512, 512, 512), (128, 4096, 4096), (4095, 4095, 4095)],
    gemm_bf16: [(16, 4096, 4096), (1024, 1024, 1024), (5000, 5000, 5000)],
    plain_softmax: [(1, 131072), (8, 50257), (64, 4096)],
    plain_layer_norm: [(1, 4096), (100, 768), (16, 65536)],
    attention_fast: [
        (32, 12, 197, 64, False),
        (1, 32, 512, 128, True),
        (1, 8, 1000, 128, True),
        (3, 20, 1500, 64, False),
        (1, 32, 4097, 128, True),
        (1, 8, 16384, 128, True),
    ],
    paged: [(1, 2048), (8, 1024), (32, 2048), (4, 16384)],
}


def compare(make: Callable[..., Contest], shape: tuple[int, ...]) -> bool:
    contest = make(*shape)
    contest.launch()
    is_right = error_of(contest.result, contest.expected) <= TOLERANCE
    ours, *theirs = microseconds([graph_of(launch) for launch in [contest.launch, *contest.peers.values()]])
    best, peer = min(zip(theirs, contest.peers, strict=True))
    print(
        f"{make.__name__:18}{', '.join(map(str, shape)):26}{ours:9.1f}{best:9.1f}{best / ours:7.2f}  {peer}"
        f"{'' if is_right else '  WRONG'}",
        flush=True,
    )
    return is_right


def main() -> int:
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print(f"{'example':18}{'shape':26}{'dslc, us':>9}{'peer, us':>9}{'ratio':>7}")
    chosen = [make for make in CASES if make.__name__ in sys.argv[1:]] or list(CASES)
    return 0 if all([compare(make, shape) for make in chosen for shape in CASES[make]]) else 1


if __name__ == "__main__":
    sys.exit(main())
