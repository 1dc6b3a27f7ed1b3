"""A PyTorch operator, forward and backward, from one generic kernel: the Walsh-Hadamard transform.

It takes float16, bfloat16, float32 and float64, and works under autograd, CUDA graphs and torch.compile.
"""

from pathlib import Path

import torch

import dslc

kernels = dslc.compile_file(Path(__file__).with_suffix(".dsl"))


def _allocate(x: torch.Tensor) -> torch.Tensor:
    return x.new_empty(x.shape)


def _forward(x: torch.Tensor) -> torch.Tensor:
    y = _allocate(x)
    # The dtype gives T. The leading dimensions fold into rows, and the last gives the block and its memory.
    kernels.hadamard(*torch.atleast_2d(x.contiguous(), y))
    return y


def _backward(_context: object, gradient: torch.Tensor) -> torch.Tensor:
    return hadamard(gradient)  # The transform's matrix is symmetric.


hadamard = torch.library.custom_op("dslc_example::hadamard", _forward, mutates_args=())
hadamard.register_fake(_allocate)
hadamard.register_autograd(_backward)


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
