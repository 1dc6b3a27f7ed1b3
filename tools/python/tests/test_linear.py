"""The linear layers of examples/gemm, on ragged sizes. The inputs are small integers, so sums are exact."""

import json
import runpy
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import ROOT, framework, refused
from test_tensor_cores import on_both

import dslc

layers = runpy.run_path(str(ROOT / "examples/gemm/layers.py"))
Variant, variant_of, kernel_for = layers["Variant"], layers["variant_of"], layers["kernel_for"]
rng = np.random.default_rng(1)


def run(kernel: dslc.Kernel, device: str, m: int, n: int, *inputs: tuple[Any, str]) -> Any:
    """Each input is an array, and the name of the type to give it. Gives y in f32."""
    if device == "cpu":
        framework("ml_dtypes")
        y = np.full((m, n), np.nan, "bfloat16")
        kernel(*(array.astype(dtype, order="C") for array, dtype in inputs), y)
        return y.astype(np.float32)
    torch = framework("torch")
    on_gpu = torch.full((m, n), torch.nan, dtype=torch.bfloat16, device=device)
    kernel(*(torch.tensor(array).to(getattr(torch, dtype)).to(device) for array, dtype in inputs), on_gpu)
    return on_gpu.float().cpu().numpy()


def factors(m: int, n: int, k: int) -> tuple[Any, Any]:
    return rng.integers(-1, 2, (m, k)), rng.integers(-1, 2, (n, k))


@on_both
@pytest.mark.parametrize(
    ("variant", "m", "n", "k"),
    [
        (Variant(8, 64), 75, 72, 72),  # On the simulator a block takes several tiles.
        (Variant(256, 64), 2100, 72, 8),  # Bands run across.
        (Variant(64, 256), 9, 2120, 8),
        (Variant(8, 64), 1, 72, 2248),  # The stages come round.
        (Variant(16, 64, split=4), 13, 8, 136),  # Blocks with no step, and with no strip.
        (Variant(56, 136, split=3), 59, 144, 456),  # Warpgroups overlap, and so do strips.
        (Variant(72, 88), 147, 184, 72),
        (Variant(80, 24), 77, 56, 72),  # Not swapped, like the next two.
        (Variant(120, 104, split=2), 123, 112, 136),
        (Variant(128, 160), 130, 168, 8),  # It stores by TMA, like the next.
        (Variant(256, 128), 130, 264, 328),
    ],
)
def test_each_kind_of_variant(device: str, variant: Any, m: int, n: int, k: int) -> None:
    x, w = factors(m, n, k)
    y = run(variant_of("linear", variant), device, m, n, (x, "bfloat16"), (w, "bfloat16"))
    np.testing.assert_array_equal(y, x @ w.T)


@on_both
@pytest.mark.parametrize("variant", [Variant(32, 64, split=2), Variant(64, 40), Variant(128, 192)])
def test_bias_and_activation_follow_the_whole_sum(device: str, variant: Any) -> None:
    m, n, k = 35, 72, 136
    x, w = factors(m, n, k)
    bias = rng.integers(-8, 9, n) / 4
    inputs = (x / 8, "bfloat16"), (w, "bfloat16"), (bias, "bfloat16")
    y = run(variant_of("linear_gelu", variant), device, m, n, *inputs)
    v = x @ w.T / 8 + bias
    expected = v / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (v + 0.044715 * v**3)))
    np.testing.assert_allclose(y, expected, rtol=2**-7, atol=2**-9)


@on_both
@pytest.mark.parametrize("name", ["linear_fp8", "linear_fp8<false>"])
@pytest.mark.parametrize("variant", [Variant(16, 64, split=2), Variant(128, 112), Variant(208, 64)])
def test_fp8_scales_each_row_and_column(device: str, name: str, variant: Any) -> None:
    m, n, k = 19, 136, 400
    x, w = factors(m, n, k)
    x_scales, w_scales = 2.0 ** rng.integers(-3, 4, m), 2.0 ** rng.integers(-3, 4, n)
    inputs = (x, "float8_e4m3fn"), (w, "float8_e4m3fn"), (x_scales, "float32"), (w_scales, "float32")
    y = run(variant_of(name, variant), device, m, n, *inputs)
    np.testing.assert_array_equal(y, x @ w.T * np.outer(x_scales, w_scales))


@on_both
def test_fp8_with_one_scale_for_each_array(device: str) -> None:
    x, w = factors(9, 24, 144)
    scales = (np.array([4]), "float32"), (np.array([0.5]), "float32")
    kernel = kernel_for("linear_fp8<true, false>", 9, 24, 144)
    y = run(kernel, device, 9, 24, (x, "float8_e4m3fn"), (w, "float8_e4m3fn"), *scales)
    np.testing.assert_array_equal(y, 2 * x @ w.T)


@on_both
def test_fp8_keeps_small_terms_unless_it_is_fast(device: str) -> None:
    x, w = np.zeros((1, 768)), np.ones((8, 768))
    x[0, 0], w[:, 0], x[0, 256:384], x[0, 512], w[:, 512] = 256, 256, 1, -256, 256
    inputs = (x, "float8_e4m3fn"), (w, "float8_e4m3fn"), (np.ones(1), "float32"), (np.ones(8), "float32")
    assert (run(variant_of("linear_fp8", Variant(8, 64)), device, 1, 8, *inputs) == 128).all()
    assert (run(variant_of("linear_fp8<false>", Variant(8, 64)), device, 1, 8, *inputs) < 128).all()


@on_both
def test_the_chosen_variant_takes_any_number_of_rows(device: str) -> None:
    for m in (0, 1, 33) if device == "cpu" else (0, 1, 33, 100, 333, 700, 1500, 4100):
        n, k = (24, 72) if device == "cpu" else (2056, 520)
        x, w = factors(m, n, k)
        y = run(kernel_for("linear", m, n, k), device, m, n, (x, "bfloat16"), (w, "bfloat16"))
        np.testing.assert_array_equal(y, x.astype(np.float32) @ w.T.astype(np.float32))


@pytest.mark.parametrize("name", ["linear", "linear_fp8"])
def test_the_shortlist_compiles(name: str) -> None:
    for variant in layers["shortlist"](name, 450, 1792, 7168)[::4]:
        assert variant_of(name, variant).resident_blocks(m=450, n=1792, k=7168, device="sim") > 0


@on_both
def test_tuning_tries_the_shortlist_and_serves_just_that_shape(device: str, tmp_path: Path) -> None:
    file, (m, n, k) = tmp_path / "tuned.json", (3, 8, 16)
    x, w, y = (np.ones(shape, np.float32) for shape in ((m, k), (n, k), (m, n)))
    if device == "cpu":
        framework("ml_dtypes")
        arguments = [array.astype("bfloat16") for array in (x, w, y)]
    else:
        arguments = [framework("torch").tensor(array, device=device).bfloat16() for array in (x, w, y)]
    report = layers["tune"]("linear", *arguments, tuning_file=file)
    assert len(report.variants) == len(layers["shortlist"]("linear", m, n, k)) + 1
    assert {one.status for one in report.variants} == {"checked" if device == "cpu" else "timed"}
    if device != "cpu":
        assert kernel_for("linear", m, n, k, file).variant(*arguments) == report.best
    assert kernel_for("linear", m + 1, n, k, file) is kernel_for("linear", m + 1, n, k, None)


def test_a_tuning_file_is_read_by_instance_and_shape(tmp_path: Path) -> None:
    file = tmp_path / "tuned.json"
    result = {"kernel": "linear_fp8<false, true>", "shape": {"m": 1, "n": 8, "k": 16}}
    file.write_text(json.dumps({"format": 1, "results": [result]}))
    assert layers["is_tuned"]("linear_fp8<false>", 1, 8, 16, file)
    assert not layers["is_tuned"]("linear_fp8", 1, 8, 16, file)
    file.write_text("[")
    with pytest.warns(dslc.TuningWarning, match="tuned.json"):
        assert kernel_for("linear", 1, 8, 16, file) is kernel_for("linear", 1, 8, 16, None)


def test_rows_that_the_copy_engine_cannot_move_are_refused() -> None:
    x, w = factors(3, 8, 12)
    with refused("16 bytes"):
        run(variant_of("linear", Variant(8, 64)), "cpu", 3, 8, (x, "bfloat16"), (w, "bfloat16"))
