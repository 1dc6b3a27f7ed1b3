"""Arrays that have nothing but `__cuda_array_interface__`. test_driver.py has the order of their streams."""

from types import SimpleNamespace
from typing import Any

import ml_dtypes
import numpy as np
import pytest
from support import KERNELS, framework, needs_gpu, refused

import dslc

kernels = dslc.compile(
    KERNELS
    + """
    struct Pair<T> { T a; T b; };
    kernel swap<T>(Pair<T> x[n], i32 n) block(n) { x[threadIdx.x] = {x[threadIdx.x].b, x[threadIdx.x].a}; }
    kernel gather(strided(2) const f32 x[2][3], f32 y[2][3]) block(3, 2) {
        y[threadIdx.y][threadIdx.x] = x[threadIdx.y][threadIdx.x];
    }
    """
)
SOUND = {"shape": (4,), "typestr": "<f4", "data": (4096, False), "version": 3}


def bare(array: Any, **changes: object) -> SimpleNamespace:
    return SimpleNamespace(
        owner=array, __cuda_array_interface__={**array.__cuda_array_interface__, **changes}
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"typestr": ">f4"}, "typestr '>f4'"),
        ({"typestr": "<c8"}, "typestr '<c8'"),
        ({"typestr": "|V2"}, "typestr '|V2'"),
        ({"mask": object()}, "mask"),
        ({"version": 4}, "version 4"),
        ({"stream": 0}, "0 for its stream"),
        ({"shape": (-1,)}, "-1 for an extent"),
        ({"shape": (2**62, 4, 2**62)}, "number of elements"),
        ({"strides": (4, 4)}, "2 strides for 1 axes"),
        ({"strides": (6,)}, "whole elements"),
        ({"data": (0, False)}, "0 for its address"),
        ({"data": 7}, "can't be shared"),
    ],
)
def test_a_description_that_is_wrong_is_refused(changes: dict[str, object], cause: str) -> None:
    with refused("'x'", cause):
        kernels.poke(SimpleNamespace(__cuda_array_interface__={**SOUND, **changes}), 0)


def test_it_is_on_a_gpu() -> None:
    class OfItsClass:
        __cuda_array_interface__ = SOUND

    with refused("'y' is on GPU 0, but 'x' is on the host"):
        kernels.add(np.zeros(4, "f4"), OfItsClass(), OfItsClass())


@needs_gpu
def test_types_strides_and_the_read_only_flag() -> None:
    cupy = framework("cupy")
    x, y = cupy.arange(6, dtype="f4").reshape(3, 2), cupy.zeros((2, 3), "f4")
    locked = bare(x.T, data=(x.data.ptr, True))
    kernels.gather(locked, bare(y))
    assert y.tolist() == x.T.tolist()
    with refused("'x' must be contiguous"):
        kernels.copy(locked, bare(y))
    with refused("'x' may be written", "read-only"):
        kernels.poke(bare(x, data=(x.data.ptr, True)), 0)
    empty = bare(cupy.zeros(0, "f4"))
    kernels.add(empty, empty, empty)

    pairs = cupy.asarray([1, 2, 3, 4], "i2")
    kernels.swap(bare(pairs, shape=(2,), typestr="|V4", descr=[("a", "<i2"), ("b", "<i2")]))
    assert pairs.tolist() == [2, 1, 4, 3]
    halves = cupy.asarray(np.ones(4, ml_dtypes.bfloat16).view("u2"))
    disguised = bare(halves, typestr="<V2")
    disguised.dtype = np.dtype(ml_dtypes.bfloat16)
    kernels.add(disguised, disguised, disguised)
    assert halves.get().view(ml_dtypes.bfloat16).tolist() == [2] * 4


@needs_gpu
def test_a_launch_is_ordered_with_the_stream_of_each_array() -> None:
    torch = framework("torch")
    x, y, total = torch.zeros(3, 64, device="cuda")
    first, second, third = (torch.cuda.Stream() for _ in range(3))
    kernels.add(x, y, total)
    torch.cuda.synchronize()
    with torch.cuda.stream(second):
        torch.cuda._sleep(50_000_000)
        y.fill_(2)
    kernels.add(
        *(bare(one, stream=its.cuda_stream) for one, its in ((x, first), (y, second), (total, third)))
    )
    with torch.cuda.stream(third):
        assert total.tolist() == [2] * 64


@needs_gpu
def test_a_capture_leaves_an_arrays_stream_out() -> None:
    torch = framework("torch")
    x, total = torch.ones(2, 64, device="cuda")
    kernels.add(x, x, total)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        kernels.add(bare(x, stream=1), total, total)
    graph.replay()
    assert total.tolist() == [3] * 64
