"""The parts of `torch_op` that need no PyTorch. The launch, which checks each shape, is the oracle."""

import numpy as np
import pytest
from support import ROOT, refused

import dslc
from dslc._extents import Contract, Sizes
from dslc._schema import Schema

EXTENTS = [
    *("n / 2", "ceil_div(n, 4) * 4", "ceil_div(n - 9, 4) + 3", "(n - 8) / 3 + 3", "(n - 9) % 4 + 3"),
    *("(9 - n) / -2 + 5", "min(n, 6) + max(n, 6)", "abs(6 - n)", "-n + 9", "~n + 10"),
    *("(n + 3) & ~3", "n & 3", "n & 5", "n | 1", "n ^ 3", "n << 1", "(n - 9 >> 1) + 5"),
    *("n > 6 ? n : 1", "i32(!(n == 5 || n >= 8))", "i32(n != 7 && n <= 7)", "i32(bool(n))"),
    *("i32(u8(n * 40))", "i8(n * 40) + 128", "i32(u32(n) - 6u >> 30)"),
    *("gridDim.x * blockDim.x", "gridDim.y", "sm_count"),
]


def test_each_operation_gives_what_the_launch_wants() -> None:
    outputs = ", ".join(f"u8 y{number}[{extent}]" for number, extent in enumerate(EXTENTS))
    geometry = "block(2) grid(min(100 * n, resident_blocks))"
    kernel = dslc.compile(f"kernel k(const f32 x[n], {outputs}, i32 n) {geometry} {{}}", device="sim").k
    contract = Contract(kernel, {}, None)
    for n in (0, 1, 5, 7, 8):
        sizes = Sizes(contract, {}, {0: (n,)})
        kernel(np.zeros(n, "f4"), *(np.zeros(sizes.shape_of(1 + at), "u1") for at in range(len(EXTENTS))))


@pytest.mark.parametrize("extent", ["n + 4", "2 * n - 5 + 3", "16 - n", "(n << 1) - 2", "-n + 16"])
def test_an_extent_is_solved_for(extent: str) -> None:
    kernel = dslc.compile(f"kernel k(const f32 x[{extent}], f32 y[n], i32 n) {{}}").k
    assert Sizes(Contract(kernel, {}, None), {}, {0: (10,)}).shape_of(1) == (6,)


def test_leading_axes_carry_over_and_what_is_unknown_is_named() -> None:
    kernel = dslc.compile(
        "kernel k(const f32 x[m][n], f32 y[m][8 / k], f32 z[n][m], i32 m, i32 n, i32 k) {}"
    ).k
    contract = Contract(kernel, {}, None)
    sizes = Sizes(contract, {5: 2}, {0: (2, 3, 5)})
    assert (sizes.shape_of(1), sizes.shape_of(2)) == ((2, 3, 4), (5, 6))
    assert Sizes(contract, {5: 2}, {0: (5,)}).shape_of(1) == (4,)
    with refused("the extent 8 / k of 'y' needs 'k'"):
        Sizes(contract, {}, {0: (2, 5)}).shape_of(1)
    with refused("divides by zero"):
        Sizes(contract, {5: 0}, {0: (2, 5)}).shape_of(1)


def test_the_examples_schemas_and_what_they_only_store_to() -> None:
    kernels = dslc.compile_file(ROOT / "examples/pytorch/rms_norm.dsl")
    assert str(Schema(kernels.rms_norm, ["y"], [])) == "(Tensor x, Tensor weight, float epsilon) -> Tensor"
    assert (
        str(Schema(kernels.rms_norm, [], []))
        == "(Tensor x, Tensor weight, Tensor(a2!) y, float epsilon) -> ()"
    )
    assert Contract(kernels.rms_norm_backward, {"T": "bf16"}, None).unread == {"grad_x"}
