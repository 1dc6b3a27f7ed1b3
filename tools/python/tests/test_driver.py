"""Streams and a failing driver, over the fake libcuda of tests/driver and in a process of their own."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from support import KERNELS, ROOT


@pytest.fixture(scope="module", autouse=True)
def fake_driver(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Built here, since a copy in a build folder may need a sanitizer's runtime."""
    library = tmp_path_factory.mktemp("fake_cuda") / "libcuda.so.1"
    sources = sorted((ROOT / "tests/driver/fake_cuda").glob("*.cpp"))
    flags = ["-std=c++20", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", f"-I{ROOT}", f"-I{ROOT}/include"]
    subprocess.run([os.environ.get("CXX", "c++"), *flags, *sources, "-o", library], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAKE_CUDA_LIBRARY", str(library))
        yield


PRELUDE = f"""
import ctypes, os, sys, types, warnings
from ctypes import byref, c_void_p
import numpy as np
driver = ctypes.CDLL(os.environ["FAKE_CUDA_LIBRARY"])
import dslc
source = {KERNELS + "kernel idle() {}"!r}
"""

# Stand-ins for each way in which a framework names its current stream.
FRAMEWORKS = """
from test_dlpack import API_NAME, CUDA, Exchanging, Exporter, new_capsule

def made_by(function, argument):
    handle = c_void_p()
    assert function(byref(handle), argument) == 0
    return handle.value

def waits(stream, other):
    return driver.fake_cuda_count_waits(c_void_p(stream), c_void_p(other))

driver.cuCtxPushCurrent_v2(c_void_p(made_by(driver.cuDevicePrimaryCtxRetain, 0)))
given, *current = (made_by(driver.cuStreamCreate, 1) for _ in range(4))

class Torch(Exporter):
    pass

class CuPy(Exporter):
    dtype = np.dtype("f4")
    def __dlpack__(self, **_):
        return self.capsule

@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int32, ctypes.c_int32, ctypes.POINTER(c_void_p))
def exchanged_stream(_kind, _gpu, out):
    out[0] = current[2]
    return 0

class Exchanged(Exchanging):
    table = (c_void_p * 7)(*Exchanging.table[:6], ctypes.cast(exchanged_stream, c_void_p))
    __dlpack_c_exchange_api__ = new_capsule(table, API_NAME, None)

space = types.SimpleNamespace
sys.modules["torch"] = space(
    Tensor=Torch,
    utils=space(dlpack=space(to_dlpack=lambda tensor: tensor.capsule)),
    cuda=space(current_stream=lambda gpu: space(cuda_stream=current[0])),
)
sys.modules["cupy"] = space(ndarray=CuPy, cuda=space(get_current_stream=lambda gpu: space(ptr=current[1])))
memory = made_by(driver.cuMemAlloc_v2, ctypes.c_size_t(16))
x, y, z = (kind(np.zeros(4, "f4"), device_type=CUDA, data=memory) for kind in (Torch, CuPy, Exchanged))
kernels = dslc.compile(source)
"""


def run_on_fake(script: str, **variables: str) -> subprocess.CompletedProcess[str]:
    search_path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    done = subprocess.run(
        [sys.executable, "-B", "-c", PRELUDE + script],
        env={**os.environ, "PYTHONPATH": search_path, **variables},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_a_given_stream_waits_once_for_each_frameworks_current_one() -> None:
    run_on_fake(
        FRAMEWORKS
        + """
kernels.add(x, y, z, stream=given)
assert [waits(given, stream) for stream in current] == [1, 1, 1]
kernels.add(x, x, x, stream=0)
assert waits(0, current[0]) == 1
current[1] = 0
kernels.add(y, y, y, stream=given)
assert waits(given, 0) == 1

kernels.add(z, z, z)
kernels.add(z, z, z, stream=current[2])
assert waits(current[2], current[2]) == 0

assert driver.cuStreamBeginCapture_v2(c_void_p(given), 0) == 0
kernels.add(x, y, z, stream=given)
assert driver.cuStreamEndCapture(c_void_p(given), byref(c_void_p())) == 0
assert waits(given, current[0]) == 1
"""
    )


def test_a_launch_and_the_streams_that_arrays_name_wait_for_each_other() -> None:
    run_on_fake(
        FRAMEWORKS
        + """
def on(stream, is_read_only=False):
    interface = dict(shape=(4,), typestr="<f4", data=(memory, is_read_only), version=3, stream=stream)
    return space(__cuda_array_interface__=interface)

first, second = current[1:]
kernels.add(on(None), on(first, True), on(first))
assert waits(0, first) == waits(first, first) == 0
kernels.add(on(first), on(second), on(second))
assert waits(first, second) == waits(second, first) == 1
kernels.add(on(first), x, x)
assert waits(current[0], first) == waits(first, current[0]) == 1
kernels.add(on(first), on(first), on(None), stream=given)
assert waits(given, first) == waits(first, given) == 1
try:
    kernels.poke(on(None, True), 0)
except dslc.LaunchError as error:
    assert "read-only" in str(error)
else:
    sys.exit("a read-only array was written")
"""
    )


@pytest.mark.parametrize("result", [3, 802, 803])
def test_a_driver_that_fails_is_the_stated_reason_for_the_simulator(result: int) -> None:
    script = """
kernels = dslc.compile(source)
kernels.poke(np.zeros(1, "f4"), 0)
kernels.idle()
kernels.idle()
assert dslc.gpus() == []
"""
    lines = run_on_fake(script, FAKE_CUDA_INIT=str(result)).stderr.splitlines()
    # From Python 3.13 on, a warning also shows the script's line, indented.
    for_arrays, for_driver, from_list = (line for line in lines if not line.startswith(" "))
    assert "pass CUDA arrays" in for_arrays
    assert "SimulatorWarning" in for_driver and f"error {result}" in for_driver
    assert "RuntimeWarning" in from_list and f"error {result}" in from_list


def test_a_machine_that_shows_no_gpu_has_no_problem() -> None:
    assert run_on_fake("assert dslc.gpus() == []", FAKE_CUDA_INIT="100").stderr == ""
