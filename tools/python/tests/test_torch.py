"""PyTorch's tensors: on the GPU, and on the host, where they run on the simulator."""

import threading
from collections.abc import Iterator
from typing import Any

import pytest
from support import KERNELS, framework, needs_gpu, refused

import dslc
from dslc._frameworks import framework_of

torch = framework("torch")
kernels = dslc.compile(KERNELS)

# Long enough for a launch on the wrong stream to overtake it.
DELAY_CYCLES = 50_000_000


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def device(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture(params=["exchange API", "capsules"], autouse=True)
def protocol(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    """Each test also runs as it would with a PyTorch from before the exchange API."""
    if request.param == "capsules":
        monkeypatch.setattr(torch.Tensor, "__dlpack_c_exchange_api__", None, raising=False)
    framework_of.cache_clear()
    yield
    framework_of.cache_clear()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64", "int8", "uint8", "int64"])
def test_the_dtype_chooses_the_instance(device: str, dtype: str) -> None:
    x, y, total = (torch.rand(2, 3, 50, device=device).mul(60).to(getattr(torch, dtype)) for _ in range(3))
    kernels.add(x, y, total)
    assert torch.equal(total, x + y)


def test_tensors_may_require_grad(device: str) -> None:
    weight = torch.nn.Parameter(torch.randn(70, device=device))
    total = torch.empty_like(weight)
    kernels.add(weight, weight * 2, total)
    assert torch.equal(total, weight + weight * 2)


def test_a_slice_is_written_in_place(device: str) -> None:
    x = torch.zeros(3, 4, device=device)
    kernels.poke(x[1], 2)
    kernels.poke(x[2, 3], 0)
    assert x.nonzero().tolist() == [[1, 2], [2, 3]]


def test_an_empty_tensor_succeeds(device: str) -> None:
    empty = torch.empty(0, 8, device=device)
    kernels.add(empty, empty, empty)
    kernels.copy(empty, empty)
    kernels.copy(empty.T, empty.T)


def test_a_zeroed_tensor_is_cleared_by_each_launch(device: str) -> None:
    x, counts = torch.arange(5, dtype=torch.int32, device=device), torch.full((2,), 9, device=device).int()
    for length, expected in [(5, [3, 2]), (1, [1, 0]), (0, [0, 0])]:
        kernels.count(x[:length], counts)
        assert counts.tolist() == expected


@needs_gpu
def test_clearing_keeps_to_the_current_stream_and_its_graph() -> None:
    x, counts = torch.arange(5, dtype=torch.int32, device="cuda"), torch.zeros(2, device="cuda").int()
    kernels.count(x, counts)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(DELAY_CYCLES)
        counts.fill_(9)
        kernels.count(x, counts)
        assert counts.tolist() == [3, 2]

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernels.count(x[:3], counts)
    assert counts.tolist() == [3, 2]
    for _ in range(2):
        graph.replay()
        assert counts.tolist() == [2, 1]


def test_a_wrong_tensor_is_refused_by_name(device: str) -> None:
    x = torch.zeros(8, 8, device=device)
    with refused("'y' must be contiguous"):
        kernels.copy(x, x.T)
    with refused("'y' must be contiguous"):
        kernels.add(x, x[0].expand(8, 8), x)
    with refused("'y' is an array of f32", "f16"):
        kernels.copy(x, x.half())
    with refused("'x' must be aligned to 16 bytes"):
        kernels.wide(x[0, 1:])
    with refused("'sum' must have the shape"):
        kernels.add(x, x, x[1:])
    with refused("'x'", "complex64"):
        kernels.wide(x.to(torch.complex64))
    with refused("'x'", "can't be shared"):
        kernels.wide(x.to_sparse())
    with refused("'x'"):
        kernels.wide(x.to("meta"))
    with refused("'at' is i32", "Tensor"):
        kernels.poke(x, torch.tensor(0, device=device))
    assert not x.any()


@needs_gpu
def test_mixed_devices_are_refused_by_name() -> None:
    x = torch.zeros(8, device="cuda")
    with refused("'y' is on the host, but 'x' is on GPU 0"):
        kernels.add(x, x.cpu(), x)
    with refused("'x' is on GPU 0, but 'device' asks for the simulator"):
        kernels.add(x, x, x, device="sim")


@needs_gpu
@pytest.mark.parametrize("way", ["current", "object", "handle"])
def test_a_launch_follows_the_work_of_its_stream(way: str) -> None:
    x, total = torch.zeros(2, 64, device="cuda")
    kernels.add(x, x, total)
    for value, stream in enumerate([torch.cuda.Stream(), torch.cuda.Stream()], 1):
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(DELAY_CYCLES)
            x.fill_(value)
            if way == "current":
                kernels.add(x, x, total)
        if way != "current":
            kernels.add(x, x, total, stream=stream if way == "object" else stream.cuda_stream)
        torch.cuda.synchronize()
        assert total.tolist() == [2 * value] * 64


@needs_gpu
@pytest.mark.parametrize("way", ["side to side", "default to side", "side to default"])
def test_a_given_stream_waits_for_the_current_one(way: str) -> None:
    x, total = torch.zeros(2, 64, device="cuda")
    kernels.add(x, x, total)
    current, given = (
        torch.cuda.Stream() if name == "side" else torch.cuda.default_stream() for name in way.split(" to ")
    )
    torch.cuda.synchronize()
    with torch.cuda.stream(current):
        torch.cuda._sleep(DELAY_CYCLES)
        x.fill_(3)
        kernels.add(x, x, total, stream=given)
    torch.cuda.synchronize()
    assert total.tolist() == [6] * 64


@needs_gpu
def test_a_given_stream_joins_the_capture_of_the_current_one() -> None:
    x, total = torch.zeros(2, 64, device="cuda")
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with torch.cuda.graph(graph):
        x.add_(1)
        kernels.add(x, x, total, stream=side)
        torch.cuda.current_stream().wait_stream(side)
    for _ in range(3):
        graph.replay()
    assert total.tolist() == [6] * 64


@needs_gpu
def test_new_threads_launch_at_once() -> None:
    fresh = dslc.compile(KERNELS)
    ones = torch.ones(64, device="cuda")
    totals = torch.zeros(8, 64, device="cuda")

    def count(total: Any) -> None:
        for _ in range(200):
            fresh.add(total, ones, total)

    threads = [threading.Thread(target=count, args=(total,)) for total in totals]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (totals == 200).all()


@needs_gpu
def test_a_checked_launch_raises_its_fault() -> None:
    checked = dslc.compile(KERNELS, checked=True)
    x = torch.zeros(4, device="cuda")
    with pytest.raises(dslc.Fault) as raised:
        checked.poke(x, 4)
    assert raised.value.code == "out-of-bounds"
    checked.poke(x, 3)
    assert x.tolist() == [0, 0, 0, 1]


@needs_gpu
def test_a_graph_may_hold_the_first_launch_of_a_module_that_is_gone() -> None:
    x, total = torch.ones(2, 64, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        dslc.compile(KERNELS).add(total, x, total)
    for _ in range(3):
        graph.replay()
    assert total.tolist() == [4] * 64
