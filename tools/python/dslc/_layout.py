"""The language's types as NumPy's dtypes."""

import importlib
from typing import Any

from dslc._core import Type

ML_DTYPES = {"bf16": "bfloat16", "f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2"}

DTYPE_NAMES = {
    "bool": "bool",
    **ML_DTYPES,
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}
SCALAR_NAMES = {dtype: scalar for scalar, dtype in DTYPE_NAMES.items()}


def _scalar_name(wanted: Type) -> str:
    return DTYPE_NAMES[wanted.scalar or "u64"]  # A pointer is its address.


def _lanes(wanted: Type) -> tuple[int, ...]:
    return (wanted.lanes,) if wanted.kind == "vector" else ()


def dtype_of(wanted: Type, shape: tuple[int, ...] = ()) -> Any:
    """The dtype with the layout of a type, or of an array of it."""
    numpy = importlib.import_module("numpy")
    element: object
    if wanted.kind == "struct":
        element = {
            "names": [field.name for field in wanted.fields],
            "formats": [dtype_of(field.type, field.shape) for field in wanted.fields],
            "offsets": [field.offset for field in wanted.fields],
            "itemsize": wanted.size,
        }
    elif wanted.scalar in ML_DTYPES:
        element = getattr(importlib.import_module("ml_dtypes"), _scalar_name(wanted))
    else:
        element = _scalar_name(wanted)
    return numpy.dtype((element, shape + _lanes(wanted)))


def mismatch(dtype: Any, wanted: Type, shape: tuple[int, ...] = (), path: str = "") -> str | None:
    """How a dtype differs from the layout of a type, or of an array of it, if it does."""
    what = f"the field '{path}'" if path else "an element"
    if wanted.kind != "struct" and not path:
        return "an element is a struct"
    if dtype.shape != shape + _lanes(wanted):
        return f"{what} has the shape {dtype.shape}, not {shape + _lanes(wanted)}"
    dtype = dtype.base
    if wanted.kind != "struct":
        fits = dtype.name == _scalar_name(wanted) and dtype.isnative
        return None if fits else f"{what} is {dtype}, not {_scalar_name(wanted)}"

    names = tuple(field.name for field in wanted.fields)
    # NumPy numbers the fields of a dtype such as "f4, i4".
    if dtype.names not in (names, tuple(f"f{number}" for number in range(len(names)))):
        return f"{what} has the fields {dtype.names or ()}, not {names}"
    for name, field in zip(dtype.names, wanted.fields, strict=True):
        field_dtype, offset = dtype.fields[name][:2]
        field_path = f"{path}.{field.name}" if path else field.name
        if problem := mismatch(field_dtype, field.type, field.shape, field_path):
            return problem
        if offset != field.offset:
            return f"the field '{field_path}' is at byte {offset}, not {field.offset}"
    return None if dtype.itemsize == wanted.size else f"{what} has {dtype.itemsize} bytes, not {wanted.size}"
