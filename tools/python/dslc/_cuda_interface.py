"""Arrays that have `__cuda_array_interface__`, in its versions 0 to 3, and no DLPack."""

import ctypes
import functools
import importlib
import operator
import re
from typing import Any

from dslc import _core
from dslc._layout import ML_DTYPES, SCALAR_NAMES

_LATEST_VERSION = 3
_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


@functools.cache
def _has_several_gpus() -> bool:
    return len(_core.gpus()) > 1


def _gpu_holding(address: int) -> int:
    """An address that no GPU holds is for the launch to refuse. An empty array is on the current GPU."""
    if not _has_several_gpus():
        return 0
    gpu = ctypes.c_int()
    if address == 0:
        _driver().cuCtxGetDevice(ctypes.byref(gpu))
    else:
        wanted = (ctypes.c_int * 1)(_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
        answers = (ctypes.c_void_p * 1)(ctypes.addressof(gpu))
        _driver().cuPointerGetAttributes(1, wanted, answers, ctypes.c_uint64(address))
    return max(gpu.value, 0)


def is_capturing(stream: int) -> bool:
    status = ctypes.c_int()
    _driver().cuStreamIsCapturing(ctypes.c_void_p(stream), ctypes.byref(status))
    return status.value != 0


def _number(value: Any, what: str, least: int = 0, end: int = 2**63) -> int:
    if not hasattr(value, "__index__") or not least <= operator.index(value) < end:
        raise ValueError(f"its __cuda_array_interface__ has {value!r} for {what}")
    return operator.index(value)


def _element(array: Any, interface: dict[str, Any]) -> tuple[str, int, Any]:
    """The name of its scalar type, its size, and its dtype if that is structured."""
    typestr = interface["typestr"]
    parts = re.fullmatch(r"[<|=]([biufV])([1-9][0-9]*)", typestr)
    kind, size = (parts[1], int(parts[2])) if parts else ("", 0)
    scalar = "bool" if (kind, size) == ("b", 1) else f"{kind}{8 * size}"
    # The interface has no words for narrow floats, but the array may.
    named = SCALAR_NAMES.get(str(getattr(array, "dtype", "")).removeprefix("torch."))
    if named in ML_DTYPES and size == (2 if named == "bf16" else 1):
        return named, size, None
    if scalar in SCALAR_NAMES.values():
        return scalar, size, None
    if kind == "V" and any(field[0] for field in interface.get("descr") or ()):
        dtype = importlib.import_module("numpy.lib.format").descr_to_dtype(interface["descr"])
        if dtype.itemsize == size:
            return "u8", size, dtype
    raise TypeError(f"its __cuda_array_interface__ has the typestr {typestr!r}, for which dslc has no type")


def _strides(interface: dict[str, Any], shape: list[int], size: int) -> list[int]:
    """In elements."""
    if interface.get("strides") is None:
        strides = [1] * len(shape)
        for axis in reversed(range(1, len(shape))):
            strides[axis - 1] = _number(strides[axis] * max(shape[axis], 1), "its number of elements")
        return strides
    in_bytes = [_number(stride, "a stride", least=-(2**63)) for stride in interface["strides"]]
    if len(in_bytes) != len(shape):
        raise ValueError(f"its __cuda_array_interface__ has {len(in_bytes)} strides for {len(shape)} axes")
    if all(shape) and any(
        stride % size and extent > 1 for stride, extent in zip(in_bytes, shape, strict=True)
    ):
        raise ValueError(f"its strides {tuple(in_bytes)} are not whole elements; pass a contiguous copy")
    return [stride // size for stride in in_bytes]


def describe(array: Any) -> dict[str, object]:
    """What Array::read_described takes. An array of a structured dtype is its bytes, with one axis more."""
    interface = array.__cuda_array_interface__
    if lacking := [key for key in ("shape", "typestr", "data") if key not in interface]:
        raise ValueError(f"its __cuda_array_interface__ has no '{lacking[0]}'")
    if (version := _number(interface.get("version", 0), "its version")) > _LATEST_VERSION:
        raise ValueError(f"its __cuda_array_interface__ has version {version}, and dslc knows none above 3")
    if interface.get("mask") is not None:
        raise ValueError("it has a mask, which a kernel would ignore")
    scalar, size, dtype = _element(array, interface)
    shape = [_number(extent, "an extent") for extent in interface["shape"]]
    strides = _strides(interface, shape, size)
    if dtype is not None:
        shape, strides = [*shape, size], [*(stride * size for stride in strides), 1]
    address, is_read_only = interface["data"]
    address = _number(address or 0, "its address", least=1 if all(shape) else 0, end=2**64)
    stream = interface.get("stream")
    return {
        "address": address,
        "scalar": scalar,
        "dtype": dtype,
        "shape": shape,
        "strides": strides,
        "is_read_only": bool(is_read_only),
        "gpu": _gpu_holding(address),
        # The interface forbids 0, which could mean either of the default streams.
        "stream": None if stream is None else _number(stream, "its stream", least=1, end=2**64),
    }
