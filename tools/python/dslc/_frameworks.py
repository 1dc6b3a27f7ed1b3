"""How each library shares its arrays and names its current stream. None of them is imported here."""

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from dslc._layout import ML_DTYPES

_ML_SCALARS = {dtype: scalar for scalar, dtype in ML_DTYPES.items()}
_NO_WAIT = -1  # DLPack's word for a consumer that orders its work itself.


class Framework(NamedTuple):
    export: Callable[..., object]
    """Gives a DLPack capsule or a memoryview, or a pair of that and the dtype or scalar it stands for.
    Or it gives a dict that describes the memory."""
    current_stream: Callable[[int], int] | None
    """Gives the stream's handle for a GPU. Without it, `export` also takes a stream to make wait."""
    is_writable: Callable[[Any], bool | None] | None = None
    """For an array in unversioned DLPack, which has no flag for that; None if nothing tells.
    Without it, all the framework's arrays are mutable."""


def _export_version_1(array: Any, stream: int | None = None) -> object:
    return array.__dlpack__(stream=stream, max_version=(1, 0), copy=False)


def _export_dlpack(array: Any, stream: int | None = None) -> object:
    try:
        return _export_version_1(array, stream)
    except TypeError:  # A producer from before DLPack 1.
        return array.__dlpack__(stream=stream)


def _is_writable(array: Any) -> bool | None:
    """Goes by the array's other protocols. Each may be missing, or fail for its dtype or its device."""
    if _derives_from(type(array), "jax", "Array"):
        return False
    for interface in ("__cuda_array_interface__", "__array_interface__"):
        with contextlib.suppress(Exception):
            _address, is_read_only = getattr(array, interface)["data"]
            return not is_read_only
    with contextlib.suppress(Exception), memoryview(array) as view:
        return not view.readonly
    if hasattr(array, "__getitem__") and not hasattr(array, "__setitem__"):
        return False
    try:
        _export_version_1(array)
    except TypeError:  # It is from before there was a way to say.
        return None
    return False  # It was offered a way to say so, and did not.


def _with_any_dtype(export: Callable[[Any], object]) -> Callable[[Any], object]:
    """Structured dtypes and ml_dtypes' floats have no form in the protocols, so they go as integers."""

    def export_any(array: Any) -> object:
        dtype = array.dtype
        if dtype.kind == "V" or (dtype.itemsize == 1 and dtype.kind == "f"):
            if dtype.names is not None:
                return export(array[..., None].view("uint8")), dtype
            if scalar := _ML_SCALARS.get(dtype.name):
                return export(array.view(f"uint{8 * dtype.itemsize}")), scalar
            if dtype.name.startswith("float"):
                raise TypeError(
                    f"dslc has no type for {dtype.name}; convert it with astype to float8_e4m3fn, "
                    "which is f8e4m3, or to float8_e5m2"
                )
        return export(array)

    return export_any


def _describe(array: Any) -> object:
    from dslc._cuda_interface import describe  # It needs ctypes, which not every Python has.

    return describe(array)


def _torch_stream(gpu: int) -> int:
    return int(sys.modules["torch"].cuda.current_stream(gpu).cuda_stream)


def _cupy_stream(gpu: int) -> int:
    return int(sys.modules["cupy"].cuda.get_current_stream(gpu).ptr)


# Tensor.__dlpack__ refuses a tensor that requires grad.
_TORCH = Framework(lambda tensor: sys.modules["torch"].utils.dlpack.to_dlpack(tensor), _torch_stream)
_CUPY = Framework(_with_any_dtype(lambda array: _export_dlpack(array, _NO_WAIT)), _cupy_stream)
# Unlike DLPack, a memoryview can be read-only in every version of NumPy.
_NUMPY = Framework(_with_any_dtype(memoryview), None)
_OTHER = Framework(_export_dlpack, None, _is_writable)
CUDA_INTERFACE = Framework(_describe, None)


def _derives_from(kind: type, module: str, name: str) -> bool:
    base = getattr(sys.modules.get(module), name, None)
    return base is not None and issubclass(kind, base)


def is_numpy_scalar(kind: type) -> bool:
    return _derives_from(kind, "numpy", "generic")


@functools.lru_cache(maxsize=256)
def framework_of(kind: type) -> object:
    """The capsule of a type's DLPack exchange API, else its Framework; None if it has neither protocol."""
    api = getattr(kind, "__dlpack_c_exchange_api__", None)
    if type(api).__name__ == "PyCapsule":
        return api
    if _derives_from(kind, "torch", "Tensor"):
        return _TORCH
    if _derives_from(kind, "cupy", "ndarray"):
        return _CUPY
    if _derives_from(kind, "numpy", "ndarray"):
        return _NUMPY
    if hasattr(kind, "__dlpack__") and not is_numpy_scalar(kind):
        return _OTHER
    return CUDA_INTERFACE if hasattr(kind, "__cuda_array_interface__") else None


def stream_handle(stream: Any) -> int | None:
    """The CUstream of a framework's stream, or of an integer; None for anything else."""
    if type(stream) is int:
        return stream
    if hasattr(stream, "cuda_stream"):
        return int(stream.cuda_stream)
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    if hasattr(stream, "ptr") and hasattr(stream, "wait_event"):  # CuPy before version 14.
        return int(stream.ptr)
    return None
