"""CuPy's arrays, alone and beside those of other libraries."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import COMMAND, KERNELS, ROOT, framework, needs_gpu, refused

import dslc

cupy = framework("cupy")
kernels = dslc.compile(KERNELS)
pytestmark = needs_gpu


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "uint16"])
def test_the_dtype_chooses_the_instance(dtype: str) -> None:
    x, y, total = cupy.asarray((np.random.default_rng(1).random((3, 4, 50)) * 60).astype(dtype))
    kernels.add(x, y, total)
    np.testing.assert_array_equal(total.get(), x.get() + y.get())


def test_bfloat16() -> None:
    values = np.arange(70).astype(framework("ml_dtypes").bfloat16)
    x, total = cupy.asarray(values), cupy.asarray(values)
    kernels.add(x, x, total)
    np.testing.assert_array_equal(total.get(), values + values)


def test_a_structured_dtype() -> None:
    module = dslc.compile("""
        struct Item { u8 tag; f64 weight; };
        kernel weigh(Item items[n], i32 n) block(n) { items[threadIdx.x].weight = items[threadIdx.x].tag; }
    """)
    items = cupy.asarray(np.array([(3, 0), (5, 0)], module.weigh.parameters[0].type.dtype))
    module.weigh(items)
    assert items.get()["weight"].tolist() == [3, 5]


def test_a_wrong_array_is_refused_by_name() -> None:
    x = cupy.zeros((8, 8), "float32")
    with refused("'y' must be contiguous"):
        kernels.copy(x, x.T)
    with refused("'y' is on the host"):
        kernels.copy(x, x.get())
    kernels.copy(x[:0], x[:0])


@pytest.mark.parametrize("is_current", [True, False])
def test_a_launch_is_on_the_stream_that_a_capture_records(is_current: bool) -> None:
    x = cupy.ones(64, "float32")
    kernels.add(x, x, x)
    cupy.cuda.Device().synchronize()
    stream = cupy.cuda.Stream(non_blocking=True)
    stream.begin_capture()
    if is_current:
        with stream:
            kernels.add(x, x, x)
    else:
        kernels.add(x, x, x, stream=stream)
    graph = stream.end_capture()
    graph.launch(stream)
    graph.launch(stream)
    stream.synchronize()
    assert x.get().tolist() == [8] * 64


def test_a_given_stream_waits_for_the_current_one() -> None:
    slow = dslc.compile("""kernel fill(f32 x[n], i32 n) block(n) {
        for (i32 i = 0; i < 100; i++) nanosleep(1000000);
        x[threadIdx.x] = 3;
    }""")
    x, total = cupy.zeros((2, 64), "float32")
    kernels.add(x, x, total)
    cupy.cuda.Device().synchronize()
    given = cupy.cuda.Stream(non_blocking=True)
    with cupy.cuda.Stream(non_blocking=True):
        slow.fill(x)
        kernels.add(x, x, total, stream=given)
    cupy.cuda.Device().synchronize()
    assert total.get().tolist() == [6] * 64


def test_frameworks_mix_while_their_streams_agree() -> None:
    torch = framework("torch")
    x, total = cupy.ones(64, "float32"), torch.zeros(64, device="cuda")
    kernels.add(x, x, total)
    assert total.tolist() == [2] * 64
    with torch.cuda.stream(torch.cuda.Stream()), refused("'sum' and 'x'", "current streams differ"):
        kernels.add(x, x, total)


def test_any_other_producer_is_told_the_stream() -> None:
    streams = []

    class Producer:
        def __dlpack__(self, stream: int | None = None) -> object:
            streams.append(stream)
            return x.__dlpack__(stream=stream)

    x, total = cupy.ones((2, 64), "float32")
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        kernels.add(Producer(), x, total)
        assert total.get().tolist() == [2] * 64
    assert streams[-1] == stream.ptr


def test_a_launch_from_the_manifest_alone(tmp_path: Path) -> None:
    folder, manifest = ROOT / "examples/manifest", tmp_path / "kernels.json"
    subprocess.run([COMMAND, folder / "reverse_rows.dsl", "--emit", "json", "-o", manifest], check=True)
    (tmp_path / "dslc.py").write_text("raise ImportError('the manifest must be enough')")
    printed = subprocess.check_output(
        [sys.executable, "-B", folder / "run_with_cupy.py", manifest],
        env={**os.environ, "PYTHONPATH": str(tmp_path)},
        text=True,
    )
    assert "Verified 100 rows of 15000" in printed
