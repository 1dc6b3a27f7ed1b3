"""Python's values and dtypes as source text, for defines and generic arguments."""

import math
import numbers
import sys
from collections.abc import Sequence
from decimal import Decimal

from dslc import _core
from dslc._layout import SCALAR_NAMES


def _spell_float(real: float) -> str:
    """A literal that becomes, in any type, what the float itself would."""
    if not math.isfinite(real):
        return ("-" if math.copysign(1, real) < 0 else "") + ("NAN" if math.isnan(real) else "INFINITY")
    # The shortest digits may lie beside a tie between two narrower floats, or spell another integer.
    may_be_tie = math.ldexp(math.frexp(real)[0], 25).is_integer()
    if not may_be_tie and not 2**53 <= abs(real) <= 2**64:
        return repr(real)
    exact = str(Decimal.from_float(real))
    return exact + ".0" if real.is_integer() else exact


def scalar_named(name: str) -> str | None:
    """The language's name for a framework's, such as "float16" or "torch.bfloat16"."""
    library, _, dtype = name.rpartition(".")
    return SCALAR_NAMES.get(dtype) if library in ("", "torch", "numpy", "np") else None


def _dtype_name(value: object) -> str | None:
    """None unless the value is a dtype, or a class that stands for one."""
    numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
    if isinstance(value, getattr(torch, "dtype", ())):
        return str(value)
    if numpy is not None and isinstance(value, type):
        # JAX's classes only hold their dtypes.
        value = numpy.dtype(value) if issubclass(value, numpy.generic) else getattr(value, "dtype", None)
    return str(value) if isinstance(value, getattr(numpy, "dtype", ())) else None


def _spell_type(what: str, value: object) -> str | None:
    if isinstance(value, _core.Type):
        return value.name
    if value is bool:
        return "bool"
    if value is int or value is float:
        choices = "'i32' or 'i64'" if value is int else "'f32' or 'f64'"
        raise TypeError(f"{what} is given {value!r}, which has no one size; pass {choices}, or a dtype")
    dtype = _dtype_name(value)
    if dtype is None:
        return None
    if scalar := scalar_named(dtype):
        return scalar
    raise TypeError(
        f"{what} is given the dtype {dtype}, which is none of dslc's scalar types; "
        "a struct or a vector goes by its name"
    )


def is_type(value: object) -> bool:
    return isinstance(value, _core.Type | type) or _dtype_name(value) is not None


def spell(what: str, value: object) -> str:
    """`what` takes the value, as "the constant 'N'" does. Call it in the default floating-point mode."""
    if isinstance(value, str):
        return value
    if type_name := _spell_type(what, value):
        return type_name
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        number = int(value)
        if number == -(2**63):  # Its magnitude is no i64.
            return f"({number + 1} - 1)"
        if number < -(2**63):  # It must not round into the range of i64.
            return _spell_float(min(float(number), math.nextafter(-(2.0**63), -math.inf)))
        if number >= 2**64:
            return _spell_float(float(number))
        return f"{number}u" if number >= 2**63 else str(number)
    if isinstance(value, numbers.Real):
        return _spell_float(float(value))
    if isinstance(value, Sequence):
        return "{" + ", ".join(spell(what, item) for item in value) + "}"
    raise TypeError(f"{what} takes a number, a sequence, a dtype or source text, not {value!r}")
