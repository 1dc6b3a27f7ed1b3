"""Mistakes with `dslc.torch_op` that would otherwise give a wrong result in silence."""

import copy
from typing import Any

import pytest
from support import framework, needs_gpu

import dslc

torch = framework("torch")
on_both = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])

m = dslc.compile("""
    const f32 FACTOR = 2;
    kernel scale(const f32 x[1], f32 y[1]) block(1) { y[0] = FACTOR * x[0]; }
    kernel scale_backward(const f32 dy[1], f32 dx[1]) block(1) { dx[0] = FACTOR * dy[0]; }
    kernel misnamed(const f32 dy[1], f32 input[1], f32 dx[1]) block(1) { dx[0] = input[0] * dy[0]; }
    kernel staged(const f32 dy[1], zeroed f32 work[1], f32 dx[1]) block(1) {
        work[0] += dy[0];
        dx[0] = FACTOR * work[0];
    }
    kernel first<T>(const T x[n], T y[n], i32 n) block(1) { y[0] = x[0]; }
    kernel bump(f32 a[n], f32 b[n], i32 n) block(n) {
        a[threadIdx.x] += 1;
        b[threadIdx.x] += 10;
    }
""")


def gradient_of(operator: Any) -> Any:
    x = torch.ones(1, requires_grad=True)
    return torch.autograd.grad(operator(x), x)[0].item()


def test_a_backward_kernels_misnamed_array_is_not_taken_for_scratch() -> None:
    with pytest.raises(ValueError, match="'input' of .* is none of x, y, grad_x, grad_y"):
        dslc.torch_op(m.scale, outputs="y", backward=m.misnamed)
    assert gradient_of(dslc.torch_op(m.scale, outputs="y", backward=m.staged)) == 2


@on_both
def test_autograd_never_misses_a_mutation(device: str) -> None:
    bump = dslc.torch_op(m.bump)

    def step(x: Any) -> Any:
        y = 2 * x
        bump(torch.zeros_like(y), y)
        return y

    x = torch.ones(1, device=device, requires_grad=True)
    for function in (step, torch.compile(step, backend="aot_eager")):
        with pytest.raises(RuntimeError, match="has mutated 'b', which requires grad"):
            function(x)
    with torch.no_grad():
        bump(torch.zeros_like(x), x)
    assert x.item() == 11


@pytest.mark.parametrize(
    ("dtype", "skipped"),
    [("float64", "nan"), ("bfloat16", "nan"), ("float8_e4m3fn", "nan"), ("int32", "-1"), ("bool", "True")],
)
def test_an_element_that_the_kernel_skips_shows_on_the_host(dtype: str, skipped: str) -> None:
    y = dslc.torch_op(m.first, outputs="y")(torch.zeros(2).to(getattr(torch, dtype))).tolist()
    assert (y[0], str(y[1])) == (0, skipped)


@on_both
def test_a_view_that_is_passed_twice_loses_no_write(device: str) -> None:
    bump, x = dslc.torch_op(m.bump), torch.zeros(4, device=device)
    bump(x[::2], x[::2])
    assert x.tolist() == [11, 0, 11, 0]
    bump(x[::2], x[1::2])
    assert x.tolist() == [12, 10, 12, 10]


def test_a_forward_pass_never_gets_a_later_operators_backward() -> None:
    def define(factor: int) -> Any:
        kernel = m.scale.with_(FACTOR=factor)
        return dslc.torch_op(kernel, "dslc_test::again", outputs="y", backward=m.scale_backward)

    first = define(2)
    y = first(torch.ones(1, requires_grad=True))
    second = define(5)
    with pytest.raises(RuntimeError, match="defined again"):
        y.backward()
    assert gradient_of(second) == 5


def test_a_model_that_holds_an_operator_can_be_copied() -> None:
    model = torch.nn.Module()
    model.scale = dslc.torch_op(m.scale, outputs="y")
    assert copy.deepcopy(model).scale(torch.ones(1)).item() == 2
