"""The tensor-core examples, whose tensor maps take ordinary arrays."""

from typing import Any

import numpy as np
import pytest
from support import ROOT, framework, refused

import dslc

needs_hopper = pytest.mark.skipif(
    [gpu.capability for gpu in dslc.gpus()[:1]] != [90], reason="the first GPU is not sm_90"
)
on_both = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_hopper)])


def example(name: str) -> dslc.Kernel:
    return dslc.compile_file(ROOT / f"examples/{name}.dsl")[name]


@pytest.mark.parametrize("name", ["gemm_mma", "gemm_bf16"])
def test_a_gemm_of_numpy_arrays(name: str) -> None:
    bfloat16 = framework("ml_dtypes").bfloat16
    a, b = np.random.default_rng(1).integers(-1, 2, (2, 40, 72))  # Every sum is exact.
    c = np.empty((40, 40), bfloat16)
    example(name)(a.astype(bfloat16), b.astype(bfloat16), c)
    np.testing.assert_array_equal(c.astype(np.float32), a @ b.T)


def halves(device: str, *shape: int) -> Any:
    return framework("torch").randn(shape, device=device).bfloat16()


@on_both
def test_a_tensor_map_follows_each_launchs_tensor(device: str) -> None:
    torch = framework("torch")
    gemm = example("gemm_bf16")
    cases = [(halves(device, 2, rows, 72), halves(device, 40, 72)) for rows in (65, 65, 3, 0)]
    for a, b in cases:
        c = a.new_empty(*a.shape[:2], 40)
        gemm(a, b, c)
        torch.testing.assert_close(c, (a.double() @ b.double().T).bfloat16(), atol=1e-2, rtol=1e-2)
    with refused("'b' must be aligned to 16 bytes"):
        gemm(a, halves(device, 40 * 72 + 1)[1:].view(40, 72), c)


@on_both
@pytest.mark.parametrize("causal", [False, True])
def test_attention_folds_the_batch_into_the_heads(device: str, causal: bool) -> None:
    torch = framework("torch")
    q, k, v, out = halves(device, 4, 2, 2, 130, 128)
    example("attention")(q, k, v, out, causal)
    attend = torch.nn.functional.scaled_dot_product_attention
    expected = attend(q.double(), k.double(), v.double(), is_causal=causal)
    torch.testing.assert_close(out.double(), expected, atol=2e-2, rtol=2e-2)


@needs_hopper
def test_a_graph_keeps_the_tensor_maps_that_it_captured() -> None:
    torch = framework("torch")
    gemm = example("gemm_bf16")
    a, b, ab, ba = halves("cuda", 4, 256, 256)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        gemm(a, b, ab)
        gemm(b, a, ba)
    a.normal_()
    graph.replay()
    torch.testing.assert_close(ab, (a.double() @ b.double().T).bfloat16(), atol=1e-2, rtol=1e-2)
    torch.testing.assert_close(ba, ab.T, atol=1e-2, rtol=1e-2)
