"""What the fields of a struct's argument show of a kernel's generic arguments, as of T in `Pair<T> p`.

A path leads to a field, and has for each step the field's name, its position, and the rank of its array.
With an axis, the answer is that extent of the field. Without, it is a scalar type's name or a number.
None means that the argument does not tell; if it is of the wrong form, the launch will say so.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

from dslc._layout import SCALAR_NAMES

Path: TypeAlias = tuple[tuple[str, int, int], ...]


def shown_by_dtype(dtype: Any, path: Path, axis: int | None) -> str | int | None:
    for name, position, _rank in path:
        names = dtype.base.names or ()
        key = name if name in names else f"f{position}"  # NumPy numbers the fields of "f4, f4".
        if key not in names:
            return None
        dtype = dtype.base[key]
    if axis is None:
        return SCALAR_NAMES.get(dtype.base.name)
    return int(dtype.shape[axis]) if axis < len(dtype.shape) else None


def _field_of(value: Any, name: str, position: int) -> object:
    if isinstance(value, dict):
        return value.get(name)
    if type(value) is tuple or isinstance(value, list):
        return value[position] if position < len(value) else None
    return getattr(value, name, None)


def _items_of(value: object) -> Sequence[object]:
    return value if isinstance(value, Sequence) and not isinstance(value, str) else ()


def _strength(shown: object) -> int:
    """As for arguments: a typed value first, and then the widest literal."""
    if isinstance(shown, str | float):
        return 5 if isinstance(shown, str) else 4
    if isinstance(shown, bool) or not isinstance(shown, int):
        return int(isinstance(shown, bool))
    return 2 if -(2**31) <= shown < 2**31 else 3


def shown_by_value(value: Any, rank: int, path: Path, axis: int | None) -> object:
    """For a value that is nested `rank` deep in sequences."""
    if hasattr(getattr(value, "dtype", None), "names"):
        if path or axis is None:
            return shown_by_dtype(value.dtype, path, axis)
        return int(value.shape[axis]) if axis < len(value.shape) else None
    if not path and axis == 0:
        return len(_items_of(value)) or None
    if rank > 0:
        inner = axis - 1 if axis is not None and not path else axis
        shown = (shown_by_value(item, rank - 1, path, inner) for item in _items_of(value))
        return max(shown, key=_strength, default=None)
    if path:
        name, position, field_rank = path[0]
        return shown_by_value(_field_of(value, name, position), field_rank, path[1:], axis)
    return value if axis is None and isinstance(value, int | float) else None
