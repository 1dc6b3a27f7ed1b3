"""examples/gemm/linear_q4.dsl, on ragged sizes. The inputs are small integers, so sums are exact."""

import runpy
from typing import Any

import numpy as np
import pytest
from support import ROOT, framework
from test_linear import run
from test_tensor_cores import on_both

import dslc

q4 = runpy.run_path(str(ROOT / "examples/gemm/q4.py"))
rng = np.random.default_rng(1)


def check(kernel: dslc.Kernel, device: str, m: int, n: int, k: int) -> None:
    x, levels = rng.integers(-1, 2, (m, k)), rng.integers(0, 16, (n, k))
    scales = rng.integers(-4, 5, (k // 128, n)) / 4
    words, packed = q4["pack"](levels, scales)
    y = run(kernel, device, m, n, (x, "bfloat16"), (words.astype(np.int64), "uint32"), (packed, "bfloat16"))
    np.testing.assert_allclose(y, x @ ((levels - 8) * scales.T.repeat(128, 1)).T, rtol=2**-8)


@on_both
@pytest.mark.parametrize(
    ("variant", "m", "n", "k"),
    [
        ((8, 32, 1), 1, 48, 4480),  # The ring goes round.
        ((16, 64, 2), 13, 80, 640),
        ((8, 128, 2), 9, 16, 128),  # One block has no group, and x takes two.
        ((16, 224, 1), 16, 240, 896),
    ],
)
def test_each_kind_of_variant(device: str, variant: tuple[int, int, int], m: int, n: int, k: int) -> None:
    check(q4["variant"](*variant), device, m, n, k)


@on_both
def test_the_chosen_variant_takes_any_number_of_rows(device: str) -> None:
    for m in (0, 19) if device == "cpu" else range(20):
        n, k = (16, 256) if device == "cpu" else (1024 * m + 16, 1664)
        check(q4["kernel_for"](m, n, k), device, m, n, k)


def test_every_variant_fits_an_sm_twice() -> None:
    for width in range(32, 257, 32):
        kernel = q4["variant"](16, width, 2)
        assert 2 * (kernel.layout(m=16, n=256, k=128).total_bytes + 1024) <= 228 * 1024


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int32"])
@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_levels_may_have_any_integer_type(library: str, dtype: str) -> None:
    levels, scales = rng.integers(0, 16, (32, 256)), rng.random((32, 2)).T
    given: Any = levels.astype(dtype), scales
    words, packed = q4["pack"](*(given if library == "numpy" else map(framework("torch").tensor, given)))
    assert np.asarray(words).dtype == np.uint32
    np.testing.assert_array_equal(words, q4["pack"](levels, scales)[0])
    np.testing.assert_array_equal(np.asarray(packed).reshape(2, 32), scales)
    assert np.asarray(packed).flags.c_contiguous


def test_what_cannot_be_packed_is_refused() -> None:
    for level in (-1, 16, 0.5):
        with pytest.raises(ValueError, match="from 0 to 15"):
            q4["pack"](np.full((16, 128), level), np.ones((1, 16)))
    for levels, scales in ((8, 128), (1, 8)), ((16, 192), (1, 16)), ((16, 128), (16, 1)):
        with pytest.raises(ValueError, match="a multiple of 16"):
            q4["pack"](np.zeros(levels), np.ones(scales))
