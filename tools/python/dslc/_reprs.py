"""The reprs of the extension's records. Importing this adds them."""

from collections.abc import Callable
from typing import Any

from dslc import _core


def _brackets(extents: tuple[object, ...]) -> str:
    return "".join(f"[{extent}]" for extent in extents)


def _field(field: _core.Field) -> str:
    return f"{field.type.name} {field.name}{_brackets(field.shape)} at byte {field.offset}"


def _parameter(parameter: _core.Parameter) -> str:
    words = {
        "zeroed": parameter.is_zeroed,
        f"strided({parameter.strided_dimensions})": parameter.strided_dimensions > 0,
        "constant": parameter.is_constant,
        "const": parameter.is_const and not parameter.is_constant,
        parameter.type.name + "*" * (parameter.kind == "pointer"): True,
    }
    return " ".join([*(word for word in words if words[word]), parameter.name + _brackets(parameter.extents)])


def _line_profile(line: _core.LineProfile) -> str:
    place = f"line {line.location.line}: " if line.location else ""
    return (
        f"{place}{line.bank_conflicts} bank conflicts in {line.shared_requests} shared requests, "
        f"{line.wasted_sectors} wasted sectors in {line.global_requests} global requests"
    )


def _shared_array(array: _core.SharedArray) -> str:
    size = "a size that the launch gives" if array.bytes is None else f"{array.bytes} bytes"
    place = "" if array.offset is None else f" at {array.offset}"
    union = f", in union {array.union_number}" if array.union_number else ""
    return f"{array.name}: {size}{place}{union}{', swizzled' if array.swizzle_mask else ''}"


def _add(kind: type, describe: Callable[[Any], str]) -> None:
    kind.__repr__ = lambda self: f"<dslc.{kind.__name__} {describe(self)}>"  # type: ignore[method-assign, assignment, misc]


_add(_core.Field, _field)
_add(_core.Parameter, _parameter)
_add(_core.LineProfile, _line_profile)
_add(_core.SharedArray, _shared_array)
