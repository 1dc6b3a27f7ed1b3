"""The PyTorch operators in examples/pytorch."""

import runpy
import subprocess
import sys
from typing import Any

import pytest
from support import ROOT, framework, needs_gpu, refused

torch = framework("torch")
example = runpy.run_path(str(ROOT / "examples/pytorch/hadamard.py"))
hadamard = example["hadamard"]

on_both = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
LARGE = 16384


def reference(x: Any) -> Any:
    """By the recursive definition, in float64."""
    y = x.double().unsqueeze(-2)
    while y.shape[-1] > 1:
        low, high = y.chunk(2, -1)
        y = torch.stack([low + high, low - high], -2).flatten(-3, -2)
    return (y.squeeze(-1) / x.shape[-1] ** 0.5).to(x.dtype)


def test_the_example_runs(capsys: pytest.CaptureFixture[str]) -> None:
    example["main"]()
    assert "right" in capsys.readouterr().out


def test_the_example_with_a_backward_kernel(capsys: pytest.CaptureFixture[str]) -> None:
    names = runpy.run_path(str(ROOT / "examples/pytorch/rms_norm.py"))
    names["main"]()
    assert "right" in capsys.readouterr().out
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x, weight = (
        torch.randn(shape, device=device, dtype=torch.float64, requires_grad=True) for shape in [(2, 5), 5]
    )
    assert torch.autograd.gradcheck(names["rms_norm"], (x, weight, 1e-3), nondet_tol=1e-12)
    halves = [one.detach().bfloat16().requires_grad_() for one in (x, weight)]
    torch.library.opcheck(names["rms_norm"], (*halves, 1e-3))


@on_both
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("size", [1, 2, 64, LARGE])
def test_forward_and_backward(device: str, dtype: str, size: int) -> None:
    x, gradient = torch.randn(2, 2, 1, size, device=device, dtype=getattr(torch, dtype))
    y = hadamard(x.requires_grad_())
    y.backward(gradient)
    torch.testing.assert_close(y, reference(x))
    torch.testing.assert_close(x.grad, reference(gradient))


@on_both
def test_gradcheck(device: str) -> None:
    x = torch.randn(2, 16, device=device, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(hadamard, x)
    assert torch.autograd.gradgradcheck(hadamard, x)


@on_both
def test_opcheck(device: str) -> None:
    torch.library.opcheck(hadamard, (torch.randn(32, 3, device=device, requires_grad=True).T,))


@on_both
def test_sizes_at_the_edges(device: str) -> None:
    for shape in [(0, 8), (8, 0)]:
        assert hadamard(torch.empty(shape, device=device)).shape == shape
    with refused("requires", "n = 12"):
        hadamard(torch.zeros(12, device=device))
    with refused(code="shared-limit"):
        hadamard(torch.zeros(2**17, device=device))


@needs_gpu
def test_on_a_side_stream() -> None:
    values = torch.randn(4, 1024, device="cuda")
    x = torch.zeros_like(values)
    hadamard(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(50_000_000)  # A launch on any other stream would see zeros.
        y = hadamard(x.copy_(values).requires_grad_())
        y.backward(values)
    torch.cuda.synchronize()
    torch.testing.assert_close(y, reference(values))
    torch.testing.assert_close(x.grad, reference(values))


@needs_gpu
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_in_a_graph_with_large_shared_memory(dtype: str) -> None:
    x, gradient = torch.zeros(2, 4, LARGE, device="cuda", dtype=getattr(torch, dtype))
    assert example["kernels"].hadamard.shared_bytes(x) > 48 * 1024
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        leaf = x.detach().requires_grad_()
        y = hadamard(leaf)
        (x_gradient,) = torch.autograd.grad(y, leaf, gradient)
    for _ in range(2):
        x.normal_()
        gradient.normal_()
        graph.replay()
        torch.testing.assert_close(y, reference(x))
        torch.testing.assert_close(x_gradient, reference(gradient))


@needs_gpu
@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_under_torch_compile(mode: str) -> None:
    torch.compiler.reset()
    compiled = torch.compile(lambda x: hadamard(x.sin()).square(), fullgraph=True, mode=mode)
    for _ in range(4):  # "reduce-overhead" warms up, records a graph, and then replays it.
        x = torch.randn(4, LARGE, device="cuda", dtype=torch.float64, requires_grad=True)
        expected = reference(x.sin()).square()
        y = compiled(x)
        torch.testing.assert_close(y, expected)
        gradient = torch.randn_like(x)
        torch.testing.assert_close(
            torch.autograd.grad(y, x, gradient), torch.autograd.grad(expected, x, gradient)
        )


@needs_gpu
def test_in_two_processes(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    done = subprocess.run([*torchrun, *loopback, __file__], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert "rank 0 agrees" in done.stdout and "rank 1 agrees" in done.stdout


def train_as_one_rank() -> None:
    """The ranks' summed gradients are those of the whole batch. NCCL would refuse to share a GPU."""
    torch.distributed.init_process_group("gloo")
    rank = torch.distributed.get_rank()
    device = f"cuda:{rank % torch.cuda.device_count()}"
    torch.manual_seed(0)
    batch = torch.randn(2, 8, LARGE, dtype=torch.float64).to(device)
    weight = torch.randn(LARGE, dtype=torch.float64).to(device).requires_grad_()
    (expected,) = torch.autograd.grad(reference(batch * weight).sin().sum(), weight)
    for _ in range(10):
        (gradient,) = torch.autograd.grad(hadamard(batch[rank] * weight).sin().sum(), weight)
        torch.distributed.all_reduce(gradient)
        torch.testing.assert_close(gradient, expected)
    torch.distributed.destroy_process_group()
    print(f"rank {rank} agrees")


if __name__ == "__main__":
    train_as_one_rank()
