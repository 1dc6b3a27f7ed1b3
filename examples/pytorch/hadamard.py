"""A PyTorch operator, forward and backward, from one generic kernel: the Walsh-Hadamard transform.

It takes float16, bfloat16, float32 and float64, and works under autograd, CUDA graphs and torch.compile.
"""

from pathlib import Path

import torch

import dslc

kernels = dslc.compile_file(Path(__file__).with_suffix(".dsl"))

# The transform's matrix is symmetric, so the kernel is its own backward.
hadamard = dslc.torch_op(
    kernels.hadamard,
    "dslc_example::hadamard",
    outputs="y",
    backward=kernels.hadamard,
    backward_names={"x": "grad_y", "y": "grad_x"},
)


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.randn(2, 3, 256, device=device, requires_grad=True)
    y = hadamard(x)
    y.square().sum().backward()
    # The transform is its own inverse, and keeps lengths.
    torch.testing.assert_close(hadamard(y), x)
    torch.testing.assert_close(x.grad, 2 * x)
    print(f"The transform and its gradient are right on {device}.")


if __name__ == "__main__":
    main()
