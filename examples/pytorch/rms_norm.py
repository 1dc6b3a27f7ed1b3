"""A PyTorch operator with a backward kernel, under torch.compile with dynamic shapes."""

from pathlib import Path

import torch

import dslc

kernels = dslc.compile_file(Path(__file__).with_suffix(".dsl"))
rms_norm = dslc.torch_op(
    kernels.rms_norm, "dslc_example::rms_norm", outputs="y", backward=kernels.rms_norm_backward
)


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    backend = "inductor" if device == "cuda" else "aot_eager"  # On the host, Inductor needs a C++ compiler.
    weight = torch.randn(96, device=device, requires_grad=True)
    layer = torch.compile(
        lambda x: rms_norm(x, weight, 1e-6).sum(), fullgraph=True, dynamic=True, backend=backend
    )
    for tokens in (5, 7):  # One graph serves both.
        x = torch.randn(2, tokens, 96, device=device, requires_grad=True)
        expected = torch.nn.functional.rms_norm(x, [96], weight, 1e-6).sum()
        torch.testing.assert_close(
            torch.autograd.grad(layer(x), (x, weight)), torch.autograd.grad(expected, (x, weight))
        )
    print(f"Both gradients are right on {device}.")


if __name__ == "__main__":
    main()
