"""JAX's arrays, which are immutable."""

import os
from typing import Any

import numpy as np
import pytest
from support import KERNELS, framework, needs_gpu, refused

import dslc

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Other tests share the GPU.
jax = framework("jax")
kernels = dslc.compile(KERNELS)


@pytest.mark.parametrize("platform", ["cpu", pytest.param("gpu", marks=needs_gpu)])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_an_array_is_read_and_never_written(platform: str, dtype: str) -> None:
    ones = np.ones(64, dtype)
    x = jax.device_put(ones, jax.devices(platform)[0])
    with refused("'sum' may be written", "read-only"):
        kernels.add(x, x, x)
    np.testing.assert_array_equal(x, ones)

    total: Any = ones.copy() if platform == "cpu" else framework("cupy").asarray(ones)
    kernels.add(x, x, total)
    np.testing.assert_array_equal(total if platform == "cpu" else total.get(), ones + ones)


@needs_gpu
def test_a_given_stream_waits_for_the_work_on_an_array() -> None:
    cupy = framework("cupy")
    count = jax.jit(lambda x: jax.lax.fori_loop(0, 2000, lambda _, y: y + 1, x))
    total, stream = cupy.zeros(64, "float32"), cupy.cuda.Stream(non_blocking=True)
    for start in range(2):  # The first round compiles.
        x = count(jax.numpy.full(64, start, "float32"))
        kernels.add(x, x, total, stream=stream)
        stream.synchronize()
        assert total.get().tolist() == [2 * (start + 2000)] * 64


@pytest.mark.parametrize("platform", ["cpu", pytest.param("gpu", marks=needs_gpu)])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_under_jit_a_callback_writes_jaxs_own_buffer(platform: str, dtype: str) -> None:
    buffer_callback = framework("jax.experimental.buffer_callback").buffer_callback

    def launch(context: Any, total: Any, x: Any) -> None:
        kernels.add(x, x, total, stream=context.stream if platform == "gpu" else None)

    def doubled(x: Any) -> Any:
        return buffer_callback(launch, jax.ShapeDtypeStruct(x.shape, x.dtype))(x + 1)

    x = jax.device_put(np.arange(64).astype(dtype), jax.devices(platform)[0])
    assert jax.jit(lambda x: doubled(x) + 1)(x).tolist() == [2 * one + 3 for one in range(64)]
    with refused("'x'", "tracer"):
        jax.jit(lambda x: kernels.add(x, x, x))(x)


def test_its_dtypes_name_types() -> None:
    assert kernels.add.with_(T=jax.numpy.bfloat16).name == "add<bf16>"
